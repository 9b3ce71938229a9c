import { faultOf, type OutgoingRecord } from '../producer/outgoing';

/** Throws now what the writer would find later, so that a preview shows it and `stop` writes nothing past it. */
export function outgoing(bytes: Buffer, partitionKey: string | undefined): OutgoingRecord {
  const record = { bytes, partitionKey };
  const fault = faultOf(record);
  if (fault) throw fault;
  return record;
}
