import type { DeadLetter, StreamPlace } from '../dead-letters/dead-letter';
import { replayLetters } from '../dead-letters/replay';
import { recordOf } from '../dead-letters/stream-letters';
import type { ReplayResult } from '../stage/events';
import { Outbox } from './outbox';
import { routeResult } from './outputs';
import { LazyContext } from './processor';
import { scheduleFor } from './schedule';
import type { ConsumerStage } from './stage';

/** This many letters are in memory at once. */
const MAX_LETTERS = 10;

export function replay(stage: ConsumerStage, keys: readonly string[], deadline: number): Promise<ReplayResult> {
  const { lastStart, cutoff } = scheduleFor(stage.clock.now(), deadline);
  return replayLetters<StreamPlace>(stage.config, stage, {
    keys,
    lastStart,
    deadline,
    concurrency: Math.min(MAX_LETTERS, stage.config.concurrency),
    handle: (letter) => handle(stage, letter, cutoff),
  });
}

async function handle(stage: ConsumerStage, letter: DeadLetter<StreamPlace>, writeDeadline: number): Promise<void> {
  const { config, telemetry } = stage;
  const record = await recordOf(letter, stage.inputs.find(letter.place.streamName).decoder);
  const result = await stage.processor.process(record, new LazyContext(letter.attempts + 1, record, telemetry.logger));
  const outbox = new Outbox<undefined>(stage, writeDeadline, (_, stored, refusal) => {
    telemetry.count('RecordsOut', stored);
    if (refusal) throw refusal;
  });
  outbox.add(undefined, routeResult(result, record.partitionKey, config));
  await outbox.flush();
}
