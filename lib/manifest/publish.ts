import { Stack } from 'aws-cdk-lib';
import { CfnParameter } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';
import { topStack } from '../pipeline/workspace';
import { manifestPath, type StageEntry, type StreamEntry } from './entries';

type Details = Omit<StreamEntry, 'id' | 'path'> | Omit<StageEntry, 'id' | 'path'>;

export function publishEntry(construct: Construct, details: Details): void {
  const { id, path, addr } = construct.node;
  new CfnParameter(construct, 'Manifest', {
    name: manifestPath(topStack(construct).stackName) + addr,
    description: 'Read by the tailrace command',
    type: 'String',
    // Free up to 4 KB, which only a stage with a full environment passes.
    tier: 'Intelligent-Tiering',
    value: Stack.of(construct).toJsonString({ id, path, ...details }),
  });
}
