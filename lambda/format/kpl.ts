import { hash } from 'node:crypto';
import { startsWith } from './bytes';
import { DecodeError } from './decode-error';
import { DELIMITED, fieldSize, malformed, ProtobufReader, startField, VARINT } from './protobuf';
import type { WireRecord } from './record';

// An aggregate is the magic, a protobuf message, and that message's MD5.
const MAGIC = [0xf3, 0x89, 0x9a, 0xc2];
const CHECKSUM_SIZE = 16;

const PARTITION_KEY = (1 << 3) | DELIMITED;
const HASH_KEY = (2 << 3) | DELIMITED;
const MEMBER = (3 << 3) | DELIMITED;

const PARTITION_KEY_INDEX = (1 << 3) | VARINT;
const HASH_KEY_INDEX = (2 << 3) | VARINT;
const DATA = (3 << 3) | DELIMITED;

const INDEX_SIZE = 2;

/** The fifth byte tells a damaged aggregate from other data that happens to start with the magic. */
export function isAggregate(wire: Buffer): boolean {
  if (!startsWith(wire, MAGIC)) return false;
  const tag = wire[MAGIC.length];
  return tag === PARTITION_KEY || tag === HASH_KEY || tag === MEMBER;
}

/** Gives every member or, by throwing a `DecodeError`, none. */
export function membersOf(aggregate: WireRecord): WireRecord[] {
  const { wire } = aggregate;
  const end = wire.length - CHECKSUM_SIZE;
  if (end < MAGIC.length || !checksumOf(wire).equals(wire.subarray(end))) {
    throw new DecodeError('the KPL aggregate is damaged or truncated: checksum mismatch');
  }

  // Protobuf lets the key tables come after the members, so they get a pass of their own.
  const partitionKeys: string[] = [];
  const hashKeys: string[] = [];
  const reader = new ProtobufReader(wire, MAGIC.length, end);
  while (reader.position < end) {
    const tag = reader.varint();
    if (tag === PARTITION_KEY) partitionKeys.push(reader.slice().toString());
    else if (tag === HASH_KEY) hashKeys.push(reader.slice().toString());
    else reader.skip(tag);
  }

  const members: WireRecord[] = [];
  reader.position = MAGIC.length;
  while (reader.position < end) {
    const tag = reader.varint();
    if (tag === MEMBER) {
      reader.end = reader.endOfValue();
      members.push(readMember(reader, aggregate, members.length, partitionKeys, hashKeys));
      reader.end = end;
    } else reader.skip(tag);
  }
  if (members.length === 0) throw malformed('it holds no records');
  return members;
}

function readMember(
  reader: ProtobufReader,
  { streamName, shardId, sequenceNumber, arrivalTime }: WireRecord,
  subSequenceNumber: number,
  partitionKeys: readonly string[],
  hashKeys: readonly string[],
): WireRecord {
  let partitionKey: string | undefined;
  let explicitHashKey: string | undefined;
  let wire: Buffer | undefined;
  while (reader.position < reader.end) {
    const tag = reader.varint();
    if (tag === PARTITION_KEY_INDEX) partitionKey = keyAt(partitionKeys, reader.varint());
    else if (tag === HASH_KEY_INDEX) explicitHashKey = keyAt(hashKeys, reader.varint());
    else if (tag === DATA) wire = reader.slice();
    else reader.skip(tag);
  }
  if (partitionKey === undefined || wire === undefined) throw malformed('a record lacks its key or its data');
  return { streamName, shardId, sequenceNumber, subSequenceNumber, partitionKey, explicitHashKey, wire, arrivalTime };
}

function keyAt(table: readonly string[], index: number): string {
  const key = table[index];
  if (key === undefined) throw malformed('a record names a key that is not in the table');
  return key;
}

/** The bytes that a member adds to an aggregate, framing included. */
export function memberSize(length: number, hasHashKey: boolean): number {
  return fieldSize(memberContentSize(length, hasHashKey));
}

/** All members get one key, so the aggregate belongs on the same shard as each of them however the stream is split. */
export function aggregate(
  members: readonly { readonly wire: Buffer }[],
  partitionKey: string,
  explicitHashKey?: string,
): Buffer {
  const hasHashKey = explicitHashKey !== undefined;
  const keySize = Buffer.byteLength(partitionKey);
  let size = MAGIC.length + fieldSize(keySize) + (hasHashKey ? fieldSize(explicitHashKey.length) : 0) + CHECKSUM_SIZE;
  for (const { wire } of members) size += memberSize(wire.length, hasHashKey);

  const packed = Buffer.allocUnsafe(size);
  packed.set(MAGIC);
  let position = startField(packed, MAGIC.length, PARTITION_KEY, keySize);
  position += packed.write(partitionKey, position);
  if (hasHashKey) {
    position = startField(packed, position, HASH_KEY, explicitHashKey.length);
    position += packed.write(explicitHashKey, position);
  }
  for (const { wire } of members) {
    position = startField(packed, position, MEMBER, memberContentSize(wire.length, hasHashKey));
    packed[position++] = PARTITION_KEY_INDEX;
    packed[position++] = 0;
    if (hasHashKey) {
      packed[position++] = HASH_KEY_INDEX;
      packed[position++] = 0;
    }
    position = startField(packed, position, DATA, wire.length);
    packed.set(wire, position);
    position += wire.length;
  }
  packed.set(checksumOf(packed), position);
  return packed;
}

function memberContentSize(length: number, hasHashKey: boolean): number {
  return (hasHashKey ? 2 : 1) * INDEX_SIZE + fieldSize(length);
}

function checksumOf(aggregate: Buffer): Buffer {
  return hash('md5', aggregate.subarray(MAGIC.length, -CHECKSUM_SIZE), 'buffer');
}
