import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import type { Objects } from '../../aws/objects';
import { DecodeError } from '../../format/decoder';
import type { OutgoingRecord } from '../../producer/writer';
import { fieldKeyReader } from '../field-key';
import { outgoing } from '../outgoing';
import type { MessageKey, MessageRules } from './config';
import { followPointer, isPointer } from './extended-client';
import { attributeOf, type QueueMessage } from './message';
import { unwrapSns } from './sns';

/** What became of one message: a record or an error. A `DecodeError` or `UnwritableRecord` is its own fault. */
export interface Conversion {
  readonly message: QueueMessage;
  /** Set if the payload came from S3. */
  readonly fetched?: Fetched;
  readonly record?: OutgoingRecord;
  readonly error?: Error;
}

export interface Fetched {
  /** Out of its SNS envelope, if it had one. */
  readonly message: QueueMessage;
  readonly bytes: Buffer;
}

type KeyReader = (message: QueueMessage, fetched?: Buffer) => string | undefined;

/** Turns one message into one outgoing record. It writes nothing and never throws. */
export class MessageConverter {
  readonly #keyOf: KeyReader;

  constructor(
    private readonly rules: MessageRules,
    private readonly objects: Objects,
  ) {
    this.#keyOf = keyReader(rules.partitionKey);
  }

  /** Synchronous unless it follows a pointer. */
  convert(message: QueueMessage): Conversion | Promise<Conversion> {
    try {
      const opened = this.rules.unwrapSns ? unwrapSns(message) : message;
      if (!isPointer(opened)) return { message, record: this.#toRecord(opened) };
      return followPointer(opened, this.rules.largeMessages, this.objects).then(
        (bytes) => this.convertFetched(message, { message: opened, bytes }),
        (error: Error) => ({ message, error }),
      );
    } catch (error) {
      return { message, error: error as Error };
    }
  }

  /** For a payload that is out of S3 already. It is not followed again, whatever it looks like. */
  convertFetched(message: QueueMessage, fetched: Fetched): Conversion {
    try {
      return { message, fetched, record: this.#toRecord(fetched.message, fetched.bytes) };
    } catch (error) {
      return { message, fetched, error: error as Error };
    }
  }

  #toRecord(message: QueueMessage, fetched?: Buffer): OutgoingRecord {
    const partitionKey = this.#keyOf(message, fetched);
    const payload = fetched ?? Buffer.from(message.body);
    return outgoing(this.rules.wrap ? wrap(message, payload) : payload, partitionKey);
  }
}

function keyReader(source: MessageKey | undefined): KeyReader {
  if (source === undefined) return () => undefined;
  if (typeof source === 'string') {
    const read = fieldKeyReader(source);
    return (message, fetched) => read(fetched?.toString() ?? message.body);
  }
  const what = 'attribute' in source ? `attribute "${source.attribute}"` : 'group';
  return (message) => {
    const key = 'attribute' in source ? attributeOf(message, source.attribute) : message.attributes.MessageGroupId;
    if (!key || typeof key !== 'string') throw new DecodeError(`the message has no ${what} to be its partition key`);
    return key;
  };
}

function wrap(message: QueueMessage, payload: Buffer): Buffer {
  if (!isUtf8(payload)) throw new DecodeError('the payload is not UTF-8 text, so it cannot be wrapped in JSON');
  const own = Object.keys(message.messageAttributes).map((name) => [name, attributeOf(message, name)]);
  return Buffer.from(
    JSON.stringify({
      receipt_handle: message.receiptHandle,
      md5_of_body: createHash('md5').update(payload).digest('hex'),
      body: payload.toString(),
      // SQS's attributes come last, so that a sender cannot stand in for them.
      attribute_list: JSON.stringify({ ...Object.fromEntries(own), ...message.attributes }),
    }),
  );
}
