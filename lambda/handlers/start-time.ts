import type { CloudFormationCustomResourceEvent } from 'aws-lambda';
import { answerCloudFormation } from '../stage/custom-resource';

/** A custom resource whose id is the time at which it was created, in epoch seconds. */
export function handler(event: CloudFormationCustomResourceEvent): Promise<void> {
  return answerCloudFormation(event, String(Math.floor(Date.now() / 1000)));
}
