import type { StageEntry } from '../../manifest/entries';
import { type Deployment, isQueueSource, nameOf, stagesOf } from '../deployment';
import { sqsClient } from '../queues';
import { batchFinder, type DeadBatch } from './batches';
import { type DeadMessage, MOVED_BY_SQS, type QueuePair, visitMessages } from './messages';
import { type DeadRecord, findRecords } from './records';
import { type Filter, hasError, hasId, matches } from './summary';

export interface Selection extends Filter {
  readonly stage?: string;
}

/** The dead letters of one stage that pass a filter. */
export interface StageLetters {
  readonly stage: StageEntry;
  readonly name: string;
  readonly records: readonly DeadRecord[];
  readonly batches: readonly DeadBatch[];
  /** Given if the dead-letter queue could hold more. */
  readonly queues?: QueuePair;
}

export interface Found {
  readonly stage: StageEntry;
  readonly name: string;
  readonly letter: DeadRecord | DeadBatch | DeadMessage;
}

/** Reads S3 alone. */
export async function findStored(
  deployment: Deployment,
  selection: Selection,
  signal?: AbortSignal,
): Promise<StageLetters[]> {
  const { objects } = deployment.services;
  const batchesOf = batchFinder(objects);
  const found: StageLetters[] = [];
  for (const stage of stagesOf(deployment, selection.stage)) {
    const batches = (await batchesOf(stage)).filter((batch) => matches(batch, selection));
    const records = await findRecords(objects, stage.config, selection, signal);
    found.push({ stage, name: nameOf(deployment.entries, stage), records, batches });
  }
  // Reading a queue holds its messages for a moment, so it is left alone when it has nothing to add.
  const stored = found.flatMap(({ records, batches }) => [...records, ...batches]);
  const hasEveryId = selection.id?.every((id) => stored.some((letter) => hasId(letter, id)));
  if (hasEveryId || !hasError({ error: MOVED_BY_SQS }, selection.error)) return found;
  return found.map((letters) => ({ ...letters, queues: queuesOf(letters.stage) }));
}

/** Dead letters of every kind, in the order of a replay, and notes on any that were out of reach. */
export async function findDeadLetters(
  deployment: Deployment,
  selection: Selection,
  { withBodies, signal }: { withBodies?: boolean; signal?: AbortSignal },
): Promise<{ found: Found[]; notes: string[] }> {
  const found: Found[] = [];
  const notes: string[] = [];
  for (const { stage, name, records, batches, queues } of await findStored(deployment, selection, signal)) {
    for (const letter of [...batches, ...records]) found.push({ stage, name, letter });
    const keep = async (letter: DeadMessage): Promise<boolean> => {
      found.push({
        stage,
        name,
        letter: withBodies ? letter : { ...letter, message: { ...letter.message, Body: undefined } },
      });
      return false;
    };
    const note = queues && (await visitMessages(sqsClient(deployment.connection), queues, selection, keep, signal));
    if (note) notes.push(`${name}: ${note}`);
  }
  return { found, notes };
}

function queuesOf(stage: StageEntry): QueuePair | undefined {
  if (!isQueueSource(stage)) return undefined;
  const { queueUrl, deadLetterQueueUrl } = stage.config;
  return deadLetterQueueUrl ? { queueUrl, deadLetterQueueUrl } : undefined;
}
