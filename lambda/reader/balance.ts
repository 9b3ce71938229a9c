import type { LeaseState } from './lease';

/** The reader that has the shard, or is about to be handed it. */
export function holderOf(lease: LeaseState | undefined, now: number): string | undefined {
  return (lease?.expiresAt ?? 0) > now ? (lease?.wantedBy ?? lease?.owner) : undefined;
}

/** The free shards that `me` should take, and the ones to ask others for, to even out the load. */
export function balance(
  leases: ReadonlyMap<string, LeaseState | undefined>,
  me: string,
  now: number,
): { take: string[]; ask: string[] } {
  const free: string[] = [];
  const mine: string[] = [];
  const holdings = new Map([[me, mine]]);
  for (const [shardId, lease] of leases) {
    const holder = holderOf(lease, now);
    if (holder === undefined) free.push(shardId);
    else if (!holdings.get(holder)?.push(shardId)) holdings.set(holder, [shardId]);
  }
  const take = free.slice(0, Math.max(0, Math.ceil(leases.size / holdings.size) - mine.length));
  mine.push(...take);

  const ask: string[] = [];
  for (;;) {
    const busiest = [...holdings.values()].reduce((most, shards) => (shards.length > most.length ? shards : most));
    if (busiest.length - mine.length < 2) return { take, ask };
    const shardId = busiest.pop() as string;
    mine.push(shardId);
    if (!leases.get(shardId)?.wantedBy) ask.push(shardId);
  }
}
