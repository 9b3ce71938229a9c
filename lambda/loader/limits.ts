import { SECOND } from '../aws/clock';
import type { LoaderConfig } from './config';
import type { Fill, ShardBuffer } from './state';

export const MIB = 1024 * 1024;

/** A slice is held in memory twice. */
const MAX_SLICE_BYTES = 8 * MIB;
/** The state item names each chunk, and a write is billed by the item's size. */
const MAX_CHUNKS = 1500;
/** Writing a buffer out keeps an index of its sections in memory. */
const MAX_SECTIONS = 100_000;

/** How much the next chunk may hold before it reaches a limit. Its last record may take it past the bytes. */
export function roomIn(buffer: Fill | undefined, { buffer: limits }: LoaderConfig): Fill {
  return {
    records: (limits.recordLimit ?? Number.POSITIVE_INFINITY) - (buffer?.records ?? 0),
    bytes: Math.min(MAX_SLICE_BYTES, limits.byteLimit - (buffer?.bytes ?? 0)),
    sections: MAX_SECTIONS - (buffer?.sections ?? 0),
  };
}

export function isDue(buffer: ShardBuffer, config: LoaderConfig, now: number): boolean {
  return (
    Object.values(roomIn(buffer, config)).some((room) => room <= 0) ||
    buffer.chunks.length >= MAX_CHUNKS ||
    buffer.compression !== config.compression ||
    now - buffer.since >= config.buffer.timeLimit - config.batchingWindow * SECOND
  );
}
