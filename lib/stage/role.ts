import { Names, Stack } from 'aws-cdk-lib';
import { type CfnRole, type IRole, ManagedPolicy, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import type { FunctionSettings } from './function';

/** The role to give a function, and to add its grants to. */
export function executionRole(scope: Construct, settings: FunctionSettings): IRole {
  const role = settings.role ?? new Role(scope, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
  if (settings.vpc) {
    role.addManagedPolicy(ManagedPolicy.fromAwsManagedPolicyName('service-role/AWSLambdaVPCAccessExecutionRole'));
  }
  return Role.isRole(role) && Stack.of(role) !== Stack.of(scope) ? withPolicyIn(scope, role) : role;
}

/** A role's own policy is in the role's stack, which cannot name the resources of a stack that depends on it. */
function withPolicyIn(scope: Construct, role: Role): IRole {
  // CDK cannot find the name in a `roleArn` that is one token, if the role has a path.
  const { path = '/' } = role.node.defaultChild as CfnRole;
  const arn = Stack.of(role).formatArn({ service: 'iam', region: '', resource: `role${path}${role.roleName}` });
  return Role.fromRoleArn(scope, 'Role', arn, {
    defaultPolicyName: Names.uniqueResourceName(scope, { maxLength: 128 }),
  });
}
