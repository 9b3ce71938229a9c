import { gzipSync } from 'node:zlib';
import { deaggregateSync } from 'aws-kinesis-agg';
import fc from 'fast-check';
import { aggregate } from '../../../lambda/format/kpl';
import { StreamWriter, UnwritableRecord } from '../../../lambda/producer/writer';
import { memoryServices } from '../../support/memory';
import { readBack } from '../../support/records';

const MIB = 1024 * 1024;
const largeItems = { bucket: 'large', prefix: 'items/', threshold: 900 * 1024 };
const record = (payload, partitionKey?, explicitHashKey?) => ({
  bytes: Buffer.from(payload),
  partitionKey,
  explicitHashKey,
});
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const failure = (name, more = {}) => Object.assign(new Error(name), { name, ...more });

function setUp(settings = {}, shardCount = 1) {
  const services = memoryServices();
  const config = { stream: services.streams.create('orders', shardCount), ...settings };
  const requests = [];
  const throttles = [];
  const hooks = { beforePut: async () => {} };
  const putRecords = async (stream, entries) => {
    requests.push(entries);
    await hooks.beforePut();
    return services.streams.putRecords(stream, entries);
  };
  const writer = new StreamWriter(config, { ...services, streams: { putRecords } }, (count) => throttles.push(count));
  const read = () => readBack(services, config);
  const texts = async () => (await read()).map(({ text }) => text);
  return { ...services, writer, requests, throttles, hooks, read, texts };
}

describe('formats', () => {
  const lookalikes = [
    gzipSync('inner'),
    aggregate([{ wire: Buffer.from('inner') }], 'other'),
    Buffer.from('f3899ac20a', 'hex'),
    Buffer.from('c00054520141', 'hex'),
    '{"@S3Item":{"bucket":"large","eTag":"e","key":"items/a"}}',
    '{"1":0,"@S3Item":{"bucket":"other","key":"a"}}',
    '{"type":"Buffer","data":[1,2]}',
  ];
  const payload = fc.oneof(fc.uint8Array(), fc.string({ unit: 'binary' }), fc.json(), fc.constantFrom(...lookalikes));
  const key = fc.constantFrom(undefined, '', '20', '3', '__proto__', 'hasOwnProperty', '鍵');
  const hashKey = fc.constantFrom(undefined, undefined, '0', '20', String(2n ** 128n - 1n));
  const offloading = fc.nat(60).map((threshold) => ({ ...largeItems, threshold, nonS3Keys: ['1', '', '@S3Item'] }));
  const settings = fc.record({
    compression: fc.constantFrom(undefined, 'LZ-UTF8'),
    aggregate: fc.boolean(),
    largeItems: fc.oneof(fc.constant(undefined), offloading),
  });

  test('any payload comes back as it went in, where its result says and in order, under throttling', async () => {
    const records = fc.array(fc.tuple(payload, key, hashKey), { maxLength: 25, size: 'max' });
    const property = fc.asyncProperty(settings, records, fc.integer({ min: 2, max: 9 }), async (mix, given, every) => {
      const { writer, streams, read } = setUp(mix, 3);
      let entries = 0;
      streams.throttles = () => ++entries % every === 0;
      const results = await writer.write(given.map((fields) => record(...fields)));
      const positionOf = (place) => BigInt(place.sequenceNumber) * 100n + BigInt(place.subSequenceNumber ?? 0);
      const stored = new Map((await read()).map((found) => [positionOf(found), found]));
      expect(stored.size).toBe(given.length);
      const latest = new Map();
      given.forEach(([data, partitionKey], index) => {
        const position = positionOf(results[index]);
        const found = stored.get(position);
        expect([found.shardId, found.bytes.toString('hex')]).toEqual([
          results[index].shardId,
          Buffer.from(data).toString('hex'),
        ]);
        if (!partitionKey) return;
        expect([found.partitionKey, position > (latest.get(partitionKey) ?? 0n)]).toEqual([partitionKey, true]);
        latest.set(partitionKey, position);
      });
    });
    await fc.assert(property, { seed: 3, numRuns: 200 });
  });

  test('aws-kinesis-agg reads our aggregates, and each holds only its own keys', async () => {
    const { writer, streams } = setUp({ aggregate: true }, 2);
    const keys = [['20'], ['3'], ['鍵', '20'], ['__proto__', '3'], []];
    await writer.write(many(15, (index) => record(index < 5 ? '' : `n${index}`, ...keys[index % 5])));
    const read = streams.records('orders').map(({ data, partitionKey }) => {
      const done = jest.fn();
      deaggregateSync({ data: data.toString('base64') }, true, done);
      const [error, members] = done.mock.lastCall;
      expect(error).toBeFalsy();
      expect(members.map((member) => member.partitionKey)).toEqual(Array(3).fill(partitionKey));
      return members.map((member) => `${atob(member.data)}@${member.explicitPartitionKey ?? ''}`).join();
    });
    expect(read.sort()).toEqual(['@,n5@,n10@', '@,n6@,n11@', '@,n9@,n14@', '@20,n7@20,n12@20', '@3,n8@3,n13@3']);
  });

  test('the threshold counts bytes, and the pointer has the form that lifion reads', async () => {
    const { writer, streams, objects } = setUp({ largeItems: { ...largeItems, nonS3Keys: ['id', 'absent'] } });
    const large = `{"body":"${'東'.repeat(320_000)}","id":9007199254740993}`;
    await writer.write([record(large, 'a'), record('x'.repeat(largeItems.threshold), 'a')]);
    const [[path, { eTag, contentType }]] = objects.stored;
    expect(path).toMatch(/^large\/items\/orders-.+\.json$/);
    expect([objects.stored.size, contentType]).toEqual([1, 'application/json']);
    expect(streams.records('orders')[0].data.toString()).toBe(
      `{"@S3Item":{"bucket":"large","eTag":"${eTag}","key":"${path.slice(6)}"},"id":9007199254740993}`,
    );
  });

  test('a record that Kinesis cannot take goes to S3 even below the threshold', async () => {
    const { writer, objects, read } = setUp({ largeItems: { ...largeItems, threshold: 2 * MIB } });
    await writer.write([record(Buffer.alloc(MIB), 'a')]);
    expect([objects.stored.size, (await read())[0].bytes.length]).toEqual([1, MIB]);
  });
});

