import { consumer, Reject } from 'tailrace/runtime';

export const handler = consumer((record, { attempt }) => {
  if (record.partitionKey === 'rejected' && attempt === 1) throw new Reject('it passes only when it is replayed');
  return record;
});
