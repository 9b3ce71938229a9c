import { type Clock, MINUTE, SECOND } from '../../../lambda/aws/clock';
import type { ReplayResult } from '../../../lambda/stage/events';
import type { StageEntry } from '../../manifest/entries';
import type { Invoke } from '../invoke';
import { formatDuration } from '../time';
import type { DeadRecord } from './records';
import type { Progress } from './tally';

/** A loader writes files for each batch, so its batches are larger. */
const MAX_BATCH = { keys: 100, loaderKeys: 1000, bytes: 16 * 2 ** 20 };
/** Longer than another replay's invocation, under the default timeout. */
const PATIENCE = 1.5 * MINUTE;
/** A function that dies leaves its lease behind until its timeout. Giving up sooner would never get past the cause. */
const PATIENCE_AFTER_A_CRASH = 16 * MINUTE;
const PAUSE = 3 * SECOND;
const MAX_CRASHES_IN_A_ROW = 4;

/** Hands dead letters to their stage in the order given, each until the stage has said what became of it. */
export async function replayRecords(
  stage: StageEntry,
  records: readonly DeadRecord[],
  { invoke, clock }: { invoke: Invoke; clock: Clock },
  { tally, report, signal }: Progress,
): Promise<void> {
  const maxKeys = stage.config.kind === 'loader' ? MAX_BATCH.loaderKeys : MAX_BATCH.keys;
  let batch: DeadRecord[] = [];
  let taken = 0;
  let isIsolating = false;
  let crashes = 0;
  let idleSince: number | undefined;

  const settle = (sent: readonly DeadRecord[], { replayed, failed }: ReplayResult): boolean => {
    const errors = new Map(failed.map(({ key, error }) => [key, error]));
    const answered = new Set([...replayed, ...errors.keys()]);
    const settled = new Set(sent.filter(({ key }) => answered.has(key)));
    for (const { id, key } of settled) {
      const error = errors.get(key);
      if (error === undefined) tally.replayed++;
      else tally.failed.push({ id, error });
    }
    tally.left -= settled.size;
    batch = batch.filter((record) => !settled.has(record));
    if (settled.size > 0) report();
    return settled.size > 0;
  };

  while (!signal?.aborted && (batch.length > 0 || taken < records.length)) {
    if (batch.length === 0) {
      batch = withinBytes(records.slice(taken, taken + maxKeys));
      taken += batch.length;
      isIsolating = false;
    }
    const sent: DeadRecord[] = isIsolating ? batch.slice(0, 1) : batch;
    const keys = sent.map(({ key }) => key);
    const answer = await invoke(stage.functionName, { tailrace: 'replay', keys });

    if (answer.outcome === 'failed') {
      // One at a time finds the record that kills the function. Those that were replayed are gone, and do not run again.
      isIsolating = true;
      idleSince = undefined;
      if (sent.length === 1) settle(sent, { replayed: [], failed: keys.map((key) => ({ key, error: answer.error })) });
      if (++crashes === MAX_CRASHES_IN_A_ROW) throw new Error(`the function keeps failing: ${answer.error}`);
    } else if (answer.outcome === 'returned' && settle(sent, asResult(answer.value))) {
      crashes = 0;
      idleSince = undefined;
    } else {
      const lease = crashes > 0 ? 'the run that died still holds its lease' : 'another replay may be running';
      const cause = answer.outcome === 'throttled' ? 'Lambda is throttling the function' : lease;
      idleSince ??= clock.now();
      const patience = crashes > 0 ? PATIENCE_AFTER_A_CRASH : PATIENCE;
      if (clock.now() - idleSince >= patience) throw new Error(`no progress for ${formatDuration(patience)}: ${cause}`);
      report(cause);
      // It rejects only when it is interrupted, which the loop sees for itself.
      await clock.sleep(PAUSE, signal).catch(() => {});
    }
  }
}

function withinBytes(records: readonly DeadRecord[]): DeadRecord[] {
  let bytes = 0;
  return records.filter(({ size }, index) => {
    bytes += size;
    return index === 0 || bytes <= MAX_BATCH.bytes;
  });
}

function asResult(value: unknown): ReplayResult {
  const { replayed, failed } = Object(value);
  if (Array.isArray(replayed) && Array.isArray(failed)) return { replayed, failed };
  throw new Error('the function did not answer as a stage does: its handler must be made with consumer() or origin()');
}
