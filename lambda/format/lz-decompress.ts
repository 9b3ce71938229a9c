import { isUtf8 } from 'node:buffer';
import { DecodeError, expandsTooFar } from './decode-error';

// LZ-UTF8 is UTF-8 with back-references mixed in: 110LLLLL 0DDDDDDD, or 111LLLLL 0DDDDDDD DDDDDDDD,
// copies L bytes from D bytes back. In UTF-8, the byte after such a lead byte would have its top bit set.
const SHORT_REFERENCE = 0xc0;
const LONG_REFERENCE = 0xe0;
const LENGTH_BITS = 0x1f;
const MIN_LENGTH = 4;
const MAX_EXPANSION = 16;

const WORD = 4;
const TOP_BITS = 0x8080_8080;
/** More than one step writes. */
const SLACK = 64;
const SHARED_BYTES = 1024 * 1024;

/** Holds a record and then its expansion, so that one view moves words between them. */
class Scratch {
  readonly bytes: Uint8Array;
  readonly words: DataView;

  constructor(size: number) {
    this.bytes = new Uint8Array(size);
    this.words = new DataView(this.bytes.buffer);
  }
}

let shared: Scratch | undefined;

/** Strict, because the `lzutf8` package turns damaged data into wrong text without complaint. */
export function decompress(wire: Buffer, maxBytes: number): Buffer {
  const size = wire.length + Math.min(wire.length * MAX_EXPANSION, maxBytes) + SLACK;
  shared ??= new Scratch(SHARED_BYTES);
  const scratch = size > SHARED_BYTES ? new Scratch(size) : shared;
  scratch.bytes.set(wire);
  const expanded = Buffer.allocUnsafe(expand(scratch, wire.length, maxBytes));
  expanded.set(new Uint8Array(scratch.words.buffer, wire.length, expanded.length));
  if (!isUtf8(expanded)) throw damaged('it does not expand to UTF-8');
  return expanded;
}

/** Expands the bytes before `end` into those after it, and gives their number. */
function expand({ bytes, words }: Scratch, end: number, maxBytes: number): number {
  let written = end;
  for (let position = 0; position < end && written - end <= maxBytes; ) {
    const word = words.getInt32(position, true);
    const topBits = word & TOP_BITS;
    words.setInt32(written, word, true);
    const ascii = Math.min(topBits === 0 ? WORD : (31 - Math.clz32(topBits & -topBits)) >> 3, end - position);
    position += ascii;
    written += ascii;
    if (ascii === WORD || position === end) continue;

    const lead = bytes[position++] as number;
    if (lead < SHORT_REFERENCE || (position < end && (bytes[position] as number) >= 0x80)) {
      bytes[written++] = lead;
      continue;
    }
    let distance = bytes[position++] as number;
    if (lead >= LONG_REFERENCE) distance = (distance << 8) | (bytes[position++] as number);
    if (position > end) throw damaged('it ends inside a back-reference');
    if (distance > written - end) throw damaged('a back-reference points before the start of the output');
    if (distance === 0 || (lead & LENGTH_BITS) < MIN_LENGTH) throw damaged('a back-reference is malformed');
    // A copy may overlap its own output, and then gains only `distance` bytes a word.
    const copyEnd = written + (lead & LENGTH_BITS);
    for (const step = Math.min(distance, WORD); written < copyEnd; written += step) {
      words.setInt32(written, words.getInt32(written - distance, true), true);
    }
    written = copyEnd;
  }
  if (written - end > maxBytes) throw expandsTooFar('LZ-UTF8', maxBytes);
  return written - end;
}

function damaged(reason: string): DecodeError {
  return new DecodeError(`the LZ-UTF8 data is damaged: ${reason}`);
}
