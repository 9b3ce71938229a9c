import { GetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs';
import { type Connection, clientConfig } from '../../lambda/aws/connection';

export const MAX_MESSAGES_IN_A_CALL = 10;

export interface QueueSummary {
  readonly arn: string;
  readonly isFifo: boolean;
  /** Whether SQS moves a message elsewhere after some number of receives. */
  readonly hasRedrive: boolean;
  readonly waiting: number;
  readonly inFlight: number;
}

export function sqsClient(connection: Connection): SQSClient {
  return new SQSClient({ ...clientConfig(connection), useQueueUrlAsEndpoint: false });
}

/** The counts are SQS's estimates. */
export async function describeQueue(client: SQSClient, QueueUrl: string): Promise<QueueSummary> {
  const { Attributes = {} } = await client.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
  return {
    arn: Attributes.QueueArn as string,
    isFifo: QueueUrl.endsWith('.fifo'),
    hasRedrive: Boolean(Attributes.RedrivePolicy),
    waiting:
      Number(Attributes.ApproximateNumberOfMessages ?? 0) + Number(Attributes.ApproximateNumberOfMessagesDelayed ?? 0),
    inFlight: Number(Attributes.ApproximateNumberOfMessagesNotVisible ?? 0),
  };
}
