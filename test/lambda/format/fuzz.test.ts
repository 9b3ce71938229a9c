import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import LZUTF8 from 'lzutf8';
import { bufferIn } from '../../../lambda/format/buffer-json';
import { DecodeError } from '../../../lambda/format/decoder';
import { aggregate } from '../../../lambda/format/kpl';
import { createCompressor } from '../../../lambda/format/lz-compress';
import { decompress } from '../../../lambda/format/lz-decompress';
import { memoryServices } from '../../support/memory';
import { decodeWire, sealed } from '../../support/records';

// Set FUZZ_RUNS for a longer search.
const runs = (share = 1) => ({ seed: 11, numRuns: share * Number(process.env.FUZZ_RUNS ?? 2000) });
const compress = createCompressor();

/** The sample, with a few bytes changed, added or removed. */
function damaged(sample) {
  const edit = fc.tuple(fc.nat(sample.length), fc.nat(3), fc.uint8Array({ maxLength: 2 }));
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) => {
    const bytes = [...Buffer.from(sample)];
    for (const [at, removed, added] of edits) bytes.splice(at, removed, ...added);
    return Buffer.from(bytes);
  });
}

const text = Buffer.from('{"a":["Привет, мир","Привет, друг",12345678901234567890],"b":"aaaaaaaaaaaaaaaa"}');
const packed = aggregate([{ wire: text.subarray(0, 6) }, { wire: Buffer.alloc(0) }], 'key', '12');

test.each([
  ['aggregates', damaged(packed)],
  ['aggregates with a right checksum', damaged(packed.subarray(4, -16)).map(sealed)],
  ['LZ-UTF8 records', damaged(compress(text))],
  ['gzip records', damaged(gzipSync(text))],
  ['pointers', damaged('{"@S3Item":{"bucket":"b","eTag":"e","key":"k"}}')],
  ['JSON records', damaged(text)],
])('damaged %s give records of bounded size or a DecodeError', async (_, wires) => {
  const { objects } = memoryServices();
  const outcomes = new Set();
  const property = fc.asyncProperty(wires, fc.constantFrom('LZ-UTF8', undefined), async (wire, compression) => {
    try {
      const records = await decodeWire(wire, { compression, largeItems: { bucket: 'b', prefix: '' } }, objects);
      outcomes.add('read');
      const isSound = ({ data, bytes }) => data !== undefined && bytes.length <= 16 * wire.length;
      return records.length > 0 && records.every(isSound);
    } catch (error) {
      outcomes.add('refused');
      return error instanceof DecodeError;
    }
  });
  await fc.assert(property, runs());
  expect(outcomes.size).toBe(2);
});

test('whatever LZ-UTF8 we accept, lzutf8 expands to the same text', () => {
  const property = fc.property(damaged(compress(text)), (wire) => {
    let ours: Buffer;
    try {
      ours = decompress(wire, 1e6);
    } catch {
      return fc.pre(false);
    }
    return ours.toString() === LZUTF8.decompress(wire);
  });
  fc.assert(property, runs(0.1));
});

test('only the exact JSON of a Buffer is taken for one', () => {
  const property = fc.property(damaged('{"type":"Buffer","data":[0,17,255]}'), (wire) => {
    const bytes = bufferIn(wire);
    return bytes === undefined || JSON.stringify(bytes) === wire.toString();
  });
  fc.assert(property, runs());
});

test('the reused compressor gives the bytes of a fresh one, whatever came before', () => {
  const word = fc.constantFrom('abcd', 'abcde', 'a', 'ü', '😀', '"key":', '0', '1');
  const property = fc.property(fc.array(word, { maxLength: 3000, size: 'max' }), (words) => {
    const input = words.join('');
    const wire = compress(Buffer.from(input));
    return wire.equals(LZUTF8.compress(input)) && decompress(wire, 1e6).toString() === input;
  });
  fc.assert(property, runs(0.02));
});
