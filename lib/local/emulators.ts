import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import dynalite from 'dynalite';
import kinesalite from 'kinesalite';

export interface Emulators {
  readonly endpoint: string;
  close(): void;
}

/** Serves Kinesis, DynamoDB, S3 and SQS on one loopback port, told apart by the service that a request is signed for. */
export async function startEmulators(): Promise<Emulators> {
  const { buildApp } = await import('fauxqs');
  const fauxqs = buildApp({ logger: false });
  await fauxqs.ready();
  const kinesis = kinesalite({ createStreamMs: 0, deleteStreamMs: 0, updateStreamMs: 0, shardLimit: 10_000 });
  const dynamoDb = dynalite({ createTableMs: 0, deleteTableMs: 0, updateTableMs: 0 });
  const services: Record<string, RequestListener> = {
    kinesis: (request, response) => kinesis.emit('request', request, response),
    dynamodb: (request, response) => dynamoDb.emit('request', request, response),
    s3: fauxqs.routing,
    sqs: fauxqs.routing,
  };
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const service = request.headers.authorization?.match(/\/([^/]+)\/aws4_request/)?.[1] ?? '';
    const serve = services[service];
    if (serve) serve(request, response);
    else response.writeHead(400).end(JSON.stringify({ message: `"${service}" has no local emulator` }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
