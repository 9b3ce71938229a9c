import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics } from '@aws-lambda-powertools/metrics';
import type { StageConfig } from './config';
import { METRIC_NAMESPACE, type MetricName } from './metrics';

export interface Telemetry {
  /** Never give it a payload or a secret. */
  readonly logger: Logger;
  count(metric: MetricName, amount?: number): void;
  /** Writes the counts since the last flush as one log line. */
  flush(): void;
}

export function powertoolsTelemetry({ pipeline, stage, metrics: publish = true }: StageConfig): Telemetry {
  const logger = new Logger({ serviceName: pipeline, persistentKeys: { stage } });
  const metrics = new Metrics({ namespace: METRIC_NAMESPACE, serviceName: pipeline, defaultDimensions: { stage } });
  const counts = new Map<MetricName, number>();
  return {
    logger,
    count(metric, amount = 1) {
      // A metric is billed only in the hours when it has values.
      if (amount > 0) counts.set(metric, (counts.get(metric) ?? 0) + amount);
    },
    flush() {
      if (counts.size === 0) return;
      if (publish) {
        for (const [metric, amount] of counts) metrics.addMetric(metric, 'Count', amount);
        metrics.publishStoredMetrics();
      } else {
        logger.info('Counts', Object.fromEntries(counts));
      }
      counts.clear();
    },
  };
}
