import { toBytes } from '../format/payload';
import type { OutgoingRecord, WriteResult } from './outgoing';

export interface ProducerRecord {
  /** Bytes are written as they are, a string as UTF-8, and any other value as JSON. */
  readonly data: unknown;
  /**
   * Records with the same key are stored in order.
   * @default - a hash of the record, which keeps no order
   */
  readonly partitionKey?: string;
  /**
   * A decimal integer below 2^128 that chooses the shard.
   * @default - the MD5 of the partition key
   */
  readonly explicitHashKey?: string;
}

export interface PutRecordInput extends ProducerRecord {
  /**
   * The new record gets a higher number than this. One `Producer` keeps order without it.
   * @default - none
   */
  readonly sequenceNumberForOrdering?: string;
  /** @default - the producer's stream */
  readonly streamName?: string;
}

export interface PutRecordsInput {
  /** Any number of them. */
  readonly records: readonly ProducerRecord[];
  /** @default - the producer's stream */
  readonly streamName?: string;
}

export interface StoredRecord {
  readonly shardId: string;
  readonly sequenceNumber: string;
  /** Its index in a KPL aggregate, if it went in one. */
  readonly subSequenceNumber?: number;
}

export interface PutRecordOutput extends StoredRecord {
  readonly encryptionType?: string;
}

export interface PutRecordsOutput {
  readonly encryptionType?: string;
  /** In the order in which they were given. */
  readonly records: StoredRecord[];
}

/** Some records were not stored. Sending those again, in their order, keeps the order of each key. */
export class PutRecordsError extends Error {
  override readonly name = 'PutRecordsError';
  /** `index` is a place in the records that were given. */
  readonly stored: (StoredRecord & { readonly index: number })[] = [];
  readonly failed: { readonly index: number; readonly error: Error }[] = [];

  constructor(results: readonly WriteResult[]) {
    const errors = results.filter((result) => 'error' in result).map(({ error }) => error);
    super(`${errors.length} of ${results.length} records were not stored. The first: ${errors[0]}`, {
      cause: errors[0],
    });
    results.forEach((result, index) => {
      if ('error' in result) this.failed.push({ index, error: result.error });
      else this.stored.push({ index, ...placeOf(result) });
    });
  }
}

export function placeOf({ shardId, sequenceNumber, subSequenceNumber }: StoredRecord): StoredRecord {
  return subSequenceNumber === undefined ? { shardId, sequenceNumber } : { shardId, sequenceNumber, subSequenceNumber };
}

/** Throws a `TypeError` that names the record by its `index`. */
export function toOutgoing(record: ProducerRecord, index?: number): OutgoingRecord {
  try {
    const { data, partitionKey, explicitHashKey } = record ?? {};
    if (data === undefined) throw new TypeError('it has no data');
    if (typeof (partitionKey ?? '') !== 'string') throw new TypeError('partitionKey must be a string');
    if (typeof (explicitHashKey ?? '') !== 'string') throw new TypeError('explicitHashKey must be a string');
    return { bytes: toBytes(data), partitionKey, explicitHashKey };
  } catch (cause) {
    const name = index === undefined ? 'The record' : `records[${index}]`;
    throw new TypeError(`${name} cannot be sent: ${(cause as Error).message}`, { cause });
  }
}
