import type { CloudFormationCustomResourceEvent } from 'aws-lambda';

/** Ends a custom resource request. The resource gets `newId` when it is created, and keeps it from then on. */
export async function answerCloudFormation(
  event: CloudFormationCustomResourceEvent,
  newId: string,
  failure?: string,
): Promise<void> {
  const { StackId, RequestId, LogicalResourceId } = event;
  const PhysicalResourceId = event.RequestType === 'Create' ? newId : event.PhysicalResourceId;
  const answer = {
    Status: failure ? 'FAILED' : 'SUCCESS',
    Reason: failure,
    PhysicalResourceId,
    StackId,
    RequestId,
    LogicalResourceId,
  };
  // The URL is signed for an empty content type, and fetch adds none to a body of bytes.
  const response = await fetch(event.ResponseURL, { method: 'PUT', body: Buffer.from(JSON.stringify(answer)) });
  if (!response.ok) throw new Error(`CloudFormation refused the answer with status ${response.status}`);
}
