import { randomBytes } from 'node:crypto';
import { summarizeLoaderState } from '../../../lambda/loader/state';
import { kplAggregate, LoaderHarness, MIB, MINUTE, numbered } from '../../support/loader-harness';
import { kinesisEvent, streamArn } from '../../support/memory';

const ACKNOWLEDGED = { batchItemFailures: [] };

test('holds records across batches, and a sweep writes them as one file at the time limit', async () => {
  const loader = new LoaderHarness();
  const since = loader.clock.now();
  expect(await loader.load(['a', 'b'])).toEqual(ACKNOWLEDGED);
  await loader.load(['c']);
  expect((await loader.states()).map(summarizeLoaderState)).toMatchObject([
    { shardId: 'shardId-000000000000', openRecords: 3, openBytes: 6, openSince: since, sealed: false },
  ]);

  // The batching window has used one of the five minutes.
  await loader.sweep(4 * MINUTE - 1);
  expect(loader.keys()).toEqual([]);
  await loader.sweep(1);
  expect(loader.contents().map(String)).toEqual(['a\nb\nc\n']);
  expect(loader.keys()[0]).toMatch(/^2027-01-01-000400-000-shardId-000000000000-[\da-f]{16}\.gz$/);
  expect(loader.chunkKeys()).toEqual([]);
  expect(loader.telemetry.counts).toEqual({ RecordsIn: 3, RecordsOut: 3, FilesWritten: 1 });
});

test('a limit of 10 records cuts one aggregate of 30 into files that sort in order, though the clock stands still', async () => {
  const loader = new LoaderHarness({ buffer: { recordLimit: 10 } });
  await loader.load(numbered(4));
  await loader.load([kplAggregate(numbered(30, 4))]);
  await loader.flush();
  expect(loader.files().map((lines) => lines.length)).toEqual([10, 10, 10, 4]);
  expect(loader.lines()).toEqual(numbered(34));
});

test('files sort in order when the clock goes back', async () => {
  const loader = new LoaderHarness({ buffer: { recordLimit: 1 } });
  for (const line of numbered(5)) {
    await loader.load([line]);
    loader.clock.advance(-60 * MINUTE);
  }
  expect(loader.lines()).toEqual(numbered(5));
});

test('a byte limit above any batch gives files of that size, through the spool, with no runt between them', async () => {
  const loader = new LoaderHarness({ compression: 'none', buffer: { byteLimit: 20 * MIB } });
  const sent = [];
  for (let batch = 0; batch < 11; batch++) {
    const lines = Array.from({ length: 40 }, () => randomBytes(50_000).toString('hex'));
    sent.push(...lines);
    await loader.load(lines);
  }
  const sizes = loader.contents().map(({ length }) => length);
  expect(sizes).toEqual([210 * 100_001, 210 * 100_001]);
  await loader.flush();
  expect(loader.lines().join() === sent.join()).toBe(true);
});

test('a backlog of old records still gives full files', async () => {
  const loader = new LoaderHarness({ buffer: { recordLimit: 6 } });
  const events = [0, 2, 4].map((from) => loader.put(numbered(2, from)));
  loader.clock.advance(600 * MINUTE);
  for (const event of events) await loader.invoke(event);
  expect(loader.files()).toEqual([numbered(6)]);
});

test('requests do not grow with the number of records', async () => {
  const requestsFor = async (count) => {
    const loader = new LoaderHarness({ buffer: { recordLimit: count + 1 } });
    await loader.load(['first']);
    const calls = [];
    const counted = loader.through((name, _, call) => calls.push(name) && call());
    await counted.invoke(loader.put([kplAggregate(numbered(count))]));
    expect(loader.lines()).toHaveLength(count + 1);
    return calls;
  };
  const few = await requestsFor(10);
  expect(await requestsFor(20_000)).toEqual(few);
  expect(few).toHaveLength(8);
});

test('many large items are staged a few at a time', async () => {
  const largeItems = { bucket: 'large', prefix: '', threshold: 1 };
  const loader = new LoaderHarness({ compression: 'none', inputs: [{ stream: streamArn('clicks'), largeItems }] });
  const { eTag } = await loader.objects.put('large', 'item', Buffer.alloc(3 * MIB, 'x'));
  const pointer = JSON.stringify({ '@S3Item': { bucket: 'large', key: 'item', eTag } });
  await loader.load(Array(10).fill(pointer));
  expect(loader.objects.bodies('work').map(({ length }) => Math.round(length / MIB))).toEqual([9, 9, 9, 3]);
  await loader.flush();
  expect(loader.lines().map(({ length }) => length)).toEqual(Array(10).fill(3 * MIB));
});

