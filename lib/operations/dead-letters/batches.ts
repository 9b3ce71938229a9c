import pMap, { pMapSkip } from 'p-map';
import { type ListedObject, listAll, type Objects } from '../../../lambda/aws/objects';
import { streamNameOf } from '../../../lambda/aws/streams';
import { functionNameOf, type MappingFailure } from '../../../lambda/dead-letters/mapping-failure';
import { MAPPING_FAILURES_PREFIX, type ReadingConfig } from '../../../lambda/shards/config';
import { compareSequenceNumbers } from '../../../lambda/shards/position';
import type { StageEntry } from '../../manifest/entries';
import { readsStreams } from '../deployment';
import type { DeadRecord } from './records';
import type { Summary } from './summary';

/** A batch that Lambda gave up on. The stage's next sweep makes a dead letter of each of its records. */
export interface DeadBatch extends Summary {
  readonly kind: 'batch';
  readonly bucket: string;
  readonly key: string;
  readonly functionName?: string;
  readonly place: MappingFailure['KinesisBatchInfo'];
}

/** Gives a stage's batches. All the stages of a pipeline share one folder, which it reads once. */
export function batchFinder(objects: Objects): (stage: StageEntry) => Promise<DeadBatch[]> {
  const byBucket = new Map<string, Promise<DeadBatch[]>>();
  return async (stage) => {
    if (!readsStreams(stage)) return [];
    const { failureBucket } = stage.config as ReadingConfig;
    const batches = byBucket.get(failureBucket) ?? readBatches(objects, failureBucket);
    byBucket.set(failureBucket, batches);
    return (await batches).filter(({ functionName }) => functionName === stage.functionName);
  };
}

export function holdsRecord({ place: range }: DeadBatch, { place }: DeadRecord): boolean {
  return (
    place?.source === 'stream' &&
    place.streamName === streamNameOf(range.streamArn) &&
    place.shardId === range.shardId &&
    compareSequenceNumbers(range.startSequenceNumber, place.sequenceNumber) <= 0 &&
    compareSequenceNumbers(place.sequenceNumber, range.endSequenceNumber) <= 0
  );
}

function readBatches(objects: Objects, bucket: string): Promise<DeadBatch[]> {
  const read = async ({ key }: ListedObject): Promise<DeadBatch | typeof pMapSkip> => {
    const object = await objects.get(bucket, key);
    if (!object) return pMapSkip;
    try {
      return toBatch(bucket, key, JSON.parse(object.bytes.toString()));
    } catch {
      // The parser's own message would quote the payload.
      throw new Error(`s3://${bucket}/${key} is not a failure report of Lambda's: move it out of that folder`);
    }
  };
  // Each can hold a whole event of 6 MiB.
  return pMap(listAll(objects, bucket, MAPPING_FAILURES_PREFIX), read, { concurrency: 4 });
}

function toBatch(bucket: string, key: string, failure: MappingFailure): DeadBatch {
  const { requestContext, KinesisBatchInfo: place } = failure;
  return {
    kind: 'batch',
    id: key,
    failedAt: new Date(failure.timestamp).toISOString(),
    attempts: requestContext.approximateInvokeCount,
    error: {
      name: 'Undelivered',
      message: `Lambda gave up on a batch of ${place.batchSize}: ${requestContext.condition}`,
    },
    bucket,
    key,
    functionName: functionNameOf(failure),
    place,
  };
}
