import { awsState } from '../../../lambda/aws/services';
import type { LoaderConfig } from '../../../lambda/loader/config';
import type { LoaderState } from '../../../lambda/loader/state';
import type { LocalCloud } from '../cloud/cloud';
import type { LocalStage } from '../functions/local-stage';
import { failureArea } from './failure-destination';

/** Tells when a stage's sweep next has records to write: batches that a mapping gave up on, or a loader's buffers. */
export function unwrittenWorkDueAt({ entry, definition }: LocalStage, cloud: LocalCloud): () => Promise<number> {
  const { config } = entry;
  const store = awsState(config.stateTable, config.stage, cloud.connection);
  return async () => {
    for (const { bucket, prefix } of definition.mappings.flatMap((mapping) => failureArea(mapping) ?? [])) {
      const { objects } = await cloud.services.objects.list(bucket, prefix);
      if (objects.length > 0) return 0;
    }
    if (config.kind !== 'loader') return Number.POSITIVE_INFINITY;
    const { timeLimit } = (config as LoaderConfig).buffer;
    const items = await store.list<LoaderState>();
    return Math.min(
      ...items.flatMap(({ state: { buffer, seal } }) => (seal ? 0 : buffer ? buffer.since + timeLimit : [])),
    );
  };
}
