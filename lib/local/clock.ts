import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../../lambda/aws/clock';

/** Real time, plus all the waiting that the runner has skipped. */
export class LocalClock implements Clock {
  /** The skipped milliseconds, in memory that the emulators' thread shares. */
  readonly skipped = new Float64Array(new SharedArrayBuffer(8));

  get offset(): number {
    return this.skipped[0] as number;
  }

  now(): number {
    return Date.now() + this.offset;
  }

  sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
    return sleep(milliseconds, undefined, { signal });
  }

  /** Only while no function runs, or its deadline would jump at it. */
  skipTo(time: number): void {
    this.skipped[0] = this.offset + Math.max(0, Math.ceil(time - this.now()));
  }
}

/** Moves `Date` forward for all code on this thread. Timers keep their real pace. */
export function shiftDate(offset: () => number): void {
  const realNow = Date.now;
  Date.now = () => realNow() + offset();
  globalThis.Date = new Proxy(Date, {
    construct: (target, parts, subclass) => Reflect.construct(target, parts.length ? parts : [Date.now()], subclass),
  });
}
