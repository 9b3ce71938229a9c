import { Stack } from 'aws-cdk-lib';
import { Grant, type IGrantable, type IIdentity, Policy } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { MAPPING_FAILURES_PREFIX } from '../../lambda/shards/config';
import { manifestPath } from '../manifest/entries';
import { forEachMember, type Member } from '../manifest/publish';
import { topStack, type Workspace } from '../pipeline/workspace';
import type { Stage } from '../stage/stage';
import { grantObjects } from '../storage/bucket';
import { grantState } from '../storage/state-table';
import type { Stream } from '../stream/stream';
import { accesses } from '../topology/registry';
import { isQueueSource, isStream } from './members';

/**
 * Grants what `tailrace put`, `tail`, `status` and `dead-letters` call, and reading the stages' logs. It covers the
 * streams and stages that are added later, too. A stream from outside the pipeline may only be read.
 */
export function grantOnCall(workspace: Workspace, grantee: IGrantable): void {
  forEachMember(workspace, (member) => {
    const holder = holderFor(member, grantee);
    grantManifest(holder, member);
    if (isStream(member)) grantStream(holder, member, true);
    else grantStage(holder, member);
  });
}

/**
 * A role in the pipeline's stack cannot name the resources of a stack that depends on that one. Those grants go into a
 * policy beside the resources.
 */
function holderFor(member: Member, grantee: IGrantable): IGrantable {
  const principal = grantee.grantPrincipal;
  if (!Construct.isConstruct(principal) || !('attachInlinePolicy' in principal)) return grantee;
  const home = Stack.of(principal);
  if (home === Stack.of(member) || topStack(home) !== topStack(member.workspace)) return grantee;
  const id = `OnCall${principal.node.addr.slice(2, 10)}`;
  const policy = (member.node.tryFindChild(id) as Policy | undefined) ?? new Policy(member, id);
  (principal as unknown as IIdentity).attachInlinePolicy(policy);
  return policy;
}

function grantManifest(grantee: IGrantable, member: Member): void {
  const path = manifestPath(topStack(member).stackName);
  const arnOf = (name: string): string => Stack.of(member).formatArn({ service: 'ssm', resource: `parameter${name}` });
  const resourceArns = [arnOf(path.slice(0, -1)), arnOf(`${path}*`)];
  Grant.addToPrincipal({ grantee, actions: ['ssm:GetParametersByPath'], resourceArns });
}

function grantStage(grantee: IGrantable, stage: Stage): void {
  const { workspace } = stage;
  const allow = (resource: string, ...actions: string[]): Grant =>
    Grant.addToPrincipal({ grantee, actions, resourceArns: [resource] });
  // A stage deletes the dead letters that it replays, so no one else needs to change them, or its state.
  allow(stage.function.functionArn, 'lambda:InvokeFunction');
  allow(stage.logGroup.logGroupArn, 'logs:FilterLogEvents');
  grantObjects(grantee, stage.deadLetters, 'read');
  grantState(grantee, workspace.stateTable, stage.stageName, 'read', 'list');
  if (stage.inputs.length > 0) {
    grantObjects(grantee, { bucket: workspace.failureBucket, prefix: MAPPING_FAILURES_PREFIX }, 'read');
  }
  for (const stream of new Set([...stage.inputs, ...stage.outputs])) {
    if (stream.workspace !== workspace) grantStream(grantee, stream, false);
  }
  if (!isQueueSource(stage)) return;
  stage.grantSend(grantee);
  if (!stage.deadLetterQueue) return;
  const actions = ['GetQueueAttributes', 'ReceiveMessage', 'ChangeMessageVisibility', 'DeleteMessage'];
  allow(stage.deadLetterQueue.queueArn, ...actions.map((action) => `sqs:${action}`));
  stage.deadLetterQueue.encryptionMasterKey?.grantDecrypt(grantee);
}

function grantStream(grantee: IGrantable, stream: Stream, mayWrite: boolean): void {
  // A person on call is no part of the topology, and does not make an unread stream read.
  const known = [...(accesses.get(stream) ?? [])];
  stream.grantRead(grantee);
  if (mayWrite) stream.grantWrite(grantee);
  accesses.set(stream, known);
}
