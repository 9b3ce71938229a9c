import { join } from 'node:path';
import { CfnParameter, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Match, Template } from 'aws-cdk-lib/assertions';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Schedule } from 'aws-cdk-lib/aws-events';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Stream as KinesisStream } from 'aws-cdk-lib/aws-kinesis';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { Origin, Pipeline, QueueSource } from '../../../lib';
import { newStack, problemsOf } from '../../support/stacks';

const env = { account: '111111111111', region: 'eu-west-1' };
const STRICT = { '@aws-cdk/core:validateAgainstDefaultRules': true, '@aws-cdk/core:enablePartitionLiterals': true };
const entry = join(__dirname, '../../../examples/http-origin/orders.ts');

function build(props = {}, pipelineProps = (_stack) => ({})) {
  const stack = newStack({ env }, STRICT);
  const pipeline = new Pipeline(stack, 'Web', pipelineProps(stack));
  const own = typeof props === 'function' ? props(stack) : props;
  const source = new QueueSource(pipeline, 'Inbox', { to: pipeline.addStream('Clicks'), ...own });
  return { stack, source, template: () => Template.fromStack(stack) };
}

/** Each token stands as `?`. */
const flatten = (value) =>
  value['Fn::Join']?.[1].map((part) => (typeof part === 'string' ? part : '?')).join('') ?? value;
const configOf = (stage) =>
  JSON.parse(flatten(Stack.of(stage).resolve(stage.function.node.defaultChild.environment).variables.TAILRACE_CONFIG));
const statementsOf = (role) => Stack.of(role).resolve(role.node.findChild('DefaultPolicy').document).Statement;
const actionsOf = (role) => statementsOf(role).flatMap(({ Action }) => Action);
const codesOf = (scope) => problemsOf(scope).map((problem) => problem.match(/^\w+: \S+/)[0]);
const alarmsOf = (stage) => stage.alarms.map(({ node }) => node.id.replace(/Alarm$/, '')).sort();

describe('a queue source with default settings', () => {
  const { stack, source, template: synthesize } = build();
  const sender = new Role(stack, 'Sender', { assumedBy: new ServicePrincipal('ec2.amazonaws.com') });
  source.grantSend(sender);
  const template = synthesize();

  test('has two queues that are encrypted, TLS only and retained, under stable ids', () => {
    template.allResources('AWS::SQS::Queue', {
      DeletionPolicy: 'Retain',
      Properties: { SqsManagedSseEnabled: true, MessageRetentionPeriod: 1_209_600, MaximumMessageSize: 1_048_576 },
    });
    const tlsOnly = { Effect: 'Deny', Condition: { Bool: { 'aws:SecureTransport': 'false' } } };
    template.resourcePropertiesCountIs('AWS::SQS::QueuePolicy', { PolicyDocument: { Statement: [tlsOnly] } }, 2);
    expect(Object.keys(template.findResources('AWS::SQS::Queue'))).toEqual([
      'WebInboxDeadLetterQueue3693C255',
      'WebInboxQueue0B6631AF',
    ]);
  });

  test('rides out an outage', () => {
    template.hasResourceProperties('AWS::SQS::Queue', {
      VisibilityTimeout: 361,
      RedrivePolicy: { maxReceiveCount: 1000 },
    });
    template.hasResourceProperties('AWS::Lambda::EventSourceMapping', {
      BatchSize: 1000,
      MaximumBatchingWindowInSeconds: 1,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
      ScalingConfig: { MaximumConcurrency: 10 },
    });
    expect(alarmsOf(source)).toEqual([
      'DeadLetterQueue',
      'DeadLetters',
      'Errors',
      'Held',
      'OldestMessage',
      'ThrottledWrites',
    ]);
  });

  test('keeps large messages in a folder that outlives the queues, and lets senders write only there', () => {
    expect(configOf(source).largeMessages).toEqual({ bucket: '?', prefix: 'large-messages/Inbox/' });
    template.hasResourceProperties('AWS::S3::Bucket', {
      LifecycleConfiguration: {
        Rules: Match.arrayWith([{ Prefix: 'large-messages/Inbox/', ExpirationInDays: 35, Status: 'Enabled' }]),
      },
    });
    const puts = statementsOf(sender).filter(({ Action }) => Action.includes('s3:PutObject'));
    expect(puts.map(({ Resource }) => flatten(Resource))).toEqual(['?/large-messages/Inbox/*']);
    expect(actionsOf(sender)).toContain('sqs:SendMessage');
  });

  test('may do nothing more than it needs', () => {
    expect([...new Set(actionsOf(source.function.role))].sort()).toEqual([
      'dynamodb:GetItem',
      'dynamodb:PutItem',
      'kinesis:PutRecords',
      'logs:CreateLogStream',
      'logs:PutLogEvents',
      's3:DeleteObject',
      's3:GetObject',
      's3:ListBucket',
      's3:PutObject',
      'sqs:ChangeMessageVisibility',
      'sqs:DeleteMessage',
      'sqs:GetQueueAttributes',
      'sqs:ReceiveMessage',
    ]);
  });
});

