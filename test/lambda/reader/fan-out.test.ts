import { fork } from 'node:child_process';
import { once } from 'node:events';
import { KinesisClient, ListStreamConsumersCommand, RegisterStreamConsumerCommand } from '@aws-sdk/client-kinesis';
import { clientConfig } from '../../../lambda/aws/connection';
import { awsServices } from '../../../lambda/aws/services';
import { Producer } from '../../../lambda/producer';
import { StreamReader } from '../../../lambda/reader';
import { createBucket, createTable, uniqueName } from '../../support/emulated';
import { failure, range, readerHarness, until } from '../../support/reader-harness';

describe('against kinesis-local', () => {
  const others = { endpoint: process.env.AWS_ENDPOINT_URL };
  let server;
  let endpoint;
  beforeAll(async () => {
    server = fork(require.resolve('../../support/kinesis-local.js'), { env: process.env });
    const [{ address, port }] = await once(server, 'message');
    endpoint = `http://${address}:${port}`;
  });
  afterAll(() => server.kill('SIGKILL'));

  test('a group reads aggregates, compression, pointers and binary, and resumes at its checkpoint', async () => {
    const s3 = { ...others, bucketName: await createBucket(), largeItemThreshold: 1 };
    const options = { streamName: uniqueName('s'), endpoint, compression: 'LZ-UTF8', useS3ForLargeItems: true, s3 };
    const producer = new Producer({ ...options, aggregate: true, createStreamIfNeeded: true });
    const values = [{ n: 'abcd'.repeat(20) }, { large: 'x'.repeat(5000) }, Buffer.from([0xff, 0xfe]), 'last'];
    await producer.putRecords({ records: values.map((data) => ({ data, partitionKey: 'key' })) });
    const group = {
      ...options,
      useEnhancedFanOut: true,
      useAutoCheckpoints: false,
      initialPositionInStream: 'TRIM_HORIZON',
      consumerGroup: 'my group',
      // The second subscription comes within five seconds of the first, and is refused at first.
      logger: {},
      dynamoDb: { ...others, tableName: await createTable() },
    };
    const readToLast = async () => {
      const seen = [];
      for await (const { records, setCheckpoint } of new StreamReader(group)) {
        seen.push(...records.map(({ data }) => data));
        const large = records.find(({ data }) => data.large);
        if (large) await setCheckpoint(large);
        if (seen.includes('last')) return seen;
      }
    };
    expect(await readToLast()).toEqual(values);
    expect(await readToLast()).toEqual(values.slice(2));
  });

  test("a reader with no group registers a consumer of its own, removes it, and leaves others' alone", async () => {
    const options = { streamName: uniqueName('s'), endpoint };
    const producer = new Producer({ ...options, createStreamIfNeeded: true });
    await producer.putRecord({ data: 'before' });
    const kinesis = new KinesisClient(clientConfig({ endpoint }));
    const { arn: StreamARN } = await awsServices({ kinesis: { endpoint } }).streams.describe(options.streamName);
    await kinesis.send(new RegisterStreamConsumerCommand({ StreamARN, ConsumerName: 'theirs' }));
    const names = async () =>
      (await kinesis.send(new ListStreamConsumersCommand({ StreamARN }))).Consumers.map((one) => one.ConsumerName);

    const reader = new StreamReader({ ...options, useEnhancedFanOut: true });
    await reader.startConsumer();
    expect((await names()).sort()).toEqual([expect.stringMatching(/^tailrace-/), 'theirs']);
    await producer.putRecord({ data: 'after' });
    expect((await once(reader, 'data'))[0].records.map(({ data }) => data)).toEqual(['after']);
    await reader.stopConsumer();
    await until(async () => (await names()).length === 1);
    expect(await names()).toEqual(['theirs']);
  });
});

test("subscriptions resume after they end or break, and a closed shard's last event is delivered", async () => {
  const h = readerHarness();
  h.putMany(0, 4);
  const [shard] = h.streams.shards('s');
  const pages = shard.records.map((record, index) => ({
    records: [record],
    millisBehindLatest: 0,
    continuationSequenceNumber: index < 3 ? `${BigInt(record.sequenceNumber) + 1n}` : undefined,
  }));
  const starts = [];
  const fanOut = {
    async *subscription(index) {
      yield pages[index];
      if (index === 1) throw failure('InternalFailureException');
    },
    subscribe: async (_arn, _shardId, start) => fanOut.subscription(starts.push(start) - 1),
  };
  const options = { useEnhancedFanOut: true, consumerArn: 'arn', shardIds: [shard.shardId] };
  const batches = await h.reader(options, { fanOut }).toArray();
  expect(batches.map(({ records }) => records[0].data.n)).toEqual(range(0, 4));
  expect(starts).toEqual(['oldest', ...pages.slice(0, 3).map((page) => ({ after: page.continuationSequenceNumber }))]);
});
