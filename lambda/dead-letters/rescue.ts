import { listAll } from '../aws/objects';
import { wireRecordsOf } from '../format/event';
import type { WireRecord } from '../format/record';
import { MAPPING_FAILURES_PREFIX, type ReadingConfig } from '../shards/config';
import type { Input, ShardInputs } from '../shards/inputs';
import { compareSequenceNumbers } from '../shards/position';
import { readShard } from '../shards/read';
import type { Invocation, StageServices } from '../stage/handler';
import { deadLetter, streamFailure, writeDeadLetter } from './dead-letter';
import { functionNameOf, type MappingFailure } from './mapping-failure';
import { decodedBytes } from './stream-letters';

/** Turns the batches that Lambda gave up on into ordinary dead letters, while the stream still holds them. */
export async function rescueMappingFailures(
  config: ReadingConfig,
  services: StageServices,
  inputs: ShardInputs,
  { functionName }: Invocation,
): Promise<void> {
  const { objects, clock, telemetry } = services;
  for await (const { key } of listAll(objects, config.failureBucket, MAPPING_FAILURES_PREFIX)) {
    const object = await objects.get(config.failureBucket, key);
    const failure: MappingFailure | undefined = object && JSON.parse(object.bytes.toString());
    if (!failure || functionNameOf(failure) !== functionName) continue;

    const input = inputs.find(failure.KinesisBatchInfo.streamArn);
    const records = await recordsOf(failure, input, services);
    if (records.length === 0) {
      telemetry.logger.error('Lambda gave up on records that are no longer in the stream', { key });
      continue;
    }
    const { condition, approximateInvokeCount } = failure.requestContext;
    const error = { name: 'Undelivered', message: `Lambda gave up on delivering the record: ${condition}` };
    for (const record of input.decoder.unpack(records)) {
      const failed = streamFailure(record, error, approximateInvokeCount, await decodedBytes(input.decoder, record));
      await writeDeadLetter(objects, config, deadLetter(config.stage, failed, clock.now()));
      telemetry.count('RecordsIn');
      telemetry.count('DeadLetters');
    }
    await objects.delete(config.failureBucket, [key]);
  }
}

/** The stream comes first, since only there is an aggregate sure to be whole. */
async function recordsOf(failure: MappingFailure, input: Input, { streams }: StageServices): Promise<WireRecord[]> {
  const { shardId, startSequenceNumber, endSequenceNumber } = failure.KinesisBatchInfo;
  const records: WireRecord[] = [];
  for await (const record of readShard(streams, input.stream, shardId, { at: startSequenceNumber })) {
    if (compareSequenceNumbers(record.sequenceNumber, endSequenceNumber) > 0) break;
    records.push(record);
  }
  const isWhole = records[0]?.sequenceNumber === startSequenceNumber;
  return isWhole || !failure.payload ? records : wireRecordsOf(JSON.parse(failure.payload));
}
