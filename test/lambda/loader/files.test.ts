import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { inflateRawSync } from 'node:zlib';
import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { PbfReader } from 'pbf';
import { lzop } from '../../../lambda/loader/codecs/lzop';
import { kplAggregate, LoaderHarness, numbered } from '../../support/loader-harness';

const unpackWith = (program, input) => execFileSync(program, ['-dc'], { input, maxBuffer: 2 ** 30 });
const noise = (length, seed = 0) => createHash('shake128', { outputLength: length }).update(String(seed)).digest();

function elephantBirdRecords(bytes) {
  const records = [];
  for (let at = 0; at < bytes.length; at += 20 + bytes.readUInt32LE(at + 16)) {
    expect(bytes.toString('hex', at, at + 16)).toBe('29d8d50658cd4c29b2bc57992171bdff');
    const reader = new PbfReader(bytes.subarray(at + 20, at + 20 + bytes.readUInt32LE(at + 16)));
    reader.readFields((field) => field === 3 && records.push(Buffer.from(reader.readBytes())));
  }
  return records;
}

test('a file of many batches is one gzip member, which gzip reads', async () => {
  const loader = new LoaderHarness();
  for (const from of [0, 1000, 2000]) await loader.load([kplAggregate(numbered(1000, from))]);
  await loader.flush();
  const { bytes, contentType } = await loader.objects.get('lake', loader.keys()[0]);
  const expected = `${numbered(3000).join('\n')}\n`;
  expect(unpackWith('gzip', bytes).toString()).toBe(expected);
  expect(inflateRawSync(bytes.subarray(10)).toString()).toBe(expected);
  expect(contentType).toBe('application/gzip');
});

describe('LZO', () => {
  test('the records a and bc give the known 87 bytes, and an index', async () => {
    const loader = new LoaderHarness({ compression: 'lzo' });
    await loader.load(['a', 'bc']);
    await loader.flush();
    expect(loader.keys().map((key) => key.slice(key.indexOf('.')))).toEqual(['.lzo', '.lzo.index']);
    expect(loader.contents().map((content) => content.toString('hex'))).toEqual([
      '894c5a4f000d0a1a0a101020a00940010500000000000081a400000000000000000025e60255' +
        '000000250000002529d8d50658cd4c29b2bc57992171bdff1100000008011206627974655b5d1a01611a02626300000000',
      '0000000000000026',
    ]);
  });

  test('binary records survive, and the index points at every block', async () => {
    const records = [...numbered(250), '\n\r\0', '', noise(600_000), 'z'.repeat(300_000)].map((r) => Buffer.from(r));
    const loader = new LoaderHarness({ purpose: 'raw', compression: 'lzo' });
    await loader.load(records.slice(0, 130));
    await loader.load(records.slice(130));
    await loader.flush();
    const [file, index] = loader.contents();
    const hex = (list) => list.map((record) => record.toString('hex'));
    expect(hex(elephantBirdRecords(unpackWith('lzop', file)))).toEqual(hex(records));

    const offsets = [];
    for (let at = 38; file.readUInt32BE(at) > 0; at += 8 + file.readUInt32BE(at + 4)) {
      expect(file.readUInt32BE(at)).toBeLessThanOrEqual(245_693);
      offsets.push(at.toString(16).padStart(16, '0'));
    }
    expect(offsets).toHaveLength(4);
    expect(index.toString('hex')).toBe(offsets.join(''));
    expect(file.length).toBeLessThan(620_000);
  });

  test('lzop reads back literals and matches of every length and distance', () => {
    const near = (...edges) => fc.tuple(fc.constantFrom(...edges), fc.nat(2)).map(([edge, step]) => edge + step);
    const step = fc.record({
      literals: near(0, 3, 17, 237, 272, 527),
      length: near(4, 8, 32, 263, 287, 3000, 20_000),
      distance: near(1, 2047, 16_383, 32_767, 49_150),
    });
    fc.assert(
      fc.property(fc.array(step, { maxLength: 200, size: 'max' }), (steps) => {
        const input = Buffer.alloc(steps.reduce((size, { literals, length }) => size + literals + length, 0));
        let at = 0;
        for (const { literals, length, distance } of steps) {
          at += noise(literals + 1, at).copy(input, at, 1);
          for (const end = at + length; at < end; at++) input[at] = input[at - distance] ?? 0;
        }
        expect(unpackWith('lzop', Buffer.concat([...lzop([input], () => {})])).equals(input)).toBe(true);
      }),
      { seed: 1, numRuns: 40 },
    );
  });
});

test('DuckDB queries the files by their folders, and gets awkward values back as they were', async () => {
  const loader = new LoaderHarness({ partitionFormat: 'country={field:user.country}/date={yyyy}-{mm}-{dd}' });
  const countries = ['DE', 'DE', "Côte d'Ivoire", 'a/b=c%', '_x', '..'];
  await loader.load(countries.map((country, n) => JSON.stringify({ n, user: { country } }, undefined, n % 2 ? 2 : 0)));
  await loader.flush();

  const folder = mkdtempSync(join(tmpdir(), 'tailrace-test-'));
  const database = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
  try {
    for (const key of loader.keys()) {
      mkdirSync(dirname(join(folder, key)), { recursive: true });
      writeFileSync(join(folder, key), (await loader.objects.get('lake', key)).bytes);
    }
    const files = `read_ndjson('${folder}/**/*.gz', hive_partitioning = true)`;
    const connection = await database.connect();
    const result = await connection.runAndReadAll(`SELECT country FROM ${files} WHERE date = '2027-01-01' ORDER BY n`);
    expect(result.getRows().flat()).toEqual(countries);
    connection.closeSync();
  } finally {
    database.closeSync();
    rmSync(folder, { recursive: true });
  }
});
