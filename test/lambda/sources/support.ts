import { Decoder } from '../../../lambda/format/decoder';
import { queueSourceLogic } from '../../../lambda/sources/queue/queue-source';
import { invocation, memoryServices, stageConfig } from '../../support/memory';

export const awsError = (name, httpStatusCode = 500) =>
  Object.assign(new Error(name), { name, $metadata: { httpStatusCode } });

export function sourceWorld(stream = {}) {
  const services = memoryServices();
  const largeItems = { bucket: 'work', prefix: 'large-items/', threshold: 900 * 1024 };
  const to = { stream: services.streams.create('Out', 2), aggregate: true, largeItems, ...stream };
  return {
    ...services,
    services,
    to,
    /** Every record of the stream, in the order in which it was stored. */
    async stored() {
      const decoder = new Decoder(to, services.objects);
      const wires = services.streams
        .records('Out')
        .sort((a, b) => Number(BigInt(a.sequenceNumber) - BigInt(b.sequenceNumber)))
        .map((record) => ({ ...record, wire: record.data, streamName: 'Out', shardId: 'any' }));
      return Promise.all(decoder.unpack(wires).map((wire) => decoder.decode(wire)));
    },
    async texts() {
      return (await this.stored()).map(({ text }) => text);
    },
    letterKeys: () => services.objects.keys('work', 'dead-letters/'),
    letters: () => services.objects.bodies('work', 'dead-letters/').map((body) => JSON.parse(body.toString())),
  };
}

export function message(
  messageId,
  body = messageId,
  { group = undefined, attributes = {}, receives = 1, sentAt = Date.UTC(2027, 0, 1) } = {},
) {
  const entries = Object.entries(attributes).map(([name, stringValue]) => [name, { dataType: 'String', stringValue }]);
  return {
    messageId,
    receiptHandle: `receipt-${messageId}`,
    body,
    attributes: {
      ApproximateReceiveCount: String(receives),
      SentTimestamp: String(sentAt),
      ...(group && { MessageGroupId: group }),
    },
    messageAttributes: Object.fromEntries(entries),
  };
}

export const FIFO = { fifo: true, partitionKey: { messageGroup: true } };

export function queueConfig(to, settings = {}) {
  return {
    ...stageConfig('queueSource'),
    to,
    queueArn: 'arn:aws:sqs:us-east-1:000000000000:inbox',
    queueUrl: 'inbox',
    fifo: false,
    firstRetrySeconds: 30,
    largeMessages: { bucket: 'work', prefix: 'large-messages/' },
    ...settings,
  };
}

export function queueWorld(settings = {}, stream = {}) {
  const world = sourceWorld(stream);
  const postponed = [];
  const queues = { postpone: async (_url, handles, seconds) => void postponed.push({ handles, seconds }) };
  const invoke = (event, changes = {}) =>
    queueSourceLogic(
      queueConfig(world.to, { ...settings, ...changes }),
      world.services,
      queues,
    )(event, invocation(world.clock));
  return {
    ...world,
    queues,
    postponed,
    /** Gives the ids that go back to the queue. */
    send: async (...Records) => (await invoke({ Records })).batchItemFailures.map((item) => item.itemIdentifier),
    replay: (changes = {}, keys = world.letterKeys()) => invoke({ tailrace: 'replay', keys }, changes),
  };
}

export function seededRandom(seed) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/**
 * Runs one invocation whose calls fail or lose their replies at random, and whose process may die before or after any
 * of them. Gives `undefined` if it died or threw.
 */
export function withFaults(services, random, invoke) {
  return new Promise((resolve) => {
    let isDead = false;
    const survive = async () => {
      isDead ||= random() < 0.03;
      if (!isDead) return;
      resolve(undefined);
      await new Promise(() => {});
    };
    const faulty = (service) =>
      new Proxy(service, {
        get:
          (_, method) =>
          async (...parameters) => {
            await survive();
            if (random() < 0.05) throw awsError('AccessDenied', 403);
            const result = await service[method](...parameters);
            await survive();
            if (random() < 0.05) throw awsError('TimeoutError');
            return result;
          },
      });
    const { streams, objects, state } = services;
    const all = { ...services, streams: faulty(streams), objects: faulty(objects), state: faulty(state) };
    invoke(all, faulty).then(resolve, () => resolve(undefined));
  });
}

/** The seeds of a simulation: `SEEDS=10000` runs more. */
export async function forEachSeed(usual, run) {
  for (let seed = 1; seed <= Number(process.env.SEEDS ?? usual); seed++) {
    await run(seededRandom(seed)).catch((error) => {
      throw new Error(`Seed ${seed}: ${error.message}`);
    });
  }
}
