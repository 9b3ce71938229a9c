// A consumer put together from the usual packages, with a checkpoint, metrics, both codecs and dead letters in S3.
import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics } from '@aws-lambda-powertools/metrics';
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { Context, KinesisStreamEvent, KinesisStreamRecord } from 'aws-lambda';
import { decompress } from 'lzutf8';
import { withCheckpoint } from '../checkpoint';
import { consumeKpl } from './powertools-batch';

const logger = new Logger({ serviceName: 'bench' });
const metrics = new Metrics({ namespace: 'Bench', serviceName: 'bench' });
const s3 = new S3Client();

async function handle({ eventID, kinesis }: KinesisStreamRecord): Promise<void> {
  const wire = Buffer.from(kinesis.data, 'base64');
  try {
    take(JSON.parse(process.env.COMPRESSION ? decompress(wire) : wire.toString()));
  } catch {
    logger.warn('A record is a dead letter', { eventID });
    await s3.send(new PutObjectCommand({ Bucket: 'work', Key: eventID, Body: wire }));
  }
}

export async function handler(event: KinesisStreamEvent, context: Context): Promise<void> {
  logger.addContext(context);
  await withCheckpoint(event, () => consumeKpl(event, context, handle));
  metrics.addMetric('RecordsIn', 'Count', event.Records.length);
  metrics.publishStoredMetrics();
}
