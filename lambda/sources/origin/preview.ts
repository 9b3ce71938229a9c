import { summarize } from '../../dead-letters/dead-letter';
import { toBytes } from '../../format/payload';
import type { PreviewOutcome } from '../../stage/events';
import type { PreviewLogic, StageServices } from '../../stage/handler';
import { fieldKeyReader } from '../field-key';
import { outgoing } from '../outgoing';
import type { OriginConfig } from './config';
import { checkBatch, type OriginDefinition } from './definition';

/** Asks for the first batch, and neither reads nor saves an offset. */
export function originPreview(
  definition: OriginDefinition,
  { maxBatchSize, partitionKey }: OriginConfig,
  { clock, telemetry }: StageServices,
): PreviewLogic {
  const keyOf = partitionKey === undefined ? undefined : fieldKeyReader(partitionKey);
  const outcomeOf = (value: unknown): PreviewOutcome => {
    try {
      const bytes = toBytes(value);
      const record = outgoing(bytes, keyOf?.(bytes.toString()));
      return { steps: [], outputs: [{ partitionKey: record.partitionKey, base64: bytes.toString('base64') }] };
    } catch (error) {
      return { steps: [], outputs: [], error: summarize(error) };
    }
  };
  return async (_, { deadline }) => {
    const signal = AbortSignal.timeout(Math.floor(deadline - clock.now()));
    const batch = await definition.produce(undefined, maxBatchSize, {
      signal,
      logger: telemetry.logger,
      preview: true,
    });
    return checkBatch(batch).records.slice(0, maxBatchSize).map(outcomeOf);
  };
}
