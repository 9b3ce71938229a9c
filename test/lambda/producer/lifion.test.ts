import { fork } from 'node:child_process';
import { decodeEvent, Producer } from 'tailrace/runtime';
import { createBucket, createStream, createTable } from '../../support/emulated';
import { kinesisEvent, streamArn } from '../../support/memory';
import { contentsOf, SHARD } from '../../support/records';

const peer = fork(`${__dirname}/../../support/lifion-peer.js`, {
  serialization: 'advanced',
  execArgv: ['--no-warnings'],
  env: process.env,
});
afterAll(() => peer.kill());

const askLifion = (request) =>
  new Promise((resolve, reject) => {
    peer.once('message', resolve).once('exit', () => reject(new Error('lifion-kinesis crashed')));
    peer.send(request);
  });

const values = [
  { id: 1, city: '東京 東京 東京 😀' },
  'plain text, plain text',
  { id: 2, rows: Array(200_000).fill('naïve') },
  'long text '.repeat(100_000),
  [1, 2, 3],
];

async function optionsWith(compression) {
  const [streamName, bucketName] = await Promise.all([createStream(), createBucket()]);
  return { streamName, compression, useS3ForLargeItems: true, s3: { bucketName, nonS3Keys: ['id'] } };
}

test.each([
  [undefined, false],
  ['LZ-UTF8', false],
  ['LZ-UTF8', true],
])('lifion reads what Producer writes (compression %s, aggregation %s)', async (compression, aggregate) => {
  const options = await optionsWith(compression);
  await new Producer({ ...options, aggregate }).putRecords({
    records: values.map((data) => ({ data, partitionKey: 'a' })),
  });
  expect(await contentsOf(options.streamName)).toHaveLength(aggregate ? 1 : values.length);

  const dynamoDb = { tableName: await createTable('consumerGroup', 'streamName') };
  const records = await askLifion({
    options: { ...options, dynamoDb, shouldDeaggregate: aggregate },
    count: values.length,
  });
  // It gives uncompressed text as a Buffer.
  const read = records.map(({ data }) => (Buffer.isBuffer(data) ? data.toString() : data));
  expect(JSON.stringify(read) === JSON.stringify(values)).toBe(true);
  expect(records[2].id).toBe(2);
});

test.each([undefined, 'LZ-UTF8'])('decodeEvent reads what lifion writes (compression %s)', async (compression) => {
  const options = await optionsWith(compression);
  const sent = [...values, Buffer.from([0, 255])];
  await askLifion({ options, put: sent.map((data) => ({ data })) });

  const wires = await contentsOf(options.streamName);
  expect(wires.filter(({ data }) => data.includes('@S3Item'))).toHaveLength(2);
  const { records, failures } = await decodeEvent(kinesisEvent(streamArn(options.streamName), SHARD, wires), options);
  expect(failures).toEqual([]);
  expect(JSON.stringify(records.map(({ data }) => data)) === JSON.stringify(sent)).toBe(true);
  expect(records[5].bytes).toEqual(sent[5]);
});
