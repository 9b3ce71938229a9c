import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { type Clock, SECOND } from '../aws/clock';
import { comparePositions, END_OF_SHARD, endOf, type Position } from '../shards/position';
import {
  checkSequenceNumber,
  type Item,
  NothingToTakeOver,
  type OldStream,
  type OldTable,
  OldWorkersAlive,
} from './old-table';

/** Two missed heartbeats, which is lifion's own rule. */
const DEAD_AFTER = 40 * SECOND;

/** lifion-kinesis keeps one item for a consumer group and a stream. */
export async function lifionCheckpoint(
  table: OldTable,
  consumerGroup: string,
  stream: OldStream,
  shardId: string,
  clock: Clock,
): Promise<Position | undefined> {
  const item = await table.get({ consumerGroup: { S: consumerGroup }, streamName: { S: stream.name } });
  if (!item) {
    throw new NothingToTakeOver(table.name, `it has no consumer group "${consumerGroup}" for stream ${stream.name}`);
  }
  if (Math.abs(Date.parse(item.streamCreatedOn?.S ?? '') - stream.createdAt) >= SECOND) {
    throw new NothingToTakeOver(table.name, `its checkpoints belong to an earlier stream named ${stream.name}`);
  }
  const consumers = membersOf(item.consumers);
  const alive = consumers.find(({ heartbeat }) => clock.now() - Date.parse(heartbeat?.S ?? '') < DEAD_AFTER);
  if (alive) {
    throw new OldWorkersAlive(table.name, `a consumer on ${alive.host?.S} sent a heartbeat at ${alive.heartbeat?.S}`);
  }

  // Without automatic shard assignment each consumer has checkpoints of its own. The lowest leaves no gap.
  const positions = [item, ...consumers, ...membersOf(item.enhancedConsumers)]
    .map(({ shards }) => shards?.M?.[shardId]?.M)
    .filter((shard) => shard !== undefined)
    .map(({ depleted, checkpoint }) => {
      if (depleted?.BOOL) return END_OF_SHARD;
      return checkpoint?.S === undefined ? undefined : endOf(checkSequenceNumber(table, shardId, checkpoint.S));
    });
  return positions.every((position) => position !== undefined) ? positions.sort(comparePositions)[0] : undefined;
}

function membersOf(map: AttributeValue | undefined): Item[] {
  return Object.values(map?.M ?? {}).map((member) => member.M ?? {});
}
