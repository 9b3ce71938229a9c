import { CreateQueueCommand, ReceiveMessageCommand, SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { clientConfig } from '../../../lambda/aws/connection';
import { awsServices } from '../../../lambda/aws/services';
import { Decoder } from '../../../lambda/format/decoder';
import { handler as queueHandler } from '../../../lambda/handlers/queue-source';
import { origin } from '../../../lambda/sources';
import { sqsQueues } from '../../../lambda/sources/queue/sqs';
import { createBucket, createStream, createTable, uniqueName } from '../../support/emulated';
import { stageConfig } from '../../support/memory';
import { queueConfig } from './support';

const { streams, objects } = awsServices();
const sqs = new SQSClient({ ...clientConfig({}), useQueueUrlAsEndpoint: false });
const context = { functionName: 'function', getRemainingTimeInMillis: () => 60_000 };

process.env.POWERTOOLS_LOG_LEVEL = 'SILENT';

function configure(config) {
  process.env.TAILRACE_CONFIG = JSON.stringify({ ...config, metrics: false });
}

async function createQueue(VisibilityTimeout) {
  const command = new CreateQueueCommand({ QueueName: uniqueName('queue'), Attributes: { VisibilityTimeout } });
  return (await sqs.send(command)).QueueUrl;
}

/** Everything that is visible, as Lambda would deliver it. */
async function receiveAll(QueueUrl) {
  const { Messages = [] } = await sqs.send(
    new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10, MessageSystemAttributeNames: ['All'] }),
  );
  const records = Messages.map(({ MessageId, ReceiptHandle, Body, Attributes }) => ({
    messageId: MessageId,
    receiptHandle: ReceiptHandle,
    body: Body,
    attributes: Attributes,
    messageAttributes: {},
  }));
  return records.length > 0 ? [...records, ...(await receiveAll(QueueUrl))] : [];
}

async function readStream(to) {
  const shardId = 'shardId-000000000000';
  const { records } = await streams.getRecords(to.stream, await streams.iterator(to.stream, shardId, 'oldest'));
  const decoder = new Decoder(to, objects);
  const wires = records.map((record) => ({ ...record, wire: record.data, streamName: to.stream, shardId }));
  return Promise.all(decoder.unpack(wires).map((wire) => decoder.decode(wire)));
}

test('the queue handler stores plain, 1 MiB and offloaded messages, and replays a dead letter', async () => {
  const [stream, bucket, queueUrl] = await Promise.all([createStream(), createBucket(), createQueue('60')]);
  const to = { stream, aggregate: true, largeItems: { bucket, prefix: 'large-items/', threshold: 900 * 1024 } };
  configure(
    queueConfig(to, {
      stateTable: await createTable(),
      workBucket: bucket,
      queueUrl,
      partitionKey: 'id',
      largeMessages: { bucket, prefix: 'in/' },
    }),
  );
  const padded = (id, bytes) => `{"id":"${id}"}`.padEnd(bytes);
  const pointer = (s3Key) =>
    JSON.stringify(['software.amazon.payloadoffloading.PayloadS3Pointer', { s3BucketName: bucket, s3Key }]);
  await objects.put(bucket, 'in/huge', Buffer.from(padded('huge', 3_000_000)));
  for (const MessageBody of [padded('plain', 20), padded('full', 1_048_576), pointer('in/huge'), pointer('in/late')]) {
    await sqs.send(new SendMessageCommand({ QueueUrl: queueUrl, MessageBody }));
  }

  expect(await queueHandler({ Records: await receiveAll(queueUrl) }, context)).toEqual({ batchItemFailures: [] });
  const keys = (await objects.list(bucket, 'dead-letters/')).objects.map(({ key }) => key);
  expect(keys).toHaveLength(1);
  await objects.put(bucket, 'in/late', Buffer.from(padded('late', 30)));
  expect(await queueHandler({ tailrace: 'replay', keys }, context)).toEqual({ replayed: keys, failed: [] });

  const sizes = (await readStream(to)).map(({ partitionKey, bytes }) => [partitionKey, bytes.length]);
  expect(Object.fromEntries(sizes)).toEqual({ plain: 20, full: 1_048_576, huge: 3_000_000, late: 30 });
  expect((await objects.list(bucket, 'dead-letters/')).objects).toEqual([]);
});

test('the visibility of more messages than fit in one request is changed', async () => {
  const QueueUrl = await createQueue('600');
  for (let index = 0; index < 12; index++) await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: 'm' }));
  const handles = (await receiveAll(QueueUrl)).map(({ receiptHandle }) => receiptHandle);
  await sqsQueues().postpone(QueueUrl, handles.slice(1), 0);
  expect(await receiveAll(QueueUrl)).toHaveLength(11);
  await expect(sqsQueues().postpone(QueueUrl, ['unknown'], 0)).rejects.toThrow(/SQS refused/);
});

test('an origin carries on from its saved offset after a failure and a cold start', async () => {
  const [stream, stateTable] = await Promise.all([createStream(), createTable()]);
  configure({ ...stageConfig('origin'), stateTable, to: { stream }, maxBatchSize: 1, partitionKey: 'key' });
  const runUntil = (failAt) =>
    origin({
      produce(last = '0') {
        const n = Number(last);
        if (n === failAt) throw new Error('The API is down');
        return { records: [{ key: 'k', n }], offset: String(n + 1), more: n < 3 };
      },
    })({ tailrace: 'sweep' }, context);
  await expect(runUntil(2)).rejects.toThrow('The API is down');
  await runUntil(undefined);
  expect((await readStream({ stream })).map(({ data }) => data.n)).toEqual([0, 1, 2, 3]);
});
