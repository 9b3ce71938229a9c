import { Readable } from 'node:stream';

/**
 * A `Readable` that tells its writer when an item has been consumed, which is later than when it has been read:
 * once the promises of `data` listeners resolve, a `for await` loop comes back for more, or a pipe's write completes.
 */
export class Outlet<Item extends object> extends Readable {
  readonly #waiting: Item[] = [];
  readonly #unconsumed = new Map<Item, () => void>();
  readonly #pipes = new Map<NodeJS.WritableStream, (item: Item) => Promise<void>>();
  #isWanted = false;
  #isIterated = false;

  constructor() {
    // Items wait in a queue of our own, from which they can be withdrawn.
    super({ objectMode: true, highWaterMark: 0 });
  }

  /** Resolves once the item is consumed. An abort withdraws the item and rejects, unless it has been handed out. */
  protected deliver(item: Item, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const withdraw = (): void => {
        if (!this.#waiting.includes(item)) return;
        this.#waiting.splice(this.#waiting.indexOf(item), 1);
        this.#unconsumed.delete(item);
        reject(signal.reason);
      };
      signal.addEventListener('abort', withdraw, { once: true });
      this.#unconsumed.set(item, () => {
        signal.removeEventListener('abort', withdraw);
        resolve();
      });
      this.#waiting.push(item);
      this.#handOut();
    });
  }

  /** As `emit`, and resolves when the listeners' promises have. */
  protected async emitAndWait(event: string, value: unknown): Promise<void> {
    await Promise.all(this.rawListeners(event).map(async (listener) => listener.call(this, value)));
  }

  override _read(): void {
    this.#isWanted = true;
    this.#handOut();
  }

  override emit(event: string | symbol, ...values: unknown[]): boolean {
    if (event !== 'data' || this.#isIterated) return super.emit(event, ...values);
    const hasListeners = this.listenerCount(event) > 0;
    if (!hasListeners && this.readableFlowing) {
      // Node keeps a stream flowing after its last listener has gone, and would throw the item away.
      this.pause().unshift(values[0]);
      const resume = (added: string): unknown => added === 'data' && this.off('newListener', resume).resume();
      this.on('newListener', resume);
      return false;
    }
    this.emitAndWait(event, values[0]).then(
      () => this.#consumed(values[0] as Item),
      (error) => this.destroy(error),
    );
    return hasListeners;
  }

  override [Symbol.asyncIterator](): AsyncGenerator<Item, undefined> {
    return this.iterator();
  }

  override async *iterator(options?: { destroyOnReturn?: boolean }): AsyncGenerator<Item, undefined> {
    let inHand: Item | undefined;
    this.#isIterated = true;
    try {
      for await (const item of super.iterator(options)) {
        inHand = item;
        yield item;
        inHand = undefined;
        this.#consumed(item);
      }
    } finally {
      this.#isIterated = false;
      if (inHand && !this.destroyed) this.unshift(inHand);
    }
  }

  /** One item at a time. Node's own comes back for the next even when `visit` has failed. */
  override async forEach(visit: (item: Item) => unknown): Promise<void> {
    for await (const item of this) await visit(item);
  }

  /** Node's own would fill the destination's buffer, and never say what became of it. */
  override pipe<Destination extends NodeJS.WritableStream>(to: Destination, options?: { end?: boolean }): Destination {
    const write = (item: Item): Promise<void> =>
      new Promise((resolve, reject) => to.write(item as never, (error) => (error ? reject(error) : resolve())));
    this.#pipes.set(to, write);
    this.on('data', write).once('end', () => this.#pipes.has(to) && options?.end !== false && to.end());
    this.resume();
    return to;
  }

  override unpipe(from?: NodeJS.WritableStream): this {
    for (const [to, write] of this.#pipes) {
      if (from !== undefined && from !== to) continue;
      this.#pipes.delete(to);
      this.removeListener('data', write);
    }
    return this;
  }

  #handOut(): void {
    if (!this.#isWanted || this.#waiting.length === 0) return;
    this.#isWanted = false;
    this.push(this.#waiting.shift());
  }

  #consumed(item: Item): void {
    this.#unconsumed.get(item)?.();
    this.#unconsumed.delete(item);
  }
}
