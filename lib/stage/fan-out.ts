import { Names, Stack } from 'aws-cdk-lib';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import { type CfnStreamConsumer, StreamConsumer } from 'aws-cdk-lib/aws-kinesis';
import type { Construct } from 'constructs';
import type { Stream } from '../stream/stream';

const newestConsumer = new WeakMap<Stack, StreamConsumer>();

/** Registers an enhanced fan-out consumer, and lets `reader` subscribe through it. */
export function createFanOutConsumer(scope: Construct, stream: Stream, reader: IGrantable): StreamConsumer {
  const consumer = new StreamConsumer(scope, 'FanOut', {
    stream: stream.stream,
    streamConsumerName: Names.uniqueResourceName(scope, { maxLength: 128 }),
  });
  // A change of tags replaces the consumer, and the new one collides with the old one's name.
  (consumer.node.defaultChild as CfnStreamConsumer).addPropertyDeletionOverride('Tags');

  // Kinesis refuses a sixth consumer while five are being created, so they go one after another.
  const previous = newestConsumer.get(Stack.of(scope));
  if (previous) consumer.node.addDependency(previous);
  newestConsumer.set(Stack.of(scope), consumer);

  const actions = ['kinesis:SubscribeToShard', 'kinesis:DescribeStreamConsumer'];
  Grant.addToPrincipal({ grantee: reader, actions, resourceArns: [consumer.streamConsumerArn] });
  return consumer;
}
