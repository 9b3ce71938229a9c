import type { Services } from '../aws/services';
import type { KinesisRecord, ShardStart } from '../aws/streams';
import { pauseAfter, type Retrying, unlessAborted } from './retry';

/** Records as Kinesis holds them, from one shard. A page may be empty. */
export interface ShardPage {
  readonly records: readonly KinesisRecord[];
  readonly millisBehindLatest: number;
  /** Under fan-out, how far the subscription has got, with or without records. */
  readonly continuationSequenceNumber?: string;
}

/** Gives a shard's pages as they are asked for. It ends only with the shard, and throws at the first failure. */
export type PageSource = (shardId: string, start: ShardStart, signal: AbortSignal) => AsyncIterable<ShardPage>;

export interface PollingOptions {
  /**
   * The most Kinesis records in one read.
   * @default 10000
   */
  readonly limit?: number;
  /**
   * The least milliseconds from one read of a shard to the next. Kinesis allows a shard five a second, for all readers.
   * @default 250
   */
  readonly pollDelay?: number;
  /**
   * The same after a read that found nothing, unless the reader is behind.
   * @default 1000
   */
  readonly noRecordsPollDelay?: number;
}

export function polling(
  { streams, clock }: Pick<Services, 'streams' | 'clock'>,
  stream: string,
  { limit, pollDelay = 250, noRecordsPollDelay = 1000 }: PollingOptions = {},
): PageSource {
  return async function* (shardId, start, signal) {
    let iterator = await unlessAborted(streams.iterator(stream, shardId, start), signal);
    while (iterator) {
      const readAt = clock.now();
      const page = await unlessAborted(streams.getRecords(stream, iterator, limit), signal);
      yield page;
      iterator = page.next;
      const isIdle = page.records.length === 0 && page.millisBehindLatest === 0;
      const wait = readAt + (isIdle ? noRecordsPollDelay : pollDelay) - clock.now();
      if (iterator && wait > 0) await clock.sleep(wait, signal);
      signal.throwIfAborted();
    }
  };
}

/** The pages of one shard with no gap or repeat, through throttling, outages and expired iterators. */
export async function* shardPages(
  source: PageSource,
  shardId: string,
  start: ShardStart,
  retrying: Retrying,
): AsyncGenerator<ShardPage> {
  // Asking for the latest a second time would skip what arrived in between.
  let resume = start === 'latest' ? { time: retrying.clock.now() } : start;
  let failures = 0;
  for (let from = start; ; from = resume) {
    try {
      for await (const page of source(shardId, from, retrying.signal)) {
        const after = page.continuationSequenceNumber ?? page.records.at(-1)?.sequenceNumber;
        if (after) resume = { after };
        failures = 0;
        yield page;
      }
      return;
    } catch (error) {
      await pauseAfter(error as Error, ++failures, retrying);
    }
  }
}
