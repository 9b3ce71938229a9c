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
