export type { StreamRecord } from './record';
