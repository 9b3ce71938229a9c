import type { ErrorSummary } from '../dead-letters/dead-letter';
import type { WireRecord } from '../format/record';

/** One record's way through an invocation. */
export interface Task {
  readonly record: WireRecord;
  /** Tasks with one key run in order. */
  readonly key: string;
  /** `handled` means that its outputs are not stored yet. */
  status: 'waiting' | 'running' | 'handled' | 'finished';
  trouble: Trouble | undefined;
}

/** What is known of a record that has failed. It is saved with the shard's progress. */
export interface Trouble {
  readonly attempts: number;
  readonly error: ErrorSummary;
  /** When it first and last failed, in epoch milliseconds. */
  readonly firstAt: number;
  readonly lastAt: number;
  /** How many of the attempts killed the process or never returned. */
  readonly fatalAttempts?: number;
  /** The last attempt was one of those. */
  readonly isFatal?: boolean;
  /** The last attempt waited for I/O, so a record that was merely filtered out says nothing of its downstream. */
  readonly didIo?: boolean;
  /** Why the record is suspected, and not the downstream: others succeeded `after` it failed, or only `beside` it. */
  readonly evidence?: 'after' | 'beside';
  /** It has failed again since the evidence, so an outage that was just ending does not explain it. */
  readonly isConfirmed?: boolean;
}

export function afterFailure(before: Trouble | undefined, error: ErrorSummary, now: number, isFatal = false): Trouble {
  return {
    attempts: (before?.attempts ?? 0) + 1,
    fatalAttempts: (before?.fatalAttempts ?? 0) + Number(isFatal) || undefined,
    error,
    firstAt: before?.firstAt ?? now,
    lastAt: now,
    isFatal,
    evidence: before?.evidence,
    isConfirmed: before?.evidence !== undefined,
  };
}
