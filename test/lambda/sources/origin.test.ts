import { originLogic } from '../../../lambda/sources/origin/origin';
import { readProgress } from '../../../lambda/sources/origin/progress';
import { invocation, stageConfig } from '../../support/memory';
import { awsError, forEachSeed, sourceWorld, withFaults } from './support';

const TICK = { tailrace: 'sweep' };

function originWorld(settings = {}, stream = {}) {
  const world = sourceWorld(stream);
  const logic = (produce, services = world.services, changes = {}) =>
    originLogic(
      { produce },
      { ...stageConfig('origin'), to: world.to, maxBatchSize: 3, ...settings, ...changes },
      services,
    );
  return {
    ...world,
    run: (produce, services?) => logic(produce, services)(TICK, invocation(world.clock)),
    replay: (changes) =>
      logic(undefined, undefined, changes)({ tailrace: 'replay', keys: world.letterKeys() }, invocation(world.clock)),
    saved: async () => (await readProgress(world.state)).state,
    numbers: async () => (await world.stored()).map(({ data }) => data.n),
  };
}

const upTo = (length) => Array.from({ length }, (_, n) => n);
const counter =
  (total) =>
  (last = '0', size) => {
    const records = upTo(total)
      .slice(Number(last), Number(last) + size)
      .map((n) => ({ n, key: 'k' }));
    return { records, offset: String(Number(last) + records.length) };
  };

test('a run pages to the end, and the next one starts there', async () => {
  const world = originWorld({ partitionKey: 'key' });
  const produce = jest.fn(counter(7));
  await world.run(produce);
  expect(produce.mock.calls.map(([offset]) => offset)).toEqual([undefined, '3', '6', '7']);
  await world.run(counter(9));
  expect(await world.numbers()).toEqual(upTo(9));
  expect(await world.saved()).toEqual({ offset: '9' });
  expect(world.telemetry.counts).toEqual({ RecordsIn: 9, RecordsOut: 9 });
});

test.each([
  ['an empty batch', (last) => ({ records: [], offset: `${last}+` }), 1],
  ['more: false', (last) => ({ records: ['a'], offset: `${last}+`, more: false }), 1],
  ['no offset', () => ({ records: ['a'], offset: null, more: true }), 1],
  ['an offset that stays', () => ({ records: [], offset: 'same', more: true }), 2],
])('a run ends at %s', async (_, batch, calls) => {
  const produce = jest.fn(batch);
  await originWorld().run(produce);
  expect(produce).toHaveBeenCalledTimes(calls);
});

test('a run ends while there is time to save', async () => {
  const world = originWorld();
  const { deadline } = invocation(world.clock);
  await world.run((...call) => world.clock.sleep(10_000).then(() => counter(1000)(...call)));
  expect(world.clock.now()).toBeLessThan(deadline);
  expect(await world.saved()).toEqual({ offset: '12' });
});

test('runs that overlap do not both produce', async () => {
  const world = originWorld();
  const produce = jest.fn(() => world.clock.sleep(5000).then(() => ({ records: [] })));
  await Promise.all([world.run(produce), world.run(produce), world.clock.sleep(1000).then(() => world.run(produce))]);
  expect(produce).toHaveBeenCalledTimes(1);
});

test('the lease of a run that never ends runs out at its deadline', async () => {
  const world = originWorld();
  await new Promise((started) => world.run(() => new Promise(() => started(undefined))));
  world.clock.advance(59_999);
  await world.run(counter(1));
  expect(await world.numbers()).toEqual([]);
  world.clock.advance(1);
  await world.run(counter(1));
  expect(await world.numbers()).toEqual([0]);
  expect(world.telemetry.counts.Held).toBe(1);
});

test('a run that has lost its lease stops, and leaves the offset alone', async () => {
  const world = originWorld();
  const stale = jest.fn(async (...call) => {
    world.clock.advance(60_000);
    await world.run(counter(9));
    return counter(9)(...call);
  });
  await world.run(stale);
  expect(await world.saved()).toEqual({ offset: '9' });
});

