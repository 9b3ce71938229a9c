import type { PutEntry, Stored } from '../aws/streams';
import { aggregate, memberSize } from '../format/kpl';
import { defaultKey, type OutgoingRecord, type WriteResult } from './outgoing';

/** A key has one entry in flight, so this fills a shard's 1 MiB a second even at 250 ms a request. */
const KEYED_AGGREGATE_BYTES = 256 * 1024;
/** Smaller, so that records with no key spread over the shards. */
const KEYLESS_AGGREGATE_BYTES = 48 * 1024;

/** A record in its wire form. */
export interface Item {
  /** Its place among the results. */
  readonly index: number;
  readonly wire: Buffer;
  readonly explicitHashKey?: string;
}

/** Records that must be stored in order. A request keeps none, so a lane offers one entry at a time. */
export class Lane {
  readonly items: Item[] = [];
  #start = 0;
  #end = 0;
  #entry?: PutEntry;

  constructor(
    private readonly partitionKey: string | undefined,
    private readonly aggregateBytes: number,
    private readonly results: WriteResult[],
  ) {}

  get isDone(): boolean {
    return this.#start === this.items.length;
  }

  /** The same until it is stored. */
  get entry(): PutEntry {
    this.#entry ??= this.#pack();
    return this.#entry;
  }

  get hasUnstoredEntry(): boolean {
    return this.#entry !== undefined;
  }

  get recordsInEntry(): number {
    return this.#end - this.#start;
  }

  markStored(stored: Stored): void {
    const { shardId, sequenceNumber, encryptionType } = stored;
    const count = this.recordsInEntry;
    for (let subSequenceNumber = 0; subSequenceNumber < count; subSequenceNumber++) {
      const { index } = this.items[this.#start++] as Item;
      this.results[index] = count === 1 ? stored : { shardId, sequenceNumber, encryptionType, subSequenceNumber };
    }
    this.#entry = undefined;
  }

  /** Fails every record that is not yet stored. */
  abandon(error: Error): void {
    while (!this.isDone) this.results[(this.items[this.#start++] as Item).index] = { error };
  }

  #pack(): PutEntry {
    const { items } = this;
    const { wire, explicitHashKey } = items[this.#start] as Item;
    let size = sizeOf(items[this.#start] as Item);
    for (this.#end = this.#start + 1; this.#end < items.length; this.#end++) {
      const item = items[this.#end] as Item;
      size += sizeOf(item);
      if (size > this.aggregateBytes || item.explicitHashKey !== explicitHashKey) break;
    }
    const partitionKey = this.partitionKey ?? defaultKey(wire);
    const data =
      this.recordsInEntry === 1 ? wire : aggregate(items.slice(this.#start, this.#end), partitionKey, explicitHashKey);
    return { data, partitionKey, explicitHashKey };
  }
}

/** One lane for each key, and one for each entry's worth of records with no key. A record with no wire is left out. */
export function lanesOf(
  records: readonly OutgoingRecord[],
  wires: readonly (Buffer | undefined)[],
  shouldAggregate: boolean,
  results: WriteResult[],
): Lane[] {
  const lanes: Lane[] = [];
  const keyed = new Map<string, Lane>();
  const keyless = new Map<string | undefined, { lane: Lane; room: number }>();

  const open = (partitionKey?: string): Lane => {
    const lane = new Lane(partitionKey, shouldAggregate ? KEYED_AGGREGATE_BYTES : 0, results);
    lanes.push(lane);
    if (partitionKey) keyed.set(partitionKey, lane);
    return lane;
  };
  const laneWithRoom = (item: Item): Lane => {
    const size = sizeOf(item);
    let filling = keyless.get(item.explicitHashKey);
    if (!filling || filling.room < size) {
      filling = { lane: open(), room: shouldAggregate ? KEYLESS_AGGREGATE_BYTES : 0 };
      keyless.set(item.explicitHashKey, filling);
    }
    filling.room -= size;
    return filling.lane;
  };

  records.forEach(({ partitionKey, explicitHashKey }, index) => {
    const wire = wires[index];
    if (!wire) return;
    const item = { index, wire, explicitHashKey: explicitHashKey || undefined };
    (partitionKey ? (keyed.get(partitionKey) ?? open(partitionKey)) : laneWithRoom(item)).items.push(item);
  });
  return lanes;
}

function sizeOf({ wire, explicitHashKey }: Item): number {
  return memberSize(wire.length, explicitHashKey !== undefined);
}