test('the visibility timeout follows the timeout and the batching window', () => {
  const { source } = build({ batchingWindow: Duration.minutes(1) }, () => ({ timeout: Duration.minutes(2) }));
  expect(source.queue.node.defaultChild.visibilityTimeout).toBe(6 * 120 + 60);
});

test('a FIFO source has FIFO queues, small batches and the group as its key', () => {
  const { source, template } = build({ queueName: 'orders.fifo' });
  template().resourcePropertiesCountIs('AWS::SQS::Queue', { FifoQueue: true }, 2);
  expect(source.mapping.node.defaultChild).toMatchObject({ batchSize: 10, maximumBatchingWindowInSeconds: undefined });
  expect(configOf(source)).toMatchObject({ fifo: true, partitionKey: { messageGroup: true } });
});

test("the pipeline's key, VPC and removal policy apply", () => {
  const { source, template: synthesize } = build({ largeMessages: { prefix: '' } }, (stack) => ({
    encryptionKey: new Key(stack, 'Key'),
    vpc: new Vpc(stack, 'Vpc', { maxAzs: 1 }),
    removalPolicy: RemovalPolicy.DESTROY,
  }));
  const template = synthesize();
  template.allResources('AWS::SQS::Queue', {
    DeletionPolicy: 'Delete',
    Properties: { KmsMasterKeyId: Match.anyValue() },
  });
  template.hasResourceProperties('AWS::Lambda::Function', { VpcConfig: Match.anyValue(), Runtime: 'nodejs24.x' });
  expect(actionsOf(source.function.role)).toEqual(expect.arrayContaining(['kms:Decrypt', 'kms:GenerateDataKey']));
  expect(source.largeMessages.bucket === source.workspace.workBucket).toBe(false);
  expect(source.largeMessages.bucket.encryptionKey.node.id).toBe('Key');
});

describe('an existing queue', () => {
  test.each([
    ['orders', '111111111111:orders'],
    ['arn:aws:sqs:eu-west-1:222222222222:orders.fifo', '222222222222:orders.fifo'],
    ['https://sqs.eu-west-1.amazonaws.com/222222222222/orders', '222222222222:orders'],
    ['https://eu-west-1.queue.amazonaws.com/111111111111/orders.fifo/', '111111111111:orders.fifo'],
    ['https://vpce-0a1b-2c.sqs.eu-west-1.vpce.amazonaws.com/111111111111/orders', '111111111111:orders'],
  ])('is found by %s', (queue, place) => {
    const { stack, source } = build({ queue });
    expect(problemsOf(stack)).toEqual([]);
    expect(configOf(source)).toMatchObject({
      queueArn: `arn:aws:sqs:eu-west-1:${place}`,
      queueUrl: `https://sqs.eu-west-1.?/${place.replace(':', '/')}`,
      fifo: place.endsWith('.fifo'),
      firstRetrySeconds: 300,
    });
    expect(source.function.timeout.toSeconds()).toBe(15);
    expect(alarmsOf(source).includes('OldestMessage')).toBe(place.startsWith(env.account));
  });

  test.each([
    () => 'orders.fifo',
    () => 'https://sqs.eu-west-1.amazonaws.com/222222222222/orders.fifo',
    (stack) => Queue.fromQueueArn(stack, 'Queue', stack.formatArn({ service: 'sqs', resource: 'orders.fifo' })),
  ])('is known to be FIFO in a stack with no account or region (%#)', (queue) => {
    const stack = newStack();
    const source = new QueueSource(stack, 'Inbox', { queue: queue(stack), to: new KinesisStream(stack, 'Out') });
    expect(problemsOf(stack)).toEqual([]);
    expect(configOf(source)).toMatchObject({ fifo: true, queueArn: expect.stringMatching(/:orders\.fifo$/) });
  });

  test('works alone, in another account, with its own key, stream and bucket', () => {
    const stack = newStack({ env }, STRICT);
    const keyArn = 'arn:aws:kms:eu-west-1:222222222222:key/1234abcd-12ab-34cd-56ef-1234567890ab';
    const source = new QueueSource(stack, 'Inbox', {
      queue: 'arn:aws:sqs:eu-west-1:222222222222:orders',
      visibilityTimeout: Duration.minutes(10),
      encryptionKey: Key.fromKeyArn(stack, 'Key', keyArn),
      to: KinesisStream.fromStreamArn(stack, 'Out', 'arn:aws:kinesis:eu-west-1:111111111111:stream/out'),
      largeMessages: { bucket: Bucket.fromBucketName(stack, 'Big', 'big-payloads') },
    });
    Template.fromStack(stack).resourceCountIs('AWS::SQS::Queue', 0);
    expect(configOf(source)).toMatchObject({
      firstRetrySeconds: 600,
      largeMessages: { bucket: 'big-payloads', prefix: '' },
    });
    expect(statementsOf(source.function.role)).toEqual(
      expect.arrayContaining([
        { Effect: 'Allow', Action: 'kms:Decrypt', Resource: keyArn },
        { Effect: 'Allow', Action: 's3:GetObject', Resource: 'arn:aws:s3:::big-payloads/*' },
      ]),
    );
  });

  test('from another stack brings its dead-letter queue and its visibility timeout', () => {
    const { source, template } = build((stack) => {
      const other = new Stack(stack.node.root, 'Other', { env });
      const deadLetterQueue = { queue: new Queue(other, 'Dead'), maxReceiveCount: 100 };
      return { queue: new Queue(other, 'Queue', { deadLetterQueue, visibilityTimeout: Duration.seconds(90) }) };
    });
    template().hasResourceProperties('AWS::Lambda::Function', { Timeout: 45 });
    expect(source.deadLetterQueue.node.id).toBe('Dead');
    expect(alarmsOf(source)).toContain('DeadLetterQueue');
  });
});

