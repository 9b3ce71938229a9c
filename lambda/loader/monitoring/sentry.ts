import {
  createStackParser,
  createTransport,
  type DsnComponents,
  type TransportMakeRequestResponse,
} from '@sentry/core';
import { nodeStackLineParser, ServerRuntimeClient } from '@sentry/core/server';
import type { SentryConfig } from './config';
import { checkStatus, request } from './http';
import type { Send } from './notice';

export function connectSentry({ dsn }: SentryConfig): Send<'uploadFailed' | 'error'> {
  const replies: Promise<TransportMakeRequestResponse>[] = [];
  const client = new ServerRuntimeClient({
    // The client takes the parts too, and its own parser logs a DSN that it dislikes, key and all.
    dsn: partsOf(new URL(dsn)) as unknown as string,
    platform: 'node',
    serverName: process.env.AWS_LAMBDA_FUNCTION_NAME,
    environment: process.env.SENTRY_ENVIRONMENT,
    integrations: [],
    stackParser: createStackParser(nodeStackLineParser()),
    transport: (options) =>
      createTransport(options, ({ body }) => {
        const reply = post(options.url, body);
        replies.push(reply);
        return reply;
      }),
  });
  return async ({ error }) => {
    client.captureException(error);
    await client.flush();
    // The client keeps failures to itself.
    for (const { statusCode } of await Promise.all(replies.splice(0))) checkStatus(statusCode);
  };
}

async function post(url: string, body: string | Uint8Array): Promise<TransportMakeRequestResponse> {
  const response = await request(url, { method: 'POST', body });
  await response.body?.cancel();
  const headers = {
    'x-sentry-rate-limits': response.headers.get('x-sentry-rate-limits'),
    'retry-after': response.headers.get('retry-after'),
  };
  return { statusCode: response.status, headers };
}

function partsOf({ protocol, username, hostname, port, pathname }: URL): DsnComponents {
  const folders = pathname.split('/').filter(Boolean);
  return {
    protocol: protocol === 'http:' ? 'http' : 'https',
    publicKey: username,
    host: hostname,
    port,
    path: folders.slice(0, -1).join('/'),
    projectId: folders.at(-1) ?? '',
  };
}
