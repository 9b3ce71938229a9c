import pMap, { pMapSkip } from 'p-map';
import { type ListedObject, listAll, type Objects } from '../../../lambda/aws/objects';
import {
  type DeadLetter,
  type DeadLetterPlace,
  deadLetterPrefix,
  readDeadLetter,
} from '../../../lambda/dead-letters/dead-letter';
import { comparePositions, compareSequenceNumbers } from '../../../lambda/shards/position';
import type { StageConfig } from '../../../lambda/stage/config';
import { messageOf } from '../terminal';
import { asShortId, type Filter, matches, type Summary, shortId } from './summary';

/** A stage's own dead letter without its payload, so that very many fit in memory. */
export interface DeadRecord extends Summary {
  readonly kind: 'record';
  readonly key: string;
  readonly size: number;
  /** Absent if the object is unreadable. */
  readonly place?: DeadLetterPlace;
}

const PARALLEL_READS = 16;
const MAX_ERROR_LENGTH = 10_000;

/** Those of a stage's dead letters that pass the filter, in the order of their source. */
export async function findRecords(
  objects: Objects,
  config: StageConfig,
  filter: Filter,
  signal?: AbortSignal,
): Promise<DeadRecord[]> {
  const read = async (object: ListedObject): Promise<DeadRecord | typeof pMapSkip> => {
    const record = await readRecord(objects, config, object);
    return record && matches(record, filter) ? record : pMapSkip;
  };
  const records = await pMap(listRecords(objects, config, filter), read, { concurrency: PARALLEL_READS, signal });
  return records.sort(inSourceOrder);
}

export async function* listRecords(
  objects: Objects,
  config: StageConfig,
  { id }: Filter = {},
): AsyncGenerator<ListedObject> {
  const starts = id ? new Set(id.flatMap((given) => [asShortId(given), shortId(given)])) : [''];
  for (const start of starts) yield* listAll(objects, config.workBucket, deadLetterPrefix(config.stage) + start);
}

async function readRecord(
  objects: Objects,
  config: StageConfig,
  object: ListedObject,
): Promise<DeadRecord | undefined> {
  const { key, size } = object;
  let letter: DeadLetter | undefined;
  try {
    letter = await readDeadLetter(objects, config, key);
  } catch (error) {
    if (!(error instanceof SyntaxError))
      throw new Error(`Could not read ${key}: ${messageOf(error)}`, { cause: error });
    // One damaged object must not hide the others.
    const failedAt = new Date(object.modifiedAt).toISOString();
    return {
      kind: 'record',
      id: key,
      failedAt,
      error: { name: 'Unreadable', message: `${key} is not JSON` },
      key,
      size,
    };
  }
  if (!letter) return undefined;
  const { id, failedAt, attempts, error, place } = letter;
  const message = error.message.slice(0, MAX_ERROR_LENGTH);
  return { kind: 'record', id, failedAt, attempts, error: { name: error.name, message }, place, key, size };
}

/** Kinesis numbers a shard above its parents, so this keeps each key's order across a reshard too. */
function inSourceOrder(first: DeadRecord, second: DeadRecord): number {
  const [a, b] = [first.place, second.place];
  if (a?.source === 'stream' && b?.source === 'stream') {
    return compare(a.streamName, b.streamName) || compare(a.shardId, b.shardId) || comparePositions(a, b);
  }
  return (
    compare(a?.source ?? '', b?.source ?? '') ||
    compareSequenceNumbers(queueOrder(a), queueOrder(b)) ||
    compare(first.failedAt, second.failedAt) ||
    first.id.localeCompare(second.id, 'en', { numeric: true })
  );
}

function queueOrder(place: DeadLetterPlace | undefined): string {
  const attributes = place?.source === 'queue' ? (place.message.attributes as Record<string, string> | undefined) : {};
  return attributes?.SequenceNumber ?? attributes?.SentTimestamp ?? '';
}

function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
