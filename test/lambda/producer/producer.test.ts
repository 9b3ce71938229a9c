import { once } from 'node:events';
import fc from 'fast-check';
import { Producer, PutRecordsError, UnwritableRecord } from 'tailrace/runtime';
import { createBucket, createStream, uniqueName } from '../../support/emulated';
import { memoryServices } from '../../support/memory';
import { contentsOf, readBack } from '../../support/records';

function inMemory(options = {}) {
  const services = memoryServices();
  const { streams, clock } = services;
  const stream = streams.create('orders');
  const put = streams.putRecords.bind(streams);
  const putRecords = jest.spyOn(streams, 'putRecords');
  putRecords.mockImplementation((...request) => clock.sleep(20).then(() => put(...request)));
  const warnings = [];
  const logger = { warn: (message) => warnings.push(message) };
  const producer = new Producer({ streamName: 'orders', logger, ...options }, services);
  const read = () => readBack(services, { stream, compression: options.compression });
  const texts = async () => (await read()).map(({ text }) => text);
  return { ...services, producer, putRecords, warnings, read, texts };
}

describe('on the emulators', () => {
  const textsOf = async (stream) => (await contentsOf(stream)).map(({ data }) => String(data));

  test('puts a record under the key that lifion would choose, and after a sequence number', async () => {
    const streamName = await createStream();
    const producer = new Producer({ streamName });
    const { sequenceNumber } = await producer.putRecord({ data: 'hello', partitionKey: '' });
    const second = await producer.putRecord({ data: 42, sequenceNumberForOrdering: sequenceNumber });
    expect(await contentsOf(streamName)).toMatchObject([
      { data: Buffer.from('hello'), partitionKey: 'qvTGHdzF6KLavt4PO0gs2a6pQ00=', sequenceNumber },
      { data: Buffer.from('42'), sequenceNumber: second.sequenceNumber },
    ]);
  });

  test('lists shards, and an explicit hash key chooses one', async () => {
    const producer = new Producer({ streamName: await createStream(3), aggregate: true });
    const shards = await producer.listShards();
    const twice = [...shards, ...shards];
    const { records } = await producer.putRecords({
      records: twice.map(({ hashKeyRange }) => ({ data: 'x', explicitHashKey: hashKeyRange.endingHashKey })),
    });
    expect(shards).toHaveLength(3);
    expect(records.map(({ shardId }) => shardId)).toEqual(twice.map(({ shardId }) => shardId));
  });

  test('a put to another stream leaves large items on for its own', async () => {
    const [streamName, other, bucketName] = await Promise.all([createStream(), createStream(), createBucket()]);
    const s3 = { bucketName, largeItemThreshold: 0.001 };
    const producer = new Producer({ streamName, useS3ForLargeItems: true, s3 });
    await producer.putRecord({ data: 'large', streamName: other });
    await producer.putRecord({ data: 'large' });
    for (const name of [other, streamName]) expect((await textsOf(name))[0]).toContain(`"key":"${name}-`);
  });

  test('creates a missing stream only when asked to', async () => {
    const [streamName, other] = [uniqueName('stream'), uniqueName('stream')];
    const missing = { name: 'ResourceNotFoundException' };
    await expect(new Producer({ streamName }).putRecord({ data: 1 })).rejects.toMatchObject(missing);
    const producer = new Producer({ streamName, createStreamIfNeeded: true });
    await Promise.all([producer.putRecord({ data: 1 }), producer.putRecord({ data: 2, streamName: other })]);
    expect([await textsOf(streamName), await textsOf(other)]).toEqual([['1'], ['2']]);
  });
});

