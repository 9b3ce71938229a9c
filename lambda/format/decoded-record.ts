import { isUtf8 } from 'node:buffer';
import { DecodeError } from './decode-error';
import { looksLikeJson, parseJson } from './json';
import { recordId, type StreamRecord, type WireRecord } from './record';

const UNREAD = Symbol();

/** A record that works out its text and data when they are first asked for. */
export class DecodedRecord<Data = unknown> implements StreamRecord<Data> {
  readonly streamName: string;
  readonly shardId: string;
  readonly sequenceNumber: string;
  readonly subSequenceNumber?: number;
  readonly partitionKey: string;
  readonly explicitHashKey?: string;
  readonly bytes: Buffer;
  readonly #source: WireRecord;
  readonly #shouldParseJson: boolean | 'auto';
  #text?: string;
  #data: unknown = UNREAD;

  /** With `shouldParseJson: true`, throws a `DecodeError` unless the payload is JSON. */
  constructor(source: WireRecord, bytes: Buffer, shouldParseJson: boolean | 'auto' = 'auto') {
    this.streamName = source.streamName;
    this.shardId = source.shardId;
    this.sequenceNumber = source.sequenceNumber;
    this.subSequenceNumber = source.subSequenceNumber;
    this.partitionKey = source.partitionKey;
    this.explicitHashKey = source.explicitHashKey;
    this.bytes = bytes;
    this.#source = source;
    this.#shouldParseJson = shouldParseJson;
    if (shouldParseJson === true) this.#data = this.#read();
  }

  get id(): string {
    return recordId(this);
  }

  get arrivedAt(): Date {
    return new Date(this.#source.arrivalTime);
  }

  get text(): string {
    this.#text ??= this.bytes.toString();
    return this.#text;
  }

  /** Throws a `DecodeError` for JSON that is past a limit. */
  get data(): Data {
    if (this.#data === UNREAD) this.#data = this.#read();
    return this.#data as Data;
  }

  withData<Other>(data: Other): DecodedRecord<Other> {
    const record = new DecodedRecord<Other>(this.#source, this.bytes);
    record.#text = this.#text;
    record.#data = data;
    return record;
  }

  #read(): unknown {
    // Not kept, since most callers want only the data.
    const text = this.#text ?? this.bytes.toString();
    const isText = !text.includes('\ufffd') || isUtf8(this.bytes);
    const mustParse = this.#shouldParseJson === true;
    if (isText && (mustParse || (this.#shouldParseJson === 'auto' && looksLikeJson(text)))) {
      try {
        return parseJson(text);
      } catch (error) {
        if (error instanceof DecodeError) throw error;
      }
    }
    if (mustParse) throw new DecodeError('the payload is not valid JSON');
    return isText ? text : this.bytes;
  }
}
