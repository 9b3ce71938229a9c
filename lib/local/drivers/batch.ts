import { SECOND } from '../../../lambda/aws/clock';
import type { Resource } from '../app/resolve';
import type { Outcome } from '../functions/protocol';

export const MAX_EVENT_BYTES = 6 * 1024 * 1024;

/** One member of an event's `Records`. */
export interface EventRecord {
  /** What a partial failure names it by. */
  readonly id: string;
  readonly json: string;
  readonly bytes: number;
}

export interface Batching {
  readonly size: number;
  /** In milliseconds. */
  readonly window: number;
  readonly reportsItems: boolean;
}

export function batchingOf({ properties }: Resource, defaultSize: number): Batching {
  return {
    size: Number(properties.BatchSize ?? defaultSize),
    window: Number(properties.MaximumBatchingWindowInSeconds ?? 0) * SECOND,
    reportsItems: properties.FunctionResponseTypes?.includes('ReportBatchItemFailures') ?? false,
  };
}

export function eventRecord(id: string, record: object): EventRecord {
  const json = JSON.stringify(record);
  return { id, json, bytes: Buffer.byteLength(json) };
}

export function eventOf(batch: readonly EventRecord[]): string {
  return `{"Records":[${batch.map(({ json }) => json).join()}]}`;
}

/** As many of the first records as one event holds. */
export function firstBatch<Item extends EventRecord>(records: readonly Item[], size: number): Item[] {
  let bytes = eventOf([]).length - 1;
  const end = records.findIndex((record, index) => {
    bytes += record.bytes + 1;
    return index >= size || (index > 0 && bytes > MAX_EVENT_BYTES);
  });
  return records.slice(0, end < 0 ? undefined : end);
}

/** The ids that Lambda takes to have failed. A reply that names an id which it was not sent fails them all. */
export function failedIds(batch: readonly EventRecord[], { value, error }: Outcome, batching: Batching): Set<string> {
  const all = new Set(batch.map(({ id }) => id));
  if (error) return all;
  const failures = batching.reportsItems ? (Object(value).batchItemFailures ?? []) : [];
  if (!Array.isArray(failures)) return all;
  const named = failures.map((failure) => failure?.itemIdentifier);
  return named.every((id) => all.has(id)) ? new Set(named) : all;
}
