import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import type { SendMessageBatchRequestEntry } from '@aws-sdk/client-sqs';
import type { StreamConfig } from '../../../lambda/format/stream-config';
import { StreamWriter } from '../../../lambda/producer/writer';
import type { QueueSourceConfig } from '../../../lambda/sources/queue/config';
import type { InputLine } from '../../cli/input-lines';
import type { LocalCloud } from '../cloud/cloud';
import { sqsCalls } from '../cloud/sqs-calls';
import { MAX_MESSAGES_IN_A_CALL, MAX_SQS_BYTES, NOT_FOR_SQS } from '../sqs-limits';

export interface KeyedLine extends InputLine {
  readonly key: string;
}

/** Sends lines in order, and throws for the first one that is refused. */
export type Sender = (lines: readonly KeyedLine[]) => Promise<void>;

const POINTER_CLASS = 'software.amazon.payloadoffloading.PayloadS3Pointer';

export function streamSender(config: StreamConfig, { services }: LocalCloud): Sender {
  // Order would otherwise cost a request for each line of a key. Readers unpack aggregates whatever the stream's setting.
  const writer = new StreamWriter({ ...config, aggregate: true }, services);
  return async (lines) => {
    const results = await writer.write(lines.map(({ bytes, key }) => ({ bytes, partitionKey: key })));
    for (const [index, result] of results.entries()) {
      if ('error' in result) throw new Error(`line ${lines[index]?.number}: ${result.error.message}`);
    }
  };
}

export function queueSender(config: QueueSourceConfig, { services, gateway }: LocalCloud): Sender {
  const callSqs = sqsCalls(gateway);

  /** What SQS cannot carry goes through S3, as an extended client would send it. */
  async function pointerTo(
    bytes: Buffer,
  ): Promise<Pick<SendMessageBatchRequestEntry, 'MessageBody' | 'MessageAttributes'>> {
    const { bucket, prefix } = config.largeMessages;
    const s3Key = prefix + randomUUID();
    await services.objects.put(bucket, s3Key, bytes);
    return {
      MessageBody: JSON.stringify([POINTER_CLASS, { s3BucketName: bucket, s3Key }]),
      MessageAttributes: { ExtendedPayloadSize: { DataType: 'Number', StringValue: String(bytes.length) } },
    };
  }

  async function send(lines: readonly KeyedLine[]): Promise<void> {
    const Entries: SendMessageBatchRequestEntry[] = [];
    for (const { bytes, key, number } of lines) {
      const text = bytes.length <= MAX_SQS_BYTES && isUtf8(bytes) ? bytes.toString() : undefined;
      Entries.push({
        Id: String(number),
        ...(text === undefined || NOT_FOR_SQS.test(text) ? await pointerTo(bytes) : { MessageBody: text }),
        ...(config.fifo && { MessageGroupId: key, MessageDeduplicationId: randomUUID() }),
      });
    }
    const { Failed: [refused] = [] } = await callSqs('SendMessageBatch', { QueueUrl: config.queueUrl, Entries });
    if (refused) throw new Error(`line ${refused.Id}: ${refused.Message}`);
  }

  return async (lines) => {
    for (let start = 0; start < lines.length; ) {
      const some = lines.slice(start, start + MAX_MESSAGES_IN_A_CALL);
      // A call has the same limit as one message. Half leaves room for pointers.
      const fitTogether = some.reduce((sum, { bytes }) => sum + bytes.length, 0) < MAX_SQS_BYTES / 2;
      for (const call of fitTogether ? [some] : some.map((line) => [line])) await send(call);
      start += some.length;
    }
  };
}
