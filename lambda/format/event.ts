import type { KinesisStreamEvent } from 'aws-lambda';
import { streamNameOf } from '../aws/streams';
import type { WireRecord } from './record';

/** Under fan-out Lambda unpacks aggregates itself. Their members share a sequence number, and are numbered here. */
export function wireRecordsOf({ Records }: KinesisStreamEvent): WireRecord[] {
  let arn: string | undefined;
  let streamName = '';
  let place = 0;
  let hasNextMember = false;
  return Records.map(({ eventID, eventSourceARN, kinesis }, index): WireRecord => {
    if (eventSourceARN !== arn) {
      arn = eventSourceARN;
      streamName = streamNameOf(arn);
    }
    const { sequenceNumber } = kinesis;
    place = hasNextMember ? place + 1 : 0;
    hasNextMember = Records[index + 1]?.kinesis.sequenceNumber === sequenceNumber;
    return {
      streamName,
      shardId: eventID.slice(0, eventID.indexOf(':')),
      sequenceNumber,
      subSequenceNumber: place > 0 || hasNextMember ? place : undefined,
      partitionKey: kinesis.partitionKey ?? '',
      explicitHashKey: undefined,
      wire: Buffer.from(kinesis.data, 'base64'),
      arrivalTime: Math.round(kinesis.approximateArrivalTimestamp * 1000),
    };
  });
}
