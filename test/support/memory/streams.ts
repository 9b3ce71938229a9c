import { createHash } from 'node:crypto';
import { streamNameOf } from '../../../lambda/aws/streams';

const HASH_KEYS = 2n ** 128n;
const MIB = 1024 * 1024;

export const streamArn = (name) => `arn:aws:kinesis:us-east-1:000000000000:stream/${name}`;

const failure = (name, message) => Object.assign(new Error(message), { name });

/** Kinesis with its request limits, splits and merges. */
export class MemoryStreams {
  #streams = new Map();
  #sequence = 10n ** 55n;
  /** Return true to throttle one entry of a `putRecords` call. */
  throttles = (_entry) => false;

  constructor(private clock) {}

  create(name, shardCount = 1) {
    this.#streams.set(name, { createdAt: this.clock.now(), shards: [] });
    const edge = (index) => (HASH_KEYS * BigInt(index)) / BigInt(shardCount);
    for (let index = 0; index < shardCount; index++) this.#addShard(name, edge(index), edge(index + 1), []);
    return streamArn(name);
  }

  /** Each has `shardId`, `parents`, `closed` and `records`. */
  shards(stream) {
    return this.#stream(stream).shards;
  }

  records(stream) {
    return this.shards(stream).flatMap((shard) => shard.records);
  }

  split(stream, shard) {
    const middle = (shard.from + shard.to) / 2n;
    shard.closed = true;
    this.#addShard(stream, shard.from, middle, [shard.shardId]);
    this.#addShard(stream, middle, shard.to, [shard.shardId]);
  }

  merge(stream, lower, upper) {
    lower.closed = upper.closed = true;
    this.#addShard(stream, lower.from, upper.to, [lower.shardId, upper.shardId]);
  }

  async describe(stream) {
    return { arn: streamArn(streamNameOf(stream)), createdAt: this.#stream(stream).createdAt, retentionHours: 168 };
  }

  async listShards(stream) {
    return this.shards(stream).map(({ shardId, parents, from, to, closed, first }) => ({
      shardId,
      parents,
      hashKeyRange: { startingHashKey: String(from), endingHashKey: String(to - 1n) },
      sequenceNumberRange: {
        startingSequenceNumber: first,
        endingSequenceNumber: closed ? String(this.#sequence) : undefined,
      },
    }));
  }

  async putRecords(stream, entries) {
    const sizes = entries.map((entry) => entry.data.length + Buffer.byteLength(entry.partitionKey));
    if (entries.length > 500 || sizes.some((size) => size > MIB) || sizes.reduce((a, b) => a + b) > 10 * MIB) {
      throw failure('ValidationException', 'The request is too large');
    }
    // Backwards, because Kinesis promises no order within a call.
    return entries
      .toReversed()
      .map((entry) =>
        this.throttles(entry)
          ? { errorCode: 'ProvisionedThroughputExceededException', errorMessage: 'Rate exceeded' }
          : this.append(stream, entry),
      )
      .reverse();
  }

  async putRecord(stream, entry) {
    return this.append(stream, entry);
  }

  append(stream, { data, partitionKey, explicitHashKey = undefined }) {
    const hash = BigInt(explicitHashKey ?? `0x${createHash('md5').update(partitionKey).digest('hex')}`);
    const shard = this.shards(stream).find(({ closed, from, to }) => !closed && from <= hash && hash < to);
    this.#sequence += 7n;
    const sequenceNumber = String(this.#sequence);
    shard.records.push({ data: Buffer.from(data), partitionKey, sequenceNumber, arrivalTime: this.clock.now() });
    return { shardId: shard.shardId, sequenceNumber };
  }

  async iterator(stream, shardId, start) {
    const { records } = this.#shard(stream, shardId);
    const isBefore = ({ sequenceNumber, arrivalTime }) => {
      if (typeof start === 'string') return start === 'latest';
      if ('time' in start) return arrivalTime < start.time;
      return start.at ? BigInt(sequenceNumber) < BigInt(start.at) : BigInt(sequenceNumber) <= BigInt(start.after);
    };
    return `${shardId}:${records.filter(isBefore).length}`;
  }

  async getRecords(stream, iterator, limit = 10_000) {
    const [shardId, index] = iterator.split(':');
    const shard = this.#shard(stream, shardId);
    const records = shard.records.slice(Number(index), Number(index) + limit);
    const end = Number(index) + records.length;
    const unread = shard.records[end];
    return {
      records,
      next: shard.closed && !unread ? undefined : `${shardId}:${end}`,
      millisBehindLatest: unread ? Math.max(1, this.clock.now() - unread.arrivalTime) : 0,
    };
  }

  #stream(stream) {
    const found = this.#streams.get(streamNameOf(stream));
    if (!found) throw failure('ResourceNotFoundException', `Stream ${stream} not found`);
    return found;
  }

  #shard(stream, shardId) {
    return this.shards(stream).find((shard) => shard.shardId === shardId);
  }

  #addShard(stream, from, to, parents) {
    const shards = this.shards(stream);
    const shardId = `shardId-${String(shards.length).padStart(12, '0')}`;
    shards.push({ shardId, from, to, parents, first: String(this.#sequence + 1n), closed: false, records: [] });
  }
}
