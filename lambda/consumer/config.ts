import type { StreamConfig } from '../format/stream-config';
import type { ReadingConfig } from '../shards/config';
import type { OnRecordError } from '../stage/config';

/** The route of a consumer whose `to` is a single stream. */
export const ONLY_ROUTE = '';

export const MAX_CONCURRENCY = 500;

export interface ConsumerConfig extends ReadingConfig {
  readonly kind: 'consumer';
  readonly routes: Readonly<Record<string, StreamConfig>>;
  readonly concurrency: number;
  readonly attempts: number;
  readonly onRecordError: OnRecordError;
}
