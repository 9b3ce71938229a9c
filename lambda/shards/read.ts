import { type ShardStart, type Streams, streamNameOf } from '../aws/streams';
import type { WireRecord } from '../format/record';

/** Small pages, since callers want only the next few records. */
const PAGE_SIZE = 10;

/** Reads a shard directly, outside Lambda's delivery, up to its end or its newest record. */
export async function* readShard(
  streams: Streams,
  stream: string,
  shardId: string,
  start: ShardStart,
): AsyncGenerator<WireRecord> {
  let iterator = await streams.iterator(stream, shardId, start);
  while (iterator) {
    const page = await streams.getRecords(stream, iterator, PAGE_SIZE);
    for (const { data, ...place } of page.records)
      yield { ...place, streamName: streamNameOf(stream), shardId, wire: data };
    const isCaughtUp = page.records.length === 0 && page.millisBehindLatest === 0;
    iterator = isCaughtUp ? undefined : page.next;
  }
}
