import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import type { MonitoringConfig } from '../../../lambda/loader/monitoring/config';
import type { LocalCloud } from './cloud';
import { jsonReply } from './gateway';

/** Stands in for a loader's StatsD server, Sentry project and Snowplow collector, and counts what they are sent. */
export class MonitoringSink {
  readonly received = { StatsD: 0, Sentry: 0, Snowplow: 0 };
  readonly #socket = createSocket('udp4', () => this.received.StatsD++);

  private constructor(private readonly endpoint: string) {}

  static async start({ endpoint, gateway }: LocalCloud): Promise<MonitoringSink> {
    const sink = new MonitoringSink(endpoint);
    gateway.use(async (request, next) => {
      const [, name] = (!request.service && request.url.match(/^\/(Sentry|Snowplow)\//)) || [];
      if (!name) return next(request);
      sink.received[name as 'Sentry' | 'Snowplow']++;
      return jsonReply(200, {});
    });
    await once(sink.#socket.bind(0, '127.0.0.1'), 'listening');
    return sink;
  }

  redirect({ statsd, sentry, snowplow }: MonitoringConfig): MonitoringConfig {
    return {
      statsd: statsd && { ...statsd, hostname: '127.0.0.1', port: this.#socket.address().port },
      sentry: sentry && { dsn: `${this.endpoint.replace('//', '//local@')}/Sentry/1` },
      snowplow: snowplow && { ...snowplow, collector: `${this.endpoint}/Snowplow` },
    };
  }

  close(): void {
    this.#socket.close();
  }
}
