import { HOUR, MINUTE } from '../../../lambda/aws/clock';
import { queueSourceLogic } from '../../../lambda/sources/queue/queue-source';
import { invocation } from '../../support/memory';
import { awsError, FIFO, forEachSeed, message, queueConfig, sourceWorld, withFaults } from './support';

/** SQS and Lambda's mapping on simulated time. Unlike the emulator, it puts several messages of a group in a batch. */
class SimulatedQueue {
  waiting = [];
  /** What SQS would have moved to the dead-letter queue. */
  givenUp = [];

  constructor(
    private clock,
    private fifo,
    private maxReceiveCount = 1000,
  ) {}

  send(id, body, group) {
    this.waiting.push({ id, body, group, receives: 0, visibleAt: 0 });
  }

  async postpone(_url, handles, seconds) {
    for (const entry of this.waiting.filter(({ id }) => handles.includes(`receipt-${id}`))) {
      entry.visibleAt = this.clock.now() + seconds * 1000;
    }
  }

  async drain(invoke, batchSize = () => 10) {
    while (this.waiting.length > 0) {
      const batch = this.#receive(batchSize());
      if (batch.length === 0) {
        this.clock.advance(10_000);
        continue;
      }
      const result = await invoke({ Records: batch.map((entry) => message(entry.id, entry.body, entry)) });
      const failed = result?.batchItemFailures.map((item) => item.itemIdentifier);
      if (failed) this.waiting = this.waiting.filter((entry) => !batch.includes(entry) || failed.includes(entry.id));
    }
  }

  #receive(size) {
    const isHidden = (entry) => entry.visibleAt > this.clock.now();
    this.givenUp.push(...this.waiting.filter((entry) => !isHidden(entry) && entry.receives >= this.maxReceiveCount));
    this.waiting = this.waiting.filter((entry) => !this.givenUp.includes(entry));
    const locked = new Set(this.fifo ? this.waiting.filter(isHidden).map(({ group }) => group) : []);
    const batch = this.waiting.filter((entry) => !isHidden(entry) && !locked.has(entry.group)).slice(0, size);
    for (const entry of batch) {
      entry.receives++;
      entry.visibleAt = this.clock.now() + 6 * MINUTE;
    }
    return batch;
  }
}

const firstDeliveries = (records, group) => [
  ...new Set(records.filter(({ data }) => data.group === group).map(({ data }) => data.id)),
];

test.each([
  ['a standard queue', { partitionKey: 'key' }],
  ['a FIFO queue', FIFO],
  ['a FIFO queue keyed by a field', { fifo: true, partitionKey: 'key' }],
])('%s loses nothing through crashes, lost replies and throttling', (_, settings) =>
  forEachSeed(60, async (random) => {
    const pick = (count) => Math.floor(random() * count);
    const world = sourceWorld({ aggregate: random() < 0.5 });
    const config = queueConfig(world.to, settings);
    const queue = new SimulatedQueue(world.clock, config.fifo);
    const good = [];
    const bad = [];
    for (let index = 0; index < 40; index++) {
      const data = { id: `m${index}`, group: `g${pick(3)}`, key: `k${pick(3)}` };
      const kind = pick(10);
      const s3Key = `large-messages/${data.id}`;
      const pointer = ['software.amazon.payloadoffloading.PayloadS3Pointer', { s3BucketName: 'work', s3Key }];
      // Kind 0 points to nothing.
      if (kind === 1 || kind === 2) await world.objects.put('work', s3Key, Buffer.from(JSON.stringify(data)));
      queue.send(data.id, JSON.stringify(kind <= 2 ? pointer : data), data.group);
      (kind === 0 ? bad : good).push(data);
    }
    world.streams.throttles = () => random() < 0.3;

    await queue.drain(
      (event) =>
        withFaults(world.services, random, (services, faulty) =>
          queueSourceLogic(config, services, faulty(queue))(event, invocation(world.clock, 10_000)),
        ),
      () => 1 + pick(10),
    );

    const records = await world.stored();
    for (const group of ['g0', 'g1', 'g2']) {
      const sent = good.filter((data) => data.group === group).map(({ id }) => id);
      const arrived = firstDeliveries(records, group);
      expect(config.fifo ? arrived : arrived.sort()).toEqual(config.fifo ? sent : sent.sort());
    }
    const ids = (items) => items.map(({ id }) => id).sort();
    expect(ids(world.letters())).toEqual(ids(bad));
    expect(queue.givenUp).toEqual([]);
  }),
);

const NEW_QUEUE = { maxReceiveCount: 1000, firstRetrySeconds: 30 };
const EXISTING_QUEUE = { maxReceiveCount: 3, firstRetrySeconds: 300 };
const refusal = awsError('AccessDeniedException', 400);

test.each([
  ['ten minutes', 10 * MINUTE, NEW_QUEUE, awsError('InternalFailure')],
  ['ten minutes, on a queue that allows three receives', 10 * MINUTE, EXISTING_QUEUE, refusal],
  ['12 days', 12 * 24 * HOUR, NEW_QUEUE, refusal],
])('with Kinesis down for %s, nothing is dead-lettered and order holds', async (_, length, settings, error) => {
  const world = sourceWorld();
  const queue = new SimulatedQueue(world.clock, true, settings.maxReceiveCount);
  const sent = Array.from({ length: 30 }, (_, index) => ({ id: `m${index}`, group: `g${index % 2}` }));
  for (const data of sent) queue.send(data.id, JSON.stringify(data), data.group);
  const end = world.clock.now() + length;
  const putRecords = world.streams.putRecords.bind(world.streams);
  world.streams.putRecords = (...call) => (world.clock.now() < end ? Promise.reject(error) : putRecords(...call));
  const logic = queueSourceLogic(queueConfig(world.to, { ...FIFO, ...settings }), world.services, queue);

  await queue.drain((event) => logic(event, invocation(world.clock)));

  const records = (await world.stored()).map(({ data }) => data);
  const byGroup = (items) => items.toSorted((a, b) => a.group.localeCompare(b.group));
  expect(byGroup(records)).toEqual(byGroup(sent));
  expect([world.letters(), queue.givenUp]).toEqual([[], []]);
  expect(world.telemetry.counts.Held).toBeGreaterThanOrEqual(2);
  expect(world.clock.now() - end).toBeLessThanOrEqual(Math.min(length, 31 * MINUTE));
});
