import type { Hold } from '../shards/hold';
import type { Position } from '../shards/position';
import type { Destination, FileCompression } from './config';

/** What a loader knows of one shard. Every record up to the checkpoint is in `buffer`, a file or a dead letter. */
export interface LoaderState {
  readonly shardId: string;
  readonly checkpoint?: Position;
  readonly buffer?: ShardBuffer;
  /** While it stands, the buffer takes no more records and is being written out. */
  readonly seal?: Seal;
  /** The next seal's time is later than this, whatever the clock says, so that file names sort in record order. */
  readonly lastSealedAt?: number;
  readonly held?: Hold;
}

/** How much a chunk or a buffer holds. Dead letters count too. */
export interface Fill {
  readonly records: number;
  readonly bytes: number;
  /** One for each folder of each chunk, and one for each dead letter. */
  readonly sections: number;
}

export interface ShardBuffer extends Fill {
  /** Their names, oldest first. */
  readonly chunks: readonly string[];
  /** The time of the first commit, in epoch milliseconds. */
  readonly since: number;
  /** The chunks are framed for it. */
  readonly compression: FileCompression;
}

/** With the buffer, it fixes the key and the content of every file, so that writing twice is harmless. */
export interface Seal {
  readonly id: string;
  /** Epoch milliseconds. */
  readonly time: number;
  readonly destination: Destination;
  /** How many of the buffer's files and dead letters are known to be written. */
  readonly cursor: number;
}

export interface LoaderSummary {
  readonly shardId: string;
  readonly checkpoint?: Position;
  /** Records that are safe in the work bucket, but not yet all in files. */
  readonly openRecords: number;
  readonly openBytes: number;
  /** Epoch milliseconds. */
  readonly openSince?: number;
  /** Whether those records are being written out. */
  readonly sealed: boolean;
  readonly held?: Hold;
}

export function summarizeLoaderState({ shardId, checkpoint, buffer, seal, held }: LoaderState): LoaderSummary {
  return {
    shardId,
    checkpoint,
    openRecords: buffer?.records ?? 0,
    openBytes: buffer?.bytes ?? 0,
    openSince: buffer?.since,
    sealed: seal !== undefined,
    held,
  };
}
