import type { SQSRecord } from 'aws-lambda';

/** A message as Lambda delivers it, less what is the same for the whole queue. */
export type QueueMessage = Pick<SQSRecord, 'messageId' | 'receiptHandle' | 'body' | 'attributes' | 'messageAttributes'>;

/** A binary attribute is given in base64. */
export function attributeOf({ messageAttributes }: QueueMessage, name: string): string | undefined {
  const attribute = messageAttributes[name];
  return attribute?.stringValue ?? attribute?.binaryValue;
}

export function receiveCountOf(message: QueueMessage): number {
  return Number(message.attributes.ApproximateReceiveCount);
}
