import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { MINUTE, SECOND } from '../../lambda/aws/clock';
import type { Connection } from '../../lambda/aws/connection';
import type { ReplayEvent, SweepEvent } from '../../lambda/stage/events';

export type Answer =
  | { readonly outcome: 'returned'; readonly value: unknown }
  /** It threw, timed out or died, perhaps with part of its work done. */
  | { readonly outcome: 'failed'; readonly error: string }
  /** It did not start. */
  | { readonly outcome: 'throttled' };

/** Runs a function at most once. After a rejection, it may have run. */
export type Invoke = (functionName: string, event: ReplayEvent | SweepEvent) => Promise<Answer>;

export function lambdaInvoker(connection: Connection): Invoke {
  // The socket is silent for as long as the function runs, and a retry by the SDK would run it again.
  const requestHandler = new NodeHttpHandler({ connectionTimeout: 10 * SECOND, socketTimeout: 16 * MINUTE });
  const client = new LambdaClient({ ...connection, maxAttempts: 1, requestHandler });
  return async (FunctionName, event) => {
    const reply = await client
      .send(new InvokeCommand({ FunctionName, Payload: JSON.stringify(event) }))
      .catch((error: Error) => {
        if (error.name !== 'TooManyRequestsException') throw error;
      });
    if (!reply) return { outcome: 'throttled' };
    const value = JSON.parse(reply.Payload?.transformToString() || 'null');
    if (!reply.FunctionError) return { outcome: 'returned', value };
    return {
      outcome: 'failed',
      error: [value?.errorType, value?.errorMessage].filter(Boolean).join(': ') || reply.FunctionError,
    };
  };
}
