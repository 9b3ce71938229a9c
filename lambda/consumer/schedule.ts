import { SECOND } from '../aws/clock';

/** How an invocation's time is shared out, in epoch milliseconds. */
export interface Schedule {
  /** A record that ended the last process is tried again only up to here, so that it has nearly the whole timeout. */
  readonly lastFreshStart: number;
  /** No record starts after this, so that each has at least a third of the timeout. */
  readonly lastStart: number;
  /** A record still running has timed out. What is left is for storing outputs and saving progress. */
  readonly cutoff: number;
}

export function scheduleFor(now: number, deadline: number): Schedule {
  const time = deadline - now;
  return {
    lastFreshStart: now + time / 10,
    lastStart: now + time / 2,
    cutoff: deadline - Math.min(time / 6, 10 * SECOND),
  };
}
