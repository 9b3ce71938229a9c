import type { Shard, ShardStart } from '../aws/streams';

/** `time` is in epoch milliseconds. */
export type StreamStart = 'oldest' | 'latest' | { readonly time: number };

/** Where reading began, in a form that means the same later and to another reader. */
export interface Origin {
  /** Absent for the oldest record. */
  readonly time?: number;
  /** For a start at the latest: the shards that were open then, in order. */
  readonly openShards?: readonly string[];
}

export function originOf(start: StreamStart, shards: readonly Shard[], now: number): Origin {
  if (start !== 'latest') return start === 'oldest' ? {} : start;
  const open = shards.filter((shard) => shard.sequenceNumberRange.endingSequenceNumber === undefined);
  return { time: now, openShards: open.map((shard) => shard.shardId).sort() };
}

/**
 * Where to start a shard that has no checkpoint, or `undefined` if it closed before the origin.
 * While the origin `isNow`, Kinesis is asked for the latest, which does not depend on this machine's clock.
 */
export function startOf(shardId: string, { time, openShards }: Origin, isNow = false): ShardStart | undefined {
  if (time === undefined) return 'oldest';
  if (!openShards) return { time };
  if (openShards.includes(shardId)) return isNow ? 'latest' : { time };
  // Shard ids only rise, so this tells a shard that was born later.
  return shardId > (openShards.at(-1) ?? '') ? 'oldest' : undefined;
}

/** The unfinished shards whose parents are all finished, or are not among `shards`. */
export function readableShards(shards: readonly Shard[], isFinished: (shardId: string) => boolean): string[] {
  const unfinished = shards.filter((shard) => !isFinished(shard.shardId));
  const awaited = new Set(unfinished.map((shard) => shard.shardId));
  return unfinished.filter(({ parents }) => !parents.some((id) => awaited.has(id))).map((shard) => shard.shardId);
}

export function chosenShards(shards: readonly Shard[], shardIds: readonly string[] | undefined): readonly Shard[] {
  return shardIds ? shards.filter((shard) => shardIds.includes(shard.shardId)) : shards;
}

export function checkShardIds(shards: readonly Shard[], shardIds: readonly string[] = []): void {
  const unknown = shardIds.filter((id) => !shards.some((shard) => shard.shardId === id));
  if (unknown.length === 0) return;
  const range = `${shards[0]?.shardId} to ${shards.at(-1)?.shardId}`;
  throw new Error(`The stream has no shard ${unknown.join(' or ')}. Its shards run from ${range}.`);
}
