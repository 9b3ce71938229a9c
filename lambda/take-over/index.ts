import type { Clock } from '../aws/clock';
import type { Connection } from '../aws/connection';
import { awsServices } from '../aws/services';
import type { Shard } from '../aws/streams';
import type { TakeOverConfig } from '../shards/config';
import type { Position } from '../shards/position';
import { kclCheckpoint } from './kcl';
import { lifionCheckpoint } from './lifion';
import { NothingToTakeOver, type OldStream } from './old-table';

export interface TakeOverAccess {
  /** How to reach the old table. */
  readonly connection?: Connection;
  /** Needed for a stream that its name alone does not reach. */
  readonly listShards?: () => Promise<readonly Shard[]>;
}

/**
 * How far the workers that are being replaced got in a shard, or `undefined` if they never checkpointed it.
 * Throws while they are alive and, unless `optional`, when their table says nothing of the stream.
 */
export async function takeOverCheckpoint(
  config: TakeOverConfig,
  stream: OldStream,
  shardId: string,
  clock: Clock,
  { connection = {}, listShards = () => awsServices().streams.listShards(stream.name) }: TakeOverAccess = {},
): Promise<Position | undefined> {
  const table = (await import('./dynamodb')).openOldTable(connection, config.table);
  try {
    return config.from === 'lifion'
      ? await lifionCheckpoint(table, config.consumerGroup, stream, shardId, clock)
      : await kclCheckpoint(table, { name: stream.name, listShards }, shardId, clock);
  } catch (error) {
    if (config.optional && error instanceof NothingToTakeOver) return undefined;
    throw error;
  } finally {
    table.close();
  }
}
