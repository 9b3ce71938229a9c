import { backoff, type Clock, SECOND } from '../aws/clock';

/** These take 7 to 15 s. */
const MAX_FRUITLESS_RETRIES = 9;
const FIRST_BACKOFF = 100;
const MAX_BACKOFF = 3 * SECOND;

/** When to retry and when to give up. Any progress starts the count again, so a large write waits for a busy shard. */
export class Patience {
  /** Epoch milliseconds. */
  retryAt = 0;
  #retries = 0;
  #progressSeen = 0;

  constructor(
    private readonly clock: Clock,
    /** A count that rises whenever something is stored. */
    private readonly progress: () => number,
  ) {}

  planRetry(): void {
    this.#retries = this.progress() === this.#progressSeen ? this.#retries + 1 : 1;
    this.#progressSeen = this.progress();
    this.retryAt = this.clock.now() + backoff(this.#retries, FIRST_BACKOFF, MAX_BACKOFF);
  }

  allowsRetryBefore(deadline: number): boolean {
    const hasHope = this.#retries <= MAX_FRUITLESS_RETRIES || this.progress() !== this.#progressSeen;
    return hasHope && Math.max(this.retryAt, this.clock.now()) < deadline;
  }
}
