import { deaggregateSync } from 'aws-kinesis-agg';
import { kinesisEvent } from '../support/memory';

/** Members of an aggregate, by a reader that is not ours. */
export function membersOf(record) {
  let members;
  deaggregateSync({ ...record, data: record.data.toString('base64') }, true, (error, found) => {
    if (error) throw error;
    members = found.map(({ data, partitionKey }) => ({ ...record, partitionKey, data: Buffer.from(data, 'base64') }));
  });
  return members;
}

/** An event source mapping that does everything which AWS has not promised not to. */
export class Mapping {
  #cursors = new Map();
  #members = new WeakMap();
  /** Invocations that it has stopped waiting for. */
  #stale = 0;

  constructor(
    private world,
    private stream,
    private invoke,
    private options,
  ) {}

  get isDrained() {
    return this.#stale === 0 && this.world.streams.shards(this.stream).every((shard) => this.#isDrained(shard));
  }

  async run() {
    const { clock, streams } = this.world;
    while (!this.world.isOver) {
      for (const shard of streams.shards(this.stream)) {
        const cursor = this.#cursorOf(shard);
        if (cursor.isBusy || this.#isDrained(shard) || !this.#mayBegin(shard)) continue;
        cursor.isBusy = true;
        this.#drain(shard, cursor).finally(() => {
          cursor.isBusy = false;
        });
      }
      await clock.sleep(this.world.isProducing ? 500 : 10_000);
    }
  }

  async #drain(shard, cursor) {
    const { random, clock, strikes } = this.world;
    while (!this.world.isOver && !this.#isDrained(shard)) {
      const entries = this.#entries(shard);
      const send = (from, to) => this.invoke(kinesisEvent(this.stream, shard.shardId, entries.slice(from, to)));
      if (cursor.next > 0 && strikes('oldRepeat')) {
        const from = random.below(cursor.next);
        this.#abandon(send(from, random.between(from + 1, cursor.next)));
      }
      const from = cursor.next;
      const to = Math.min(entries.length, from + random.between(1, this.options.batchSize));
      const sending = send(from, to);
      if (strikes('staleAttempt')) {
        this.#abandon(sending);
        await clock.sleep(random.below(150));
        continue;
      }
      const outcome = await sending;
      const failed = outcome?.result?.batchItemFailures?.[0]?.itemIdentifier;
      if (outcome && !failed) {
        cursor.next = to;
        continue;
      }
      // A retry may start with the whole of an unpacked aggregate, or only with the part that was in the batch.
      const earliest = random.chance(0.5) ? 0 : from;
      const index = entries.findIndex((entry, at) => at >= earliest && at < to && entry.sequenceNumber === failed);
      if (index >= 0) cursor.next = index;
      await clock.sleep(random.pick([100, 5000, 60_000]));
    }
  }

  #abandon(invocation) {
    this.#stale++;
    invocation.finally(() => this.#stale--);
  }

  #entries(shard) {
    if (!this.options.unpacks) return shard.records;
    return shard.records.flatMap((record) => {
      if (!this.#members.has(record)) this.#members.set(record, membersOf(record));
      return this.#members.get(record);
    });
  }

  #cursorOf(shard) {
    if (!this.#cursors.has(shard)) this.#cursors.set(shard, { next: 0, isBusy: false });
    return this.#cursors.get(shard);
  }

  #isDrained(shard) {
    return this.#cursorOf(shard).next === this.#entries(shard).length;
  }

  #mayBegin(shard) {
    const parents = this.world.streams.shards(this.stream).filter(({ shardId }) => shard.parents.includes(shardId));
    return !this.options.parentsFirst || parents.every((parent) => this.#isDrained(parent) && this.#mayBegin(parent));
  }
}
