import { createHash } from 'node:crypto';
import { LOCAL_ACCOUNT, LOCAL_REGION } from '../environment';

export function localArn(service: string, resource: string): string {
  return `arn:aws:${service}:${LOCAL_REGION}:${LOCAL_ACCOUNT}:${resource}`;
}

export function queueUrl(endpoint: string, name: string): string {
  return `${endpoint}/${LOCAL_ACCOUNT}/${name}`;
}

/** The name at the end of a queue's ARN or URL. */
export function queueNameOf(queue: string): string {
  return queue.split(/[:/]/).at(-1) as string;
}

/** Stands in for the name that CloudFormation would make up. It is legal for any kind of resource. */
export function generatedName(stackName: string, logicalId: string): string {
  const hash = createHash('sha256').update(`${stackName}/${logicalId}`).digest('hex').slice(0, 8);
  return `${stackName.slice(0, 16)}-${logicalId.replace(/[0-9A-F]{8}$/, '').slice(-32)}-${hash}`.toLowerCase();
}

/** For each type of resource: the property that names it, and its ARN. */
export const NAMING: Record<string, { readonly property: string; arn(name: string): string }> = {
  'AWS::DynamoDB::GlobalTable': { property: 'TableName', arn: (name) => localArn('dynamodb', `table/${name}`) },
  'AWS::DynamoDB::Table': { property: 'TableName', arn: (name) => localArn('dynamodb', `table/${name}`) },
  'AWS::IAM::Role': { property: 'RoleName', arn: (name) => `arn:aws:iam::${LOCAL_ACCOUNT}:role/${name}` },
  'AWS::Kinesis::Stream': { property: 'Name', arn: (name) => localArn('kinesis', `stream/${name}`) },
  'AWS::Lambda::Function': { property: 'FunctionName', arn: (name) => localArn('lambda', `function:${name}`) },
  'AWS::Logs::LogGroup': { property: 'LogGroupName', arn: (name) => localArn('logs', `log-group:${name}:*`) },
  'AWS::S3::Bucket': { property: 'BucketName', arn: (name) => `arn:aws:s3:::${name}` },
  'AWS::SQS::Queue': { property: 'QueueName', arn: (name) => localArn('sqs', name) },
  'AWS::SSM::Parameter': { property: 'Name', arn: (name) => localArn('ssm', `parameter/${name.replace(/^\//, '')}`) },
};

export function pseudoParameters(stackName: string): Record<string, unknown> {
  return {
    'AWS::AccountId': LOCAL_ACCOUNT,
    'AWS::NotificationARNs': [],
    'AWS::Partition': 'aws',
    'AWS::Region': LOCAL_REGION,
    'AWS::StackId': localArn('cloudformation', `stack/${stackName}/local`),
    'AWS::StackName': stackName,
    'AWS::URLSuffix': 'amazonaws.com',
  };
}

/**
 * Stands in for what only an account knows, such as another app's export. Where its label says that it is the ARN of
 * something that can be emulated, it has that form, since templates cut names out of ARNs.
 */
export function externalValue(label: string): string {
  const name = generatedName('external', label.replace(/[^a-z0-9]/gi, ''));
  const types = ['AWS::SQS::Queue', 'AWS::S3::Bucket', 'AWS::DynamoDB::Table', 'AWS::Kinesis::Stream'];
  const type = types.find((each) => new RegExp(`${each.split('::')[2]}.*arn`, 'i').test(label));
  return NAMING[type ?? '']?.arn(name) ?? name;
}
