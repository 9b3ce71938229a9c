import { createHash } from 'node:crypto';
import type { SchemaToken } from './format';

const UNKNOWN = 'unknown';
const HASH_LENGTH = 16;

/** Hadoop hides a name that starts with a dot or an underscore. Spark reads text beyond ASCII only if left as it is. */
const UNSAFE = /^[._]|[^\w.\-\u{a0}-\u{fffd}\u{10000}-\u{10ffff}]|\p{Surrogate}/gu;

/** A record's value as part of one folder name, escaped as Hive does. A long one is cut, and ends in a hash. */
export function folderText(value: unknown, maxBytes: number): string {
  if (value === undefined || value === '' || typeof value === 'object') return UNKNOWN;
  const whole = String(value);
  const escaped = whole.slice(0, maxBytes + 1).replace(UNSAFE, percentEncode);
  if (Buffer.byteLength(escaped) <= maxBytes) return escaped;
  let start = '';
  for (const [piece] of escaped.matchAll(/%..|./gsu)) {
    if (Buffer.byteLength(start + piece) >= maxBytes - HASH_LENGTH) break;
    start += piece;
  }
  return `${start}~${createHash('sha256').update(whole).digest('hex').slice(0, HASH_LENGTH)}`;
}

function percentEncode(character: string): string {
  return Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
}

const SCHEMA_URI = /^iglu:([\w.-]+)\/([\w-]+)\/([\w-]+)\/([1-9]\d*)-(?:0|[1-9]\d*)-(?:0|[1-9]\d*)$/;

/** The parts of a self-describing row's schema URI. */
export function schemaOf(data: unknown): Record<SchemaToken, string | undefined> {
  const uri = (data as { schema?: unknown } | undefined)?.schema;
  const [, vendor, name, format, model = '-1'] = (typeof uri === 'string' && uri.match(SCHEMA_URI)) || [];
  return { vendor, name, schema: name, format, model };
}

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;
/** The year 5138 in seconds, and 1973 in milliseconds. */
const FIRST_MILLISECONDS = 1e11;
const YEAR_0 = -62_167_219_200_000;
const YEAR_10000 = 253_402_300_800_000;

/** Epoch milliseconds, from ISO text (UTC unless it names a zone) or from epoch seconds or milliseconds. */
export function timeOf(value: unknown): number | undefined {
  const time = typeof value === 'string' ? parseTime(value) : typeof value === 'number' ? fromEpoch(value) : Number.NaN;
  return time >= YEAR_0 && time < YEAR_10000 ? time : undefined;
}

function parseTime(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return fromEpoch(Number(text));
  const [, date, time = '00:00', zone = 'Z'] = text.match(ISO_TIME) ?? [];
  // `Date` would take the 30th of February for a day in March.
  if (!date || new Date(date).getUTCDate() !== Number(date.slice(-2))) return Number.NaN;
  return Date.parse(`${date}T${time}${zone.length === 3 ? `${zone}:00` : zone}`);
}

function fromEpoch(value: number): number {
  return Math.abs(value) < FIRST_MILLISECONDS ? value * 1000 : value;
}
