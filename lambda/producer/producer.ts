import { EventEmitter } from 'node:events';
import type { Services } from '../aws/services';
import { type PutEntry, type Shard, type Stored, type Streams, streamNameOf } from '../aws/streams';
import { Client, type ClientDefinition } from '../client/client';
import type { ClientOptions } from '../client/options';
import { flag } from '../client/rules';
import { type ProcessStats, processStats, type Stats } from '../client/stats';
import type { OutgoingRecord, WriteResult } from './outgoing';
import {
  type PutRecordInput,
  type PutRecordOutput,
  PutRecordsError,
  type PutRecordsInput,
  type PutRecordsOutput,
  placeOf,
  toOutgoing,
} from './put';
import { type Write, WriteQueue } from './write-queue';
import { StreamWriter } from './writer';

export interface ProducerOptions extends ClientOptions {
  /**
   * Whether to pack records of one key into KPL aggregates. Every reader must then unpack them.
   * @default false
   */
  readonly aggregate?: boolean;
}

const DEFINITION: ClientDefinition<ProducerOptions> = { kind: 'Producer', rules: { aggregate: flag } };

interface Target {
  readonly queue: WriteQueue;
  readonly write: Write;
}

/** Puts records on a Kinesis stream. A put resolves once its records are stored, so there is nothing to flush. */
export class Producer extends EventEmitter {
  /** The figures of every producer and reader in this process. */
  static getStats(): ProcessStats {
    return processStats();
  }

  readonly #client: Client<ProducerOptions>;
  readonly #targets = new Map<string, Target>();

  constructor(
    options: ProducerOptions = {},
    /** @internal */
    services?: Services,
  ) {
    super();
    this.#client = new Client(DEFINITION, options, services);
    this.#client.emitStats(this);
  }

  /** Rejects with the cause if the record is not stored. */
  async putRecord(input: PutRecordInput): Promise<PutRecordOutput> {
    const record = toOutgoing(input);
    const stream = this.#streamFor(input.streamName);
    const { queue, write } = this.#target(stream);
    const after = input.sequenceNumberForOrdering;
    const [result] = (await queue.add([record], after ? this.#createWrite(stream, after) : write)) as [WriteResult];
    if ('error' in result) throw result.error;
    return result;
  }

  /** Rejects with a `PutRecordsError`, which says what was stored, unless every record is. */
  async putRecords(input: PutRecordsInput): Promise<PutRecordsOutput> {
    if (!Array.isArray(input?.records)) throw new TypeError('putRecords takes { records: [{ data }] }');
    const { queue, write } = this.#target(this.#streamFor(input.streamName));
    const results = await queue.add(Array.from(input.records, toOutgoing), write);
    if (!results.every(isStored)) throw new PutRecordsError(results);
    return { encryptionType: results[0]?.encryptionType, records: results.map(placeOf) };
  }

  /** Every shard within the retention period, closed ones too. */
  async listShards({ streamName }: { readonly streamName?: string } = {}): Promise<Shard[]> {
    await this.#client.ready();
    return this.#client.services.streams.listShards(this.#streamFor(streamName));
  }

  getStats(): Stats {
    return this.#client.tally.stats();
  }

  /** The producer's own stream keeps one queue, whether it is called by its name or by its ARN. */
  #streamFor(streamName: string | undefined): string {
    const own = this.#client.config.stream;
    return !streamName || streamName === streamNameOf(own) ? own : streamName;
  }

  #target(stream: string): Target {
    const target = this.#targets.get(stream) ?? { queue: new WriteQueue(), write: this.#createWrite(stream) };
    this.#targets.set(stream, target);
    return target;
  }

  #createWrite(stream: string, sequenceNumberForOrdering?: string): Write {
    const { config, options, services, tally, throttled } = this.#client;
    const streams = sequenceNumberForOrdering
      ? orderedAfter(sequenceNumberForOrdering, services.streams)
      : services.streams;
    const writer = new StreamWriter(
      { ...config, stream, aggregate: options.aggregate },
      { ...services, streams },
      throttled,
    );
    const creator = this.#creatorOf(stream);
    return async (records: readonly OutgoingRecord[]) => {
      await creator.ready();
      const results = await writer.write(records);
      tally.count('recordsSent', results.filter(isStored).length);
      return results;
    };
  }

  /** Another stream is created like the producer's own, and shares its bucket. */
  #creatorOf(stream: string): Client<ProducerOptions> {
    const { config, options } = this.#client;
    if (stream === config.stream || !options.createStreamIfNeeded) return this.#client;
    const s3 = { ...options.s3, bucketName: config.largeItems?.bucket };
    return new Client(DEFINITION, { ...options, streamId: undefined, streamName: stream, s3 });
  }
}

function isStored(result: WriteResult): result is Exclude<WriteResult, { error: Error }> {
  return !('error' in result);
}

/** Only the call for a single record takes a sequence number. */
function orderedAfter(sequenceNumber: string, streams: Streams): Pick<Streams, 'putRecords'> {
  return {
    putRecords: (stream: string, entries: readonly PutEntry[]): Promise<Stored[]> =>
      Promise.all(entries.map((entry) => streams.putRecord(stream, entry, sequenceNumber))),
  };
}
