import { join } from 'node:path';
import { App, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Pipeline } from 'tailrace';

// It leans on what emulators cannot show: a customer key, fan-out, both custom resources and the schedules.
const app = new App();
const stack = new Stack(app, app.node.getContext('stackName'));
const removalPolicy = RemovalPolicy.DESTROY;
const encryptionKey = new Key(stack, 'Key', { removalPolicy, pendingWindow: Duration.days(7) });
const pipeline = new Pipeline(stack, 'Smoke', { encryptionKey, removalPolicy });
const [from, to] = [pipeline.addStream('In'), pipeline.addStream('Out')];
pipeline.addQueueSource('Inbox', { to: from, fifo: true });
pipeline.addConsumer('Relay', {
  from,
  to,
  entry: join(__dirname, 'relay.ts'),
  enhancedFanOut: true,
  startingPosition: 'latest',
});
pipeline.addLoader('Files', { from: to, buffer: { recordLimit: 50, timeLimit: Duration.seconds(10) } });
