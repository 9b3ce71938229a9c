import LZUTF8 from 'lzutf8';

/** lifion-kinesis compresses in blocks of this size. The same bytes give the same default partition key. */
const BLOCK_SIZE = 65_536;
const BUCKETS = 65_537;
/** Twice as far as a back-reference can reach. */
const WINDOW_MASK = 0xffff;
// Like the package's own table, a full bucket forgets its older half.
const FULL_BUCKET = 63;
const HALF_BUCKET = 32;

/**
 * Where each four-byte prefix was last seen. It gives `lzutf8` the same answers as its own table, but empties at no
 * cost, where the package would allocate 1 MB for every record. It is also the view of the bucket last looked up.
 */
class ReusableTable {
  length = 0;
  #generation = 0;
  #cursor = 0;
  readonly #generations = new Float64Array(BUCKETS);
  readonly #sizes = new Uint8Array(BUCKETS);
  readonly #newest = new Int32Array(BUCKETS);
  readonly #older = new Int32Array(WINDOW_MASK + 1);

  empty(): void {
    this.#generation++;
  }

  addValueToBucket(bucket: number, position: number): void {
    const size = this.#generations[bucket] === this.#generation ? (this.#sizes[bucket] as number) : 0;
    this.#generations[bucket] = this.#generation;
    this.#sizes[bucket] = (size === FULL_BUCKET ? HALF_BUCKET : size) + 1;
    this.#older[position & WINDOW_MASK] = this.#newest[bucket] as number;
    this.#newest[bucket] = position;
  }

  getArraySegmentForBucketIndex(bucket: number): this | null {
    if (this.#generations[bucket] !== this.#generation) return null;
    this.length = this.#sizes[bucket] as number;
    this.#cursor = this.#newest[bucket] as number;
    return this;
  }

  /** The compressor asks for the positions in turn, newest first. */
  getInReversedOrder(): number {
    const position = this.#cursor;
    this.#cursor = this.#older[position & WINDOW_MASK] as number;
    return position;
  }
}

/** Makes a function that compresses valid UTF-8. Each record can be expanded on its own. */
export function createCompressor(): (text: Buffer) => Buffer {
  const table = new ReusableTable();
  const compressor = Object.assign(new LZUTF8.Compressor(false), { prefixHashTable: table });
  return (text) => {
    table.empty();
    Object.assign(compressor, { inputBuffer: undefined, inputBufferStreamOffset: 1 });
    const blocks: Uint8Array[] = [];
    for (let start = 0; start < text.length; start += BLOCK_SIZE) {
      const length = Math.min(BLOCK_SIZE, text.length - start);
      // The package would copy a Buffer byte by byte.
      blocks.push(compressor.compressBlock(new Uint8Array(text.buffer, text.byteOffset + start, length)));
    }
    return Buffer.concat(blocks);
  };
}
