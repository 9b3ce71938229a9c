import { type DeadLetter, type DeadLetterPlace, readDeadLetter, summarize } from '../dead-letters/dead-letter';
import type { OutgoingRecord, StreamWriter } from '../producer/writer';
import type { StageConfig } from '../stage/config';
import type { ReplayEvent, ReplayResult } from '../stage/events';
import type { StageServices } from '../stage/handler';

interface Replay {
  readonly config: StageConfig;
  readonly services: StageServices;
  readonly writer: StreamWriter;
  /** Epoch milliseconds. */
  readonly stopAt: number;
}

/** Writes a source's dead letters to its stream, in the order given, and deletes each one once it is stored. */
export async function replayIntoStream<Place extends DeadLetterPlace>(
  { keys }: ReplayEvent,
  { config, services: { objects, clock, telemetry }, writer, stopAt }: Replay,
  toRecord: (letter: DeadLetter<Place>) => OutgoingRecord | Promise<OutgoingRecord>,
): Promise<ReplayResult> {
  const replayed: string[] = [];
  const failed: { key: string; error: string }[] = [];
  for (const key of keys) {
    if (clock.now() >= stopAt) break;
    try {
      const letter = await readDeadLetter<Place>(objects, config, key);
      if (letter) {
        const [result] = await writer.write([await toRecord(letter)], stopAt);
        if (result && 'error' in result) throw result.error;
        telemetry.count('RecordsOut');
        await objects.delete(config.workBucket, [key]);
      }
      replayed.push(key);
    } catch (error) {
      const { name, message } = summarize(error);
      failed.push({ key, error: `${name}: ${message}` });
    }
  }
  return { replayed, failed };
}
