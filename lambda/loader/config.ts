import type { StreamConfig } from '../format/stream-config';
import type { ReadingConfig } from '../shards/config';
import type { MonitoringConfig } from './monitoring';

export const PURPOSES = ['decoded', 'raw', 'enriched-events', 'self-describing'] as const;
export type LoaderPurpose = (typeof PURPOSES)[number];

export const COMPRESSIONS = ['gzip', 'lzo', 'none'] as const;
export type FileCompression = (typeof COMPRESSIONS)[number];

/** Where files go. */
export interface Destination {
  readonly bucket: string;
  readonly path: string;
  readonly filenamePrefix?: string;
}

/** For each shard. The first limit to be reached ends the buffer. */
export interface BufferLimits {
  readonly byteLimit: number;
  readonly recordLimit?: number;
  /** In milliseconds, with the batching window included. */
  readonly timeLimit: number;
}

export interface LoaderConfig extends ReadingConfig {
  readonly destination: Destination & { readonly endpoint?: string };
  readonly purpose: LoaderPurpose;
  readonly compression: FileCompression;
  readonly partitionFormat: string;
  readonly timeField?: string;
  readonly buffer: BufferLimits;
  /** In seconds, as the mappings have it. */
  readonly batchingWindow: number;
  /** In milliseconds. */
  readonly maxTimeout: number;
  readonly badRows?: StreamConfig;
  readonly badRowsEndpoint?: string;
  readonly monitoring?: MonitoringConfig;
}

/** Where, in the work bucket, a loader keeps its buffered records. */
export function chunkPrefix(stage: string): string {
  return `chunks/${stage}/`;
}

/** Where, in the work bucket, a loader notes each dead letter that it has loaded. */
export function receiptPrefix(stage: string): string {
  return `replayed/${stage}/`;
}
