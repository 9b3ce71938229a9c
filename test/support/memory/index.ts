import { MemoryClock } from './clock';
import { MemoryObjects } from './objects';
import { MemoryState } from './state';
import { MemoryStreams } from './streams';

export { MemoryState } from './state';
export { streamArn } from './streams';

/** A stage's services, all in memory and on simulated time. */
export function memoryServices() {
  const clock = new MemoryClock();
  return {
    clock,
    streams: new MemoryStreams(clock),
    objects: new MemoryObjects(clock),
    state: new MemoryState(clock),
    telemetry: memoryTelemetry(),
  };
}

export function memoryTelemetry() {
  const counts = {};
  const logs = [];
  const makeLogger = (keys) => {
    const log = (level) => (message, details) => logs.push({ level, message, ...keys, ...details });
    const createChild = (options) => makeLogger({ ...keys, ...options?.persistentKeys });
    return { debug: log('debug'), info: log('info'), warn: log('warn'), error: log('error'), createChild };
  };
  const count = (metric, amount = 1) => {
    if (amount > 0) counts[metric] = (counts[metric] ?? 0) + amount;
  };
  return { counts, logs, logger: makeLogger({}), count, flush() {} };
}

/** The fields that every stage's config has. */
export const stageConfig = (kind, stage = 'Stage') => ({
  kind,
  pipeline: 'Test',
  stage,
  stateTable: 'state',
  workBucket: 'work',
});

export const invocation = (clock, timeout = 60_000) => ({ deadline: clock.now() + timeout, functionName: 'function' });

/** The event that Lambda makes of records from one shard. */
export function kinesisEvent(eventSourceARN, shardId, records) {
  return {
    Records: records.map(({ data, partitionKey, sequenceNumber, arrivalTime }) => ({
      eventID: `${shardId}:${sequenceNumber}`,
      eventName: 'aws:kinesis:record',
      eventSource: 'aws:kinesis',
      eventSourceARN,
      eventVersion: '1.0',
      awsRegion: 'us-east-1',
      invokeIdentityArn: 'arn:aws:iam::000000000000:role/test',
      kinesis: {
        kinesisSchemaVersion: '1.0',
        partitionKey,
        sequenceNumber,
        data: data.toString('base64'),
        approximateArrivalTimestamp: arrivalTime / 1000,
      },
    })),
  };
}
