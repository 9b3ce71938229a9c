/** What Lambda writes to the failure bucket when it gives up on a batch, as it does on a record too large for an event. */
export interface MappingFailure {
  readonly requestContext: {
    readonly functionArn: string;
    readonly condition: string;
    readonly approximateInvokeCount: number;
  };
  readonly timestamp: string;
  readonly KinesisBatchInfo: {
    readonly streamArn: string;
    readonly shardId: string;
    readonly startSequenceNumber: string;
    readonly endSequenceNumber: string;
    readonly batchSize: number;
  };
  /** The event as JSON text. AWS does not promise it for an oversized record. */
  readonly payload?: string;
}

export function functionNameOf(failure: MappingFailure): string | undefined {
  return failure.requestContext.functionArn.split(':')[6];
}
