import { setTimeout as sleep } from 'node:timers/promises';

export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** Rejects with an `AbortError` once `signal` aborts. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (milliseconds, signal) => sleep(milliseconds, undefined, { signal }),
};

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

/** The wait after a number of failed attempts: it doubles up to a cap, and up to half of it is left out at random. */
export function backoff(failedAttempts: number, first: number, cap: number): number {
  return Math.min(cap, first * 2 ** (failedAttempts - 1)) * (1 - Math.random() / 2);
}
