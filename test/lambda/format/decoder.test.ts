import { gzipSync } from 'node:zlib';
import { decodeEvent } from 'tailrace/runtime';
import { s3Objects } from '../../../lambda/aws/s3';
import { DecodeError, MAX_PAYLOAD_BYTES } from '../../../lambda/format/decoder';
import { aggregate } from '../../../lambda/format/kpl';
import { createBucket } from '../../support/emulated';
import { memoryServices } from '../../support/memory';
import { decodeWire, eventOf, SHARD, sealed } from '../../support/records';

const member = (payload) => ({ wire: Buffer.from(payload) });
const packed = (...payloads) => aggregate(payloads.map(member), 'key');
const hex = (digits) => Buffer.from(digits, 'hex');
const pointer = (item, more = {}) => JSON.stringify({ '@S3Item': item, ...more });

describe('decodeEvent', () => {
  test('needs no options for aggregates, gzip, text, bytes or long integers', async () => {
    const gzipped = packed(gzipSync('{"n":3}'), gzipSync('{"n":4}'));
    const event = eventOf('{"n":0}', packed('[1]', '[2]'), gzipped, 'hello', hex('fffe'), '{"id":9007199254740993}');
    const { records, failures } = await decodeEvent(event);
    expect(failures).toEqual([]);
    expect(records.map(({ data }) => data)).toEqual([
      { n: 0 },
      [1],
      [2],
      { n: 3 },
      { n: 4 },
      'hello',
      hex('fffe'),
      { id: 9007199254740993n },
    ]);
    expect(records[2]).toMatchObject({ id: `orders/${SHARD}/2/1`, arrivedAt: new Date(1_700_000_000_123) });
  });

  test('a bad record is a failure with its bytes, and its neighbours are delivered', async () => {
    const truncated = packed('a', 'b').subarray(0, 12);
    const deep = '['.repeat(2000) + ']'.repeat(2000);
    const { records, failures } = await decodeEvent(eventOf('one', truncated, deep, 'two'));
    expect(records.map(({ data }) => data)).toEqual(['one', 'two']);
    expect(failures).toMatchObject([
      { id: `orders/${SHARD}/2/0`, bytes: truncated, error: { message: expect.stringMatching(/checksum/) } },
      { sequenceNumber: '3', error: { message: expect.stringMatching(/nested deeper/) } },
    ]);
  });

  test('numbers the members of an aggregate that Lambda unpacked', async () => {
    const event = eventOf('a', 'b', 'c', 'd');
    event.Records[2].kinesis.sequenceNumber = '2';
    const { records } = await decodeEvent(event);
    expect(records.map(({ subSequenceNumber }) => subSequenceNumber)).toEqual([undefined, 0, 1, undefined]);
  });

  test('keeps order while it fetches large items, and rejects when S3 fails', async () => {
    const bucket = await createBucket();
    const objects = s3Objects({});
    const texts = Array.from({ length: 30 }, (_, index) => `item ${index}`);
    const offloaded = async (key) => pointer({ bucket, key, ...(await objects.put(bucket, key, Buffer.from(key))) });
    const wires = await Promise.all(texts.map((text, index) => (index % 3 ? offloaded(text) : text)));
    const { records } = await decodeEvent(eventOf(...wires), { useS3ForLargeItems: true, s3: { bucketName: bucket } });
    expect(records.map(({ data }) => data)).toEqual(texts);

    const event = eventOf(pointer({ bucket: 'no-such-bucket', key: 'a', eTag: 'b' }));
    const options = { useS3ForLargeItems: true, streamName: 'no-such-bucket' };
    await expect(decodeEvent(event, options)).rejects.toMatchObject({ name: 'NoSuchBucket' });
  });

  test('stops decoding once an event has expanded past 512 MiB', async () => {
    const largest = gzipSync(Buffer.alloc(MAX_PAYLOAD_BYTES), { level: 1 });
    const { records, failures } = await decodeEvent(eventOf(...Array(10).fill(largest)), { shouldParseJson: false });
    expect(records.length).toBe(9);
    expect(failures.map(({ error }) => error.message)).toEqual([expect.stringMatching(/the event expands past/)]);
  });

  test('refuses mistaken options and events', async () => {
    await expect(decodeEvent(eventOf(), { compression: 'lz-utf8', shouldParseJSON: true })).rejects.toThrow(
      /compression is 'lz-utf8'.*use shouldParseJson/s,
    );
    await expect(decodeEvent(eventOf(), { s3: { bucketName: 'a' } })).rejects.toThrow(/useS3ForLargeItems/);
    await expect(decodeEvent({ Records: [{ body: 'from SQS' }] })).rejects.toThrow(/event from Kinesis/);
  });
});

