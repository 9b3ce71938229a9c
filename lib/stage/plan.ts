import { ArnFormat, Stack, Token } from 'aws-cdk-lib';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import type { StageKind } from '../../lambda/stage/config';
import { placeOf } from '../../lambda/steps/check';
import type { Plan } from '../../lambda/steps/plan';
import type { SecretReference } from '../../lambda/steps/secrets';
import { report } from '../validation/problems';

/** Reports the issues in the config of an entry's stages, and grants their secrets. */
export function applyPlan(stage: Construct & IGrantable, kind: StageKind, plan: Plan): void {
  if (plan.kind !== kind) {
    const fix = `Its handler is of the kind ${plan.kind}, and this stage is of the kind ${kind}.`;
    report(stage, { code: 'WRONG_HANDLER', setting: 'entry', value: {}, fix });
  }
  for (const issue of plan.issues) {
    report(stage, { code: issue.code, setting: placeOf(issue), value: issue.value, fix: issue.message });
  }
  for (const secret of plan.secrets) {
    const action = 'parameterName' in secret ? 'ssm:GetParameter' : 'secretsmanager:GetSecretValue';
    Grant.addToPrincipal({ grantee: stage, actions: [action], resourceArns: arnsOf(Stack.of(stage), secret) });
  }
}

function arnsOf(stack: Stack, secret: SecretReference): string[] {
  if ('secretArn' in secret) return [secret.secretArn];
  if ('secretName' in secret) {
    // Secrets Manager ends each ARN with six random characters.
    const resourceName = `${secret.secretName}-??????`;
    const arnFormat = ArnFormat.COLON_RESOURCE_NAME;
    return [stack.formatArn({ service: 'secretsmanager', resource: 'secret', resourceName, arnFormat })];
  }
  const name = secret.parameterName;
  // Only a deployment knows whether such a name starts with a slash.
  const paths = Token.isUnresolved(name) ? [name, `/${name}`] : [name.replace(/^\/?/, '/')];
  return paths.map((path) => stack.formatArn({ service: 'ssm', resource: `parameter${path}` }));
}
