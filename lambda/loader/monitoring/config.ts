/** Where a loader reports, besides CloudWatch. A destination that is down never fails a load. */
export interface MonitoringConfig {
  /**
   * Gets each file's record count and, for enriched events, its latency.
   * @default - none
   */
  readonly statsd?: StatsdConfig;
  /**
   * Gets failed uploads and other errors.
   * @default - none
   */
  readonly sentry?: SentryConfig;
  /**
   * Gets lifecycle events and failed uploads.
   * @default - none
   */
  readonly snowplow?: SnowplowTrackingConfig;
}

export interface StatsdConfig {
  readonly hostname: string;
  /** @default 8125 */
  readonly port?: number;
  /** @default 'snowplow.s3loader' */
  readonly prefix?: string;
  /** @default - none */
  readonly tags?: Readonly<Record<string, string>>;
}

export interface SentryConfig {
  /** Such as `https://KEY@sentry.example.com/42`. */
  readonly dsn: string;
}

export interface SnowplowTrackingConfig {
  /** Such as `https://collector.example.com`. */
  readonly collector: string;
  readonly appId: string;
}
