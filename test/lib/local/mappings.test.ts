import { batchingOf, failedIds, MAX_EVENT_BYTES } from '../../../lib/local/drivers/batch';
import { StreamMapping } from '../../../lib/local/drivers/stream-mapping';
import { Faults } from '../../../lib/local/faults';
import { memoryServices } from '../../support/memory';

function setUp(settings = {}, answer = (_records) => ({})) {
  const services = memoryServices();
  const { streams, clock } = services;
  const properties = {
    EventSourceArn: streams.create('s'),
    FunctionResponseTypes: ['ReportBatchItemFailures'],
    ...settings,
  };
  const batches = [];
  const sizes = [];
  const stage = {
    entry: { functionName: 'function' },
    async invoke(payload) {
      const records = JSON.parse(payload).Records.map(({ kinesis }) => kinesis);
      batches.push(records.map(({ partitionKey }) => partitionKey).join(''));
      sizes.push(payload.length);
      return { counts: { RecordsIn: 0, DeadLetters: 0 }, ...answer(records) };
    },
  };
  const mapping = new StreamMapping(stage, { name: 'mapping', properties }, { services });
  const put = (keys, size = 1) => {
    for (const partitionKey of keys) streams.append('s', { partitionKey, data: Buffer.alloc(size) });
  };
  const drain = async () => {
    while ((await mapping.step()) || mapping.wakeAt() < Infinity) {
      if (mapping.wakeAt() < Infinity) clock.time = Math.max(clock.time, mapping.wakeAt());
    }
    return batches;
  };
  return { ...services, mapping, batches, sizes, put, drain };
}

const failing = (key) => (records) => ({
  value: {
    batchItemFailures: records
      .filter(({ partitionKey }) => partitionKey === key)
      .map(({ sequenceNumber }) => ({ itemIdentifier: sequenceNumber })),
  },
});

test('a full batch goes at once, and the rest when the window ends', async () => {
  const { mapping, batches, clock, put, drain } = setUp({ BatchSize: 2, MaximumBatchingWindowInSeconds: 60 });
  put('abcde');
  while (await mapping.step());
  expect(batches).toEqual(['ab', 'cd']);
  expect(mapping.wakeAt()).toBe(clock.now() + 60_000);
  expect(await drain()).toEqual(['ab', 'cd', 'e']);
});

test('an event stays within 6 MiB', async () => {
  const { put, drain, sizes } = setUp();
  put('abcdef', 1_000_000);
  expect(await drain()).toEqual(['abcd', 'ef']);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(MAX_EVENT_BYTES);
});

test('a partial failure is retried from the failed record, until the stage counts as stuck', async () => {
  const { mapping, put, drain } = setUp({}, failing('b'));
  put('abc');
  expect(await drain()).toEqual(['abc', ...Array(11).fill('bc')]);
  expect(mapping.isStuck).toBe(true);
});

test('when retries run out, the batch goes to the failure destination and the shard moves on', async () => {
  const DestinationConfig = { OnFailure: { Destination: 'arn:aws:s3:::work' } };
  const { objects, put, drain } = setUp({ BatchSize: 2, MaximumRetryAttempts: 1, DestinationConfig }, failing('a'));
  put('abc');
  expect(await drain()).toEqual(['ab', 'ab', 'c']);
  const [failure] = objects.bodies('work', 'aws/lambda/mapping/shardId-000000000000/').map((body) => JSON.parse(body));
  expect(failure.requestContext).toMatchObject({ condition: 'RetryAttemptsExhausted', approximateInvokeCount: 2 });
  expect(JSON.parse(failure.payload).Records).toHaveLength(2);
});

test('parents are finished before their children, through a split and a merge', async () => {
  const { streams, put, drain } = setUp({ BatchSize: 1 });
  put('abc');
  streams.split('s', streams.shards('s')[0]);
  put('dddd');
  streams.merge('s', ...streams.shards('s').slice(1));
  put('ef');
  expect((await drain()).join('')).toBe('abcddddef');
});

test('records before the starting time are passed over', async () => {
  const { clock, put, drain } = setUp({ StartingPositionTimestamp: Date.UTC(2027, 0, 1) / 1000 + 1 });
  put('a');
  clock.advance(1000);
  put('b');
  expect(await drain()).toEqual(['b']);
});

test.each([
  [{ value: null }, []],
  [{ value: { batchItemFailures: null } }, []],
  [{ value: { batchItemFailures: [{ itemIdentifier: '2' }] } }, ['2']],
  [{ value: { batchItemFailures: [{ itemIdentifier: '3' }] } }, ['1', '2']],
  [{ value: { batchItemFailures: [{ id: '2' }] } }, ['1', '2']],
  [{ error: {} }, ['1', '2']],
])('the outcome %j fails %j', (outcome, ids) => {
  const batching = batchingOf({ properties: { FunctionResponseTypes: ['ReportBatchItemFailures'] } }, 10);
  expect([...failedIds([{ id: '1' }, { id: '2' }], outcome, batching)]).toEqual(ids);
});

test('a partial put stores exactly the entries that its reply says were stored', async () => {
  const stage = { name: 'Stage', injectedFaults: 0, code: { senderOf: () => ({ kill() {} }) } };
  const faults = new Faults('1', [stage]);
  const body = Buffer.from(JSON.stringify({ Records: [...'abcdefgh'] }));
  let partial = 0;
  for (let call = 0; call < 30; call++) {
    let stored = [];
    const next = async (request) => {
      stored = JSON.parse(request.body).Records;
      return { status: 200, body: JSON.stringify({ Records: stored, FailedRecordCount: 0 }) };
    };
    const reply = await faults.middleware({ service: 'kinesis', action: 'PutRecords', body }, next).catch(() => ({}));
    if (reply.status !== 200) continue;
    const { Records, FailedRecordCount } = JSON.parse(reply.body);
    expect([...'abcdefgh'].filter((entry, index) => Records[index] === entry)).toEqual(stored);
    expect(Records.filter(({ ErrorCode }) => ErrorCode)).toHaveLength(FailedRecordCount);
    if (FailedRecordCount > 0) partial++;
  }
  expect(partial).toBeGreaterThan(0);
  expect(faults.injected['partial puts']).toBe(partial);
});
