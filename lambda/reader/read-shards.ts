import { setMaxListeners } from 'node:events';
import type { Services } from '../aws/services';
import type { ShardStart } from '../aws/streams';
import type { Lease } from './lease';
import { checkShardIds, chosenShards, originOf, readableShards, type StreamStart, startOf } from './lineage';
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
