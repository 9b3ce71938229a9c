import { streamNameOf } from '../aws/streams';

/** Names a shard's state item. The creation time is in it because a re-created stream reuses its name and shard ids. */
export function shardSlot(stream: string, createdAt: number, shardId: string): string {
  return `${streamNameOf(stream)}/${createdAt}/${shardId}`;
}
