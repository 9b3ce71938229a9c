import type { Logger } from '@aws-lambda-powertools/logger';
import type { StreamRecord } from '../format/record';
import { type RecordPlace, recordId } from '../format/record';
import type { StageServices } from '../stage/handler';

/** Throw it to make a record a dead letter at once. Any other error is tried again. */
export class Reject extends Error {
  override name = 'Reject';
}

export interface RecordContext {
  /** 1 the first time, and higher after each failure. */
  readonly attempt: number;
  /** A Powertools logger whose lines carry the stage, the shard and the record's id. */
  readonly logger: Logger;
  /** True under `tailrace preview`, when a handler should leave out its own side effects. */
  readonly preview: boolean;
}

/** The user's side of a consumer, in whatever form they wrote it. */
export interface RecordProcessor {
  /** Gives what to send on, or a promise of it. */
  process(record: StreamRecord, context: RecordContext): unknown;
  /** The size of a bulk call. It overrides the construct's concurrency. */
  readonly concurrency?: number;
  /** False lets the records of one key run at once. */
  readonly ordered?: boolean;
  /** Comes before any record of an invocation. Its failure holds the shard in `slot`, and counts against no record. */
  open?(services: StageServices, slot?: string): Promise<void>;
  close?(): Promise<void>;
}

/** Makes its logger only when asked, since most records never log. */
export class LazyContext implements RecordContext {
  readonly preview = false;
  /** Set where the handler's own call is only a part of the attempt, as in bulk. */
  didIo?: boolean;
  #logger?: Logger;

  constructor(
    readonly attempt: number,
    private readonly place: RecordPlace,
    private readonly stageLogger: Logger,
  ) {}

  get logger(): Logger {
    this.#logger ??= this.stageLogger.createChild({ persistentKeys: logKeys(this.place) });
    return this.#logger;
  }
}

export function logKeys(place: RecordPlace): { shardId: string; recordId: string } {
  return { shardId: place.shardId, recordId: recordId(place) };
}
