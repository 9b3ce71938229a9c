import { pipeline, Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import type { FileCompression } from '../config';
import { frameElephantBird, frameLines } from './framing';
import { lzop, lzopIndex } from './lzop';

export interface EncodedFile {
  readonly body: AsyncIterable<Uint8Array>;
  /** A second object, to store beside the file once its body has been read. */
  readonly index?: () => Buffer;
}

export interface Codec {
  readonly extension: string;
  readonly contentType: string;
  /** Whether a line break is what ends a record. */
  readonly isLines: boolean;
  /** Marks where each record ends. Framed runs can be joined as they are. */
  frame(records: readonly Buffer[]): Uint8Array[];
  encode(framed: Iterable<Buffer>): EncodedFile;
}

/** Larger than zlib's own, to save trips to its thread. */
const GZIP_OUTPUT_BYTES = 256 * 1024;

export const CODECS: Record<FileCompression, Codec> = {
  gzip: {
    extension: '.gz',
    contentType: 'application/gzip',
    isLines: true,
    frame: frameLines,
    // One member, since Java's readers stop early on several. A failure reaches whoever reads the body.
    encode: (framed) => ({ body: pipeline(framed, createGzip({ chunkSize: GZIP_OUTPUT_BYTES }), () => {}) }),
  },
  lzo: {
    extension: '.lzo',
    contentType: 'application/x-lzop',
    isLines: false,
    frame: frameElephantBird,
    encode(framed) {
      const offsets: number[] = [];
      return { body: Readable.from(lzop(framed, (offset) => offsets.push(offset))), index: () => lzopIndex(offsets) };
    },
  },
  none: {
    extension: '.txt',
    contentType: 'text/plain',
    isLines: true,
    frame: frameLines,
    encode: (framed) => ({ body: Readable.from(framed) }),
  },
};
