import { runSimulation, runUnsafeSimulation } from '@cloud-copilot/iam-simulate';
import { ofType } from '../../../lib/local/app/local-app';
import { LOCAL_ACCOUNT } from '../../../lib/local/environment';
import { keyArnOf } from './needs';

/** What CDK gives a new key, and KMS one made by hand: the account's own policies decide. */
const KEY_POLICY = policyOf([
  { Principal: { AWS: `arn:aws:iam::${LOCAL_ACCOUNT}:root` }, Effect: 'Allow', Action: 'kms:*', Resource: '*' },
]);

/** A function's role, as one statement for each action on each resource. */
export function grantsOf({ resources }, functionName) {
  const { properties } = ofType(resources, 'AWS::Lambda::Function').find(({ name }) => name === functionName);
  const role = ofType(resources, 'AWS::IAM::Role').find(({ name }) => properties.Role.endsWith(`/${name}`));
  if (role.properties.ManagedPolicyArns || role.properties.Policies) throw new Error(`${role.path} has other policies`);
  return ofType(resources, 'AWS::IAM::Policy', 'AWS::IAM::ManagedPolicy')
    .filter((policy) => policy.properties.Roles.includes(role.name))
    .flatMap((policy) => policy.properties.PolicyDocument.Statement)
    .flatMap((statement) =>
      [statement.Action]
        .flat()
        .flatMap((Action) =>
          [statement.Resource].flat().map((arn) => ({ ...statement, Action, Resource: keyArnOf(arn) })),
        ),
    );
}

/** The needs that IAM would refuse. */
export async function refused(grants, needs) {
  const verdicts = await Promise.all(needs.map((need) => allows(grants, need)));
  return needs.filter((_, index) => !verdicts[index]).map(({ action, resource }) => `${action} on ${resource}`);
}

/** The grants that answer no need. An action with a wildcard is always one of them. */
export async function unused(grants, needs) {
  const idle = [];
  for (const grant of grants) {
    const candidates = needs.filter(({ action }) => action === grant.Action);
    if ((await refused([grant], candidates)).length === candidates.length)
      idle.push(`${grant.Action} on ${grant.Resource}`);
  }
  return idle;
}

async function allows(grants, { action, resource, context = {}, isUncatalogued }) {
  const simulation = {
    identityPolicies: [{ name: 'role', policy: policyOf(grants) }],
    serviceControlPolicies: [],
    resourceControlPolicies: [],
    resourcePolicy: action.startsWith('kms:') ? KEY_POLICY : undefined,
    request: {
      principal: `arn:aws:iam::${LOCAL_ACCOUNT}:role/function`,
      action,
      resource: { accountId: LOCAL_ACCOUNT, resource },
      contextVariables: context,
    },
  };
  if (isUncatalogued) return runUnsafeSimulation(simulation, {}) === 'Allowed';
  const response = await runSimulation(simulation, {});
  if (response.resultType === 'error') throw new Error(`${action} on ${resource}: ${JSON.stringify(response.errors)}`);
  return response.overallResult === 'Allowed';
}

function policyOf(Statement) {
  return { Version: '2012-10-17', Statement };
}
