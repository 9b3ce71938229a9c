import { promisify } from 'node:util';
import { StatsD } from 'hot-shots';
import type { StatsdConfig } from './config';
import type { Send } from './notice';

export function connectStatsd(config: StatsdConfig): Send<'fileWritten'> {
  const { hostname, port = 8125, prefix = 'snowplow.s3loader', tags } = config;
  const client = new StatsD({
    host: hostname,
    port,
    protocol: 'udp',
    globalTags: { ...tags },
    // Datadog's variables would otherwise add fields that a plain StatsD server does not read.
    datadog: false,
    includeDataDogTags: false,
    // Each send reports its own failure.
    errorHandler: () => {},
  });
  client.socket.unref();
  // The client escapes a metric's name and tags but not its own `prefix` option, so the prefix goes into the name.
  const stem = prefix === '' || prefix.endsWith('.') ? prefix : `${prefix}.`;
  const send = promisify((type: 'increment' | 'gauge', name: string, value: number, done: (error?: Error) => void) =>
    client[type](stem + name, value, done),
  );
  return async ({ records, latencySeconds }) => {
    await send('increment', 'count', records);
    if (latencySeconds !== undefined) await send('gauge', 'latency_collector_to_load', latencySeconds);
  };
}
