// The real lifion-kinesis in a process of its own, since stopping it leaves timers behind. It only ever polls:
// under fan-out, version 1.3.3 ignores `endpoint`.
const Kinesis = require('lifion-kinesis');

process.once('message', async ({ options, put, batches }) => {
  const endpoint = process.env.AWS_ENDPOINT_URL;
  const client = new Kinesis({
    ...options,
    useEnhancedFanOut: false,
    endpoint,
    dynamoDb: { ...options.dynamoDb, endpoint },
    s3: { ...options.s3, endpoint, s3ForcePathStyle: true },
  });
  const finish = (result) => process.send(result, () => process.exit());
  if (put) {
    for (const data of put) await client.putRecord({ data });
    return finish([]);
  }
  // Under paused polling, a further batch shows that the ones before it are checkpointed.
  const handled = [];
  client.on('data', ({ records, continuePolling }) => {
    if (handled.length === batches) {
      client.stopConsumer();
      return finish(handled.flat());
    }
    handled.push(records.map(({ data }) => data));
    continuePolling();
  });
  await client.startConsumer();
});
