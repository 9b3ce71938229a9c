import { gzipSync } from 'node:zlib';
import type { KinesisStreamEvent } from 'aws-lambda';
import type { Sample } from '../../data';

// Its typings need version 2 of the AWS SDK.
const { deaggregateSync, RecordAggregator } = require('aws-kinesis-agg');

/** With data in base64. */
export function membersOf<Kinesis extends { data: string }>(kinesis: Kinesis): Kinesis[] {
  let members: Kinesis[] = [];
  deaggregateSync(kinesis, true, (error: Error | undefined, found: Kinesis[]) => {
    if (error) throw error;
    members = found;
  });
  return members;
}

export function unpack(kinesis: { data: string }): Buffer[] {
  return membersOf(kinesis).map(({ data }) => Buffer.from(data, 'base64'));
}

export function unpackEvent({ Records }: KinesisStreamEvent): void {
  for (const { kinesis } of Records) for (const bytes of unpack(kinesis)) take(bytes);
}

export function load({ Records }: KinesisStreamEvent): void {
  const newline = Buffer.from('\n');
  const parts: Buffer[] = [];
  for (const { kinesis } of Records) for (const bytes of unpack(kinesis)) parts.push(bytes, newline);
  take(gzipSync(Buffer.concat(parts)));
}

export function aggregate({ records }: { records: Sample[] }): void {
  new RecordAggregator().aggregateRecords(records, true, (error: Error | undefined, { data }: Sample) => {
    if (error) throw error;
    take(data);
  });
}
