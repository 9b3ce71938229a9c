/// <reference lib="es2024.string" />
import { hash } from 'node:crypto';
import type { Stored } from '../aws/streams';
import { MAX_PAYLOAD_BYTES } from '../format/decoder';

/** Data and partition key together. */
const MAX_RECORD_BYTES = 1024 * 1024;
const MAX_KEY_LENGTH = 256;
const HASH_KEYS = 2n ** 128n;

export interface OutgoingRecord {
  readonly bytes: Buffer;
  /** Without one, or with an empty one, the record may go to any shard and keeps no order. */
  readonly partitionKey?: string;
  readonly explicitHashKey?: string;
}

export type WriteResult = (Stored & { readonly subSequenceNumber?: number }) | { readonly error: Error };

/** The record itself is at fault, so sending it again cannot help. */
export class UnwritableRecord extends Error {
  override readonly name = 'UnwritableRecord';
}

/** Such a record will be sent again, so the later ones of its key must not go ahead of it. */
export function holdsUpItsKey(result: WriteResult): boolean {
  return 'error' in result && !(result.error instanceof UnwritableRecord);
}

/** Kinesis would refuse a whole request over one such record, or no reader would accept it. */
export function faultOf({ bytes, partitionKey, explicitHashKey }: OutgoingRecord): UnwritableRecord | undefined {
  if (partitionKey && partitionKey.length > MAX_KEY_LENGTH) {
    return new UnwritableRecord(
      `the partition key has ${partitionKey.length} characters, and the limit is ${MAX_KEY_LENGTH}`,
    );
  }
  if (partitionKey && !partitionKey.isWellFormed()) {
    return new UnwritableRecord('the partition key is not valid Unicode: it holds half of a surrogate pair');
  }
  if (explicitHashKey && !(/^(0|[1-9]\d{0,38})$/.test(explicitHashKey) && BigInt(explicitHashKey) < HASH_KEYS)) {
    return new UnwritableRecord('the explicit hash key must be a decimal integer from 0 to 2^128 - 1');
  }
  if (bytes.length > MAX_PAYLOAD_BYTES) {
    return new UnwritableRecord(`the payload has ${bytes.length} bytes, and the limit is ${MAX_PAYLOAD_BYTES}`);
  }
  return undefined;
}

export function fitsInKinesis(wire: Buffer, partitionKey: string | undefined): boolean {
  const room = MAX_RECORD_BYTES - wire.length;
  return room >= 3 * MAX_KEY_LENGTH || room >= Buffer.byteLength(partitionKey || defaultKey(wire));
}

export function tooLarge(what: string, wire: Buffer, fix: string): UnwritableRecord {
  return new UnwritableRecord(
    `${what} is too large: it has ${wire.length} bytes, and Kinesis takes ${MAX_RECORD_BYTES} with the partition key. ${fix}`,
  );
}

/** The one that lifion-kinesis would choose. */
export function defaultKey(wire: Buffer): string {
  return hash('sha1', wire, 'base64');
}
