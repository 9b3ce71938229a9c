import { streamNameOf } from '../../../lambda/aws/streams';
import { readableShards } from '../../../lambda/reader/lineage';
import type { Resource } from '../app/resolve';
import type { LocalStage } from '../functions/local-stage';
import type { Driver } from './driver';
import { type MappingContext, ShardLane } from './shard-lane';

/** A Kinesis event source mapping: each shard has one batch at a time, and waits for its parents to end. */
export class StreamMapping implements Driver {
  readonly #lanes = new Map<string, ShardLane>();

  constructor(
    readonly stage: LocalStage,
    private readonly mapping: Resource,
    private readonly context: MappingContext,
  ) {}

  get isBehind(): boolean {
    return [...this.#lanes.values()].some((lane) => lane.isBehind);
  }

  get isStuck(): boolean {
    return [...this.#lanes.values()].some((lane) => lane.isStuck);
  }

  wakeAt(): number {
    return Math.min(...[...this.#lanes.values()].map((lane) => lane.wakeAt()));
  }

  async step(): Promise<boolean> {
    const shards = await this.context.services.streams.listShards(streamNameOf(this.mapping.properties.EventSourceArn));
    const closed = shards
      .filter((shard) => shard.sequenceNumberRange.endingSequenceNumber)
      .map(({ shardId }) => shardId);
    const steps = readableShards(shards, (shardId) => this.#laneOf(shardId).hasEnded).map((shardId) =>
      this.#laneOf(shardId).step(closed.includes(shardId)),
    );
    return (await Promise.all(steps)).includes(true);
  }

  #laneOf(shardId: string): ShardLane {
    const lane = this.#lanes.get(shardId) ?? new ShardLane(this.stage, this.mapping, shardId, this.context);
    this.#lanes.set(shardId, lane);
    return lane;
  }
}
