import type { StateStore } from '../../aws/state';
import type { Hold } from '../../shards/hold';

const SLOT = 'origin';

/** An origin's one state item. */
export interface OriginState {
  /** Every record before it is in the stream or in a dead letter. */
  readonly offset?: string;
  /** When Lambda will stop the run that is under way, in epoch milliseconds. */
  readonly leasedUntil?: number;
  readonly held?: Hold;
}

/** The state item as one run last saw it. */
export class Progress {
  static async read(store: StateStore): Promise<Progress> {
    const item = await store.read<OriginState>(SLOT);
    return new Progress(store, item?.version ?? 0, item?.state ?? {});
  }

  private constructor(
    private readonly store: StateStore,
    private version: number,
    public state: OriginState,
  ) {}

  /** Gives false if another run has changed the item since. */
  async save(changes: OriginState): Promise<boolean> {
    const state = { ...this.state, ...changes };
    if (!(await this.store.write(SLOT, this.version, state))) return false;
    this.version++;
    this.state = state;
    return true;
  }
}
