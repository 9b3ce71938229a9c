import { DescribeTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { CloudFormationCustomResourceEvent } from 'aws-lambda';
import { clientConfig } from '../aws/connection';
import { answerCloudFormation } from '../stage/custom-resource';

export interface StartTimeProperties {
  /** In epoch seconds. Without it, the time at which the resource is created. */
  readonly Time?: string;
  /** If it exists, the start is the oldest record: a later one would skip what came after its checkpoints. */
  readonly OldTable?: string;
}

/** Kinesis takes a time before a shard's oldest record for that record. */
const LONG_AGO = '1';

/** A custom resource whose id is the time at which a stage starts to read, in epoch seconds. It never changes. */
export async function handler(event: CloudFormationCustomResourceEvent): Promise<void> {
  const { Time = String(Math.floor(Date.now() / 1000)), OldTable } = event.ResourceProperties as StartTimeProperties;
  if (event.RequestType !== 'Create' || !OldTable) return answerCloudFormation(event, Time);
  return tableExists(OldTable).then(
    (exists) => answerCloudFormation(event, exists ? LONG_AGO : Time),
    (error: Error) => answerCloudFormation(event, Time, `Cannot look for table ${OldTable}: ${error.message}`),
  );
}

async function tableExists(TableName: string): Promise<boolean> {
  const client = new DynamoDBClient(clientConfig({}));
  try {
    await client.send(new DescribeTableCommand({ TableName }));
    return true;
  } catch (error) {
    if ((error as Error).name === 'ResourceNotFoundException') return false;
    throw error;
  } finally {
    client.destroy();
  }
}
