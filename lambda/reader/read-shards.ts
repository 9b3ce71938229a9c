import { setMaxListeners } from 'node:events';
import type { Services } from '../aws/services';
import type { ShardStart } from '../aws/streams';
import type { Lease } from './lease';
import { checkShardIds, chosenShards, originOf, readableShards, type StreamStart, startOf } from './lineage';
import { type PollingOptions, polling, type ShardPage, shardPages } from './pages';
import { persist } from './retry';

export interface FollowOptions {
  readonly from: StreamStart;
  /** Only these, and not their children. */
  readonly shardIds?: readonly string[];
  readonly signal?: AbortSignal;
  /** Hears of each failure that is tried again. */
  onRetry?(error: Error): void;
  /** Called once reading has begun on the first shards. */
  onStarted?(): void;
}

/** Returns at the end of the shard, and throws once `signal` aborts. A reader in a group is given its lease. */
export type ReadShard = (shardId: string, start: ShardStart, signal: AbortSignal, lease?: Lease) => Promise<void>;

/**
 * Polls a stream with no table, and hands over its pages undecoded, empty ones too. Shards run side by side, parents
 * before children, and each waits for `onPage`. Resolves once aborted, or when the chosen shards have ended.
 */
export function readShards(
  services: Pick<Services, 'streams' | 'clock'>,
  stream: string,
  options: FollowOptions & PollingOptions,
  onPage: (shardId: string, page: ShardPage) => unknown,
): Promise<void> {
  const source = polling(services, stream, options);
  return followShards(services, stream, options, async (shardId, start, signal) => {
    const retrying = { clock: services.clock, signal, onRetry: options.onRetry };
    for await (const page of shardPages(source, shardId, start, retrying)) await onPage(shardId, page);
  });
}

/** Calls `read` for each shard once it has returned for the shard's parents. The first failure stops them all. */
export async function followShards(
  { streams, clock }: Pick<Services, 'streams' | 'clock'>,
  stream: string,
  { from, shardIds, signal: stop, onRetry, onStarted }: FollowOptions,
  read: ReadShard,
): Promise<void> {
  let shards = await streams.listShards(stream);
  checkShardIds(shards, shardIds);
  const origin = originOf(from, shards, clock.now());
  const failure = new AbortController();
  const signal = stop ? AbortSignal.any([stop, failure.signal]) : failure.signal;
  setMaxListeners(0, signal);
  const started = new Set<string>();
  const finished = new Set<string>();
  const isFinished = (shardId: string): boolean => finished.has(shardId) || !startOf(shardId, origin);

  const readAllReady = async (isFirstRound: boolean): Promise<void> => {
    const ready = readableShards(chosenShards(shards, shardIds), isFinished).filter((id) => !started.has(id));
    await Promise.all(
      ready.map((shardId) => readOnward(shardId, startOf(shardId, origin, isFirstRound) as ShardStart)),
    );
  };
  const readOnward = async (shardId: string, start: ShardStart): Promise<void> => {
    started.add(shardId);
    try {
      await read(shardId, start, signal);
      finished.add(shardId);
      const hasChild = (): boolean => shards.some(({ parents }) => parents.includes(shardId));
      const listChildren = async (): Promise<void> => {
        shards = await streams.listShards(stream);
        // The listing can lag behind the end of a shard.
        if (!hasChild()) throw new Error(`${shardId} has ended, and its children are not listed yet`);
      };
      if (!shardIds) await persist(listChildren, { clock, signal, onRetry });
      await readAllReady(false);
    } catch (error) {
      if (!signal.aborted) failure.abort(error);
    }
  };
  const reading = readAllReady(true);
  onStarted?.();
  await reading;
  failure.signal.throwIfAborted();
}
