import type { KinesisStreamBatchResponse, KinesisStreamEvent } from 'aws-lambda';
import { rescueMappingFailures } from '../dead-letters/rescue';
import { StreamWriter } from '../producer/writer';
import { ShardInputs } from '../shards/inputs';
import type { PreviewEvent, ReplayEvent, ReplayResult, SweepEvent } from '../stage/events';
import { type LambdaHandler, type StageLogic, type StageServices, stageHandler } from '../stage/handler';
import type { ConsumerConfig } from './config';
import { consumeBatch } from './consume';
import { preview } from './preview';
import type { RecordProcessor } from './processor';
import { replay } from './replay';
import type { ConsumerStage } from './stage';

export type ConsumerEvent = KinesisStreamEvent | SweepEvent | ReplayEvent;
export type ConsumerResult = KinesisStreamBatchResponse | ReplayResult | undefined;
export type ConsumerHandler = LambdaHandler<ConsumerEvent, ConsumerResult>;

export function handlerOf(create: (config: ConsumerConfig) => RecordProcessor): ConsumerHandler {
  return stageHandler<ConsumerConfig, ConsumerEvent, ConsumerResult>('consumer', (config, services) =>
    config.preview
      ? (event: PreviewEvent) => preview(create(config), config, services, event)
      : consumerLogic(create(config), config, services),
  );
}

export function consumerLogic(
  processor: RecordProcessor,
  config: ConsumerConfig,
  services: StageServices,
  endProcess: () => void = () => process.exit(1),
): StageLogic<ConsumerEvent, ConsumerResult> {
  const { telemetry } = services;
  const onThrottle = (records: number): void => telemetry.count('ThrottledWrites', records);
  const writers = new Map(
    Object.entries(config.routes).map(([route, stream]) => [route, new StreamWriter(stream, services, onThrottle)]),
  );
  const stage: ConsumerStage = { ...services, config, processor, writers, inputs: new ShardInputs(config, services) };

  return async (event, invocation) => {
    if ('tailrace' in event) {
      if (event.tailrace === 'replay') {
        await processor.open?.(services);
        return replay(stage, event.keys, invocation.deadline);
      }
      await rescueMappingFailures(config, services, stage.inputs, invocation);
      return undefined;
    }
    const batch = await stage.inputs.open(event);
    if (batch) await processor.open?.(services, batch.slot);
    const { retryFrom, mustEndProcess } = batch ? await consumeBatch(stage, batch, invocation.deadline) : {};
    if (mustEndProcess) {
      telemetry.flush();
      endProcess();
    }
    return { batchItemFailures: retryFrom ? [{ itemIdentifier: retryFrom }] : [] };
  };
}
