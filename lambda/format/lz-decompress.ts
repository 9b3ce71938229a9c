import { isUtf8 } from 'node:buffer';
import { DecodeError, expandsTooFar } from './decode-error';

// LZ-UTF8 is UTF-8 with back-references mixed in: 110LLLLL 0DDDDDDD, or 111LLLLL 0DDDDDDD DDDDDDDD,
// copies L bytes from D bytes back. In UTF-8, the byte after such a lead byte would have its top bit set.
const SHORT_REFERENCE = 0xc0;
const LONG_REFERENCE = 0xe0;
const LENGTH_BITS = 0x1f;
const MIN_LENGTH = 4;

/** Strict, because the `lzutf8` package turns damaged data into wrong text without complaint. */
export function decompress(wire: Buffer, maxBytes: number): Buffer {
  const size = expandedSize(wire);
  if (size > maxBytes) throw expandsTooFar('LZ-UTF8', maxBytes);
  const bytes = size === wire.length ? wire : expand(wire, size);
  if (!isUtf8(bytes)) throw damaged('it does not expand to UTF-8');
  return bytes;
}

/** Checks every back-reference on the way. */
function expandedSize(wire: Buffer): number {
  const end = wire.length;
  let size = 0;
  for (let position = 0; position < end; ) {
    const lead = wire[position++] as number;
    if (lead < SHORT_REFERENCE || (position < end && (wire[position] as number) >= 0x80)) {
      size++;
      continue;
    }
    if (position + (lead < LONG_REFERENCE ? 1 : 2) > end) throw damaged('it ends inside a back-reference');
    let distance = wire[position++] as number;
    if (lead >= LONG_REFERENCE) distance = (distance << 8) | (wire[position++] as number);
    if (distance > size) throw damaged('a back-reference points before the start of the output');
    if (distance === 0 || (lead & LENGTH_BITS) < MIN_LENGTH) throw damaged('a back-reference is malformed');
    size += lead & LENGTH_BITS;
  }
  return size;
}

function expand(wire: Buffer, size: number): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  for (let position = 0, written = 0; written < size; ) {
    const lead = wire[position++] as number;
    if (lead < SHORT_REFERENCE || (wire[position] as number) >= 0x80) {
      bytes[written++] = lead;
      continue;
    }
    let distance = wire[position++] as number;
    if (lead >= LONG_REFERENCE) distance = (distance << 8) | (wire[position++] as number);
    // Byte by byte, since a copy may overlap its own output.
    for (const end = written + (lead & LENGTH_BITS); written < end; written++) {
      bytes[written] = bytes[written - distance] as number;
    }
  }
  return bytes;
}

function damaged(reason: string): DecodeError {
  return new DecodeError(`the LZ-UTF8 data is damaged: ${reason}`);
}