test('any object comes back equal', async () => {
  const value = fc.jsonValue().filter((json) => !/[:,[]-?\d{16}/.test(JSON.stringify([json])));
  const options = fc.record({ aggregate: fc.boolean(), compression: fc.constantFrom(undefined, 'LZ-UTF8') });
  const property = fc.asyncProperty(fc.array(value), options, async (values, mix) => {
    const { producer, read } = inMemory(mix);
    const sent = values.map((json) => ({ json: JSON.parse(JSON.stringify(json)), id: 2n ** 64n, line: '\u2028' }));
    await producer.putRecords({ records: sent.map((data) => ({ data, partitionKey: 'a' })) });
    expect((await read()).map(({ data }) => data)).toEqual(sent);
  });
  await fc.assert(property, { seed: 5, numRuns: 40 });
});

test('calls that overlap keep the order of each key, under throttling', async () => {
  const call = fc.record({ pause: fc.nat(30), keys: fc.array(fc.constantFrom(...'abcdefghijkl'), { maxLength: 3 }) });
  const property = fc.asyncProperty(fc.array(call, { size: 'medium' }), fc.boolean(), async (calls, aggregate) => {
    const { producer, streams, clock, read } = inMemory({ aggregate });
    let entries = 0;
    streams.throttles = () => ++entries % 3 === 0;
    let count = 0;
    const puts = [];
    for (const { pause, keys } of calls) {
      if (pause < 15) await clock.sleep(pause);
      const records = keys.map((partitionKey) => ({ partitionKey, data: [count++] }));
      const ordered = { ...records[0], sequenceNumberForOrdering: '1' };
      puts.push(records.length === 1 && pause % 2 ? producer.putRecord(ordered) : producer.putRecords({ records }));
    }
    await Promise.all(puts);
    const stored = await read();
    expect(stored).toHaveLength(count);
    for (const key of 'abcdefghijkl') {
      const numbers = stored.filter(({ partitionKey }) => partitionKey === key).map(({ data }) => data[0]);
      expect(numbers).toEqual(numbers.toSorted((a, b) => a - b));
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test('single puts that pile up behind a busy key share a request', async () => {
  const { producer, putRecords, clock } = inMemory({ aggregate: true });
  const puts = [];
  for (let index = 0; index < 200; index++) {
    puts.push(producer.putRecord({ data: index, partitionKey: 'hot' }));
    await clock.sleep(1);
  }
  await Promise.all(puts);
  expect(putRecords.mock.calls.length).toBeLessThanOrEqual(12);
});

test('the error says what was stored, and a failure takes the waiting records of its key with it', async () => {
  const { producer, streams, clock, texts } = inMemory();
  streams.throttles = ({ data }) => String(data) === 'a1';
  const put = (...payloads) =>
    producer.putRecords({ records: payloads.map((data) => ({ data, partitionKey: data[0] })) }).catch((error) => error);
  const first = put('b1', 'a1');
  await clock.sleep(1);
  const second = put('a2', 'c1');
  await put('d1');
  expect(await texts()).toEqual(['b1', 'd1']);

  const error = await first;
  expect(error).toBeInstanceOf(PutRecordsError);
  expect(error).toMatchObject({
    message: expect.stringMatching(/^1 of 2 records were not stored.*ProvisionedThroughputExceeded/),
    stored: [{ index: 0, sequenceNumber: streams.records('orders')[0].sequenceNumber }],
    failed: [{ index: 1 }],
  });
  expect(await second).toMatchObject({ stored: [{ index: 1 }], failed: [{ index: 0 }] });

  streams.throttles = () => false;
  await put('a1', 'a2');
  expect(await texts()).toEqual(['b1', 'd1', 'c1', 'a1', 'a2']);
});

test('refuses bad input before sending anything', async () => {
  const { producer, putRecords } = inMemory();
  const put = (record) => producer.putRecords({ records: [{ data: 1 }, record] });
  await expect(put({ Data: 1 })).rejects.toThrow('records[1] cannot be sent: it has no data');
  await expect(put({ data: 1, partitionKey: 7 })).rejects.toThrow('partitionKey must be a string');
  await expect(producer.putRecords([{ data: 1 }])).rejects.toThrow('putRecords takes { records');
  await expect(producer.putRecord({ data: 'x'.repeat(2 ** 20) })).rejects.toThrow(UnwritableRecord);
  expect(await producer.putRecords({ records: [] })).toEqual({ records: [] });
  expect(putRecords).not.toHaveBeenCalled();
});

test('counts records and throttles for the instance and the process, and warns of throttling', async () => {
  const { producer, streams, putRecords, warnings } = inMemory({ statsInterval: 1 });
  const before = Producer.getStats().kinesis.recordsSent;
  streams.throttles = () => putRecords.mock.calls.length === 1;
  await producer.putRecords({ records: [{ data: 1 }, { data: 2 }] });
  const [stats] = await once(producer, 'stats');
  expect(stats.kinesis).toMatchObject({ recordsSent: 2, throttles: 2 });
  expect(producer.getStats()).toEqual(stats);
  expect(Producer.getStats().kinesis.recordsSent - before).toBe(2);
  expect(warnings).toEqual([expect.stringMatching(/throttling/)]);
});
