import { buildSelfDescribingEvent, newTracker } from '@snowplow/node-tracker';
import type { SnowplowTrackingConfig } from './config';
import { checkStatus, request } from './http';
import { APPLICATION_NAME, messageOf, type NoticeOf, type Send } from './notice';

type Kind = 'started' | 'heartbeat' | 'shutdown' | 'uploadFailed';

export function connectSnowplow({ collector, appId }: SnowplowTrackingConfig): Send<Kind> {
  return async (notice) => {
    let reply: Promise<Response> | undefined;
    // A tracker for each event: a shared one keeps what it could not send, and its flush does not wait for another's.
    const tracker = newTracker(
      { namespace: APPLICATION_NAME, appId },
      {
        endpoint: collector.replace(/\/+$/, ''),
        customFetch: (target) => {
          reply = request(target);
          return reply;
        },
      },
    );
    const [name, data] = eventOf(notice);
    const schema = `iglu:com.snowplowanalytics.monitoring.kinesis/${name}/jsonschema/1-0-0`;
    tracker.track(buildSelfDescribingEvent({ event: { schema, data } }));
    await tracker.flush();
    // The tracker keeps failures to itself.
    checkStatus((await reply)?.status);
  };
}

function eventOf(notice: NoticeOf<Kind>): [name: string, data: Record<string, unknown>] {
  switch (notice.kind) {
    case 'started':
      return ['app_initialized', { applicationName: APPLICATION_NAME }];
    case 'heartbeat':
      return ['app_heartbeat', { interval: notice.interval }];
    case 'shutdown':
      return ['app_shutdown', {}];
    case 'uploadFailed':
      return [
        'storage_write_failed',
        {
          storage: 'AMAZON_S3',
          failureCount: notice.failureCount,
          initialFailureTime: Math.round(notice.firstAttemptAt),
          lastRetryPeriod: Math.round(notice.retryDelay),
          message: messageOf(notice.error).slice(0, 255),
        },
      ];
  }
}
