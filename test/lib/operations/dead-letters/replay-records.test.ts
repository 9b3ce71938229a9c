import { replayRecords } from '../../../../lib/operations/dead-letters/replay-records';
import { MemoryClock } from '../../../support/memory/clock';

const keysUpTo = (count) => Array.from({ length: count }, (_, index) => `k${index}`);
const returned = (replayed, failed = []) => ({ outcome: 'returned', value: { replayed, failed } });

async function replay(count, answer, { size = 100, signal } = {}) {
  const records = keysUpTo(count).map((key) => ({ key, id: key, size }));
  const tally = { replayed: 0, failed: [], left: count };
  const batches = [];
  const invoke = async (_, { keys }) => answer(keys, batches.push(keys));
  const stage = { functionName: 'function', config: { kind: 'consumer' } };
  const progress = { tally, report() {}, signal };
  const error = await replayRecords(stage, records, { invoke, clock: new MemoryClock() }, progress).catch(
    ({ message }) => message,
  );
  return { ...tally, batches, error };
}

test('batches are bounded in keys and in bytes', async () => {
  const sizes = async (...parameters) => (await replay(...parameters)).batches.map((keys) => keys.length);
  expect(await sizes(250, (keys) => returned(keys))).toEqual([100, 100, 50]);
  expect(await sizes(5, (keys) => returned(keys), { size: 7e6 })).toEqual([2, 2, 1]);
  expect(await sizes(2, (keys) => returned(keys), { size: 7e7 })).toEqual([1, 1]);
});

test('keys that were not reached go again before later ones, and those that failed do not', async () => {
  const tried = [];
  const result = await replay(150, (keys) => {
    const reached = keys.slice(0, 30);
    tried.push(...reached);
    return returned(reached.slice(1), [{ key: reached[0], error: 'no' }]);
  });
  expect(tried).toEqual(keysUpTo(150));
  expect(result).toMatchObject({ replayed: 144, left: 0, error: undefined });
  expect(result.failed.map(({ id }) => id)).toEqual(['k0', 'k30', 'k60', 'k90', 'k100', 'k130']);
});

test.each([
  ['another replay', returned([])],
  ['throttling', { outcome: 'throttled' }],
])('it waits for %s to end, but not for ever', async (cause, busy) => {
  expect(await replay(3, (keys, call) => (call < 20 ? busy : returned(keys)))).toMatchObject({ replayed: 3, left: 0 });
  expect(await replay(3, () => busy)).toMatchObject({ replayed: 0, left: 3, error: expect.stringContaining(cause) });
});

test('an answer about other keys is no progress', async () => {
  expect(await replay(1, () => returned(['other']))).toMatchObject({
    left: 1,
    error: expect.stringContaining('no progress'),
  });
});

test('a record that kills the function does not hold up the rest', async () => {
  const result = await replay(120, (keys) =>
    keys.includes('k7') ? { outcome: 'failed', error: 'OOM' } : returned(keys),
  );
  expect(result).toMatchObject({ replayed: 119, failed: [{ id: 'k7', error: 'OOM' }], left: 0 });
  expect(result.batches.at(-1)).toHaveLength(20);
});

test('it outwaits the lease of a function that died with a long timeout', async () => {
  const answer = (keys, call) => (call === 1 ? { outcome: 'failed', error: 'OOM' } : returned(call < 280 ? [] : keys));
  expect(await replay(3, answer)).toMatchObject({ replayed: 3, error: undefined });
});

test('a broken function is not called for every record', async () => {
  const result = await replay(500, () => ({ outcome: 'failed', error: 'Cannot find module' }));
  expect(result.batches).toHaveLength(4);
  expect(result.error).toBe('the function keeps failing: Cannot find module');
});

test('nothing is sent again after a lost reply, or to a function that is no stage', async () => {
  const lost = await replay(3, () => Promise.reject(new Error('socket hang up')));
  expect(lost).toMatchObject({ batches: [keysUpTo(3)], left: 3, error: 'socket hang up' });
  const stranger = await replay(3, () => ({ outcome: 'returned', value: null }));
  expect(stranger).toMatchObject({
    batches: [keysUpTo(3)],
    error: expect.stringContaining('did not answer as a stage'),
  });
});

test('an interruption counts the batch under way, and starts no other', async () => {
  const interruption = new AbortController();
  const result = await replay(250, (keys) => interruption.abort() ?? returned(keys), { signal: interruption.signal });
  expect(result).toMatchObject({ replayed: 100, left: 150 });
});
