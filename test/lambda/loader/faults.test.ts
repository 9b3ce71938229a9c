import { kplAggregate, LoaderHarness, MINUTE, numbered } from '../../support/loader-harness';
import { streamArn } from '../../support/memory';

const MULTILINE = 'two\nlines';
const denied = () => Object.assign(new Error('Access Denied'), { name: 'AccessDenied' });

/** The process dies at one call: neither that call's reply nor any later call gets through. */
function crashing(loader, atCall, when) {
  const process = { calls: 0, hasFailed: false };
  process.loader = loader.through(
    async (_name, _parameters, call) => {
      const isFatal = process.calls++ === atCall;
      if (process.hasFailed) throw new Error('crashed');
      process.hasFailed ||= isFatal;
      const reply = isFatal && when === 'before' ? undefined : await call();
      if (isFatal) throw new Error('crashed');
      return reply;
    },
    { maxTimeout: 0 },
  );
  return process;
}

/** The process stands still at one call while `meanwhile` runs, and then goes on as if nothing had happened. */
function stalling(loader, atCall, when, meanwhile) {
  const process = { calls: 0, hasFailed: false };
  process.loader = loader.through(async (_name, _parameters, call) => {
    if (process.calls++ !== atCall) return call();
    process.hasFailed = true;
    if (when === 'before') await meanwhile();
    const reply = await call();
    if (when === 'after') await meanwhile();
    return reply;
  });
  return process;
}

/** Runs a scenario with its fault before and after each of its calls, and gives the number of calls. */
async function atEveryCall(scenario) {
  for (let atCall = 0; ; atCall++) {
    for (const when of ['before', 'after']) {
      const process = await scenario(atCall, when).catch((error) => {
        error.message = `With the fault ${when} call ${atCall}: ${error.message}`;
        throw error;
      });
      if (!process.hasFailed) return atCall;
    }
  }
}

const SETTINGS = { compression: 'none', buffer: { recordLimit: 4 } };

/** Two records are buffered already. The batch fills two buffers, has a dead letter, and leaves a buffer open. */
async function midStream() {
  const loader = new LoaderHarness(SETTINGS);
  await loader.load(numbered(2));
  const batch = loader.put([kplAggregate(numbered(3, 2)), MULTILINE, ...numbered(3, 5)]);
  const longer = { Records: [...batch.Records, ...loader.put(numbered(2, 8)).Records] };
  return { loader, batch, longer };
}

async function expectAllOnce(loader) {
  await loader.flush();
  await loader.flush();
  expect(loader.lines()).toEqual(numbered(10));
  expect(loader.deadLetters().map(({ payload }) => payload.text)).toEqual([MULTILINE]);
  expect(loader.chunkKeys()).toEqual([]);
}

describe('every record is in the files once and in order', () => {
  test('after a crash at any call, and a retry with a longer batch', async () => {
    const calls = await atEveryCall(async (atCall, when) => {
      const { loader, batch, longer } = await midStream();
      const process = crashing(loader, atCall, when);
      await process.loader.invoke(batch).catch(() => {});
      await loader.invoke(longer);
      await loader.invoke(batch);
      await expectAllOnce(loader);
      return process;
    });
    expect(calls).toBeGreaterThan(12);
  });

  test('after a sweep crashes at any call', async () => {
    const calls = await atEveryCall(async (atCall, when) => {
      const { loader, longer } = await midStream();
      await loader.invoke(longer);
      const process = crashing(loader, atCall, when);
      await process.loader.flush().catch(() => {});
      await expectAllOnce(loader);
      return process;
    });
    expect(calls).toBeGreaterThan(6);
  });

  test('when an attempt stalls at any call, and wakes after its retry has finished', () =>
    atEveryCall(async (atCall, when) => {
      const { loader, batch, longer } = await midStream();
      const process = stalling(loader, atCall, when, () => loader.invoke(longer).then(() => loader.flush()));
      await process.loader.invoke(batch);
      await loader.invoke(longer);
      await expectAllOnce(loader);
      return process;
    }));

  test.each([0, MINUTE, 10 * MINUTE])('when a sweep runs at any call of a batch, %d ms on', (delay) =>
    atEveryCall(async (atCall, when) => {
      const { loader, longer } = await midStream();
      const process = stalling(loader, atCall, when, () => loader.sweep(delay));
      expect(await process.loader.invoke(longer, 15 * MINUTE)).toEqual({ batchItemFailures: [] });
      await expectAllOnce(loader);
      expect(loader.telemetry.counts).toMatchObject({ RecordsIn: 11, RecordsOut: 10, DeadLetters: 1 });
      return process;
    }),
  );

  test('when a batch runs at any call of a sweep', () =>
    atEveryCall(async (atCall, when) => {
      const { loader, longer } = await midStream();
      const process = stalling(loader, atCall, when, () => loader.invoke(longer));
      await process.loader.flush();
      if (!process.hasFailed) await loader.invoke(longer);
      await expectAllOnce(loader);
      return process;
    }));

  test('when every write to the table is applied, but reported as a conflict', async () => {
    const { loader, longer } = await midStream();
    const misled = loader.through(async (name, _, call) => {
      const reply = await call();
      return name === 'state.write' ? false : reply;
    });
    await misled.invoke(longer);
    await expectAllOnce(loader);
  });
});

