import { MINUTE } from '../aws/clock';
import type { ErrorSummary } from '../dead-letters/dead-letter';
import { afterFailure, type Task, type Trouble } from './task';

/** With no evidence either way, a shard gives up one record in this time. */
const QUIET_WAIT = 15 * MINUTE;
/** An attempt that kills the process costs a whole timeout, so there are fewer of them. */
const FATAL_ATTEMPTS = 2;
/** Up to this many failing keys are suspect merely because as many other keys got through. */
const FEW_KEYS = 3;
/** Prompt dead letters are earned by successes, so a handler that fails on all that it does not filter out is held. */
const SUCCESSES_PER_DEAD_LETTER = 10;
const MAX_ALLOWANCE = 25;

/** What the judge remembers of a shard between invocations. */
export interface Ledger {
  /** How many prompt dead letters the shard has in hand. */
  readonly allowance: number;
  /** When it last gave up a record with no evidence, in epoch milliseconds. */
  readonly gaveUpAt: number;
}

/** A task that failed, and holds up its key. */
export type StuckTask = Task & { trouble: Trouble };

/** Tells poison from an outage. Both make a record fail again and again, but only poison fails while others succeed. */
export class Judge {
  #allowance: number;
  #gaveUpAt: number;
  #started = 0;
  #latestSuccess = 0;
  /** How many attempts had been started when each task first failed in this invocation. */
  readonly #failedAfter = new Map<Task, number>();
  /** The evidence on which each key's last record was condemned. */
  readonly #convictions = new Map<string, Trouble['evidence']>();
  #isPastHope = false;

  constructor(
    private readonly attempts: number,
    /** Records that arrived before this time are past half the retention. */
    private readonly overdueBefore: number,
    { allowance, gaveUpAt }: Ledger = { allowance: MAX_ALLOWANCE, gaveUpAt: 0 },
  ) {
    this.#allowance = allowance;
    this.#gaveUpAt = gaveUpAt;
  }

  get ledger(): Ledger {
    return { allowance: Math.min(this.#allowance, MAX_ALLOWANCE), gaveUpAt: this.#gaveUpAt };
  }

  /** Nothing succeeds and the records are about to expire, so waiting between attempts could only lose them. */
  get isPastHope(): boolean {
    return this.#isPastHope;
  }

  get hasSeenSuccess(): boolean {
    return this.#latestSuccess > 0;
  }

  /** Gives a ticket to hand to `succeeded`. */
  starting(): number {
    return ++this.#started;
  }

  succeeded(ticket: number): void {
    if (ticket > this.#latestSuccess) this.#latestSuccess = ticket;
    this.#allowance += 1 / SUCCESSES_PER_DEAD_LETTER;
    this.#isPastHope = false;
  }

  failed(task: Task, error: ErrorSummary, now: number, isFatal = false): void {
    if (!task.trouble) this.#failedAfter.set(task, this.#started);
    task.trouble = afterFailure(task.trouble, error, now, isFatal);
  }

  /** Notes the evidence against the tasks that failed in one round of attempts. */
  weigh(stuck: readonly StuckTask[], all: readonly Task[]): void {
    const areFew = stuck.length <= FEW_KEYS && this.hasSeenSuccess && completedKeys(all) >= stuck.length;
    for (const task of stuck) task.trouble = { ...task.trouble, evidence: this.#evidence(task, areFew) };
  }

  /** Gives the tasks to give up on. */
  condemn(stuck: readonly StuckTask[]): StuckTask[] {
    return stuck.filter((task) => {
      const isCondemned = this.#isSpent(task.trouble) && this.#sentence(task);
      if (isCondemned) this.#convictions.set(task.key, task.trouble.evidence);
      return isCondemned;
    });
  }

  /** Whether another attempt in this invocation could change the verdict. */
  wantsRetry({ trouble }: StuckTask): boolean {
    return !this.#isSpent(trouble) || (trouble.evidence !== undefined && !trouble.isConfirmed);
  }

  #isSpent({ attempts, isFatal }: Trouble): boolean {
    return attempts >= (isFatal ? Math.min(FATAL_ATTEMPTS, this.attempts) : this.attempts);
  }

  #evidence(task: StuckTask, areFew: boolean): Trouble['evidence'] {
    if (this.#latestSuccess > (this.#failedAfter.get(task) ?? 0)) return 'after';
    // A bad key's records fail one after another, with nothing left in the batch to succeed between them.
    if (this.#convictions.get(task.key) === 'after') return 'after';
    return task.trouble.evidence ?? (areFew && !this.#convictions.has(task.key) ? 'beside' : undefined);
  }

  #sentence({ trouble, record }: StuckTask): boolean {
    if (trouble.isConfirmed && this.#allowance >= 1) {
      this.#allowance--;
      return true;
    }
    if (record.arrivalTime < this.overdueBefore) {
      this.#isPastHope = true;
      return true;
    }
    if (trouble.lastAt - Math.max(trouble.firstAt, this.#gaveUpAt) < QUIET_WAIT) return false;
    this.#gaveUpAt = trouble.lastAt;
    return true;
  }
}

function completedKeys(tasks: readonly Task[]): number {
  const keys = new Set(tasks.map(({ key }) => key));
  for (const { key, status } of tasks) if (status === 'waiting' || status === 'running') keys.delete(key);
  return keys.size;
}
