import { join } from 'node:path';
import { CfnOutput, Duration, Size, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { Pipeline, type PipelineProps } from 'tailrace';

/** Click logs arrive on a queue, a consumer keeps those of one browser, and a loader files them by country and date. */
export class ClicksStack extends Stack {
  constructor(scope: Construct, id: string, settings?: PipelineProps) {
    super(scope, id);
    const web = new Pipeline(this, 'Web', settings);
    const clicks = web.addStream('Clicks', { shardCount: 2 });
    const firefox = web.addStream('Firefox');
    const inbox = web.addQueueSource('Inbox', { to: clicks, partitionKey: 'user.id' });
    web.addConsumer('OnlyFirefox', {
      from: clicks,
      to: firefox,
      entry: join(__dirname, 'only-firefox.ts'),
      enhancedFanOut: true,
    });
    const lake = web.addLoader('Lake', {
      from: firefox,
      partitionFormat: 'country={field:user.country}/date={yyyy}-{mm}-{dd}',
      buffer: { byteLimit: Size.mebibytes(64), recordLimit: 100_000, timeLimit: Duration.minutes(5) },
    });

    new CfnOutput(this, 'QueueUrl', { value: inbox.queue.queueUrl, description: 'Send click logs here' });
    new CfnOutput(this, 'BucketName', { value: lake.bucket.bucketName, description: 'The files arrive here' });
  }
}
