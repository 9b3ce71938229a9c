import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Annotations, App, Stage as Assembly, Fn, Stack } from 'aws-cdk-lib';
import { Match, Annotations as Notes } from 'aws-cdk-lib/assertions';
import { Table } from 'aws-cdk-lib/aws-dynamodb';
import { AccountPrincipal } from 'aws-cdk-lib/aws-iam';
import * as kinesis from 'aws-cdk-lib/aws-kinesis';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { KinesisEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import {
  Consumer,
  declareStore,
  describeTopology,
  Loader,
  mergeTopologies,
  Pipeline,
  QueueSource,
  topologyId,
} from 'tailrace';
import { newStack, problemsOf, temporaryFolder } from '../../support/stacks';
import { arrows } from './graphs';

const newApp = () => new App({ outdir: temporaryFolder(), analyticsReporting: false });
const pipelineIn = (scope, stackId, stackProps = {}, props = {}) =>
  new Pipeline(new Stack(scope, stackId, stackProps), 'Web', props);
const newFunction = (scope, id) =>
  new lambda.Function(scope, id, {
    runtime: lambda.Runtime.NODEJS_24_X,
    handler: 'a.b',
    code: lambda.Code.fromInline('0'),
  });
const consumer = (pipeline, id, from, to) =>
  new Consumer(pipeline, id, { from, to, function: newFunction(pipeline, `${id}Function`) });
const imported = (scope, account, name = 'orders') =>
  kinesis.Stream.fromStreamArn(scope, `In${account}`, `arn:aws:kinesis:eu-west-1:${account}:stream/${name}`);
const flow = (graphs) =>
  arrows(graphs)
    .filter((arrow) => !arrow.includes('localstore-'))
    .map((arrow) => arrow.replaceAll('Test/Web/', ''));
const nodesOf = (graphs) => graphs.flatMap(({ nodes }) => nodes);
const [ONE, TWO] = ['111111111111', '222222222222'];

describe('describing', () => {
  function example() {
    const web = new Pipeline(newStack(), 'Web');
    const orders = web.addStream('Orders', { streamName: 'orders' });
    const [returns, good, bad] = ['Returns', 'Good', 'Bad'].map((id) => web.addStream(id));
    new QueueSource(web, 'Inbox', { to: orders, queueName: 'orders' });
    consumer(web, 'Check', [orders, returns], { good, bad, worse: bad });
    new Loader(web, 'Lake', { from: good, bucket: Bucket.fromBucketName(web, 'Files', 'orders') });
    web.addStream('Spare');
    return web;
  }

  test("gives jackdaw's graphs, the same on every run and in the cloud assembly", () => {
    const graphs = describeTopology(example());
    expect(graphs.map(({ id, type, name }) => ({ id, type, name }))[0]).toEqual({
      id: topologyId('Web', 'stream-0'),
      type: 'stream',
      name: 'stream-0',
    });
    expect(
      graphs.map(({ nodes }) => nodes.map(({ type, name }) => `${type} ${name.replace('Test/Web/', '')}`)),
    ).toEqual([
      [
        'processor KSTREAM-MERGE-Check',
        'topic Bad',
        'processor Check',
        'topic Good',
        'source Inbox',
        'sink Lake',
        'topic Returns',
        'store localstore-Check',
        'store localstore-Lake',
        'topic orders',
        'topic s3:orders',
        'topic sqs:orders',
      ],
      ['topic Spare'],
    ]);
    expect(flow(graphs)).toEqual([
      'KSTREAM-MERGE-Check > Check',
      'Check > Bad',
      'Check > Good',
      'Good > Lake',
      'Inbox > orders',
      'Lake > s3:orders',
      'Returns > KSTREAM-MERGE-Check',
      'orders > KSTREAM-MERGE-Check',
      'sqs:orders > Inbox',
    ]);
    expect(graphs[0].edges.flatMap(({ route }) => route ?? [])).toEqual(['bad, worse', 'good']);
    for (const { id, type, name } of nodesOf(graphs))
      expect(id).toBe(topologyId(type === 'topic' ? 'topics' : 'Web', name));

    const { directory } = example().node.root.synth();
    expect(JSON.parse(readFileSync(join(directory, 'tailrace.topology.json'), 'utf8'))).toEqual(graphs);
  });

  test('pipelines with one id share no node, in one app or in several', () => {
    const app = newApp();
    const pipelines = [
      pipelineIn(app, 'A'),
      pipelineIn(app, 'B'),
      pipelineIn(newApp(), 'A', { stackName: 'Other' }),
      pipelineIn(newApp(), 'C', { env: { account: ONE } }),
      pipelineIn(newApp(), 'C', { env: { account: TWO } }),
    ];
    for (const web of pipelines) new QueueSource(web, 'Inbox', { to: web.addStream('Clicks') });
    const merged = mergeTopologies(...pipelines.map(describeTopology));
    expect(merged).toHaveLength(5);
    expect(new Set(nodesOf(merged).map(({ id }) => id)).size).toBe(15);
  });

  test('an app that names a stream and one that imports it are one picture', () => {
    const [shop, billing] = [pipelineIn(newApp(), 'Shop'), pipelineIn(newApp(), 'Billing')];
    new QueueSource(shop, 'Inbox', { to: shop.addStream('Orders', { streamName: 'orders' }) });
    consumer(billing, 'Charge', imported(billing, ONE));
    expect(mergeTopologies(describeTopology(shop), describeTopology(billing)).map(flow)).toEqual([
      ['Shop/Web/Inbox > orders', 'orders > Billing/Web/Charge', 'sqs:Shop/Web/Inbox/Queue > Shop/Web/Inbox'],
    ]);
  });

  test('a global store has a graph of its own, and a lookup in it is no loop', () => {
    const web = new Pipeline(newStack(), 'Web');
    const [clicks, prices] = [web.addStream('Clicks'), web.addStream('Prices')];
    const [enrich, keep] = [consumer(web, 'Enrich', clicks, prices), consumer(web, 'Keep', prices)];
    declareStore(Table.fromTableName(web, 'Latest', 'latest'), { filledBy: keep, usedBy: [enrich] });
    declareStore(Table.fromTableName(web, 'Seen', 'seen'), { usedBy: [enrich] });
    const graphs = describeTopology(web);
    expect(graphs.map((graph) => [graph.type, flow(graph)])).toEqual([
      ['stream', ['Clicks > Enrich', 'Enrich > Prices', 'globalstore-Latest > Enrich']],
      ['globalstore', ['Keep > globalstore-Latest', 'Prices > Keep']],
    ]);
    expect(arrows(graphs)).toContain('Test/Web/Enrich > localstore-Test/Web/Seen');
    expect(problemsOf(web.node.root)).toEqual([]);
  });
});

describe('loops', () => {
  const paths = (scope) =>
    problemsOf(scope.node.root).map((problem) => problem.replaceAll('Test/Web/', '').split('. ')[0]);

  function twoLoops(allowLoopsThrough) {
    const web = new Pipeline(newStack(), 'Web', { allowLoopsThrough });
    const [orders, retries] = [web.addStream('Orders'), web.addStream('Retries', { streamName: 'retries' })];
    consumer(web, 'Charge', [orders, retries], retries);
    consumer(web, 'Echo', orders, orders);
    return web;
  }
  const echo = "STREAM_LOOP: the path of records is 'Orders -> Echo -> Orders'";
  const retry = "STREAM_LOOP: the path of records is 'retries -> Charge -> retries'";

  test.each([
    [undefined, [retry, echo]],
    [['Retries'], [echo]],
    [['retries', 'Echo'], []],
    [['Retry', 'Orders', 'Charge'], ["UNKNOWN_CHOICE: allowLoopsThrough is 'Retry'"]],
  ])('allowing %j', (names, expected) => {
    expect(paths(twoLoops(names))).toEqual(expected);
  });

  test('one across stacks and CDK stages fails synthesis, once', () => {
    const app = newApp();
    const [a, b] = [pipelineIn(app, 'A'), pipelineIn(new Assembly(app, 'Prod'), 'B')];
    consumer(a, 'There', a.addStream('Out', { streamName: 'out' }), imported(a, ONE, 'back'));
    consumer(b, 'Back', b.addStream('Back1', { streamName: 'back' }), imported(b, ONE, 'out'));
    expect(paths(app)).toHaveLength(1);
    expect(() => app.synth()).toThrow('back -> Prod/B/Web/Back -> out -> A/Web/There -> back');
  });

  test.each([
    [
      "the stream's own ARN",
      (web, stream) =>
        consumer(web, 'Echo', stream, kinesis.Stream.fromStreamArn(web, 'Same', stream.stream.streamArn)),
    ],
    ['a grant to the stage', (web, stream) => stream.grantWrite(consumer(web, 'Echo', stream))],
  ])('one through %s is found', (_, build) => {
    const web = new Pipeline(newStack(), 'Web');
    build(web, web.addStream('Orders'));
    expect(paths(web)).toEqual([echo]);
  });

  test("one through a source's queue is found, and a person on call is no part of it", () => {
    const web = new Pipeline(newStack(), 'Web');
    const orders = web.addStream('Orders');
    new QueueSource(web, 'Inbox', { to: orders, queueName: 'in' }).grantSend(consumer(web, 'Retry', orders));
    web.grantOnCall(new AccountPrincipal(TWO));
    expect(paths(web)).toEqual(["STREAM_LOOP: the path of records is 'Orders -> Retry -> sqs:in -> Inbox -> Orders'"]);
    expect(flow(describeTopology(web))).toHaveLength(4);
  });

  test('copying a stream to its namesake in another account is none', () => {
    const web = new Pipeline(newStack({ env: { account: ONE, region: 'eu-west-1' } }), 'Web');
    consumer(web, 'Copy', web.addStream('Orders', { streamName: 'orders' }), imported(web, TWO));
    expect(paths(web)).toEqual([]);
    expect(flow(describeTopology(web))).toEqual([`Copy > orders@${TWO}`, `orders@${ONE} > Copy`]);
  });
});

test('only new streams that nothing reads get a warning, inside a CDK stage too', () => {
  const web = pipelineIn(new Assembly(newApp(), 'Prod'), 'Test');
  const own = newFunction(web, 'Own');
  const written = web.addStream('Written');
  written.grantWrite(own);
  web.addStream('Granted').grantRead(own);
  web.addStream('Shared').grantRead(new AccountPrincipal(TWO));
  own.addEventSource(new KinesisEventSource(web.addStream('Mapped').stream, { startingPosition: 'TRIM_HORIZON' }));
  consumer(web, 'Read', web.addStream('Consumed'), kinesis.Stream.fromStreamArn(web, 'Theirs', Fn.importValue('arn')));
  Annotations.of(web.addStream('Known')).acknowledgeWarning('tailrace:unreadStream');

  const warnings = Notes.fromStack(Stack.of(web)).findWarning('*', Match.stringLikeRegexp('unreadStream'));
  expect(warnings.map(({ id }) => id)).toEqual([`/${written.node.path}`]);
  expect(flow(describeTopology(web))).toEqual(
    expect.arrayContaining([
      'Prod/Granted > reader:Prod/Own',
      'Prod/Mapped > reader:Prod/Own',
      'writer:Prod/Own > Prod/Written',
    ]),
  );
});
