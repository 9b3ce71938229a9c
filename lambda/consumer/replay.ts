import {
  type DeadLetter,
  readDeadLetter,
  type StreamPlace,
  summarize,
  writeDeadLetter,
} from '../dead-letters/dead-letter';
import { recordOf } from '../dead-letters/stream-letters';
import type { ReplayResult } from '../stage/events';
import { OwnedItem } from '../stage/item';
import { Outbox } from './outbox';
import { routeResult } from './outputs';
import { LazyContext } from './processor';
import { scheduleFor } from './schedule';
import type { ConsumerStage } from './stage';

export const REPLAY_SLOT = 'replay';

/** This many letters are in memory at once. */
const WINDOW = 10;

/** Runs each dead letter once more, under a lease, so that a repeated command cannot run one twice. */
export async function replay(stage: ConsumerStage, keys: readonly string[], deadline: number): Promise<ReplayResult> {
  const { clock, config, objects } = stage;
  const replayed: string[] = [];
  const failed: { key: string; error: string }[] = [];
  const lease = await OwnedItem.read(stage.state, REPLAY_SLOT, { until: 0 });
  if (lease.state.until > clock.now() || !(await lease.tryWrite({ until: deadline }))) return { replayed, failed };

  const { lastStart, cutoff } = scheduleFor(clock.now(), deadline);
  const replayOne = async (key: string, letter: DeadLetter<StreamPlace> | undefined): Promise<void> => {
    if (clock.now() > lastStart) return;
    try {
      if (letter) await handle(stage, letter, cutoff);
    } catch (cause) {
      const error = summarize(cause);
      const again = letter as DeadLetter;
      await writeDeadLetter(objects, config, { ...again, error, attempts: again.attempts + 1 });
      failed.push({ key, error: `${error.name}: ${error.message}` });
      return;
    }
    await objects.delete(config.workBucket, [key]);
    replayed.push(key);
  };

  try {
    const size = Math.min(WINDOW, config.concurrency);
    for (let start = 0; start < keys.length && clock.now() <= lastStart; start += size) {
      const window = keys.slice(start, start + size);
      const letters = await Promise.all(window.map((key) => readDeadLetter<StreamPlace>(objects, config, key)));
      const lanes = new Map<string | undefined, Promise<void>>();
      letters.forEach((letter, index) => {
        const lane = lanes.get(letter?.place.partitionKey) ?? Promise.resolve();
        lanes.set(
          letter?.place.partitionKey,
          lane.then(() => replayOne(window[index] as string, letter)),
        );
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

async function handle(stage: ConsumerStage, letter: DeadLetter<StreamPlace>, writeDeadline: number): Promise<void> {
  const { config, telemetry } = stage;
  const record = await recordOf(letter, stage.inputs.find(letter.place.streamName).decoder);
  const result = await stage.processor.process(record, new LazyContext(letter.attempts + 1, record, telemetry.logger));
  const outbox = new Outbox<undefined>(stage.writers, writeDeadline, (_, stored, refusal) => {
    telemetry.count('RecordsOut', stored);
    if (refusal) throw refusal;
  });
  outbox.add(undefined, routeResult(result, record.partitionKey, config));
  await outbox.flush();
}