describe('wrappers', () => {
  test('with shouldDeaggregate off, an aggregate is delivered whole', async () => {
    const [{ bytes }] = await decodeWire(packed('a', 'b'), { shouldDeaggregate: false, compression: 'LZ-UTF8' });
    expect(bytes).toEqual(packed('a', 'b'));
  });

  test('reads key tables that follow the members, and skips unknown fields', async () => {
    const [record] = await decodeWire(sealed(hex('1a0708001a01782801' + '2d00000000' + '0a016b')));
    expect(record).toMatchObject({ partitionKey: 'k', data: 'x' });
  });

  test('gzip members are joined', async () => {
    expect((await decodeWire(Buffer.concat([gzipSync('a'), gzipSync('b')])))[0].data).toBe('ab');
  });

  test.each([
    ['the magic alone', hex('f3899ac2')],
    ['a Buffer with another member', '{"type":"Buffer","data":[1],"more":[2]}'],
    ['a Buffer with a value that is no byte', '{"type":"Buffer","data":[256]}'],
    ['a Buffer with a gap', '{"type":"Buffer","data":[1,]}'],
    ['a pointer, where no bucket is named', pointer({ bucket: 'b', key: 'k', eTag: 'e' })],
  ])('%s is ordinary data', async (_, wire) => {
    expect((await decodeWire(wire))[0].bytes).toEqual(Buffer.from(wire));
  });

  test.each([
    ['an aggregate of nothing', sealed(hex('0a016b')), /no records/],
    ['a member with a missing key', sealed(hex('0a016b1a0508011a0178')), /not in the table/],
    ['a member that overruns its length', sealed(hex('0a016b1a0508001a05780a026162')), /cut short/],
    ['truncated gzip', gzipSync('hello').subarray(0, -3), /gzip data is damaged/],
    [
      'gzip with a damaged second member',
      Buffer.concat([gzipSync('a'), gzipSync('b').fill(0, 0, 1)]),
      /follow its end/,
    ],
    ['a back-reference of distance zero', hex('61c400'), /malformed/],
    ['bytes that are not LZ-UTF8', hex('618062'), /not expand to UTF-8/],
    ['a newer verbatim mark', hex('c000545202'), /upgrade Tailrace/],
    ['a gzip bomb', Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(2 ** 20)))), /gzip data expands past/],
    ['an LZ-UTF8 bomb', Buffer.concat([hex('61'), Buffer.alloc(5e6, hex('df01'))]), /LZ-UTF8 data expands past/],
  ])('refuses %s', async (_, wire, cause) => {
    const error = await decodeWire(wire, { compression: 'LZ-UTF8' }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(DecodeError);
    expect(error.message).toMatch(cause);
  });
});

describe('pointers', () => {
  const largeItems = { bucket: 'large', prefix: 'orders/' };
  const { objects } = memoryServices();
  const stored = async (body, key = 'orders/a', bucket = 'large') => ({
    bucket,
    key,
    ...(await objects.put(bucket, key, Buffer.from(body))),
  });
  afterEach(() => jest.restoreAllMocks());

  test.each([
    ['other', 'orders/a'],
    ['large', 'payroll/a'],
    ['large', 'orders/../payroll/a'],
    ['large', `orders/${'a'.repeat(1024)}`],
  ])('are not followed out of the named folder (%#)', async (bucket, key) => {
    const get = jest.spyOn(objects, 'get');
    const wire = pointer(await stored('secret', key, bucket));
    await expect(decodeWire(wire, { largeItems }, objects)).rejects.toThrow('leads outside s3://large/orders/');
    expect(get).not.toHaveBeenCalled();
  });

  test('are followed once, even with parsing off', async () => {
    const inner = pointer(await stored('inner', 'orders/b'));
    const [record] = await decodeWire(pointer(await stored(inner)), { largeItems, shouldParseJson: false }, objects);
    expect(record.data).toBe(inner);
  });

  test('copied members, even numeric ones that come first, change nothing about the record', async () => {
    const wire = pointer(await stored('{"a":1}'), { 7: 'seven', sequenceNumber: '42' });
    expect(await decodeWire(wire, { largeItems }, objects)).toMatchObject([{ sequenceNumber: '1', data: { a: 1 } }]);
  });

  test("lead to the bytes of lifion's large Buffer", async () => {
    const [record] = await decodeWire(pointer(await stored(JSON.stringify(hex('00ff')))), { largeItems }, objects);
    expect(record.data).toEqual(hex('00ff'));
  });

  test('an object past the limit is bad data, and a refusal by S3 is not', async () => {
    objects.stored.set('large/orders/a', { bytes: { length: MAX_PAYLOAD_BYTES + 1 }, eTag: 'e' });
    const wire = pointer({ bucket: 'large', key: 'orders/a', eTag: 'e' });
    await expect(decodeWire(wire, { largeItems }, objects)).rejects.toThrow(DecodeError);
    const denied = new Error('Access Denied');
    jest.spyOn(objects, 'get').mockRejectedValue(denied);
    await expect(decodeWire(wire, { largeItems }, objects)).rejects.toBe(denied);
  });
});
