import { CustomResource, RemovalPolicy } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { Grant } from 'aws-cdk-lib/aws-iam';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import type { StartTimeProperties } from '../../lambda/handlers/start-time';
import { report } from '../validation/problems';
import { builtInHandler } from './bundle';
import { createFunction } from './function';
import type { TakeOver } from './take-over';

/** `latest` is the time of the stage's first deployment, so that a later update or replacement skips nothing. */
export type StartingPosition = 'oldest' | 'latest' | Date;

/** The time to start at, in epoch seconds, or `undefined` for the oldest record. */
export function startTimeOf(
  stage: Construct,
  position: StartingPosition = 'oldest',
  takeOver?: TakeOver,
): string | undefined {
  const reject = (code: string, fix: string): undefined => {
    report(stage, { code, setting: 'startingPosition', value: position, fix });
  };
  if (position === 'oldest') return undefined;
  if (position !== 'latest' && !(position instanceof Date && position.getTime() >= 0)) {
    return reject('UNKNOWN_CHOICE', "Give 'oldest', 'latest' or a valid Date.");
  }
  if (position instanceof Date && position.getTime() > Date.now()) {
    return reject('OUT_OF_RANGE', "Lambda refuses a time in the future. Give an earlier one, or 'latest'.");
  }
  const time = position === 'latest' ? undefined : String(Math.floor(position.getTime() / 1000));
  if (!takeOver) return time ?? decideOnDeployment(stage);
  if (!takeOver.optional) {
    return reject(
      'CONFLICT',
      'With takeOver it would skip the records that came after the old checkpoints. Remove it.',
    );
  }
  return decideOnDeployment(stage, time, 'kclTable' in takeOver ? takeOver.kclTable : takeOver.lifionTable);
}

/** Decided once: a time taken at synthesis would replace the mapping on every deployment. */
function decideOnDeployment(stage: Construct, time?: string, oldTable?: ITable): string {
  const scope = new Construct(stage, 'StartTime');
  const code = Code.fromAsset(builtInHandler('start-time'));
  const provider = createFunction(scope, code, { memorySize: 128 }, RemovalPolicy.DESTROY);
  if (oldTable) {
    oldTable.encryptionKey?.grantDecrypt(provider);
    Grant.addToPrincipal({ grantee: provider, actions: ['dynamodb:DescribeTable'], resourceArns: [oldTable.tableArn] });
  }
  return new CustomResource(scope, 'Resource', {
    resourceType: 'Custom::TailraceStartTime',
    serviceToken: provider.functionArn,
    properties: { Time: time, OldTable: oldTable?.tableName } satisfies StartTimeProperties,
  }).ref;
}
