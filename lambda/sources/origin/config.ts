import type { StreamConfig } from '../../format/stream-config';
import type { OnRecordError, StageConfig } from '../../stage/config';

export interface OriginConfig extends StageConfig {
  readonly kind: 'origin';
  readonly to: StreamConfig;
  readonly maxBatchSize: number;
  /** A dotted path into each record. */
  readonly partitionKey?: string;
  readonly onRecordError?: OnRecordError;
}
