import type * as sqs from '@aws-sdk/client-sqs';
import type { Gateway } from './gateway';

interface Calls {
  ReceiveMessage: [sqs.ReceiveMessageRequest, sqs.ReceiveMessageResult];
  DeleteMessageBatch: [sqs.DeleteMessageBatchRequest, sqs.DeleteMessageBatchResult];
}

export type CallSqs = <Action extends keyof Calls>(
  action: Action,
  input: Calls[Action][0],
) => Promise<Calls[Action][1]>;

/**
 * A mapping makes two calls for every ten messages, and the SDK would be most of their cost. So it posts the JSON
 * itself, unsigned, and binary values stay in base64.
 */
export function sqsCalls(gateway: Gateway): CallSqs {
  return async (action, input) => {
    const headers = {
      authorization: '/sqs/aws4_request',
      'content-type': 'application/x-amz-json-1.0',
      'x-amz-target': `AmazonSQS.${action}`,
    };
    const reply = await gateway.forward({
      method: 'POST',
      url: '/',
      headers,
      body: Buffer.from(JSON.stringify(input)),
    });
    const result = JSON.parse(reply.body.toString());
    if (reply.status !== 200) throw new Error(`${action} failed: ${result.message}`);
    return result;
  };
}
