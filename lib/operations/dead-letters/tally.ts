/** What a replay has done for one stage so far. */
export interface Tally {
  replayed: number;
  readonly failed: { readonly id: string; readonly error: string }[];
  /** Dead letters that were not tried, or whose outcome is not known. */
  left: number;
  /** Why the replay ended early. */
  stopped?: string;
}

export interface Progress {
  readonly tally: Tally;
  /** Called whenever the tally has moved, or with the reason that it has not. */
  report(waitingFor?: string): void;
  /** Once it aborts, no more work starts. */
  readonly signal?: AbortSignal;
}
