import type { ErrorSummary } from '../dead-letters/dead-letter';
import type { WireRecord } from '../format/record';

/** Sent on a schedule, for the work that no record sets off. */
export interface SweepEvent {
  readonly tailrace: 'sweep';
}

/** Asks a stage to try some of its own dead letters again, and to delete each one that succeeds. */
export interface ReplayEvent {
  readonly tailrace: 'replay';
  /** Keys in the work bucket. One that is gone has been replayed already. */
  readonly keys: readonly string[];
}

/** A key in neither list was not reached: send it again. */
export interface ReplayResult {
  readonly replayed: readonly string[];
  readonly failed: readonly { readonly key: string; readonly error: string }[];
}

/** The only event of a stage whose config has `preview`. An origin gets no records, and produces one batch. */
export interface PreviewEvent {
  readonly records: readonly (Omit<WireRecord, 'wire'> & { readonly base64: string })[];
}

/** What became of one record. */
export interface PreviewOutcome {
  readonly steps: readonly PreviewStep[];
  readonly outputs: readonly PreviewOutput[];
  readonly error?: ErrorSummary;
}

export interface PreviewStep {
  readonly name: string;
  /** Absent for the step that failed. */
  readonly outputs?: readonly PreviewOutput[];
}

export interface PreviewOutput {
  readonly to?: string;
  readonly partitionKey?: string;
  readonly base64: string;
}
