import { randomUUID } from 'node:crypto';
import type { Services } from '../../../lambda/aws/services';
import { MAPPING_FAILURES_PREFIX } from '../../../lambda/shards/config';
import { localArn } from '../app/names';
import type { Resource } from '../app/resolve';
import type { LocalStage } from '../functions/local-stage';
import { type EventRecord, eventOf } from './batch';

export interface ShardRecord extends EventRecord {
  readonly arrivalTime: number;
}

interface Failure {
  readonly shardId: string;
  readonly batch: readonly ShardRecord[];
  readonly attempts: number;
}

/** Where a mapping reports its failures, if that is in S3. */
export function failureArea({ name, properties }: Resource): { bucket: string; prefix: string } | undefined {
  const bucket = properties.DestinationConfig?.OnFailure?.Destination?.split(':s3:::')[1];
  return bucket && { bucket, prefix: `${MAPPING_FAILURES_PREFIX}${name}/` };
}

/** Reports a batch to the mapping's S3 destination, as Lambda does when its retries run out. */
export async function reportFailure(
  stage: LocalStage,
  mapping: Resource,
  { shardId, batch, attempts }: Failure,
  { objects, clock }: Services,
): Promise<void> {
  const area = failureArea(mapping);
  if (!area) throw new Error(`${mapping.path} would drop records: its retries ran out, and it has no S3 destination.`);
  const [first, last] = [batch[0], batch.at(-1)] as [ShardRecord, ShardRecord];
  const timestamp = new Date(clock.now()).toISOString();
  const report = {
    requestContext: {
      requestId: randomUUID(),
      functionArn: localArn('lambda', `function:${stage.entry.functionName}`),
      condition: 'RetryAttemptsExhausted',
      approximateInvokeCount: attempts,
    },
    responseContext: { statusCode: 200, executedVersion: '$LATEST', functionError: 'Unhandled' },
    version: '1.0',
    timestamp,
    KinesisBatchInfo: {
      shardId,
      startSequenceNumber: first.id,
      endSequenceNumber: last.id,
      approximateArrivalOfFirstRecord: new Date(first.arrivalTime).toISOString(),
      approximateArrivalOfLastRecord: new Date(last.arrivalTime).toISOString(),
      batchSize: batch.length,
      streamArn: mapping.properties.EventSourceArn.split('/consumer/')[0],
    },
    payload: eventOf(batch),
  };
  const day = timestamp.slice(0, 10).replaceAll('-', '/');
  const name = `${timestamp.slice(0, 19).replaceAll(':', '.')}-${randomUUID()}`;
  await objects.put(area.bucket, `${area.prefix}${shardId}/${day}/${name}`, Buffer.from(JSON.stringify(report)));
}
