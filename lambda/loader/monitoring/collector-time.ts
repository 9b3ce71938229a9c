const TAB = 0x09;
const COLUMNS_BEFORE = 3;
const LONGEST_TIME = '2024-02-29 23:30:00.123456789'.length;
const TIME = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?)(?:\t|$)/;

/** An enriched event's `collector_tstamp` in epoch milliseconds, or `undefined` for a short row or a bad time. */
export function collectorTimeOf(row: Buffer): number | undefined {
  let start = 0;
  for (let column = 0; column < COLUMNS_BEFORE; column++) {
    start = row.indexOf(TAB, start) + 1;
    if (start === 0) return undefined;
  }
  const match = TIME.exec(row.toString('latin1', start, start + LONGEST_TIME + 1));
  const time = match ? Date.parse(`${match[1]}T${match[2]}Z`) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}
