import type { ErrorSummary } from '../../../lambda/dead-letters/dead-letter';
import type { WireRecord } from '../../../lambda/format/record';
import type { Fetched } from '../../../lambda/sources/queue/converter';
import type { QueueMessage } from '../../../lambda/sources/queue/message';
import type { InputLine } from '../../cli/input-lines';

/** A record in a stream. One from a real stream has its place, and its bytes as they are stored. */
export interface SampleRecord extends Partial<WireRecord> {
  /** With every wrapper removed. */
  readonly bytes: Buffer;
  /** Why it could not be decoded. */
  readonly error?: ErrorSummary;
}

export interface SampleMessage {
  readonly message: QueueMessage;
  /** Its payload, if it points to one. */
  readonly fetched?: Fetched;
  /** Why its pointer could not be followed. */
  readonly error?: Error;
}

export async function firstLines(lines: AsyncIterable<InputLine>, limit: number): Promise<Buffer[]> {
  const first: Buffer[] = [];
  for await (const { bytes } of lines) if (first.push(bytes) === limit) break;
  return first;
}

/** A line as a message. It counts as fetched, as under `tailrace run`, if it is not text. */
export function messageOfLine(bytes: Buffer, index: number, isFifo: boolean): SampleMessage {
  const body = bytes.toString();
  const now = String(Date.now());
  const message: QueueMessage = {
    messageId: `line-${index + 1}`,
    receiptHandle: 'preview',
    body,
    attributes: {
      ApproximateReceiveCount: '1',
      ApproximateFirstReceiveTimestamp: now,
      SentTimestamp: now,
      SenderId: 'preview',
      ...(isFifo && { MessageGroupId: 'input' }),
    },
    messageAttributes: {},
  };
  return { message, fetched: bytes.equals(Buffer.from(body)) ? undefined : { message, bytes } };
}
