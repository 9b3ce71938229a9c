export { UnwritableRecord } from './outgoing';
export { Producer, type ProducerOptions } from './producer';
export {
  type ProducerRecord,
  type PutRecordInput,
  type PutRecordOutput,
  PutRecordsError,
  type PutRecordsInput,
  type PutRecordsOutput,
  type StoredRecord,
} from './put';
