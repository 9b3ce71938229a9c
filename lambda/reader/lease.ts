import type { Clock } from '../aws/clock';
import type { StateStore } from '../aws/state';
import { isAfter, type Position } from '../shards/position';

/** What a group keeps for one shard. */
export interface LeaseState {
  readonly checkpoint?: Position;
  readonly finished?: boolean;
  readonly owner?: string;
  /** Epoch milliseconds. */
  readonly expiresAt?: number;
  /** A reader that has too few shards. The owner hands this one over between two batches. */
  readonly wantedBy?: string;
}

export interface LeaseItem {
  readonly version: number;
  readonly state: LeaseState;
}

export interface LeaseTerms {
  readonly store: StateStore;
  readonly clock: Clock;
  /** Absent for a reader that keeps checkpoints and excludes nobody. */
  readonly owner?: string;
  /** Milliseconds. */
  readonly duration: number;
}

/** One reader's hold on one shard, and the way to its checkpoint. */
export class Lease {
  /** Gives `undefined` if the item has changed since it was read. */
  static async claim(terms: LeaseTerms, slot: string, { version, state }: LeaseItem): Promise<Lease | undefined> {
    const claimed = { ...state, ...holding(terms, terms.owner), wantedBy: undefined };
    const isWon = await terms.store.write(slot, version, claimed);
    return isWon ? new Lease(terms, slot, { version: version + 1, state: claimed }) : undefined;
  }

  readonly #ending = new AbortController();
  /** Aborts when reading must stop, because the lease is lost or wanted. */
  readonly signal: AbortSignal = this.#ending.signal;
  checkpoint?: Position;
  #isHeld = true;
  #writes: Promise<unknown> = Promise.resolve();
  #nextRenewal?: Promise<boolean>;

  private constructor(
    private readonly terms: LeaseTerms,
    private readonly slot: string,
    private item: LeaseItem,
  ) {
    this.checkpoint = item.state.checkpoint;
  }

  /** Whether another reader may have taken it by now. */
  get isInDoubt(): boolean {
    return this.terms.owner !== undefined && this.terms.clock.now() >= (this.item.state.expiresAt ?? 0);
  }

  /** Moves the checkpoint, never backwards. The next write stores it. */
  advance(position: Position): void {
    if (isAfter(position, this.checkpoint)) this.checkpoint = position;
  }

  /** Stores the checkpoint and extends the lease. Gives false if the shard is no longer this reader's. */
  renew(): Promise<boolean> {
    // Callers share a write that has not begun, so a checkpoint for every record does not cost a write for each.
    this.#nextRenewal ??= this.#inTurn(() => {
      this.#nextRenewal = undefined;
      return this.#write(() => holding(this.terms, this.terms.owner));
    });
    return this.#nextRenewal;
  }

  /** Stores the checkpoint, and passes the shard to whoever asked for it, or to nobody. */
  async release(finished: boolean): Promise<void> {
    const change = (state: LeaseState): LeaseState => ({
      ...holding(this.terms, finished ? undefined : state.wantedBy),
      wantedBy: undefined,
      finished: finished || state.finished,
    });
    await this.#inTurn(() => this.#write(change).finally(() => (this.#isHeld = false)));
  }

  /** One write at a time, since each names the version that the last one left. */
  #inTurn(write: () => Promise<boolean>): Promise<boolean> {
    const written = this.#writes.then(write);
    this.#writes = written.catch(() => {});
    return written;
  }

  async #write(change: (state: LeaseState) => LeaseState): Promise<boolean> {
    const { store, owner } = this.terms;
    while (this.#isHeld && (owner === undefined || this.item.state.owner === owner)) {
      const { version, state } = this.item;
      if (state.checkpoint) this.advance(state.checkpoint);
      const next = { ...state, ...change(state), checkpoint: this.checkpoint };
      if (await store.write(this.slot, version, next)) {
        this.item = { version: version + 1, state: next };
        return true;
      }
      this.item = (await store.read<LeaseState>(this.slot)) ?? { version: 0, state: {} };
      if (owner && this.item.state.wantedBy) this.#ending.abort();
    }
    this.#ending.abort();
    return false;
  }
}

function holding(terms: LeaseTerms, owner: string | undefined): LeaseState {
  if (terms.owner === undefined) return {};
  return { owner, expiresAt: owner === undefined ? undefined : terms.clock.now() + terms.duration };
}
