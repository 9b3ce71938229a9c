import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { markVerbatim } from '../../../lambda/format/verbatim';
import { previewRecord } from '../../../lambda/loader/preview';
import { kplAggregate, LoaderHarness, loaderConfig } from '../../support/loader-harness';

const ARRIVAL = Date.UTC(2027, 0, 2, 3, 4, 5, 6);
const preview = (settings, payload) =>
  previewRecord(loaderConfig(settings), { shardId: 'shard', arrivalTime: ARRIVAL }, Buffer.from(payload));
const folderOf = (settings, data) => preview(settings, JSON.stringify(data)).key.replace(/\/[^/]*$/, '');

async function loaded(settings, payloads) {
  const loader = new LoaderHarness(settings);
  await loader.load(payloads);
  await loader.flush();
  return loader;
}

describe('lines', () => {
  test.each([
    ['{\n  "a": "x\\ny",\r\n  "id": 9007199254740993\n}\n', '{  "a": "x\\ny",  "id": 9007199254740993}'],
    ['{"é":1.50}\r\n', '{"é":1.50}'],
    ['\ufeff{"a":1}', '{"a":1}'],
    ['\ufeff[\r1]', '[1]'],
    ['{"a":1}\n{"a":2}\n', '{"a":1}\n{"a":2}'],
    ['text\n', 'text'],
    ['text\r\n', 'text\r'],
    ['\ufefftext', '\ufefftext'],
    ['', ''],
  ])('%j is stored as %j', (payload, line) => {
    expect(preview({}, payload).bytes.toString()).toBe(line);
  });

  test.each(['a\nb', 'a\rb', '{"a":"x\ny"}', '{"a":1}\nrest'])('%j is refused, unless raw or in LZO', (payload) => {
    expect(() => preview({}, payload)).toThrow('line breaks');
    expect(preview({ purpose: 'raw' }, payload).bytes.toString()).toBe(payload);
    expect(preview({ compression: 'lzo' }, payload).bytes.toString()).toBe(payload);
  });

  test('any indented JSON becomes one line with the same value', () => {
    fc.assert(
      fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
        const line = preview({}, JSON.stringify(value, undefined, '\t')).bytes.toString();
        expect(line).not.toMatch(/[\r\n]/);
        expect(JSON.stringify(JSON.parse(line))).toBe(JSON.stringify(value));
      }),
      { seed: 1 },
    );
  });
});

describe('purposes', () => {
  const damaged = Buffer.concat([kplAggregate(['x']).subarray(0, -1), Buffer.from('!')]);

  test('the default unpacks, then decompresses, and keeps damaged data as a dead letter', async () => {
    const loader = await loaded({}, [kplAggregate([gzipSync('a'), gzipSync('b')]), damaged, 'c']);
    expect(loader.lines()).toEqual(['a', 'b', 'c']);
    expect(loader.deadLetters()).toMatchObject([{ decoded: false, payload: { base64: damaged.toString('base64') } }]);
    expect(loader.telemetry.counts).toEqual({ RecordsIn: 4, RecordsOut: 3, DeadLetters: 1, FilesWritten: 1 });
  });

  test('raw unpacks aggregates and changes nothing else', async () => {
    const payloads = [gzipSync('a'), '{\n}', '\ufeff{}', '{"type":"Buffer","data":[1]}'];
    const loader = await loaded({ purpose: 'raw' }, [kplAggregate(payloads), markVerbatim(gzipSync('b'))]);
    const expected = [...payloads, gzipSync('b')].flatMap((payload) => [Buffer.from(payload), Buffer.from('\n')]);
    expect(loader.contents()).toEqual([Buffer.concat(expected)]);
  });

  test('two models of a schema share one file, and other rows go under unknown', async () => {
    const row = (uri) => JSON.stringify({ schema: `iglu:${uri}`, data: {} });
    const known = [row('com.acme/click/jsonschema/1-0-0'), row('com.acme/click/jsonschema/2-0-1')];
    const others = [row('com.acme/click/jsonschema/01-0-0'), 'text', 'null'];
    const settings = { purpose: 'self-describing', partitionFormat: '{vendor}.{schema}' };
    const loader = await loaded(settings, [...known, ...others]);
    expect(loader.folders()).toEqual(['com.acme.click', 'unknown.unknown']);
    expect(loader.files()).toEqual([known, others]);
  });

  test('a bad record in a batch with a field token is a dead letter, and no log holds its payload', async () => {
    const loader = await loaded({ partitionFormat: '{field:a}' }, ['{"a":1}', '{"a":secret', '{"a":1}']);
    expect(loader.lines()).toHaveLength(2);
    expect(loader.deadLetters()).toMatchObject([{ decoded: true, payload: { text: '{"a":secret' } }]);
    expect(JSON.stringify(loader.telemetry.logs)).not.toContain('secret');
  });
});

