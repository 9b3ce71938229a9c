import type { StageConfig } from '../stage/config';
import type { ReplayResult } from '../stage/events';
import type { StageServices } from '../stage/handler';
import { OwnedItem } from '../stage/item';
import { type DeadLetter, type DeadLetterPlace, readDeadLetter, summarize } from './dead-letter';

/** The state item of a stage's replays. */
export const REPLAY_SLOT = 'replay';

export interface Replay<Place extends DeadLetterPlace> {
  readonly keys: readonly string[];
  /** No letter is begun after `lastStart`, and the function is stopped at `deadline`. Both are epoch milliseconds. */
  readonly lastStart: number;
  readonly deadline: number;
  /** Letters of different partition keys that may run at once. */
  readonly concurrency: number;
  /** Resolves once the letter's outputs are stored. */
  handle(letter: DeadLetter<Place>): Promise<void>;
}

/** Tries each letter once more, under a lease, so that a repeated command cannot run one twice. */
export async function replayLetters<Place extends DeadLetterPlace>(
  config: StageConfig,
  { clock, objects, state }: StageServices,
  { keys, lastStart, deadline, concurrency, handle }: Replay<Place>,
): Promise<ReplayResult> {
  const replayed: string[] = [];
  const failed: { key: string; error: string }[] = [];
  const lease = await OwnedItem.read(state, REPLAY_SLOT, { until: 0 });
  if (lease.state.until > clock.now() || !(await lease.tryWrite({ until: deadline }))) return { replayed, failed };

  const replayOne = async (key: string, letter: DeadLetter<Place> | undefined): Promise<void> => {
    if (clock.now() > lastStart) return;
    const error = letter && (await handle(letter).then(() => undefined, summarize));
    if (error) {
      failed.push({ key, error: `${error.name}: ${error.message}` });
    } else {
      await objects.delete(config.workBucket, [key]);
      replayed.push(key);
    }
  };

  try {
    for (let start = 0; start < keys.length && clock.now() <= lastStart; start += concurrency) {
      const window = keys.slice(start, start + concurrency);
      const letters = await Promise.all(window.map((key) => readDeadLetter<Place>(objects, config, key)));
      const lanes = new Map<string | undefined, Promise<void>>();
      letters.forEach((letter, index) => {
        const key = letter && 'partitionKey' in letter.place ? letter.place.partitionKey : undefined;
        const next = (): Promise<void> => replayOne(window[index] as string, letter);
        lanes.set(key, lanes.get(key)?.then(next) ?? next());
      });
      // Every lane must have ended before the lease does.
      await Promise.allSettled(lanes.values());
      await Promise.all(lanes.values());
    }
  } finally {
    await lease.write({ until: 0 });
  }
  return { replayed, failed };
}
