import { GetQueueAttributesCommand, type Message } from '@aws-sdk/client-sqs';
import type { QueueSourceConfig } from '../../../lambda/sources/queue/config';
import { MessageConverter } from '../../../lambda/sources/queue/converter';
import type { QueueMessage } from '../../../lambda/sources/queue/message';
import { receive, release } from '../../operations/dead-letters/messages';
import type { Deployment } from '../../operations/deployment';
import { MAX_MESSAGES_IN_A_CALL, sqsClient } from '../../operations/queues';
import { printLines, type Terminal } from '../../operations/terminal';
import type { SampleMessage } from './sample';

/** Below this, one more receive could be the one that matters. */
const AMPLE_RECEIVES = 100;

/** SQS has no way to look but to receive, so each message is received once and then made visible again. */
export async function sampleQueue(
  config: QueueSourceConfig,
  { connection, services }: Pick<Deployment, 'connection' | 'services'>,
  { limit, force }: { readonly limit: number; readonly force?: boolean },
  { err }: Terminal,
): Promise<SampleMessage[]> {
  const client = sqsClient(connection);
  const QueueUrl = config.queueUrl;
  const { Attributes } = await client.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
  const allowed = Attributes?.RedrivePolicy ? Number(JSON.parse(Attributes.RedrivePolicy).maxReceiveCount) : undefined;
  const cost = allowed
    ? `Sampling adds one to each message's receive count, and SQS moves a message to the dead-letter queue after ${allowed}.`
    : "Sampling adds one to each message's receive count.";
  if (allowed && allowed < AMPLE_RECEIVES && !force) {
    throw new Error(`${cost} Nothing was received. Preview the stream or a file instead, or give --force.`);
  }
  await printLines(err, [`${cost} No message is deleted.`]);

  const held = new Map<string | undefined, Message>();
  try {
    for (let before = -1; held.size > before && held.size < limit; ) {
      before = held.size;
      const messages = await receive(client, QueueUrl, Math.min(MAX_MESSAGES_IN_A_CALL, limit - held.size));
      for (const message of messages) held.set(message.MessageId, message);
    }
  } finally {
    await release(
      client,
      QueueUrl,
      [...held.values()].map(({ ReceiptHandle = '' }) => ReceiptHandle),
    );
  }

  // Only the payloads are wanted here. The app's own settings make the records.
  const converter = new MessageConverter({ ...config, partitionKey: undefined, wrap: false }, services.objects);
  const sample: SampleMessage[] = [];
  for (const message of [...held.values()].map(asDelivered)) {
    const conversion = converter.convert(message);
    sample.push(conversion instanceof Promise ? await conversion : { message });
  }
  return sample;
}

function asDelivered({ MessageId = '', Body = '', Attributes, MessageAttributes = {} }: Message): QueueMessage {
  const attributes = Object.entries(MessageAttributes).map(([name, { DataType, StringValue, BinaryValue }]) => [
    name,
    {
      dataType: DataType,
      stringValue: StringValue,
      binaryValue: BinaryValue && Buffer.from(BinaryValue).toString('base64'),
    },
  ]);
  return {
    messageId: MessageId,
    // A real one would let whoever sees the preview delete the message.
    receiptHandle: 'preview',
    body: Body,
    attributes: Attributes as QueueMessage['attributes'],
    messageAttributes: Object.fromEntries(attributes),
  };
}
