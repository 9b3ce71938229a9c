/** Why a shard is not moving. A stage keeps it in the shard's state, for `tailrace status`. */
export interface Hold {
  /** Epoch milliseconds. */
  readonly since: number;
  readonly reason: string;
  readonly recordId?: string;
}

const MAX_REASON_LENGTH = 500;

/** Begins a hold, or brings the reason of the current one up to date. */
export function hold(current: Hold | undefined, now: number, reason: string, recordId?: string): Hold {
  return { since: current?.since ?? now, reason: reason.slice(0, MAX_REASON_LENGTH), recordId };
}
