import { ShardInputs } from '../../../lambda/shards/inputs';
import { readShard } from '../../../lambda/shards/read';
import { LoaderHarness, loaderConfig, MINUTE, numbered } from '../../support/loader-harness';

const failure = (name) => Object.assign(new Error(name), { name });

/** Reads 100 records, while `refusal(elapsed)` names the error that Kinesis gives. */
async function read(refusal = (_elapsed) => undefined, expected?) {
  const base = new LoaderHarness();
  const start = base.clock.now();
  const times = [];
  const harness = base.through((name, _, call) => {
    if (name !== 'streams.getRecords') return call();
    times.push(base.clock.now() - start);
    const error = refusal(times.at(-1));
    return error ? Promise.reject(failure(error)) : call();
  });
  base.put(numbered(100));
  const texts = [];
  for await (const { wire } of readShard(harness, 'clicks', 'shardId-000000000000', 'oldest', expected)) {
    texts.push(wire.toString());
  }
  return { texts, times };
}

describe('reading a shard', () => {
  test('takes four pages a second, of the size that the caller expects', async () => {
    expect(await read(undefined, 25)).toEqual({ texts: numbered(100), times: [0, 250, 500, 750, 1000] });
  });

  test('outlasts five seconds of throttling, but not throttling without end', async () => {
    const throttled = 'ProvisionedThroughputExceededException';
    expect((await read((elapsed) => (elapsed > 0 && elapsed <= 5250 ? throttled : undefined))).texts).toEqual(
      numbered(100),
    );
    await expect(read(() => throttled)).rejects.toThrow(throttled);
  });

  test('does not try again after another error', async () => {
    await expect(read((elapsed) => (elapsed === 0 ? 'AccessDeniedException' : undefined))).rejects.toThrow('Access');
  });
});

test("a stream's summary is kept for another minute when its refresh is throttled, and only then", async () => {
  const errors = ['LimitExceededException', undefined, 'LimitExceededException', 'ResourceNotFoundException'];
  const harness = new LoaderHarness().through((_name, _, call) => {
    const error = errors.shift();
    return error ? Promise.reject(failure(error)) : call();
  });
  const inputs = new ShardInputs(loaderConfig(), harness.services);
  const event = new LoaderHarness().put(['a']);
  await expect(inputs.open(event)).rejects.toThrow('LimitExceeded');
  const { slot } = await inputs.open(event);
  harness.clock.advance(MINUTE);
  expect([(await inputs.open(event)).slot, (await inputs.open(event)).slot]).toEqual([slot, slot]);
  harness.clock.advance(MINUTE);
  await expect(inputs.open(event)).rejects.toThrow('ResourceNotFound');
});
