import { backoff, SECOND } from '../aws/clock';
import type { Objects } from '../aws/objects';
import type { Streams } from '../aws/streams';
import type { Invocation, StageServices } from '../stage/handler';
import type { LoaderConfig } from './config';
import type { Monitor } from './monitoring';
import { Rows } from './rows';

const FIRST_RETRY_DELAY = 200;
const MAX_RETRY_DELAY = 10 * SECOND;
/** The share of an invocation in which new work may start. The rest is for finishing it and saving progress. */
const WORKING_SHARE = 0.75;

export interface LoaderServices extends StageServices {
  /** Where the files go, if that is not `objects`. */
  readonly fileObjects?: Objects;
  /** Where the bad rows go, if that is not `streams`. */
  readonly badRowStreams?: Streams;
}

/** What every part of a loader works with during one invocation. */
export class Run {
  /** In epoch milliseconds. */
  readonly stopAt: number;
  /** Whether an S3 request has failed for as long as it may. */
  hasGivenUp = false;
  #rows?: Rows;

  constructor(
    readonly config: LoaderConfig,
    readonly services: LoaderServices,
    readonly monitor: Monitor,
    readonly invocation: Invocation,
  ) {
    this.stopAt = this.now() + (invocation.deadline - this.now()) * WORKING_SHARE;
  }

  /** Made on first use, so that a bad `partitionFormat` cannot keep the loader from answering CloudFormation. */
  get rows(): Rows {
    this.#rows ??= new Rows(this.config);
    return this.#rows;
  }

  now(): number {
    return this.services.clock.now();
  }

  isOutOfTime(): boolean {
    return this.now() >= this.stopAt;
  }

  /** Tries a write to S3 until `maxTimeout` has passed. No error is final: access that was refused can come back. */
  async store(write: () => Promise<unknown>): Promise<void> {
    const firstAttemptAt = this.now();
    const giveUpAt = Math.min(firstAttemptAt + this.config.maxTimeout, this.stopAt);
    for (let failureCount = 1; ; failureCount++) {
      try {
        await write();
        return;
      } catch (error) {
        const timeLeft = Math.max(0, giveUpAt - this.now());
        const retryDelay = Math.ceil(Math.min(timeLeft, backoff(failureCount, FIRST_RETRY_DELAY, MAX_RETRY_DELAY)));
        this.monitor.uploadFailed({ error, failureCount, firstAttemptAt, retryDelay });
        if (timeLeft === 0) {
          this.hasGivenUp = true;
          throw error;
        }
        await this.services.clock.sleep(retryDelay);
      }
    }
  }
}
