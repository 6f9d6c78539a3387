import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Reader } from '../../lib/bytes/reader.js';
import { detach } from '../../lib/bytes/slice.js';
import { Writer } from '../../lib/bytes/writer.js';
import { Digits, formatUnits } from '../../lib/types/numerals.js';
import { t } from '../../lib/types/t.js';

const RUNS = { seed: 4, numRuns: 400 };

function stored(type, value, last = true) {
  const out = new Writer();
  type.write(out, value, last);
  return Buffer.from(out.bytes.subarray(0, out.at));
}

const byValue = (a, b) => (a < b ? -1 : Number(a > b));
const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
const byFloat = (a, b) => byValue(a, b) || Number(Number.isNaN(a)) - Number(Number.isNaN(b));

/** A numeral in units of 10^-40. */
function unitsOf(value) {
  const [, digits, fraction = '', exponent = 0] = /^(-?\d+)(?:\.(\d+))?(?:e([+-]\d+))?$/.exec(String(value));
  return BigInt(digits + fraction) * 10n ** BigInt(40 - fraction.length + Number(exponent));
}

function byKind(a, b) {
  const rank = (value) =>
    value === null ? 0 : { boolean: 1, number: 2, bigint: 2, string: 3, object: 4 }[typeof value];
  if (rank(a) !== rank(b)) return rank(a) - rank(b);
  if (!Array.isArray(a)) return typeof a === 'string' ? byBytes(a, b) : byValue(a, b);
  return a.reduce((order, item, i) => order || (i < b.length ? byKind(item, b[i]) : 1), 0) || a.length - b.length;
}

const text = fc.string({
  unit: fc.constantFrom('\0', '\x01', '\x02', 'a', 'é', '\uFF5E', '😀', '\uFEFF'),
  maxLength: 4,
});
const int = fc.oneof(fc.integer({ min: -300, max: 300 }), fc.integer(), fc.maxSafeInteger());
const float = fc.double().map((value) => value + 0);
const huge = fc.tuple(fc.constantFrom(2n ** 60n, -(2n ** 60n), 10n ** 30n), fc.bigInt(1n, 99n)).map(([a, b]) => a + b);
const day = fc.date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true });
const numeral = fc
  .tuple(fc.oneof(int, fc.bigInt(-(10n ** 35n), 10n ** 35n)), fc.nat(30))
  .map(([units, scale]) => formatUnits(units, scale))
  .map((digits) => (String(Number(digits)) === digits ? Number(digits) : new Digits(digits)));
const scalar = fc.oneof(
  fc.constant(null),
  fc.boolean(),
  int,
  fc.double({ noNaN: true }).map((n) => n + 0),
  huge,
  text,
);

const KINDS = {
  text: { type: t.text, values: text, order: byBytes },
  bytes: { type: t.bytes, values: text, order: byBytes },
  int: { type: t.int, values: int, order: byValue },
  bigint: { type: t.bigint, values: fc.oneof(int.map(BigInt), fc.bigInt()), order: byValue },
  float: { type: t.float, values: float, order: byFloat },
  decimal: { type: t.decimal(3), values: fc.integer().map((units) => units / 1000), order: byValue },
  numeral: { type: t.numeral, values: numeral, order: (a, b) => byValue(unitsOf(a), unitsOf(b)), plain: unitsOf },
  bool: { type: t.bool, values: fc.boolean(), order: byValue },
  date: { type: t.date, values: day.map((date) => date.toISOString().slice(0, 10)), order: byValue },
  timestamp: { type: t.timestamp, values: day.map(Number), order: byValue },
  any: { type: t.any.forKey(), values: fc.oneof(scalar, fc.array(fc.oneof(scalar, fc.array(scalar)))), order: byKind },
};

const desc = (kind) => ({ ...kind, type: kind.type.desc(), order: (a, b) => kind.order(b, a) });
const optional = ({ type, values, order, plain = detach }) => ({
  type: type.optional(),
  values: fc.option(values),
  order: (a, b) => (a === null || b === null ? Number(a === null) - Number(b === null) : order(a, b)),
  plain: (value) => (value === null ? null : plain(value)),
});
const pair = ({ type, values, order, plain = detach }) => ({
  type: t.tuple(type, t.text),
  values: fc.tuple(values, text),
  order: (a, b) => order(a[0], b[0]) || byBytes(a[1], b[1]),
  plain: ([first, second]) => [plain(first), second],
});
const FORMS = {
  plain: (kind) => kind,
  optional,
  descending: desc,
  'optional, then descending': (kind) => desc(optional(kind)),
  'descending, then optional': (kind) => optional(desc(kind)),
  'in a tuple': pair,
  'descending in a descending tuple': (kind) => desc(pair(desc(kind))),
};

