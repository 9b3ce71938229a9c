// Runs the real lifion-kinesis in a process of its own, since its consumer cannot be relied on to stop.
const Kinesis = require('lifion-kinesis');

process.on('disconnect', () => process.exit());

process.on('message', async ({ options, put, count }) => {
  const endpoint = process.env.AWS_ENDPOINT_URL;
  if (new URL(endpoint).hostname !== '127.0.0.1') throw new Error('The emulators are not running');
  // Its three clients share no settings. Its fan-out mode ignores them all, and must stay off.
  const connection = { endpoint, region: 'us-east-1', accessKeyId: 'test', secretAccessKey: 'test' };
  const client = new Kinesis({
    ...options,
    ...connection,
    s3: { ...options.s3, ...connection, s3ForcePathStyle: true },
    dynamoDb: { ...options.dynamoDb, ...connection },
    useEnhancedFanOut: false,
    consumerGroup: 'peer',
    initialPositionInStream: 'TRIM_HORIZON',
  });
  if (put) {
    for (const record of put) await client.putRecord(record);
    return process.send([]);
  }
  const received = [];
  client.on('data', ({ records }) => {
    if (received.push(...records) >= count) process.send(received);
  });
  await client.startConsumer();
});
