import type { OriginBatch, OriginContext } from '../sources/origin/definition';
import { origin } from '../sources/origin/origin';
import type { Configured, NoSettings, OriginStageDefinition, StageFactory, Started } from './definition';
import { Lifecycle } from './lifecycle';
import { withPlan } from './plan';
import type { Settings } from './settings';
import { type TestOptions, whileStarted } from './testing';

export interface OriginStage {
  /** Makes the Lambda handler of an `Origin`. */
  handler(): ReturnType<typeof origin>;
  /** For unit tests: starts the stage, asks it for one batch, and cleans up. */
  test(lastOffset: string | undefined, maxBatchSize: number, options?: TestOptions): Promise<OriginBatch>;
}

/** Makes an origin that has settings, secrets or an `init`. */
export function defineOrigin<
  const All extends Settings = NoSettings,
  Code extends string = never,
  Resource = undefined,
>(definition: OriginStageDefinition<All, Code, Resource>): StageFactory<All, OriginStage> {
  async function produce(
    lifecycle: Lifecycle,
    lastOffset: string | undefined,
    maxBatchSize: number,
    context: OriginContext,
  ): Promise<OriginBatch> {
    await lifecycle.open(context);
    try {
      const started = lifecycle.started[0] as Started<All, Resource>;
      return await definition.produce(lastOffset, maxBatchSize, { ...started, ...context });
    } catch (error) {
      throw lifecycle.redact(error);
    } finally {
      if (context.preview) await lifecycle.close();
    }
  }

  return (config: object = {}): OriginStage => {
    const stages = [{ definition, config } as Configured];
    return {
      handler() {
        const lifecycle = new Lifecycle(stages);
        const handler = origin({ produce: (...request) => produce(lifecycle, ...request) });
        return withPlan(handler, stages, { kind: 'origin', routes: [] });
      },
      test: (lastOffset, maxBatchSize, options = {}) =>
        whileStarted(stages, options, (lifecycle, logger) =>
          produce(lifecycle, lastOffset, maxBatchSize, {
            signal: new AbortController().signal,
            logger,
            preview: false,
          }),
        ),
    };
  };
}
