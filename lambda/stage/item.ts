import type { StateStore } from '../aws/state';

/** One state item that an invocation reads once and then writes, as its only writer. */
export class OwnedItem<State> {
  static async read<State>(store: StateStore, slot: string, initial: State): Promise<OwnedItem<State>> {
    const item = await store.read<State>(slot);
    return new OwnedItem(store, slot, item?.version ?? 0, item?.state ?? initial);
  }

  private constructor(
    private readonly store: StateStore,
    private readonly slot: string,
    private version: number,
    public state: State,
  ) {}

  /** Gives false if another invocation has written the item since it was read. */
  async tryWrite(state: State): Promise<boolean> {
    if (!(await this.store.write(this.slot, this.version, state))) return false;
    this.version++;
    this.state = state;
    return true;
  }

  async write(state: State): Promise<void> {
    if (!(await this.tryWrite(state))) throw new Error(`Another invocation has taken over ${this.slot}`);
  }
}
