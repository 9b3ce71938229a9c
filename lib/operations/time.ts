import { InvalidArgumentError } from 'commander';
import { HOUR, MINUTE, SECOND } from '../../lambda/aws/clock';

const UNITS = { d: 24 * HOUR, h: HOUR, m: MINUTE, s: SECOND };
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** Epoch milliseconds of an age such as `15m`, or of an ISO 8601 time. With no zone it is UTC, like all that we print. */
export function parseTime(text: string, now = Date.now()): number {
  const [, amount, unit] =
    text
      .trim()
      .toLowerCase()
      .match(/^(\d{1,5}(?:\.\d+)?) ?([dhms])$/) ?? [];
  if (unit) return now - Number(amount) * UNITS[unit as keyof typeof UNITS];
  const [, day, clock = '00:00', zone = 'Z'] = text.trim().toUpperCase().match(ISO_TIME) ?? [];
  const time = Date.parse(`${day}T${clock}${zone}`);
  // Date.parse takes 30 February for a day in March.
  if (day && !Number.isNaN(time) && new Date(day).toISOString().startsWith(day)) return time;
  throw new InvalidArgumentError('Give an age such as 30s, 15m, 2h or 1d, or a time such as 2027-01-02T09:30Z.');
}

/** In its two largest units, as in `2h 5m`. */
export function formatDuration(milliseconds: number): string {
  const units = Object.entries(UNITS);
  const largest = units.findIndex(([, size]) => milliseconds >= size);
  if (largest === -1) return '0s';
  let rest = milliseconds;
  const parts = units.slice(largest, largest + 2).map(([unit, size]) => {
    const amount = Math.floor(rest / size);
    rest -= amount * size;
    return amount > 0 ? `${amount}${unit}` : '';
  });
  return parts.join(' ').trim();
}