const CASES = Object.keys(KINDS).flatMap((kind) => Object.keys(FORMS).map((form) => [kind, form]));

test.each(CASES)('t.%s, %s, reads back as it was written and sorts by its bytes', (kind, form) => {
  const { type, values, order, plain = detach } = FORMS[form](KINDS[kind]);
  const property = fc.property(values, values, fc.boolean(), (a, b, last) => {
    const bytes = stored(type, a, last);
    expect(plain(type.read(Reader.over(bytes), last))).toEqual(plain(a));
    expect(Buffer.compare(bytes, stored(type, b, last))).toBe(Math.sign(order(a, b)) + 0);
    for (const pass of ['read', 'hash', 'skip']) {
      const from = Reader.over(bytes);
      type[pass](from, last);
      expect(from.at).toBe(bytes.length);
    }
  });
  fc.assert(property, { ...RUNS, numRuns: form === 'plain' ? 1000 : 100 });
});

test('t.any as a value gives back any JSON, and what only a clone can hold', () => {
  const others = fc.constantFrom(2n ** 70n, { id: 2n ** 64n }, new Date(5), new Map([[1, 2]]), [Number.NaN]);
  const values = fc.oneof(
    fc
      .json()
      .map(JSON.parse)
      .filter((value) => value !== 0),
    others,
  );
  fc.assert(
    fc.property(values, (value) => {
      expect(t.any.read(Reader.over(stored(t.any, value, false)), false)).toEqual(value);
    }),
    RUNS,
  );
});

test('a record is stored as the tuple of its fields', () => {
  const type = t.record({ b: t.text, a: t.int });
  expect(stored(type, { a: 1, b: 'x' })).toEqual(stored(t.tuple(t.text, t.int), ['x', 1]));
  expect(type.read(Reader.over(stored(type, { a: 1, b: 'x' })), true)).toEqual({ b: 'x', a: 1 });
});

test.each(['int', 'float', 'numeral', 'decimal', 'any'])('t.%s has one zero', (kind) => {
  expect(stored(KINDS[kind].type, -0)).toEqual(stored(KINDS[kind].type, 0));
});

test.each([
  [0.125, 0.12],
  [0.135, 0.14],
  [-2.675, -2.68],
  [0.1 + 0.2, 0.3],
])('t.decimal(2) rounds %d half to even, to %d', (given, rounded) => {
  expect(t.decimal(2).read(Reader.over(stored(t.decimal(2), given)))).toBe(rounded);
});

test.each([
  [t.int, 1.5, 'expected an integer, got 1.5'],
  [t.int, 2 ** 53, 'use t.bigint'],
  [t.bigint, 2n ** 512n, 'too large to store'],
  [t.text, '\ud800', 'half of a surrogate pair'],
  [t.date, '2021-02-29', 'expected a date as YYYY-MM-DD'],
  [t.numeral, Number.NaN, 'expected a number'],
  [t.tuple(t.int, t.int), [1], 'expected an array of 2 items'],
  [t.any.forKey(), {}, 'expected null, a boolean, a number, text or an array of those'],
])('a value that does not fit is refused (%#)', (type, value, reason) => {
  expect(() => stored(type, value)).toThrow(expect.objectContaining({ reason: expect.stringContaining(reason) }));
});

test('t.any gives back flat objects and arrays as they were, whichever names came before', () => {
  const member = fc.oneof(
    fc.constantFrom(null, undefined, true, -0, 2 ** 60, 0.1, Number.NaN, '\0\x01', '\ud800', 'é'.repeat(50), [1], 7n),
    fc.integer(),
    fc.string(),
  );
  const names = fc.constantFrom([], ['a'], ['a', 'b'], ['b', 'a'], ['a', '1'], ['__proto__'], ['\0"é\ud800']);
  const alike = fc
    .tuple(names, fc.array(fc.tuple(member, member), { maxLength: 4 }))
    .map(([list, rows]) => rows.flatMap((row) => [Object.fromEntries(list.map((name, at) => [name, row[at]])), row]));
  const property = fc.property(fc.array(alike), (lists) => {
    const values = lists.flat();
    const from = Reader.over(Buffer.concat(values.map((value) => stored(t.any, value, false))));
    const read = values.map(() => t.any.read(from, false));
    expect(read).toEqual(values);
    expect(read.map(Object.keys)).toEqual(values.map(Object.keys));
    expect(from.at).toBe(from.end);
    // A later step's random draws depend on a pair's bytes.
    const bytesOf = (items) => items.map((value) => stored(t.any, value, false));
    expect(bytesOf(values.toReversed()).reverse()).toEqual(bytesOf(values));
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});
