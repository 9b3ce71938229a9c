import { gunzipSync, type Zlib } from 'node:zlib';
import { startsWith } from './bytes';
import { DecodeError, expandsTooFar } from './decode-error';

const MAGIC = [0x1f, 0x8b, 0x08];

export function isGzip(wire: Buffer): boolean {
  return startsWith(wire, MAGIC);
}

export function gunzip(wire: Buffer, maxBytes: number): Buffer {
  let result: { buffer: Buffer; engine: Zlib };
  try {
    result = gunzipSync(wire, { maxOutputLength: maxBytes, info: true }) as unknown as typeof result;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ERR_BUFFER_TOO_LARGE') throw expandsTooFar('gzip', maxBytes);
    throw new DecodeError(`the gzip data is damaged: ${message}`);
  }
  // zlib stops without a word at a zero byte after a member.
  if (wire.subarray(result.engine.bytesWritten).some((byte) => byte !== 0)) {
    throw new DecodeError('the gzip data is damaged: other bytes follow its end');
  }
  // A small result is a view of zlib's 16 KiB chunk, which a batch of records would keep alive.
  const { buffer } = result;
  return buffer.length * 2 < buffer.buffer.byteLength ? Buffer.from(buffer) : buffer;
}
