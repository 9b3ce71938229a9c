import { consumer } from 'tailrace/runtime';

export const handler = consumer(async (record) => take(record.data));
