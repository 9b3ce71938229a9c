import { originLogic } from '../../../lambda/sources/origin/origin';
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
