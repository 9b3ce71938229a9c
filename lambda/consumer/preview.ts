import { summarize } from '../dead-letters/dead-letter';
import { DecodedRecord } from '../format/decoded-record';
import { toBytes } from '../format/payload';
import type { PreviewEvent, PreviewOutcome, PreviewStep } from '../stage/events';
import type { StageServices } from '../stage/handler';
import type { ConsumerConfig } from './config';
import { type Output, routeResult } from './outputs';
import type { RecordContext, RecordProcessor } from './processor';

export interface PreviewContext extends RecordContext {
  /** Notes that a step has begun, and gives the function that takes its outputs. */
  trace(step: string): (outputs: readonly Output[]) => void;
}

/** Tries each record once, and tells what would be sent on. */
export async function preview(
  processor: RecordProcessor,
  config: ConsumerConfig,
  services: StageServices,
  { records }: PreviewEvent,
): Promise<PreviewOutcome[]> {
  await processor.open?.(services);
  const outcomes: PreviewOutcome[] = [];
  for (const { base64, ...place } of records) {
    const wire = Buffer.from(base64, 'base64');
    const steps: PreviewStep[] = [];
    const trace: PreviewContext['trace'] = (name) => {
      const at = steps.push({ name }) - 1;
      return (outputs) => {
        steps[at] = {
          name,
          outputs: outputs.map(({ value, to }) => ({ to, base64: toBytes(value).toString('base64') })),
        };
      };
    };
    try {
      const context: PreviewContext = { attempt: 1, logger: services.telemetry.logger, preview: true, trace };
      const result = await processor.process(new DecodedRecord({ ...place, wire }, wire), context);
      const outputs = routeResult(result, place.partitionKey, config).map(({ route, partitionKey, bytes }) => ({
        to: route,
        partitionKey,
        base64: bytes.toString('base64'),
      }));
      outcomes.push({ steps, outputs });
    } catch (error) {
      outcomes.push({ steps, outputs: [], error: summarize(error) });
    }
  }
  await processor.close?.();
  return outcomes;
}
