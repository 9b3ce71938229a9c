import type { CfnResource, Resource, Stack } from 'aws-cdk-lib';

const createdIn = new WeakMap<Stack, CfnResource[]>();

/** Keeps CloudFormation from creating more than `atOnce` of a stack's resources of this type at a time. */
export function createInTurn(resource: Resource, atOnce: number): void {
  const own = resource.node.defaultChild as CfnResource;
  const earlier = createdIn.get(resource.stack) ?? [];
  const previous = earlier.filter(({ cfnResourceType }) => cfnResourceType === own.cfnResourceType).at(-atOnce);
  if (previous) own.node.addDependency(previous);
  createdIn.set(resource.stack, [...earlier, own]);
}
