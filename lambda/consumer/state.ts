import type { Hold } from '../shards/hold';
import type { Position } from '../shards/position';
import type { Ledger } from './judge';
import { lowWaterMark, type Progress } from './progress';

/** A consumer's item for one shard. */
export interface ConsumerState {
  /** Absent until the shard is begun. */
  readonly progress?: Progress;
  /** Keeps a second mapping from running the handler at the same time. A clean end removes it. */
  readonly lease?: { readonly until: number; readonly batchEnd: Position };
  /** A record up to here ended a process. */
  readonly suspectThrough?: Position;
  /** One of Tailrace's own calls ended the last invocation. */
  readonly hadOutage?: boolean;
  readonly ledger?: Ledger;
  readonly held?: Hold;
}

/** The position up to which the consumer has finished every record. */
export function consumerCheckpoint({ progress }: ConsumerState): Position | undefined {
  return progress && lowWaterMark(progress);
}