describe('S3 fails for longer than maxTimeout', () => {
  test.each(['work', 'lake'])(
    'in the %s bucket: nothing is acknowledged, and later all is there once',
    async (bucket) => {
      const { loader, longer } = await midStream();
      let attempts = 0;
      const failing = loader.through((name, [target], call) => {
        if (!/put|upload/.test(name) || target !== bucket) return call();
        attempts++;
        throw denied();
      });
      const start = loader.clock.now();
      await expect(failing.invoke(longer)).rejects.toThrow('Access Denied');
      expect(loader.clock.now() - start).toBe(MINUTE);
      expect(attempts).toBeGreaterThan(5);
      await expect(failing.invoke(longer)).rejects.toThrow('Access Denied');
      expect(loader.telemetry.counts.Held).toBe(2);

      await loader.invoke(longer);
      await expectAllOnce(loader);
      expect((await loader.states())[0].held).toBeUndefined();
    },
  );

  test("the state says why, the buffer counts as overdue, and another shard's files are still written", async () => {
    const loader = new LoaderHarness();
    loader.streams.create('clicks', 2);
    await loader.load(['a'], { partitionKey: 'a' });
    await loader.load(['b'], { partitionKey: 'b' });
    const failing = loader.through((name, [, key], call) =>
      name === 'objects.upload' && key.includes('shardId-000000000000') ? Promise.reject(denied()) : call(),
    );
    await expect(failing.flush()).rejects.toThrow('Access Denied');
    expect(loader.lines()).toEqual(['b']);
    expect((await loader.states())[0].held.reason).toBe('AccessDenied: Access Denied');
    expect(loader.telemetry.counts.OverdueBuffers).toBe(1);
  });
});

test('S3 failing for less than maxTimeout goes unnoticed', async () => {
  const { loader, longer } = await midStream();
  const until = loader.clock.now() + MINUTE / 2;
  const failing = loader.through((name, _, call) =>
    name === 'objects.upload' && loader.clock.now() < until ? Promise.reject(denied()) : call(),
  );
  expect(await failing.invoke(longer)).toEqual({ batchItemFailures: [] });
  await expectAllOnce(loader);
});

test.each([
  ['missing', (objects, key) => objects.delete('work', [key])],
  ['damaged', async (objects, key) => objects.put('work', key, (await objects.get('work', key)).bytes.subarray(0, -1))],
])('a %s chunk holds the shard, and no file is written without it', async (problem, spoil) => {
  const { loader, longer } = await midStream();
  await spoil(loader.objects, loader.chunkKeys()[0]);
  await expect(loader.invoke(longer)).rejects.toThrow(`is ${problem}`);
  expect(loader.keys()).toEqual([]);
  expect((await loader.states())[0].held.reason).toContain(`is ${problem}`);
});