test('stops before the deadline inside an aggregate, and the retry goes on from there', async () => {
  const loader = new LoaderHarness({ buffer: { recordLimit: 2 } });
  const slow = loader.through((_name, _parameters, call) => loader.clock.sleep(1000).then(call));
  const event = loader.put([kplAggregate(numbered(40))]);
  let invocations = 0;
  for (let isDone = false; !isDone; invocations++) {
    const deadline = loader.clock.now() + 30_000;
    const { batchItemFailures } = await slow.invoke(event, 30_000);
    expect(loader.clock.now()).toBeLessThan(deadline);
    isDone = batchItemFailures.length === 0;
    if (!isDone) expect(batchItemFailures).toEqual([{ itemIdentifier: event.Records[0].kinesis.sequenceNumber }]);
  }
  await loader.flush();
  expect(invocations).toBeGreaterThan(2);
  expect(loader.lines()).toEqual(numbered(40));
});

test('a flood of folders is written across invocations, each file once and 32 at a time', async () => {
  const loader = new LoaderHarness({ compression: 'none', partitionFormat: 'n={field:n}' });
  await loader.load(numbered(2000));
  let [uploads, running, mostRunning] = [0, 0, 0];
  const slow = loader.through(async (name, _, call) => {
    if (name !== 'objects.upload') return call();
    uploads++;
    mostRunning = Math.max(mostRunning, ++running);
    await loader.clock.sleep(10_000);
    running--;
    return call();
  });
  await slow.flush();
  expect((await loader.states())[0].seal.cursor).toBe(uploads);
  await slow.flush();
  await slow.flush();
  expect([uploads, mostRunning]).toEqual([2000, 32]);
  expect(loader.lines().sort()).toEqual(numbered(2000).sort());
  expect(loader.telemetry.counts).toMatchObject({ FilesWritten: 2000, RecordsOut: 2000 });
});

test('the state item stays small however many batches a buffer takes', async () => {
  const loader = new LoaderHarness();
  let largest = 0;
  for (const line of numbered(1600)) {
    await loader.load([line]);
    largest = Math.max(largest, [...loader.state.items.values()][0].state.length);
  }
  expect(largest).toBeLessThan(32 * 1024);
  expect(loader.lines()).toEqual(numbered(1500));
});

test('keeps the same shard id of two streams apart', async () => {
  const loader = new LoaderHarness({ inputs: [{ stream: streamArn('clicks') }, { stream: streamArn('views') }] });
  loader.streams.create('views');
  const earlier = loader.put(['view'], { stream: 'views' });
  await loader.load(['click']);
  await loader.invoke(earlier);
  await loader.flush();
  expect(loader.files().sort()).toEqual([['click'], ['view']]);
});

describe('resharding', () => {
  test('an empty last batch makes no file, and both children of an empty parent are stored', async () => {
    const loader = new LoaderHarness();
    loader.streams.split('clicks', loader.streams.shards('clicks')[0]);
    expect(await loader.invoke(kinesisEvent(streamArn('clicks'), 'shardId-000000000000', []))).toEqual(ACKNOWLEDGED);
    await loader.load(['a'], { partitionKey: 'a' });
    await loader.load(['b'], { partitionKey: 'b' });
    await loader.flush();
    expect(await loader.states()).toHaveLength(2);
    expect(loader.files().sort()).toEqual([['a'], ['b']]);
  });

  test('a child waits for its ancestors, and its files sort after theirs even if the clock goes back', async () => {
    const loader = new LoaderHarness({ buffer: { recordLimit: 2 } });
    const first = loader.put(numbered(3));
    loader.streams.split('clicks', loader.streams.shards('clicks')[0]);
    loader.streams.merge('clicks', ...loader.streams.shards('clicks').slice(1));
    const last = loader.put(numbered(2, 3));

    expect((await loader.invoke(last)).batchItemFailures).toHaveLength(1);
    expect((await loader.states())[0].held.reason).toContain('shardId-000000000000');
    await loader.invoke(first);
    loader.clock.advance(-MINUTE);
    expect(await loader.invoke(last)).toEqual(ACKNOWLEDGED);
    expect(loader.lines()).toEqual(numbered(5));
    expect((await loader.states()).filter((state) => state.held)).toEqual([]);
  });
});
