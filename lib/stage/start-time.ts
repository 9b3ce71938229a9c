import { CustomResource, RemovalPolicy } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { report } from '../validation/problems';
import { builtInHandler } from './bundle';
import { createFunction } from './function';

/** `latest` is the time of the stage's first deployment, so that a later update or replacement skips nothing. */
export type StartingPosition = 'oldest' | 'latest' | Date;

/** The time to start at, in epoch seconds, or `undefined` for the oldest record. */
export function startTimeOf(stage: Construct, position: StartingPosition = 'oldest'): string | undefined {
  if (position === 'oldest') return undefined;
  if (position === 'latest') return firstDeploymentTime(stage);
  if (position instanceof Date && position.getTime() >= 0) return String(Math.floor(position.getTime() / 1000));
  const fix = "Give 'oldest', 'latest' or a valid Date.";
  report(stage, { code: 'UNKNOWN_CHOICE', setting: 'startingPosition', value: position, fix });
  return undefined;
}

/** A time taken at synthesis would replace the mapping on every deployment. */
function firstDeploymentTime(stage: Construct): string {
  const scope = new Construct(stage, 'StartTime');
  const code = Code.fromAsset(builtInHandler('start-time'));
  const provider = createFunction(scope, code, { memorySize: 128 }, RemovalPolicy.DESTROY);
  return new CustomResource(scope, 'Resource', {
    resourceType: 'Custom::TailraceStartTime',
    serviceToken: provider.functionArn,
  }).ref;
}
