import { standIn } from '../../lambda/aws/services';
import { consumerLogic } from '../../lambda/consumer/logic';
import { createLoader } from '../../lambda/loader/logic';
import { queueSourceLogic } from '../../lambda/sources/queue/queue-source';
import { kplAggregate, loaderConfig } from '../support/loader-harness';
import { invocation, kinesisEvent, memoryServices, stageConfig, streamArn } from '../support/memory';

const output = { stream: streamArn('out'), aggregate: true };

const streamEvent = ({ streams }, payloads) => {
  streams.append('clicks', { data: kplAggregate(payloads), partitionKey: 'key' });
  return kinesisEvent(streamArn('clicks'), streams.shards('clicks')[0].shardId, streams.records('clicks'));
};

const stages = {
  consumer(services) {
    const config = {
      ...stageConfig('consumer'),
      inputs: [{ stream: streamArn('clicks') }],
      routes: { '': output },
      concurrency: 10,
      attempts: 5,
    };
    return consumerLogic({ process: async (record) => record }, config, services);
  },
  loader: (services, payloads) => createLoader(loaderConfig({ buffer: { recordLimit: payloads.length } }), services),
  queueSource: (services) =>
    queueSourceLogic({ ...stageConfig('queueSource'), to: output, partitionKey: 'key' }, services, {}),
};

const queueEvent = (payloads) => ({
  Records: payloads.map((body, n) => ({ messageId: String(n), body, attributes: {}, messageAttributes: {} })),
});

async function requestsFor(kind, count) {
  const services = memoryServices();
  for (const name of ['clicks', 'out']) services.streams.create(name);
  const payloads = Array.from({ length: count }, (_, n) => JSON.stringify({ n, key: `k${n % 5}` }));
  const event = kind === 'queueSource' ? queueEvent(payloads) : streamEvent(services, payloads);
  let requests = 0;
  const counted = (name) => [
    name,
    standIn(async (callOn) => {
      requests++;
      return callOn(services[name]);
    }),
  ];
  const logic = stages[kind](
    { ...services, ...Object.fromEntries(['streams', 'objects', 'state'].map(counted)) },
    payloads,
  );
  expect(await logic(event, invocation(services.clock))).toEqual({ batchItemFailures: [] });
  expect(services.telemetry.counts.RecordsOut).toBe(count);
  return requests;
}

test.each(Object.keys(stages))(
  "with aggregation, a %s's requests do not grow with the records in a batch",
  async (kind) => {
    const few = await requestsFor(kind, 10);
    expect(few).toBeGreaterThan(0);
    expect(await requestsFor(kind, 5000)).toBe(few);
  },
);
