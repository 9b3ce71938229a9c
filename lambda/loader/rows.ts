import { isUtf8 } from 'node:buffer';
import { DecodeError } from '../format/decode-error';
import { parseJson } from '../format/json';
import { CODECS } from './codecs/codec';
import type { LoaderConfig } from './config';
import { Folders } from './folders/folders';

const LF = 0x0a;
const CR = 0x0d;
const NOT_JSON = Symbol();

/** A record as it goes into a file. */
export interface Row {
  readonly folder: string;
  readonly bytes: Buffer;
}

export type RowSettings = Pick<LoaderConfig, 'purpose' | 'compression' | 'partitionFormat' | 'timeField'>;

/** Makes rows of payloads. It parses JSON only where a token or a line break calls for it. */
export class Rows {
  readonly #folders: Folders;
  readonly #mustBeOneLine: boolean;
  readonly #mustBeJson: boolean;

  constructor(settings: RowSettings) {
    this.#folders = new Folders(settings);
    this.#mustBeOneLine = settings.purpose !== 'raw' && CODECS[settings.compression].isLines;
    this.#mustBeJson = settings.purpose === 'decoded' && this.#folders.readsContent;
  }

  /** Throws a `DecodeError` for a payload that would spoil its file, or has no folder. */
  of(payload: Buffer, arrivalTime: number): Row {
    const data = this.#folders.readsContent ? jsonIn(payload) : undefined;
    if (data === NOT_JSON && this.#mustBeJson) {
      throw new DecodeError('the payload is not one JSON value, so the fields that name its folder cannot be read');
    }
    const bytes = this.#mustBeOneLine && (payload.includes(LF) || payload.includes(CR)) ? asLine(payload) : payload;
    return { folder: this.#folders.of(arrivalTime, data), bytes: this.#mustBeOneLine ? withoutBom(bytes) : bytes };
  }
}

function asLine(payload: Buffer): Buffer {
  // Latin-1 keeps every byte as it is. JSON has line breaks only between tokens, where they mean nothing.
  const text = payload.toString('latin1');
  if (jsonIn(payload) !== NOT_JSON) return Buffer.from(text.replace(/[\r\n]+/g, ''), 'latin1');
  const ended = payload.at(-1) === LF ? payload.subarray(0, -1) : payload;
  // Text that ends its own line is a line already, and JSON lines are lines of the file as they stand.
  const lines = text.slice(0, ended.length).replace(/\r$/, '').split(/\r?\n/);
  const isJsonLine = (line: string): boolean => jsonIn(Buffer.from(line, 'latin1')) !== NOT_JSON;
  if (!lines.some((line) => line.includes('\r')) && (lines.length === 1 || lines.every(isJsonLine))) return ended;
  throw new DecodeError(
    "the payload has line breaks and is not JSON, so it cannot be one line. Purpose 'raw' and compression 'lzo' take any bytes",
  );
}

/** JSON readers stop at a byte order mark in the middle of a file. */
function withoutBom(line: Buffer): Buffer {
  const hasBom = line[0] === 0xef && line[1] === 0xbb && line[2] === 0xbf;
  return hasBom && jsonIn(line) !== NOT_JSON ? line.subarray(3) : line;
}

function jsonIn(payload: Buffer): unknown {
  try {
    return isUtf8(payload) ? parseJson(payload.toString()) : NOT_JSON;
  } catch {
    return NOT_JSON;
  }
}
