/** SQS, as a queue source uses it. Lambda does the receiving and deleting. */
export interface Queues {
  /** Keeps received messages hidden for `seconds` from now. */
  postpone(queueUrl: string, receiptHandles: readonly string[], seconds: number): Promise<void>;
}
