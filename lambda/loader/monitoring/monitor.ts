import { MINUTE, SECOND } from '../../aws/clock';
import { type Channel, type MonitorServices, openChannel } from './channel';
import type { MonitoringConfig } from './config';
import type { Notice, UploadFailure } from './notice';

const HEARTBEAT_INTERVAL = 5 * MINUTE;

/** No method throws or rejects, and only `flush` waits. */
export interface Monitor {
  /** Call it after the upload. The time is the earliest `collectorTimeOf` in a file of enriched events. */
  fileWritten(records: number, earliestCollectorTime?: number): void;
  /** Call it for each failed attempt. */
  uploadFailed(failure: UploadFailure): void;
  /** For a failed write to the bad stream, and any error that ends an invocation. */
  error(error: unknown): void;
  /** Call it on giving up after `maxTimeout`. The next invocation then counts as a new start. */
  shutdown(): void;
  /** Await it at the end of every invocation, since Lambda then freezes the process. It takes two seconds at most. */
  flush(): Promise<void>;
}

export function createMonitor(config: MonitoringConfig | undefined, services: MonitorServices): Monitor {
  const { clock } = services;
  const channels = openChannels(config ?? {}, services);
  let state: 'stopped' | 'running' | 'stopping' = 'stopped';
  let nextHeartbeatAt = 0;

  const post = (notice: Notice): void => {
    for (const channel of channels) channel.post(notice);
  };
  // A frozen process has no timers, so signs of life ride on whatever happens next.
  const showLife = (): void => {
    if (state === 'stopped') {
      state = 'running';
      post({ kind: 'started' });
    }
    if (clock.now() < nextHeartbeatAt) return;
    nextHeartbeatAt = clock.now() + HEARTBEAT_INTERVAL;
    post({ kind: 'heartbeat', interval: HEARTBEAT_INTERVAL });
  };
  const report = (notice: Notice): void => {
    showLife();
    post(notice);
  };

  return {
    fileWritten(records, earliest) {
      // StatsD reads a negative gauge as a change, and a collector's clock can be ahead of ours.
      const latencySeconds =
        earliest === undefined ? undefined : Math.max(0, Math.floor((clock.now() - earliest) / SECOND));
      report({ kind: 'fileWritten', records, latencySeconds });
    },
    uploadFailed: (failure) => report({ kind: 'uploadFailed', ...failure }),
    error: (error) => report({ kind: 'error', error }),
    shutdown() {
      report({ kind: 'shutdown' });
      state = 'stopping';
    },
    async flush() {
      showLife();
      if (state === 'stopping') state = 'stopped';
      await Promise.all(channels.map((channel) => channel.flush()));
    },
  };
}

function openChannels({ statsd, sentry, snowplow }: MonitoringConfig, services: MonitorServices): Channel[] {
  return [
    statsd &&
      openChannel('StatsD', ['fileWritten'], async () => (await import('./statsd')).connectStatsd(statsd), services),
    sentry &&
      openChannel(
        'Sentry',
        ['uploadFailed', 'error'],
        async () => (await import('./sentry')).connectSentry(sentry),
        services,
      ),
    snowplow &&
      openChannel(
        'Snowplow',
        ['started', 'heartbeat', 'shutdown', 'uploadFailed'],
        async () => (await import('./snowplow')).connectSnowplow(snowplow),
        services,
      ),
  ].filter((channel) => channel !== undefined);
}
