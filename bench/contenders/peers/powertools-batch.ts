import { BatchProcessor, EventType, processPartialResponse } from '@aws-lambda-powertools/batch';
import type { Context, KinesisStreamEvent, KinesisStreamRecord } from 'aws-lambda';
import { membersOf } from './kinesis-agg';

const processor = new BatchProcessor(EventType.KinesisDataStreams);

async function handle({ kinesis }: KinesisStreamRecord): Promise<void> {
  take(JSON.parse(Buffer.from(kinesis.data, 'base64').toString()));
}

export function consumePlain(event: KinesisStreamEvent, context: Context, handler = handle): Promise<unknown> {
  return processPartialResponse(event, handler, processor, { context });
}

export function consumeKpl({ Records }: KinesisStreamEvent, context: Context, handler = handle): Promise<unknown> {
  const members = Records.flatMap((record) => membersOf(record.kinesis).map((kinesis) => ({ ...record, kinesis })));
  return consumePlain({ Records: members }, context, handler);
}
