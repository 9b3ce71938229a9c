/** A point in one shard. A record outside an aggregate counts as sub-sequence number 0. */
export interface Position {
  readonly sequenceNumber: string;
  readonly subSequenceNumber?: number;
}

/** Sequence numbers are decimal, with no leading zeros and up to 129 digits. */
export function compareSequenceNumbers(a: string, b: string): number {
  if (a === b) return 0;
  return a.length - b.length || (a < b ? -1 : 1);
}

export function comparePositions(a: Position, b: Position): number {
  return (
    compareSequenceNumbers(a.sequenceNumber, b.sequenceNumber) ||
    (a.subSequenceNumber ?? 0) - (b.subSequenceNumber ?? 0)
  );
}

export function isAfter(position: Position, checkpoint: Position | undefined): boolean {
  return checkpoint === undefined || comparePositions(position, checkpoint) > 0;
}

/** Only the two numbers, for storing. */
export function positionOf({ sequenceNumber, subSequenceNumber }: Position): Position {
  return { sequenceNumber, subSequenceNumber };
}

/** Past everything that a Kinesis record holds, however many records are packed into it. */
export function endOf(sequenceNumber: string): Position {
  return { sequenceNumber, subSequenceNumber: Number.MAX_SAFE_INTEGER };
}

/** Past every record of any shard. */
export const END_OF_SHARD: Position = endOf('9'.repeat(129));