describe('requests', () => {
  const sizeOf = (entries) => entries.reduce((sum, e) => sum + e.data.length + Buffer.byteLength(e.partitionKey), 0);

  test.each([
    ['small records', 1201, 10],
    ['records that fit only without their keys', 20, MIB / 2 - 100],
    ['records that fill an entry exactly', 11, MIB - 754],
  ])('%s are split into legal requests', async (_, count, size) => {
    const { writer, requests, streams } = setUp();
    const key = (index) => '鍵'.repeat(250) + String(index).padStart(4);
    await writer.write(many(count, (index) => record(Buffer.alloc(size), key(index))));
    expect(streams.records('orders').length).toBe(count);
    expect(Math.max(...requests.map(sizeOf))).toBeLessThanOrEqual(5 * MIB);
    expect(requests.length).toBeLessThanOrEqual(4);
  });

  test('one key can fill a shard at 20 ms a request', async () => {
    const { writer, hooks, clock, texts } = setUp({ aggregate: true });
    hooks.beforePut = () => clock.sleep(20);
    const payloads = many(4000, (index) => String(index).padEnd(300));
    const start = clock.now();
    await writer.write(payloads.map((payload) => record(payload, 'hot')));
    expect((4000 * 300) / ((clock.now() - start) / 1000)).toBeGreaterThan(MIB);
    expect(await texts()).toEqual(payloads);
  });

  test('aggregates of records with no key spread over the shards', async () => {
    const { writer, streams } = setUp({ aggregate: true }, 4);
    await writer.write(many(4000, (index) => record(String(index).padEnd(300))));
    expect(streams.shards('orders').filter(({ records }) => records.length > 0).length).toBe(4);
    expect(streams.records('orders').length).toBeLessThan(40);
  });

  test('eight uploads run at once', async () => {
    const { writer, objects, clock } = setUp({ largeItems: { ...largeItems, threshold: 1 } });
    objects.put = () => clock.sleep(10).then(() => ({ eTag: 'e' }));
    const start = clock.now();
    await writer.write(many(40, () => record('large')));
    expect(clock.now() - start).toBe(50);
  });
});

