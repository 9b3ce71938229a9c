import { consumer } from 'tailrace/runtime';

export const handler = consumer(async (record) => (record.data ? record : undefined));
