import type { Logger } from '@aws-lambda-powertools/logger';

/** What a user writes to bring records in from anywhere. */
export interface OriginDefinition {
  /**
   * Gives the records that follow `lastOffset`, which is `undefined` the first time. After a failure it is asked for
   * the same offset again.
   */
  produce(
    lastOffset: string | undefined,
    maxBatchSize: number,
    context: OriginContext,
  ): OriginBatch | Promise<OriginBatch>;
}

export interface OriginContext {
  /** Aborts shortly before Lambda stops the function. Pass it to `fetch`. */
  readonly signal: AbortSignal;
  readonly logger: Logger;
  /** True under `tailrace preview`, when `produce` should only read. */
  readonly preview: boolean;
}

export interface OriginBatch {
  /** Bytes are written as they are, a string as text, and any other value as JSON. */
  readonly records: readonly unknown[];
  /**
   * Where the next batch starts. It is saved once these records are stored.
   * @default - the last offset
   */
  readonly offset?: string;
  /**
   * Whether to ask for the next batch at once. An offset that has not moved always ends the run.
   * @default - whether this batch has records
   */
  readonly more?: boolean;
}

/** Keeps the state item small, since every batch rewrites it. */
const MAX_OFFSET_LENGTH = 16_384;

/** Catches what plain JavaScript, or the `any` of a parsed reply, lets through. */
export function checkBatch(batch: OriginBatch): OriginBatch {
  if (!Array.isArray(batch?.records))
    throw new TypeError('produce must return { records, offset }, with an array of records');
  const offset: unknown = batch.offset ?? '';
  if (typeof offset !== 'string')
    throw new TypeError(`produce must return its offset as a string, not as type ${typeof offset}`);
  if (offset.length > MAX_OFFSET_LENGTH) {
    throw new RangeError(
      `produce returned an offset of ${offset.length} characters, and the limit is ${MAX_OFFSET_LENGTH}`,
    );
  }
  return batch;
}