describe('bad rows', () => {
  const withBadRows = () => {
    const loader = new LoaderHarness({ badRows: { stream: streamArn('bad') }, buffer: { recordLimit: 3 } });
    loader.streams.create('bad');
    return { loader, rows: () => loader.streams.records('bad').map(({ data }) => JSON.parse(data)) };
  };

  test('follow the generic_error schema, and a payload that cannot fit is cut', async () => {
    const { loader, rows } = withBadRows();
    await loader.load(['good', MULTILINE, `${'x'.repeat(900_000)}\ny`]);
    const [small, large] = rows().sort((a, b) => a.data.payload.length - b.data.payload.length);
    expect(small).toEqual({
      schema: 'iglu:com.snowplowanalytics.snowplow.badrows/generic_error/jsonschema/1-0-0',
      data: {
        processor: { artifact: 'tailrace-loader', version: expect.stringMatching(/^\d+\.\d+\.\d+/) },
        failure: { timestamp: '2027-01-01T00:00:00.000Z', errors: [expect.stringContaining('line breaks')] },
        payload: btoa(MULTILINE),
      },
    });
    expect(large.data.failure.errors[1]).toContain('first 700000 bytes');
    expect(loader.deadLetters()).toHaveLength(2);
  });

  test('that the stream keeps refusing leave the batch unacknowledged', async () => {
    const { loader, rows } = withBadRows();
    const batch = loader.put(['good', 'a\nb', 'c\nd']);
    loader.streams.throttles = ({ data }) => Buffer.from(data).includes(btoa('c\nd'));
    await expect(loader.invoke(batch)).rejects.toThrow();
    expect(rows().map(({ data }) => atob(data.payload))).toEqual(['a\nb']);
    loader.streams.throttles = () => false;
    await loader.invoke(batch);
    expect(rows().map(({ data }) => atob(data.payload))).toContain('c\nd');
    expect(loader.lines()).toEqual(['good']);
  });
});

describe('replay', () => {
  /** Five records that are not JSON fail under a field token, and load once it is gone. */
  async function withDeadLetters() {
    const strict = new LoaderHarness({ ...SETTINGS, partitionFormat: '{field:n}' });
    await strict.load(['a', 'b', 'c', 'd', 'e']);
    await strict.flush();
    return { strict, loader: strict.with({ partitionFormat: '' }), keys: strict.deadLetterKeys() };
  }

  function expectReplayedOnce(loader) {
    expect(loader.lines().sort()).toEqual(['a', 'b', 'c', 'd', 'e']);
    expect(loader.deadLetterKeys()).toEqual([]);
  }

  test('keeps letters that still fail, and loads them once the cause is fixed', async () => {
    const { strict, loader, keys } = await withDeadLetters();
    expect(await strict.replay()).toEqual({
      replayed: [],
      failed: keys.map((key) => ({ key, error: expect.stringContaining('not one JSON value') })),
    });
    expect(await loader.replay([...keys, ...keys])).toEqual({ replayed: keys, failed: [] });
    expect(await loader.replay(keys)).toEqual({ replayed: keys, failed: [] });
    expectReplayedOnce(loader);
  });

  test("refuses a key that is none of the loader's dead letters, and loads the rest", async () => {
    const { loader, keys } = await withDeadLetters();
    const { failed } = await loader.replay(['dead-letters/Other/1.json', ...keys]);
    expect(failed).toEqual([{ key: 'dead-letters/Other/1.json', error: expect.stringContaining('no dead letter') }]);
    expectReplayedOnce(loader);
  });

  test('loads each letter once after a crash at any call', () =>
    atEveryCall(async (atCall, when) => {
      const { loader, keys } = await withDeadLetters();
      const process = crashing(loader, atCall, when);
      await process.loader.replay(keys).catch(() => {});
      await loader.replay(keys.toReversed());
      expectReplayedOnce(loader);
      return process;
    }));

  test('loads each letter once when another replay runs at any call', () =>
    atEveryCall(async (atCall, when) => {
      const { loader, keys } = await withDeadLetters();
      const process = stalling(loader, atCall, when, () => loader.replay(keys.slice(2)));
      await process.loader.replay(keys);
      expectReplayedOnce(loader);
      return process;
    }));

  test('does not load a letter that a stale attempt wrote again', async () => {
    const { loader, keys } = await withDeadLetters();
    const { bytes } = await loader.objects.get('work', keys[0]);
    await loader.replay();
    await loader.objects.put('work', keys[0], bytes);
    await loader.replay();
    expectReplayedOnce(loader);
  });
});
