import { createHash } from 'node:crypto';
import { recordId, type WireRecord } from '../format/record';
import { comparePositions, compareSequenceNumbers, isAfter, type Position, positionOf } from '../shards/position';
import type { Task, Trouble } from './task';

/**
 * Which records of a shard are finished: all of them up to `through`, but for the open keys. Each key runs in order, so
 * one position says how far it got, however many records it has.
 */
export interface Progress {
  readonly through?: Position;
  readonly open: readonly OpenKey[];
}

interface OpenKey {
  /** A hash, which keeps the item small and users' keys out of it. */
  readonly key: string;
  /** The key's records from here on are unfinished. */
  readonly from: Position;
  readonly trouble?: Trouble;
}

/** With these limits, and that on the failures in a round, an item stays under DynamoDB's 400 KB. */
const MAX_OPEN_KEYS = 1000;
const MAX_SAVED_ERRORS = 20;
const MAX_SAVED_MESSAGE = 200;

/** The position up to which every record is finished. */
export function lowWaterMark({ through, open }: Progress): Position | undefined {
  const [lowest] = open.map(({ from }) => from).sort(comparePositions);
  return lowest ? shifted(lowest, -1) : through;
}

/** Whether a Kinesis record is within the part of the shard that has been begun and not surely finished. */
export function isBegun(progress: Progress, sequenceNumber: string): boolean {
  const [mark, { through }] = [lowWaterMark(progress), progress];
  if (!mark || !through) return false;
  return (
    compareSequenceNumbers(mark.sequenceNumber, sequenceNumber) <= 0 &&
    compareSequenceNumbers(sequenceNumber, through.sequenceNumber) <= 0
  );
}

/** The batch's unfinished records, with what is known of their earlier failures. */
export function unfinishedTasks({ through, open }: Progress, records: readonly WireRecord[], ordered: boolean): Task[] {
  const openKeys = new Map(open.map((entry) => [entry.key, entry]));
  const tasks: Task[] = [];
  let isPastThrough = false;
  for (const record of records) {
    isPastThrough ||= isAfter(record, through);
    let trouble: Trouble | undefined;
    if (!isPastThrough) {
      if (openKeys.size === 0) continue;
      // Both forms of the key, since a deployment may have changed `ordered` in between.
      const entries = [record.partitionKey, recordId(record)].map((key) => openKeys.get(hash(key)));
      const entry = entries.find((candidate) => candidate && comparePositions(record, candidate.from) >= 0);
      if (!entry) continue;
      if (comparePositions(record, entry.from) === 0) trouble = entry.trouble;
    }
    tasks.push({ record, key: (ordered && record.partitionKey) || recordId(record), status: 'waiting', trouble });
  }
  return tasks;
}

/** `before`, brought up to date with the tasks of a batch that ends at `batchEnd`. */
export function advance(before: Progress, tasks: readonly Task[], batchEnd: Position): Progress {
  const open = new Map<string, OpenKey>();
  const seenKeys = new Set<string>();
  const lastTouched = tasks.findLastIndex(({ status, trouble }) => status === 'finished' || trouble);
  let through = before.through;
  let troubles = 0;
  let isNew = false;
  for (let index = 0; index < tasks.length; index++) {
    const { record, key, status, trouble } = tasks[index] as Task;
    isNew ||= isAfter(record, before.through);
    // Stopping early forgets only finished records, which are then repeated and never lost.
    if (isNew && (index > lastTouched || open.size >= MAX_OPEN_KEYS)) break;
    if (isNew) through = record;
    if (status === 'finished' || seenKeys.has(key)) continue;
    seenKeys.add(key);
    // Any other failure is tried again before it is judged, which brings its error back.
    const saved =
      trouble && shortened(trouble, trouble.isFatal || troubles++ < MAX_SAVED_ERRORS ? MAX_SAVED_MESSAGE : 0);
    open.set(hash(key), { key: hash(key), from: positionOf(record), trouble: saved });
  }
  // A retry can bring a shorter batch, which says nothing of the records past its end.
  if (before.through && isAfter(before.through, batchEnd)) {
    for (const entry of before.open.filter(({ key }) => !open.has(key))) {
      open.set(entry.key, isAfter(entry.from, batchEnd) ? entry : { key: entry.key, from: shifted(batchEnd, 1) });
    }
  }
  return { through: through && positionOf(through), open: [...open.values()] };
}

function shifted({ sequenceNumber, subSequenceNumber = 0 }: Position, by: number): Position {
  return { sequenceNumber, subSequenceNumber: subSequenceNumber + by };
}

function shortened(trouble: Trouble, length: number): Trouble {
  const { name, message } = trouble.error;
  return {
    ...trouble,
    error: { name: name.slice(0, length), message: message.slice(0, length) },
  };
}

function hash(key: string): string {
  return createHash('sha256').update(key).digest('base64url').slice(0, 16);
}
