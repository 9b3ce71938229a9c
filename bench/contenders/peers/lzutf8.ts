import type { KinesisStreamEvent } from 'aws-lambda';
import { compress, decompress } from 'lzutf8';
import type { Sample } from '../../data';

export function consume({ Records }: KinesisStreamEvent): void {
  for (const { kinesis } of Records) take(JSON.parse(decompress(Buffer.from(kinesis.data, 'base64'))));
}

export function write({ records }: { records: Sample[] }): void {
  for (const { data } of records) take(compress(data, { outputEncoding: 'Buffer' }));
}
