import { originLogic } from '../../../lambda/sources/origin/origin';
import { originPreview } from '../../../lambda/sources/origin/preview';
import { readProgress } from '../../../lambda/sources/origin/progress';
import { invocation, stageConfig } from '../../support/memory';
import { message, queueWorld, sourceWorld } from './support';

const bodies = ['{"key":"a"}', 'no key', '{"key":"b"}'];

test.each([
  ['discard', [], [bodies[0], bodies[2]], 1],
  ['stop', ['1', '2'], [bodies[0]], undefined],
])('a FIFO queue source under %s', async (onRecordError, returned, stored, discarded) => {
  const world = queueWorld({ fifo: true, partitionKey: 'key', onRecordError });
  expect(await world.send(...bodies.map((body, id) => message(String(id), body, { group: 'g' })))).toEqual(returned);
  expect(await world.texts()).toEqual(stored);
  expect(world.letters()).toEqual([]);
  expect(world.telemetry.counts.Discarded).toBe(discarded);
});

test.each([
  ['discard', 'end', [bodies[0], bodies[2]], undefined],
  ['stop', undefined, [], expect.stringContaining('partition key')],
])('an origin under %s', async (onRecordError, offset, stored, reason) => {
  const world = sourceWorld();
  const config = { ...stageConfig('origin'), to: world.to, maxBatchSize: 3, partitionKey: 'key', onRecordError };
  const logic = originLogic(
    { produce: () => ({ records: bodies, offset: 'end', more: false }) },
    config,
    world.services,
  );
  const thrown = await logic({ tailrace: 'sweep' }, invocation(world.clock)).catch((error) => error.message);
  const { state } = await readProgress(world.state);
  expect([state.offset, thrown]).toEqual([offset, reason]);
  expect((await world.texts()).sort()).toEqual(stored);
  expect(world.letters()).toEqual([]);
});

test('under stop, nothing in a FIFO group passes a message that is too large for the stream', async () => {
  const settings = { fifo: true, partitionKey: { messageGroup: true }, onRecordError: 'stop' };
  const world = queueWorld(settings, { largeItems: undefined });
  const inGroup = (id, body = id) => message(id, body, { group: 'g' });
  const batch = [inGroup('a'), inGroup('big', 'x'.repeat(2 ** 20)), inGroup('c'), message('d', 'd', { group: 'h' })];
  expect(await world.send(...batch)).toEqual(['big', 'c']);
  expect((await world.texts()).sort()).toEqual(['a', 'd']);
});

describe('a key that is too long for Kinesis', () => {
  const records = [{ key: 'a' }, { key: 'k'.repeat(257) }];
  const definition = { produce: () => ({ records, offset: 'end' }) };
  const configOf = ({ to }) => ({ ...stageConfig('origin'), to, maxBatchSize: 2, partitionKey: 'key' });

  test('stops an origin before it writes any of the batch, which every run would repeat', async () => {
    const world = sourceWorld();
    const logic = originLogic(definition, { ...configOf(world), onRecordError: 'stop' }, world.services);
    await expect(logic({ tailrace: 'sweep' }, invocation(world.clock))).rejects.toThrow('257 characters');
    expect(await world.texts()).toEqual([]);
  });

  test('is an error in a preview', async () => {
    const world = sourceWorld();
    const outcomes = await originPreview(definition, configOf(world), world.services)({}, invocation(world.clock));
    expect(outcomes.map(({ error }) => error?.name)).toEqual([undefined, 'UnwritableRecord']);
  });
});