describe('failures', () => {
  const outcomes = (results) => results.map(({ error }) => error?.name ?? 'stored');
  const THROTTLED = 'ProvisionedThroughputExceededException';

  test('only the refused entry is sent again, and its key waits for it', async () => {
    const { writer, streams, requests, throttles } = setUp();
    streams.throttles = ({ partitionKey }) => partitionKey === 'b' && requests.length === 1;
    await writer.write(['a1', 'b1', 'b2', 'c1'].map((text) => record(text, text[0])));
    expect(requests.map((entries) => entries.map(({ data }) => data).join())).toEqual(['a1,b1,c1', 'b1', 'b2']);
    expect(throttles).toEqual([1]);
  });

  test('a key that is always refused fails in bounded time, and the others are stored', async () => {
    const { writer, streams, clock, texts } = setUp();
    streams.throttles = ({ data }) => String(data) === 'a2';
    const start = clock.now();
    const results = await writer.write(['a1', 'a2', 'b1', 'a3', 'b2'].map((text) => record(text, text[0])));
    expect(outcomes(results)).toEqual(['stored', THROTTLED, 'stored', THROTTLED, 'stored']);
    expect((await texts()).sort()).toEqual(['a1', 'b1', 'b2']);
    expect(clock.now() - start).toBeLessThan(20_000);
  });

  test('a key that is always refused does not slow a long run of another', async () => {
    const { writer, streams, clock, hooks } = setUp();
    streams.throttles = ({ partitionKey }) => partitionKey === 'a';
    hooks.beforePut = () => clock.sleep(20);
    const start = clock.now();
    await writer.write([record('x', 'a'), ...many(100, () => record('x', 'b'))]);
    expect(streams.records('orders').at(-1).arrivalTime - start).toBe(100 * 20);
  });

  test('a write waits for a busy shard as long as it makes progress', async () => {
    const { writer, streams, requests } = setUp();
    const served = new Set();
    streams.throttles = () => served.has(requests.length) || !served.add(requests.length);
    const results = await writer.write(many(50, (index) => record('x', `k${index}`)));
    expect(outcomes(results)).toEqual(Array(50).fill('stored'));
  });

  test('a write of many requests is not given up while a shard takes all that it can', async () => {
    const { writer, streams, clock, hooks } = setUp();
    hooks.beforePut = () => clock.sleep(20);
    const taken = new Map();
    streams.throttles = () => {
      const second = Math.floor(clock.now() / 1000);
      return taken.set(second, (taken.get(second) ?? 0) + 1).get(second) > 100;
    };
    const start = clock.now();
    const results = await writer.write(many(4000, (index) => record('x', `k${index}`)));
    expect(new Set(outcomes(results))).toEqual(new Set(['stored']));
    expect(clock.now() - start).toBeLessThan(50_000);
  });

  test('no retry starts past the deadline', async () => {
    const { writer, streams, requests, clock } = setUp();
    streams.throttles = () => true;
    const deadline = clock.now() + 500;
    expect(outcomes(await writer.write([record('a')], deadline))).toEqual([THROTTLED]);
    expect(requests.length).toBeGreaterThan(1);
    expect(clock.now()).toBeLessThan(deadline);
  });

  test.each([
    [failure('AccessDeniedException', { $metadata: { httpStatusCode: 400 } }), 4],
    [failure('InternalFailureException', { $metadata: { httpStatusCode: 500 } }), 40],
    [failure('Error', { code: 'ECONNRESET' }), 40],
  ])('after %s on every request, a large write ends without trying each batch', async (error, mostRequests) => {
    const { writer, hooks, requests } = setUp();
    hooks.beforePut = () => Promise.reject(error);
    const results = await writer.write(many(10_000, (index) => record('x', `k${index}`)));
    expect(results.filter((result) => result.error === error).length).toBe(10_000);
    expect(requests.length).toBeGreaterThan(mostRequests / 4);
    expect(requests.length).toBeLessThanOrEqual(mostRequests);
  });

  test('a record that can never be written does not hold up its key', async () => {
    const { writer, texts } = setUp({ aggregate: true });
    const unwritable = [
      record(Buffer.alloc(MIB), 'a'),
      record('x', 'k'.repeat(257)),
      record('x', '\ud83d'),
      record('x', 'a', String(2n ** 128n)),
      record('x', 'a', '0x10'),
    ];
    const results = await writer.write([...unwritable, record('after', 'a')]);
    for (const { error } of results.slice(0, -1)) expect(error).toBeInstanceOf(UnwritableRecord);
    expect(await texts()).toEqual(['after']);
  });

  test('a failed upload holds up the rest of its key only', async () => {
    const { writer, objects, texts } = setUp({ largeItems: { ...largeItems, threshold: 2 } });
    objects.put = () => Promise.reject(failure('AccessDenied'));
    const results = await writer.write(['a1', 'a-large', 'b1', 'a3'].map((text) => record(text, text[0])));
    expect(outcomes(results)).toEqual(['stored', 'AccessDenied', 'stored', 'AccessDenied']);
    expect((await texts()).sort()).toEqual(['a1', 'b1']);
  });
});
