import { compressLzo1x } from './lzo1x';

/** Magic, versions, LZO1X-1 at level 5, no block checksums, mode 644, time zero, no name, and the header's Adler-32. */
const HEADER = '894c5a4f000d0a1a0a101020a00940010500000000000081a400000000000000000025e60255';
/** Hadoop's reader has a buffer of 256 KiB, less room for the worst case of compression. */
const MAX_BLOCK_BYTES = 245_693;

/** Makes an lzop file of a byte stream, and tells `onBlock` the offset at which each block starts. */
export function* lzop(pieces: Iterable<Buffer>, onBlock: (offset: number) => void): Generator<Buffer> {
  const header = Buffer.from(HEADER, 'hex');
  yield header;
  let offset = header.length;
  for (const plain of blocksOf(pieces)) {
    const compressed = compressLzo1x(plain);
    // Equal lengths tell a reader that the block is not compressed.
    const stored = compressed.length < plain.length ? compressed : plain;
    const lengths = Buffer.alloc(8);
    lengths.writeUInt32BE(plain.length, 0);
    lengths.writeUInt32BE(stored.length, 4);
    onBlock(offset);
    yield Buffer.concat([lengths, stored]);
    offset += lengths.length + stored.length;
  }
  yield Buffer.alloc(4);
}

/** The `.lzo.index` file, by which Hadoop splits an lzop file. */
export function lzopIndex(blockOffsets: readonly number[]): Buffer {
  return Buffer.from(BigUint64Array.from(blockOffsets, BigInt).buffer).swap64();
}

/** Each block is valid until the next is asked for. */
function* blocksOf(pieces: Iterable<Buffer>): Generator<Buffer> {
  const block = Buffer.allocUnsafe(MAX_BLOCK_BYTES);
  let size = 0;
  for (const piece of pieces) {
    for (let taken = 0; taken < piece.length; ) {
      const copied = piece.copy(block, size, taken);
      taken += copied;
      size = (size + copied) % block.length;
      if (size === 0) yield block;
    }
  }
  if (size > 0) yield block.subarray(0, size);
}
