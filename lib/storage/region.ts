import { type IResource, Stack, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { report } from '../validation/problems';

/** Lambda reads only the queues and streams of its own region, and a handler writes only to those. */
export function checkRegion(stage: Construct, setting: string, value: unknown, { env }: IResource): void {
  const { region } = Stack.of(stage);
  if (!differ(env.region, region)) return;
  const fix = `It is in ${env.region}, and the stage is in ${region}. Give the stack that region: a local run takes its default from CDK_DEFAULT_REGION.`;
  report(stage, { code: 'WRONG_REGION', setting, value, fix });
}

/** Whether two accounts or regions are known to differ. */
export function differ(one: string, other: string): boolean {
  return !Token.isUnresolved(one) && !Token.isUnresolved(other) && one !== other;
}