describe('keys', () => {
  test('join the path, the folder, the prefix and the time', () => {
    const settings = {
      destination: { path: 'raw/', filenamePrefix: 'web' },
      partitionFormat: '/{YY}//{mm}{dd}/{hh}{minute}/',
    };
    expect(preview(settings, 'x').key).toBe('raw/2027/0102/0304/web-2027-01-02-030405-006-shard-0123456789abcdef.gz');
  });

  test.each([
    ['iglu:com.acme/click/jsonschema/2-0-1', 'com.acme/click/jsonschema/2'],
    ['iglu:../click/jsonschema/1-0-0', '%2E./click/jsonschema/1'],
    ['nonsense', 'unknown/unknown/unknown/-1'],
  ])('the schema %s gives %s', (schema, folder) => {
    expect(folderOf({ partitionFormat: '{vendor}/{name}/{format}/{model}' }, { schema })).toBe(folder);
  });

  test.each([
    ['DE', 'DE'],
    ['../a=b c%', '%2E.%2Fa%3Db%20c%25'],
    ['_temporary', '%5Ftemporary'],
    ['Côte 🌍', 'Côte%20🌍'],
    ['\ud800\n', '%EF%BF%BD%0A'],
    ['{yyyy}$&', '%7Byyyy%7D%24%26'],
    [false, 'false'],
    [0, '0'],
    ...['', null, undefined, {}].map((value) => [value, 'unknown']),
  ])('the value %j gives %s', (value, text) => {
    expect(folderOf({ partitionFormat: 'v={field:a.b}' }, { a: { b: value } })).toBe(`v=${text}`);
  });

  test('an integer past 2^53 keeps its digits', () => {
    expect(preview({ partitionFormat: '{field:id}' }, '{"id":9007199254740993}').key).toMatch(/^9007199254740993\//);
  });

  test('no value leaves its folder or overflows the key, and long ones stay apart', () => {
    const destination = { path: 'p'.repeat(256), filenamePrefix: 'f'.repeat(100) };
    const settings = { destination, compression: 'lzo', partitionFormat: 'v={field:v}/'.repeat(6) };
    fc.assert(
      fc.property(fc.string({ unit: 'binary', minLength: 1, maxLength: 400, size: 'max' }), (v) => {
        const place = { shardId: 'shardId-000000000000', arrivalTime: ARRIVAL };
        const { key } = previewRecord(loaderConfig(settings), place, Buffer.from(JSON.stringify({ v })));
        expect(Buffer.byteLength(`${key}.index`)).toBeLessThanOrEqual(1024);
        expect(key).toMatch(/^p+\/(v=[^/=]+\/){6}f[^/]+$/);
        expect(folderOf(settings, { v: `${v}1` })).not.toBe(folderOf(settings, { v: `${v}2` }));
      }),
      { seed: 1 },
    );
  });
});

describe('time', () => {
  const partitionFormat = '{yyyy}-{mm}-{dd}T{hh}';

  test('a batch that spans midnight lands under two dates', async () => {
    const loader = new LoaderHarness({ partitionFormat });
    loader.clock.advance(-1000);
    const before = loader.put(['a']);
    loader.clock.advance(2000);
    await loader.invoke({ Records: [...before.Records, ...loader.put(['b']).Records] });
    await loader.flush();
    expect(loader.folders()).toEqual(['2026-12-31T23', '2027-01-01T00']);
  });

  test.each([
    ['2024-02-29T23:30:00.123Z', '2024-02-29T23'],
    ['2024-02-29 23:30:00', '2024-02-29T23'],
    ['2024-02-29t23:30z', '2024-02-29T23'],
    ['2024-02-29T23:30:00-02:00', '2024-03-01T01'],
    ['2024-02-29T23:30:00+0530', '2024-02-29T18'],
    ['2024-02-29 23:30:00+01', '2024-02-29T22'],
    ['2024-02-29', '2024-02-29T00'],
    ['1969-07-20T20:17:00Z', '1969-07-20T20'],
    [1709249400.5, '2024-02-29T23'],
    [1709249400000, '2024-02-29T23'],
    ['1709249400', '2024-02-29T23'],
    ...['yesterday 5', '2024-13-01', '2023-02-30', 1e18, null, undefined].map((at) => [at, '2027-01-02T03']),
  ])('a time field of %j gives %s', (at, folder) => {
    expect(folderOf({ partitionFormat, timeField: 'at' }, { at })).toBe(folder);
  });
});
