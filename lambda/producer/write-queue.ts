import { holdsUpItsKey, type OutgoingRecord, type WriteResult } from './outgoing';

const CONCURRENT_WRITES = 8;

export type Write = (records: readonly OutgoingRecord[]) => Promise<WriteResult[]>;

interface Call {
  readonly records: readonly OutgoingRecord[];
  readonly keys: readonly string[];
  readonly write: Write;
  readonly results: WriteResult[];
  readonly resolve: (results: WriteResult[]) => void;
}

/**
 * Keeps order for each partition key across the calls to one stream. Calls that are free to go at the same moment share
 * one write, so a busy key is not held to a record a round trip. Nothing waits for a timer.
 */
export class WriteQueue {
  #ready: Call[] = [];
  #waiting: Call[] = [];
  readonly #keysInFlight = new Set<string>();
  readonly #keysWaiting = new Set<string>();
  #writes = 0;

  /** Only calls with the same `write` are joined. */
  add(records: readonly OutgoingRecord[], write: Write): Promise<WriteResult[]> {
    const keys = distinctKeys(records);
    return new Promise((resolve) => this.#admit({ records, keys, write, results: new Array(records.length), resolve }));
  }

  #admit(call: Call): void {
    if (this.#ready[0] && this.#ready[0].write !== call.write) void this.#send();
    if (call.keys.some((key) => this.#keysInFlight.has(key) || this.#keysWaiting.has(key))) {
      this.#waiting.push(call);
      for (const key of call.keys) this.#keysWaiting.add(key);
    } else if (this.#ready.push(call) === 1) queueMicrotask(() => this.#sendIfRoom());
  }

  #sendIfRoom(): void {
    if (this.#ready.length > 0 && this.#writes < CONCURRENT_WRITES) void this.#send();
  }

  async #send(): Promise<void> {
    const calls = this.#ready;
    this.#ready = [];
    this.#writes++;
    for (const { keys } of calls) for (const key of keys) this.#keysInFlight.add(key);

    const records: OutgoingRecord[] = [];
    forEachUnsettled(calls, (record) => records.push(record));
    const results = await (calls[0] as Call).write(records).catch((error: Error) => records.map(() => ({ error })));

    const failures = new Map<string | undefined, WriteResult>();
    let next = 0;
    forEachUnsettled(calls, ({ partitionKey }, call, index) => {
      const result = results[next++] as WriteResult;
      call.results[index] = result;
      if (partitionKey && holdsUpItsKey(result)) failures.set(partitionKey, result);
    });
    for (const { keys } of calls) for (const key of keys) this.#keysInFlight.delete(key);
    this.#writes--;
    this.#release(failures);
    for (const call of calls) call.resolve(call.results);
  }

  /** Records that were waiting behind a failure fail with it, so that sending them all again keeps their order. */
  #release(failures: ReadonlyMap<string | undefined, WriteResult>): void {
    const waiting = this.#waiting;
    this.#waiting = [];
    this.#keysWaiting.clear();
    if (failures.size > 0) {
      forEachUnsettled(waiting, ({ partitionKey }, call, index) => {
        const failure = failures.get(partitionKey);
        if (failure) call.results[index] = failure;
      });
    }
    for (const call of waiting) this.#admit(call);
    this.#sendIfRoom();
  }
}

function distinctKeys(records: readonly OutgoingRecord[]): string[] {
  const keys = new Set<string>();
  for (const { partitionKey } of records) if (partitionKey) keys.add(partitionKey);
  return [...keys];
}

function forEachUnsettled(
  calls: readonly Call[],
  visit: (record: OutgoingRecord, call: Call, index: number) => void,
): void {
  for (const call of calls) {
    call.records.forEach((record, index) => {
      if (!call.results[index]) visit(record, call, index);
    });
  }
}
