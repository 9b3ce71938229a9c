/** Where a record stands in a stream. */
export interface RecordPlace {
  readonly streamName: string;
  readonly shardId: string;
  readonly sequenceNumber: string;
  /** Its index in a KPL aggregate, if it came in one. */
  readonly subSequenceNumber?: number;
  /** Empty where the stream places records without a key. */
  readonly partitionKey: string;
  readonly explicitHashKey?: string;
}

/** A record whose payload may still be compressed or be a pointer. */
export interface WireRecord extends RecordPlace {
  readonly wire: Buffer;
  /** Epoch milliseconds. */
  readonly arrivalTime: number;
}

export interface StreamRecord<Data = unknown> extends RecordPlace {
  /** The same on every retry and replay. */
  readonly id: string;
  /** The payload with every wrapper removed. */
  readonly bytes: Buffer;
  /** The payload as UTF-8. */
  readonly text: string;
  /** Parsed JSON, else text, else bytes. Integers past 2^53 are `bigint`. */
  readonly data: Data;
  readonly arrivedAt: Date;
}

export function recordId(place: RecordPlace): string {
  return `${place.streamName}/${place.shardId}/${place.sequenceNumber}/${place.subSequenceNumber ?? 0}`;
}
