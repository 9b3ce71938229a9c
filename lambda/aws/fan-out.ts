import type { Connection } from './connection';
import { onFirstCall } from './services';
import type { KinesisRecord, ShardStart } from './streams';

/** Kinesis's enhanced fan-out. */
export interface FanOut {
  /** A consumer that exists already is no error. */
  register(streamArn: string, name: string): Promise<void>;
  describe(streamArn: string, name: string): Promise<{ arn: string; status: string }>;
  deregister(streamArn: string, name: string): Promise<void>;
  /** Kinesis ends a subscription after five minutes. */
  subscribe(
    consumerArn: string,
    shardId: string,
    start: ShardStart,
    signal: AbortSignal,
  ): Promise<AsyncIterable<PushedPage>>;
}

export interface PushedPage {
  readonly records: readonly KinesisRecord[];
  readonly millisBehindLatest: number;
  /** Absent on the last page of a closed shard, which can still hold records. */
  readonly continuationSequenceNumber?: string;
}

export function awsFanOut(connection: Connection): FanOut {
  return onFirstCall(async () => (await import('./subscriptions')).kinesisFanOut(connection));
}