const TOO_SHORT = ['VISIBILITY_TOO_SHORT: visibilityTimeout'];
const parameter = (stack) => new CfnParameter(stack, 'Parameter').valueAsString;

test.each([
  [(stack) => ({ queue: new Queue(stack, 'Q'), timeout: Duration.minutes(2) }), TOO_SHORT],
  [
    { visibilityTimeout: Duration.seconds(30), timeout: Duration.seconds(10), batchingWindow: Duration.minutes(1) },
    TOO_SHORT,
  ],
  [
    (stack) => ({ queue: new Queue(stack, 'Q'), visibilityTimeout: Duration.hours(1) }),
    ['NO_EFFECT: visibilityTimeout'],
  ],
  [
    { fifo: true, batchSize: 11, batchingWindow: Duration.seconds(1) },
    ['NO_EFFECT: batchingWindow', 'OUT_OF_RANGE: batchSize'],
  ],
  [{ batchSize: 11, batchingWindow: Duration.seconds(0) }, ['OUT_OF_RANGE: batchSize']],
  [{ fifo: true, queueName: 'orders', maxConcurrency: 1 }, ['BAD_NAME: queueName', 'OUT_OF_RANGE: maxConcurrency']],
  [{ fifo: false, queueName: 'orders.fifo' }, ['BAD_NAME: queueName']],
  [{ queue: 'orders', fifo: true, queueName: 'x' }, ['NO_EFFECT: queueName', 'CONFLICT: fifo']],
  [(stack) => ({ fifo: true, deadLetterQueue: new Queue(stack, 'Q') }), ['CONFLICT: deadLetterQueue']],
  [{ queue: 'arn:aws:sns:eu-west-1:111111111111:orders' }, ['BAD_NAME: queue']],
  [{ queue: '' }, ['BAD_NAME: queue']],
  [{ queue: 'https://sqs.us-east-1.amazonaws.com/111111111111/orders' }, ['WRONG_REGION: queue']],
  [(stack) => ({ queue: parameter(stack) }), ['UNRESOLVED_VALUE: queue']],
  [(stack) => ({ queue: `arn:aws:sqs:${stack.region}:222222222222:${parameter(stack)}` }), []],
  [{ partitionKey: '$.user.id' }, ['BAD_FIELD_PATH: partitionKey']],
  [{ partitionKey: { name: 'a' } }, ['UNKNOWN_CHOICE: partitionKey']],
  [{ to: undefined }, ['REQUIRED: to']],
])('mistakes are reported together (%#)', (props, codes) => {
  expect(codesOf(build(props).stack)).toEqual(codes);
});

describe('an origin', () => {
  test('works alone, on a schedule, with access to its own state item', () => {
    const stack = newStack({ env }, STRICT);
    const origin = new Origin(stack, 'Api', {
      entry,
      to: new KinesisStream(stack, 'Out'),
      schedule: Schedule.rate(Duration.hours(1)),
      encryptionKey: new Key(stack, 'Key'),
      vpc: new Vpc(stack, 'Vpc', { maxAzs: 1 }),
    });
    Template.fromStack(stack).hasResourceProperties('AWS::Events::Rule', {
      ScheduleExpression: 'rate(1 hour)',
      Targets: [{ Input: '{"tailrace":"sweep"}' }],
    });
    expect(configOf(origin)).toMatchObject({ kind: 'origin', maxBatchSize: 1000 });
    expect(statementsOf(origin.function.role).find(({ Action }) => Action.includes('dynamodb:PutItem'))).toMatchObject({
      Action: ['dynamodb:GetItem', 'dynamodb:PutItem'],
      Condition: { 'ForAllValues:StringEquals': { 'dynamodb:LeadingKeys': ['Api'] } },
    });
    expect(origin.workspace.stateTable.encryptionKey.node.id).toBe('Key');
  });

  test('reports its mistakes together', () => {
    const stack = newStack();
    new Origin(stack, 'Api', { entry: 'missing.ts', maxBatchSize: 0, partitionKey: 'items[0]' });
    expect(codesOf(stack).sort()).toEqual([
      'BAD_FIELD_PATH: partitionKey',
      'ENTRY_NOT_FOUND: entry',
      'OUT_OF_RANGE: maxBatchSize',
      'REQUIRED: to',
    ]);
  });
});
