import fc from 'fast-check';
import { DecodeError } from '../../../lambda/format/decoder';
import { fieldReader } from '../../../lambda/format/field';
import { parseJson, stringifyJson } from '../../../lambda/format/json';
import { toBytes } from '../../../lambda/format/payload';
import { decodeWire } from '../../support/records';

const seeded = { seed: 7, numRuns: 300 };
const nested = (depth, core = '') => '['.repeat(depth) + core + ']'.repeat(depth);

test.each([
  ['9007199254740991', 9007199254740991],
  ['9007199254740992', 9007199254740992n],
  ['[-9007199254740993]', [-9007199254740993n]],
  ['{"a":"9007199254740993","b":\t9007199254740993}', { a: '9007199254740993', b: 9007199254740993n }],
  ['[0.12345678901234567, 12345678901234567.5, 1e21]', [0.12345678901234566, 12345678901234568, 1e21]],
  ['{"a":1,"a":12345678901234567890}', { a: 12345678901234567890n }],
  ['\ufeff{"a":12345678901234567890}', { a: 12345678901234567890n }],
])('parses %s', (text, value) => expect(parseJson(text)).toEqual(value));

test('a long integer is exact wherever it stands', () => {
  for (let pad = 0; pad < 40; pad++) {
    for (const before of ['x'.repeat(pad), '1'.repeat(pad)]) {
      expect(parseJson(`["${before}",9007199254740993]`)).toEqual([before, 9007199254740993n]);
    }
  }
});

test('beside a long integer, any value is written and read as the built-in functions would', () => {
  const big = fc.bigInt({ min: 2n ** 53n, max: 2n ** 200n });
  const value = fc.jsonValue().filter((json) => !/[:,[]-?\d{16}/.test(JSON.stringify([json])));
  const property = fc.property(value, big, (json, integer) => {
    const text = stringifyJson([json, -integer]);
    expect(text).toBe(`[${JSON.stringify(json)},-${integer}]`);
    expect(parseJson(text)).toEqual([JSON.parse(JSON.stringify(json)), -integer]);
  });
  fc.assert(property, seeded);
});

test('beside a long integer, text is JSON exactly when the built-in parser says so', () => {
  const token = fc.constantFrom(...'{}[],:"\\ \n-+.e01'.split(''), '"a"', 'true', 'null', '\\u00', '\u0001');
  const verdict = (parse, text) => {
    try {
      parse(text);
      return 'JSON';
    } catch (error) {
      return error.name;
    }
  };
  const property = fc.property(fc.array(token, { maxLength: 6 }), (tokens) => {
    const text = `[12345678901234567890,${tokens.join('')}]`;
    return verdict(parseJson, text) === verdict(JSON.parse, text);
  });
  fc.assert(property, { ...seeded, numRuns: 3000 });
});

test('__proto__ is an ordinary member', () => {
  expect(Object.keys(parseJson('{"__proto__":{"a":12345678901234567890}}'))).toEqual(['__proto__']);
});

test('an error does not quote the payload', () => {
  expect(() => parseJson('{"card": secret}')).toThrow(/^the payload is not valid JSON$/);
});

test('nesting and integers have limits, and brackets in strings do not count', () => {
  expect(stringifyJson(parseJson(nested(1000, '12345678901234567890')))).toBe(nested(1000, '12345678901234567890'));
  expect(() => parseJson(nested(1001))).toThrow(DecodeError);
  expect(() => parseJson(`["\\\\",${nested(1_000_000)}]`)).toThrow(/limit of 1000 levels/);
  expect(parseJson(JSON.stringify([`"${nested(2000)}`]))).toHaveLength(1);
  expect(() => parseJson('9'.repeat(10_001))).toThrow(/limit of 10000 digits/);
});

test('toBytes keeps bytes, text and records as they are', async () => {
  const [record] = await decodeWire('{ "a" : 1.0 }');
  expect(toBytes(record.withData('other')).toString()).toBe('{ "a" : 1.0 }');
  expect([...toBytes(new Uint8Array([1, 2, 3]).subarray(1))]).toEqual([2, 3]);
  expect([...toBytes(new Uint8Array([1, 2]).buffer)]).toEqual([1, 2]);
  expect(toBytes('é').toString('hex')).toBe('c3a9');
  expect(toBytes({ at: new Date(0), n: 1n }).toString()).toBe('{"at":"1970-01-01T00:00:00.000Z","n":1}');
});

test('toBytes refuses what has no JSON', () => {
  const circular = {};
  circular.self = circular;
  for (const value of [undefined, () => {}, Symbol(), circular]) expect(() => toBytes(value)).toThrow(/JSON/);
});

test.each([
  ['user.id', 7],
  ['items.0.sku', 'a'],
  ['user.none', null],
  ['user.none.deeper', undefined],
  ['items.length', undefined],
  ['items.0.sku.0', undefined],
  ['constructor', undefined],
])('field %s is %s', (path, value) => {
  expect(fieldReader(path)({ user: { id: 7, none: null }, items: [{ sku: 'a' }] })).toBe(value);
});
