import { randomBytes } from 'node:crypto';
import { checkFormat } from '../format/version';
import { chunkPrefix } from './config';

const CHUNK_FORMAT = 1;

/** A run of a chunk's bytes. */
export type Section = RowsSection | DeadLetterSection;

/** Framed rows, all of one folder. */
export interface RowsSection {
  readonly kind: 'rows';
  readonly bytes: number;
  readonly folder: string;
  readonly records: number;
  /** The earliest `collector_tstamp` of enriched events, in epoch milliseconds. */
  readonly collectedAt?: number;
}

/** One dead letter, as JSON. */
export interface DeadLetterSection {
  readonly kind: 'deadLetter';
  readonly bytes: number;
}

/** Keys in the work bucket: of a dead letter whose record is among the rows, and of the receipt that says so. */
export interface Replayed {
  readonly letter: string;
  readonly receipt: string;
}

export interface ChunkHeader {
  readonly sections: readonly Section[];
  readonly replayed: readonly Replayed[];
}

/** One line of JSON, and then each section's bytes in turn. */
export function encodeChunk(header: ChunkHeader, body: readonly Uint8Array[]): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify({ format: CHUNK_FORMAT, ...header })}\n`), ...body]);
}

export function decodeChunk(key: string, chunk: Buffer): { header: ChunkHeader; body: Buffer } {
  const bodyStart = chunk.indexOf('\n') + 1;
  const body = chunk.subarray(bodyStart);
  const damaged = (): Error => new Error(`Chunk ${key} is damaged: something other than Tailrace has changed it`);
  let header: ChunkHeader & { format: unknown };
  try {
    header = JSON.parse(chunk.toString('utf8', 0, bodyStart));
  } catch {
    throw damaged();
  }
  checkFormat(`Chunk ${key}`, header.format, CHUNK_FORMAT);
  if (header.sections.reduce((size, { bytes }) => size + bytes, 0) !== body.length) throw damaged();
  return { header, body };
}

/** It holds the version of the state item that its writer read, which is the only one that can come to name it. */
export function newChunkName(readVersion: number): string {
  return `${readVersion}-${randomBytes(6).toString('hex')}`;
}

export function chunkKey(stage: string, slot: string, name: string): string {
  return `${chunkPrefix(stage)}${slot}/${name}`;
}

export function parseChunkKey(stage: string, key: string): { slot: string; name: string; readVersion: number } {
  const slash = key.lastIndexOf('/');
  const name = key.slice(slash + 1);
  return { slot: key.slice(chunkPrefix(stage).length, slash), name, readVersion: Number.parseInt(name, 10) };
}
