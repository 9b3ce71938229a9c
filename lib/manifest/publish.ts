import { Stack } from 'aws-cdk-lib';
import { CfnParameter } from 'aws-cdk-lib/aws-ssm';
import { topStack, type Workspace } from '../pipeline/workspace';
import type { Stage } from '../stage/stage';
import type { Stream } from '../stream/stream';
import { MANIFEST_FORMAT, manifestPath, type StageEntry, type StreamEntry } from './entries';

export type Member = Stream | Stage;

type Details = Omit<StreamEntry, 'id' | 'path'> | Omit<StageEntry, 'id' | 'path'>;

interface Roll {
  readonly members: Member[];
  readonly listeners: ((member: Member) => void)[];
}

const rolls = new WeakMap<Workspace, Roll>();

/** A stream or stage calls it once, when it is complete. */
export function publishEntry(member: Member, details: Details): void {
  const { id, path, addr } = member.node;
  new CfnParameter(member, 'Manifest', {
    name: manifestPath(topStack(member).stackName) + addr,
    description: 'Read by the tailrace command',
    type: 'String',
    // Free up to 4 KB, which only a stage with a full environment passes.
    tier: 'Intelligent-Tiering',
    value: Stack.of(member).toJsonString({ format: MANIFEST_FORMAT, id, path, ...details }),
  });
  const { members, listeners } = rollOf(member.workspace);
  members.push(member);
  for (const listener of listeners) listener(member);
}

/** Calls `listener` for each stream and stage of a pipeline: at once for those that it has, and later for the rest. */
export function forEachMember(workspace: Workspace, listener: (member: Member) => void): void {
  const { members, listeners } = rollOf(workspace);
  listeners.push(listener);
  for (const member of members) listener(member);
}

function rollOf(workspace: Workspace): Roll {
  const roll = rolls.get(workspace) ?? { members: [], listeners: [] };
  rolls.set(workspace, roll);
  return roll;
}
