import { randomUUID } from 'node:crypto';
import { CreateTableCommand, DynamoDBClient, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import { CreateStreamCommand, KinesisClient, waitUntilStreamExists } from '@aws-sdk/client-kinesis';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { clientConfig } from '../../lambda/aws/connection';
import { STATE_KEY } from '../../lambda/aws/state';

// The global setup points these at the emulators, which all test files share: hence the unique names.
export const kinesis = new KinesisClient(clientConfig({}));
export const dynamoDb = new DynamoDBClient(clientConfig({}));
export const s3 = new S3Client(clientConfig({}));

export const uniqueName = (kind) => `${kind}-${randomUUID()}`;

const quickly = { maxWaitTime: 30, minDelay: 0.01, maxDelay: 0.1 };

export async function createStream(ShardCount = 1) {
  const StreamName = uniqueName('stream');
  await kinesis.send(new CreateStreamCommand({ StreamName, ShardCount }));
  await waitUntilStreamExists({ client: kinesis, ...quickly }, { StreamName });
  return StreamName;
}

export async function createBucket() {
  const Bucket = uniqueName('bucket');
  await s3.send(new CreateBucketCommand({ Bucket }));
  return Bucket;
}

export async function createTable(partitionKey = STATE_KEY.partition, sortKey = STATE_KEY.sort) {
  const TableName = uniqueName('table');
  const keys = [partitionKey, sortKey].filter(Boolean);
  await dynamoDb.send(
    new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      KeySchema: keys.map((AttributeName, index) => ({ AttributeName, KeyType: index ? 'RANGE' : 'HASH' })),
      AttributeDefinitions: keys.map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
    }),
  );
  await waitUntilTableExists({ client: dynamoDb, ...quickly }, { TableName });
  return TableName;
}
