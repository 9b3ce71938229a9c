import { Producer, type PutRecordsInput } from 'tailrace/runtime';

const producer = new Producer(JSON.parse(process.env.OPTIONS ?? ''));

export const handler = (input: PutRecordsInput): Promise<unknown> => producer.putRecords(input);