test('while Kinesis is down the offset stays, the reason is kept, and nothing is dead-lettered', async () => {
  const world = originWorld();
  await world.run(counter(3));
  const down = jest.spyOn(world.streams, 'putRecords').mockRejectedValue(awsError('InternalFailure'));
  await expect(world.run(counter(6))).rejects.toThrow('InternalFailure');
  expect(await world.saved()).toMatchObject({
    offset: '3',
    held: { reason: expect.stringMatching(/InternalFailure/) },
  });
  down.mockRestore();
  await world.run(counter(6));
  expect([await world.saved(), world.letters()]).toEqual([{ offset: '6' }, []]);
  expect((await world.numbers()).sort()).toEqual(upTo(6));
});

test.each([
  [undefined, /must return \{ records, offset \}/],
  [{ records: 'abc' }, /array of records/],
  [{ records: ['a'], offset: 7 }, /offset as a string/],
  [{ records: ['a'], offset: 'x'.repeat(20_000) }, /the limit is 16384/],
])('a malformed batch fails before anything is written (%#)', async (batch, reason) => {
  const world = originWorld();
  await expect(world.run(() => batch)).rejects.toThrow(reason);
  expect(await world.texts()).toEqual([]);
});

test('records that can never be written become dead letters, which replay once the cause is gone', async () => {
  const world = originWorld({ partitionKey: 'key' });
  const circular = { name: 'loop', self: undefined };
  circular.self = circular;
  const records = [{ n: 0, key: 'k' }, { n: 1 }, { n: 2, key: 'k'.repeat(300) }, circular, { n: 3, key: 'k' }];
  await world.run(() => ({ records, offset: 'end', more: false }));
  expect([await world.numbers(), await world.saved()]).toEqual([[0, 3], { offset: 'end' }]);
  expect(world.telemetry.counts).toEqual({ RecordsIn: 5, RecordsOut: 2, DeadLetters: 3 });

  expect((await world.replay({ partitionKey: 'n' })).failed).toMatchObject([
    { error: expect.stringMatching(/no JSON/) },
  ]);
  expect((await world.numbers()).sort()).toEqual(upTo(4));
  expect(world.letters()).toMatchObject([{ decoded: false, payload: { text: expect.stringContaining('loop') } }]);
});

test('bad records from an offset that never moves each keep their own dead letter', async () => {
  const world = originWorld({ partitionKey: 'key' });
  for (const record of ['one', 'two', 'two']) await world.run(() => ({ records: [record] }));
  expect(world.letters()).toHaveLength(2);
});

test('an origin resumes with no gap through crashes, lost replies, throttling and overlapping runs', () =>
  forEachSeed(60, async (random) => {
    const world = originWorld({ partitionKey: 'key' }, { aggregate: random() < 0.5 });
    world.streams.throttles = () => random() < 0.3;
    const isBad = (n) => n % 11 === 5;
    let producing = 0;
    let mostAtOnce = 0;
    const produce = async (...call) => {
      mostAtOnce = Math.max(mostAtOnce, ++producing);
      await world.clock.sleep(random() * 3000);
      producing--;
      if (random() < 0.1) throw new Error('The API is down');
      const { records, offset } = counter(40)(...call);
      return { records: records.map((record) => (isBad(record.n) ? { n: record.n } : record)), offset };
    };
    const tick = async () => {
      await world.clock.sleep(random() * 5000);
      await withFaults(world.services, random, (services) => world.run(produce, services));
    };
    while ((await world.saved()).offset !== '40') {
      await Promise.all([tick(), tick()]);
      world.clock.advance(30_000);
    }
    expect([...new Set(await world.numbers())]).toEqual(upTo(40).filter((n) => !isBad(n)));
    const lettered = world.letters().map(({ payload }) => JSON.parse(payload.text).n);
    expect(lettered.sort((a, b) => a - b)).toEqual(upTo(40).filter(isBad));
    expect(mostAtOnce).toBe(1);
  }));
