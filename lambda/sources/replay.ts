import type { DeadLetter, DeadLetterPlace } from '../dead-letters/dead-letter';
import { replayLetters } from '../dead-letters/replay';
import type { OutgoingRecord, StreamWriter } from '../producer/writer';
import type { StageConfig } from '../stage/config';
import type { ReplayEvent, ReplayResult } from '../stage/events';
import type { StageServices } from '../stage/handler';

interface Source {
  readonly config: StageConfig;
  readonly services: StageServices;
  readonly writer: StreamWriter;
  /** Epoch milliseconds. */
  readonly stopAt: number;
  readonly deadline: number;
}

/** Writes a source's dead letters to its stream, one at a time, since their keys are not known beforehand. */
export function replayIntoStream<Place extends DeadLetterPlace>(
  { keys }: ReplayEvent,
  { config, services, writer, stopAt, deadline }: Source,
  toRecord: (letter: DeadLetter<Place>) => OutgoingRecord | Promise<OutgoingRecord>,
): Promise<ReplayResult> {
  const handle = async (letter: DeadLetter<Place>): Promise<void> => {
    const [result] = await writer.write([await toRecord(letter)], stopAt);
    if (result && 'error' in result) throw result.error;
    services.telemetry.count('RecordsOut');
  };
  return replayLetters(config, services, { keys, lastStart: stopAt, deadline, concurrency: 1, handle });
}
