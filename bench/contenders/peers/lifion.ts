// The functions that its consumer and producer call. None of them opens a connection.
import type { KinesisStreamEvent } from 'aws-lambda';
import type { Sample } from '../../data';

const deaggregate = require('lifion-kinesis/lib/deaggregate');
const { getRecordsDecoder, getRecordsEncoder } = require('lifion-kinesis/lib/records');

export const consumePlain = (event: KinesisStreamEvent): Promise<void> => consume(recordsOf(event));
export const consumeKpl = async (event: KinesisStreamEvent): Promise<void> =>
  consume(await deaggregate(recordsOf(event)));
export const consumeLz = (event: KinesisStreamEvent): Promise<void> => consume(recordsOf(event), 'LZ-UTF8');

export async function writeLz({ records }: { records: Sample[] }): Promise<void> {
  const encode = getRecordsEncoder({ compression: 'LZ-UTF8', outputEncoding: 'Buffer' });
  const entries = records.map(({ data, partitionKey }) => encode({ data: data.toString(), partitionKey }));
  for (const { Data } of await Promise.all(entries)) take(Data);
}

async function consume(records: object[], compression?: string): Promise<void> {
  const decode = getRecordsDecoder({ compression, inputEncoding: 'Buffer' });
  for (const { data } of (await Promise.all(records.map(decode))) as Sample[]) take(data);
}

/** As the SDK would hand them over. */
function recordsOf({ Records }: KinesisStreamEvent): object[] {
  return Records.map(({ kinesis }) => ({
    Data: Buffer.from(kinesis.data, 'base64'),
    PartitionKey: kinesis.partitionKey,
    SequenceNumber: kinesis.sequenceNumber,
  }));
}
