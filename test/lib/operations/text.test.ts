import fc from 'fast-check';
import { printable, table } from '../../../lib/operations/terminal';
import { formatDuration, parseTime } from '../../../lib/operations/time';

test('control sequences are shown, not obeyed', () => {
  expect(printable('\x1b[2Ja\r\nb\x9b\u202e é😀')).toBe('\\u001b[2Ja\\u000d\\u000ab\\u009b\\u202e é😀');
  expect(
    table([
      ['\x07', 'a'],
      ['b', 'c'],
    ]),
  ).toEqual(['\\u0007  a', 'b       c']);
});

test('a line of JSON keeps its meaning when it is made printable', () => {
  const text = fc.string({ unit: fc.integer({ min: 0, max: 0x2100 }).map((code) => String.fromCharCode(code)) });
  fc.assert(
    fc.property(text, (value) => JSON.parse(printable(JSON.stringify(value))) === value),
    { seed: 1 },
  );
});

test.each([
  ['15m', '2027-01-02T11:45:00.000Z'],
  ['1.5H', '2027-01-02T10:30:00.000Z'],
  ['2027-01-01', '2027-01-01T00:00:00.000Z'],
  ['2027-01-01 09:30', '2027-01-01T09:30:00.000Z'],
  ['2027-01-01t09:30:01.5z', '2027-01-01T09:30:01.500Z'],
  ['2027-01-01T09:30+02:00', '2027-01-01T07:30:00.000Z'],
])('the time %s is %s', (text, time) => {
  expect(new Date(parseTime(text, Date.UTC(2027, 0, 2, 12))).toISOString()).toBe(time);
});

test.each(['', '15', 'yesterday', '01/02/2027', '2027-02-30', '2027-13-01', '2027-01-01T25:00'])(
  '"%s" is no time',
  (text) => {
    expect(() => parseTime(text)).toThrow('Give an age');
  },
);

test.each([
  [-5, '0s'],
  [59_999, '59s'],
  [3_600_000, '1h'],
  [93_784_000, '1d 2h'],
])('%d ms is %s', (milliseconds, text) => expect(formatDuration(milliseconds)).toBe(text));
