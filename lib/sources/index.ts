export type { MessageKey } from '../../lambda/sources/queue/config';
export { Origin, type OriginProps } from './origin';
export { QueueSource } from './queue-source';
export type { LargeMessagesProps, QueueSourceProps } from './queue-source-props';
