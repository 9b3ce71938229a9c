import { ChangeMessageVisibilityBatchCommand, SQSClient } from '@aws-sdk/client-sqs';
import { clientConfig } from '../../aws/connection';
import type { Queues } from './queues';

const MAX_ENTRIES = 10;
/** Short, because the function still has to report which messages were stored. */
const TIME_LIMIT = 1500;

export function sqsQueues(): Queues {
  const client = new SQSClient({ ...clientConfig({}), useQueueUrlAsEndpoint: false });
  return {
    async postpone(QueueUrl, receiptHandles, VisibilityTimeout) {
      const requests = Array.from({ length: Math.ceil(receiptHandles.length / MAX_ENTRIES) }, async (_, request) => {
        const Entries = receiptHandles
          .slice(request * MAX_ENTRIES, (request + 1) * MAX_ENTRIES)
          .map((ReceiptHandle, index) => ({ Id: String(index), ReceiptHandle, VisibilityTimeout }));
        const command = new ChangeMessageVisibilityBatchCommand({ QueueUrl, Entries });
        const { Failed } = await client.send(command, { abortSignal: AbortSignal.timeout(TIME_LIMIT) });
        // A refusal arrives inside a 200.
        if (Failed?.[0]) throw new Error(`SQS refused to change a message's visibility: ${Failed[0].Code}`);
      });
      await Promise.all(requests);
    },
  };
}
