import { StreamReader } from '../../lambda/reader';
import { memoryServices } from './memory';

/** Readers of one in-memory stream, on simulated time. Call `stopAll` when done, or they poll for ever. */
export function readerHarness(shardCount = 1) {
  const services = memoryServices();
  const { streams, clock, state } = services;
  streams.create('s', shardCount);
  const readers = [];
  const logs = [];
  const logger = { warn: (message) => logs.push(message), error: (message) => logs.push(message) };
  const harness = {
    ...services,
    logs,
    put: (value, partitionKey = 'key') =>
      streams.append('s', { partitionKey, data: Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value)) }),
    putMany: (from, to, keys = 1) => range(from, to).map((n) => harness.put({ n }, `k${n % keys}`)),
    /** From the oldest record unless told otherwise. */
    reader(options = {}, overrides = {}) {
      const defaults = { streamName: 's', initialPositionInStream: 'TRIM_HORIZON', logger };
      readers.push(new StreamReader({ ...defaults, ...options }, { ...services, ...overrides }));
      return readers.at(-1);
    },
    /** A started reader that adds each `n` to `seen`. */
    async collect(options = {}, seen = [], overrides = {}) {
      const reader = harness.reader(options, overrides);
      reader.on('data', ({ records }) => seen.push(...records.map(({ data }) => data.n)));
      await reader.startConsumer();
      return Object.assign(reader, { seen });
    },
    wait: (seconds) => clock.sleep(seconds * 1000),
    leases: async () =>
      (await state.list('s/')).filter(({ slot }) => slot.includes('shardId')).map((item) => item.state),
    stopAll: () => Promise.all(readers.map((reader) => reader.stopConsumer())),
  };
  return harness;
}

export const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

export const failure = (name, message = name) => Object.assign(new Error(message), { name });

/** Waits, on real time, for something that an emulator or another process brings about. */
export async function until(isSo) {
  const deadline = Date.now() + 100_000;
  while (!(await isSo())) {
    if (Date.now() > deadline) throw new Error(`Still waiting for ${isSo}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}
