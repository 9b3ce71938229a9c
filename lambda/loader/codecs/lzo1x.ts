const HASH_BITS = 14;
const MIN_MATCH = 4;
const NEAR = 2048;
const MIDDLE = 16_384;
const FAR = 49_151;
const END_MARK = [0x11, 0, 0];

/** Compresses one block as LZO1X, by a greedy search for the last place that began with the same four bytes. */
export function compressLzo1x(input: Buffer): Buffer {
  const view = new DataView(input.buffer, input.byteOffset, input.length);
  const lastSeen = new Int32Array(1 << HASH_BITS).fill(-FAR - 1);
  const output = new Lzo1xOutput(input);
  let literalsFrom = 0;
  let at = 0;
  while (at + MIN_MATCH <= input.length) {
    const word = view.getInt32(at, true);
    const hash = Math.imul(word, 0x9e3779b1) >>> (32 - HASH_BITS);
    const earlier = lastSeen[hash] as number;
    lastSeen[hash] = at;
    if (at - earlier > FAR || view.getInt32(earlier, true) !== word) {
      // The stride grows over data that does not compress.
      at += 1 + ((at - literalsFrom) >> 6);
      continue;
    }
    let length = MIN_MATCH;
    while (at + length < input.length && input[earlier + length] === input[at + length]) length++;
    output.literals(literalsFrom, at);
    output.match(length, at - earlier);
    at += length;
    literalsFrom = at;
  }
  output.literals(literalsFrom, input.length);
  return output.end();
}

class Lzo1xOutput {
  readonly #input: Buffer;
  readonly #bytes: Buffer;
  #size = 0;

  constructor(input: Buffer) {
    this.#input = input;
    // No match is longer than what it stands for, and a run of literals adds at most one byte in 16.
    this.#bytes = Buffer.allocUnsafe(input.length + (input.length >> 4) + 64);
  }

  literals(from: number, to: number): void {
    const count = to - from;
    if (count === 0) return;
    if (from === 0 && count <= 238) this.#byte(17 + count);
    else if (count <= 3) (this.#bytes[this.#size - 2] as number) |= count;
    else this.#length(0, count - 3, 15);
    for (let at = from; at < to; at++) this.#byte(this.#input[at] as number);
  }

  match(length: number, distance: number): void {
    if (length <= 8 && distance <= NEAR) {
      this.#byte(((length - 1) << 5) | (((distance - 1) & 7) << 2));
      this.#byte((distance - 1) >> 3);
      return;
    }
    const offset = distance <= MIDDLE ? distance - 1 : distance - MIDDLE;
    if (distance <= MIDDLE) this.#length(32, length - 2, 31);
    else this.#length(16 | ((offset >> 14) << 3), length - 2, 7);
    this.#byte((offset & 63) << 2);
    this.#byte((offset >> 6) & 255);
  }

  end(): Buffer {
    for (const byte of END_MARK) this.#byte(byte);
    return this.#bytes.subarray(0, this.#size);
  }

  /** A length shares its byte with the tag if it fits. Otherwise each zero byte after the tag adds 255 to it. */
  #length(tag: number, length: number, maxInTag: number): void {
    this.#byte(length <= maxInTag ? tag | length : tag);
    let rest = length - maxInTag;
    for (; rest > 255; rest -= 255) this.#byte(0);
    if (rest > 0) this.#byte(rest);
  }

  #byte(value: number): void {
    this.#bytes[this.#size++] = value;
  }
}
