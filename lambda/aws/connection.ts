import type { KinesisClientConfig } from '@aws-sdk/client-kinesis';
import { NodeHttpHandler } from '@smithy/node-http-handler';

/** Where and as whom to call AWS. The SDK finds whatever is left out. */
export interface Connection {
  readonly region?: string;
  readonly endpoint?: string;
  readonly credentials?: KinesisClientConfig['credentials'];
}

/** The SDK would wait for ever on a dead socket, and would speak HTTP/2 to Kinesis with one connection a request. */
export function clientConfig(connection: Connection): Connection & { requestHandler: NodeHttpHandler } {
  return { ...connection, requestHandler: new NodeHttpHandler({ connectionTimeout: 10_000, socketTimeout: 20_000 }) };
}
