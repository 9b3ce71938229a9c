import type { Services } from '../../../lambda/aws/services';
import { type KinesisRecord, streamNameOf } from '../../../lambda/aws/streams';
import { type PageSource, polling } from '../../../lambda/reader/pages';
import { NAMING } from '../app/names';
import type { Resource } from '../app/resolve';
import { LOCAL_REGION } from '../environment';
import type { BatchFaults } from '../faults';
import type { LocalStage } from '../functions/local-stage';
import { type Batching, batchingOf, eventOf, eventRecord, failedIds, firstBatch } from './batch';
import { Retries } from './driver';
import { reportFailure, type ShardRecord } from './failure-destination';

export interface MappingContext {
  readonly services: Services;
  readonly faults?: BatchFaults;
}

/** The emulator puts no cap on the bytes of a page, and does not throttle. */
const POLLING = { limit: 250, pollDelay: 0 };

/** One shard's share of a mapping. */
export class ShardLane {
  hasEnded = false;
  readonly #batching: Batching;
  readonly #pages: PageSource;
  readonly #retries = new Retries();
  #pending: ShardRecord[] = [];
  #lastRead?: string;
  #windowEnd = 0;
  #attempts = 0;

  constructor(
    private readonly stage: LocalStage,
    private readonly mapping: Resource,
    private readonly shardId: string,
    private readonly context: MappingContext,
  ) {
    this.#batching = batchingOf(mapping, 100);
    this.#pages = polling(context.services, streamNameOf(mapping.properties.EventSourceArn), POLLING);
  }

  get isStuck(): boolean {
    return this.#retries.isExhausted;
  }

  get isBehind(): boolean {
    const { size } = this.#batching;
    return this.#pending.length >= size || firstBatch(this.#pending, size).length < this.#pending.length;
  }

  wakeAt(): number {
    if (this.#pending.length === 0 || this.isStuck) return Number.POSITIVE_INFINITY;
    return Math.max(this.#retries.notBefore, this.isBehind ? 0 : this.#windowEnd);
  }

  /** Says whether it delivered a batch, or came to the end of a closed shard. */
  async step(isClosed: boolean): Promise<boolean> {
    if (!this.isBehind) await this.#read();
    this.hasEnded = isClosed && this.#pending.length === 0;
    if (this.context.services.clock.now() < this.wakeAt()) return this.hasEnded;
    const full = firstBatch(this.#pending, this.#batching.size);
    await this.#deliver(this.context.faults?.reshape(this.stage, full) ?? full);
    return true;
  }

  /** Starts afresh each time, because an iterator expires when the clock skips. */
  async #read(): Promise<void> {
    const startTime = Number(this.mapping.properties.StartingPositionTimestamp ?? 0) * 1000;
    const start = this.#lastRead ? { after: this.#lastRead } : 'oldest';
    for await (const { records } of this.#pages(this.shardId, start, new AbortController().signal)) {
      if (this.#pending.length === 0) this.#windowEnd = this.context.services.clock.now() + this.#batching.window;
      for (const record of records) if (record.arrivalTime >= startTime) this.#pending.push(this.#toEvent(record));
      this.#lastRead = records.at(-1)?.sequenceNumber ?? this.#lastRead;
      if (records.length < POLLING.limit || this.isBehind) return;
    }
  }

  async #deliver(batch: readonly ShardRecord[]): Promise<void> {
    const { services, faults } = this.context;
    const event = eventOf(batch);
    const outcome = await this.stage.invoke(event);
    const failed = failedIds(batch, outcome, this.#batching);
    // The lowest failure, and all that follows it, is sent again.
    const done = failed.size > 0 ? batch.findIndex(({ id }) => failed.has(id)) : batch.length;
    this.#attempts = done > 0 ? 1 : this.#attempts + 1;
    const { MaximumRetryAttempts: limit = -1 } = this.mapping.properties;
    const givesUp = failed.size > 0 && limit >= 0 && this.#attempts > limit;
    if (givesUp) {
      const failure = { shardId: this.shardId, batch: batch.slice(done), attempts: this.#attempts };
      await reportFailure(this.stage, this.mapping, failure, services);
    }
    const isOver = failed.size === 0 || givesUp;
    if (isOver) this.#attempts = 0;
    this.#pending = this.#pending.slice(isOver ? batch.length : done);
    this.#retries.record(isOver, outcome, services.clock.now());
    if (failed.size === 0) await faults?.repeat(this.stage, event);
  }

  #toEvent({ data, partitionKey, sequenceNumber, arrivalTime }: KinesisRecord): ShardRecord {
    const record = eventRecord(sequenceNumber, {
      kinesis: {
        kinesisSchemaVersion: '1.0',
        partitionKey,
        sequenceNumber,
        data: data.toString('base64'),
        approximateArrivalTimestamp: arrivalTime / 1000,
      },
      eventSource: 'aws:kinesis',
      eventVersion: '1.0',
      eventID: `${this.shardId}:${sequenceNumber}`,
      eventName: 'aws:kinesis:record',
      invokeIdentityArn: NAMING['AWS::IAM::Role']?.arn(this.stage.entry.functionName),
      awsRegion: LOCAL_REGION,
      eventSourceARN: this.mapping.properties.EventSourceArn,
    });
    return { ...record, arrivalTime };
  }
}
