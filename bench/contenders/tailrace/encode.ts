import { Producer, type PutRecordsInput } from 'tailrace/runtime';
import { systemClock } from '../../../lambda/aws/clock';
import type { Services } from '../../../lambda/aws/services';
import type { Streams } from '../../../lambda/aws/streams';

// The peers of these rows only make the bytes, so this producer too stops short of the SDK.
const putRecords: Streams['putRecords'] = async (_, entries) =>
  entries.map(({ data }) => {
    take(data);
    return { shardId: 'shard', sequenceNumber: '1' };
  });
const services = { streams: { putRecords }, clock: systemClock } as Services;
const producer = new Producer(JSON.parse(process.env.OPTIONS ?? ''), services);

export const handler = (input: PutRecordsInput): Promise<unknown> => producer.putRecords(input);
