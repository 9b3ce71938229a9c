// Bare loops, which trust their input and keep no promise but the checksum.
import { hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import type { KinesisStreamEvent } from 'aws-lambda';
import type { Sample } from '../data';

const MAGIC = [0xf3, 0x89, 0x9a, 0xc2];
const MEMBER = 0x1a;
const MIB = 1024 * 1024;

export function consumePlain({ Records }: KinesisStreamEvent): void {
  for (const { kinesis } of Records) take(JSON.parse(Buffer.from(kinesis.data, 'base64').toString()));
}

export function consumeKpl(event: KinesisStreamEvent): void {
  forEachMember(event, (wire, start, end) => take(JSON.parse(wire.toString('utf8', start, end))));
}

export function unpack(event: KinesisStreamEvent): void {
  forEachMember(event, (wire, start, end) => take(wire.subarray(start, end)));
}

export function load(event: KinesisStreamEvent): void {
  const lines = Buffer.allocUnsafe(5 * MIB);
  let size = 0;
  forEachMember(event, (wire, start, end) => {
    size += wire.copy(lines, size, start, end);
    lines[size++] = 0x0a;
  });
  take(gzipSync(lines.subarray(0, size)));
}

/** All under one key, with every length in three bytes. */
export function aggregate({ records }: { records: Sample[] }): void {
  for (let next = 0; next < records.length; ) {
    const wire = Buffer.allocUnsafe(MIB);
    const opening = [...MAGIC, 0x0a, 1, 0x6b];
    let size = opening.length;
    const startField = (length: number): void => {
      wire[size++] = MEMBER;
      wire[size++] = length | 0x80;
      wire[size++] = (length >> 7) | 0x80;
      wire[size++] = length >> 14;
    };
    wire.set(opening);
    for (let data = records[next]?.data; data && size + data.length + 32 < MIB; data = records[++next]?.data) {
      startField(data.length + 6);
      size = wire.writeUInt16BE(0x0800, size);
      startField(data.length);
      wire.set(data, size);
      size += data.length;
    }
    wire.set(hash('md5', wire.subarray(MAGIC.length, size), 'buffer'), size);
    take(wire.subarray(0, size + 16));
  }
}

function forEachMember(
  { Records }: KinesisStreamEvent,
  visit: (wire: Buffer, start: number, end: number) => void,
): void {
  for (const { kinesis } of Records) {
    const wire = Buffer.from(kinesis.data, 'base64');
    const end = wire.length - 16;
    if (!hash('md5', wire.subarray(MAGIC.length, end), 'buffer').equals(wire.subarray(end))) throw new Error('Damaged');
    let at = MAGIC.length;
    const varint = (): number => {
      const byte = wire[at++] as number;
      return byte < 0x80 ? byte : (byte & 0x7f) | (varint() << 7);
    };
    while (at < end) {
      const tag = wire[at++];
      const fieldEnd = varint() + at;
      if (tag === MEMBER) {
        at += 3;
        varint();
        visit(wire, at, fieldEnd);
      }
      at = fieldEnd;
    }
  }
}
