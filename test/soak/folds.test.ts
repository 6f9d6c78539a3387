import * as api from 'mrstream';
import { describe, expect, test } from 'vitest';
import {
  asLines,
  byBytes,
  grouped,
  jobFile,
  MODES,
  printed,
  recordsOf,
  run,
  SPILLING,
  times,
} from '../support/jobs.js';
import { seeded } from '../support/streams.js';

const { count, defineJob, distinct, first, fold, folds, last, max, maxBy, mean, median, min, sum, t, top } = api;

const total = (values) => values.reduce((a, b) => a + b, 0);
const ascending = (values) => values.toSorted((a, b) => a - b);
const middle = (values) => {
  const sorted = ascending(values);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};
const present = (rows, field) => rows.map((row) => row[field]).filter((value) => value !== null);
const ranked = (rows, sign) => rows.filter(({ n }) => n !== null).sort((a, b) => sign * (b.n - a.n));
const overN = (model) => (rows) => (present(rows, 'n').length > 0 ? model(present(rows, 'n')) : null);

/** Each fold's source, and what it should give for a group's rows. */
const ANY_ORDER = {
  count: (rows) => rows.length,
  "count.of('n')": (rows) => present(rows, 'n').length,
  "sum.of('n')": overN(total),
  "sum.of('price')": (rows) => total(rows.map(({ price }) => Math.round(price * 100))) / 100,
  "sum.of('x')": (rows) => total(present(rows, 'x')),
  "mean.of('n')": overN((values) => total(values) / values.length),
  "mean.of('x')": (rows) => total(present(rows, 'x')) / rows.length,
  "min.of('n')": overN((values) => Math.min(...values)),
  "max.of('price')": (rows) => Math.max(...present(rows, 'price')),
  "sum.of('n').map((n) => [n])": (rows) => [overN(total)(rows)],
  'fold({ init: 0, step: (a, { id }) => a ^ id, merge: (a, b) => a ^ b, commutative: true, state: t.int })': (rows) =>
    rows.reduce((a, { id }) => a ^ id, 0),
};
const IN_ORDER = {
  first: (rows) => rows[0],
  last: (rows) => rows.at(-1),
  "first.of('n')": overN((values) => values[0]),
  "last.of('n')": overN((values) => values.at(-1)),
  "min.of('word')": (rows) => present(rows, 'word').sort(byBytes)[0],
  "max.of('word')": (rows) => present(rows, 'word').sort(byBytes).at(-1),
  "minBy('n')": (rows) => ranked(rows, -1)[0] ?? null,
  "maxBy('n')": (rows) => ranked(rows, 1)[0] ?? null,
  "top(3).of('n')": (rows) => ascending(present(rows, 'n')).reverse().slice(0, 3),
  "top(4, 'n')": (rows) => ranked(rows, 1).slice(0, 4),
  "fold({ init: [], step: (a, id) => (a.push(id), a), merge: (a, b) => a.concat(b), finish: String }).of('id')": (
    rows,
  ) => present(rows, 'id').join(),
};
const UNCOMBINED = {
  "median.of('n')": overN(middle),
  "median.of('x')": (rows) => middle(present(rows, 'x')),
  "median.of('price')": (rows) => middle(rows.map(({ price }) => Math.round(price * 100))) / 100,
  "distinct.of('n')": (rows) => new Set(present(rows, 'n')).size,
  "distinct.of('word')": (rows) => new Set(present(rows, 'word')).size,
  'fold({ init: () => 7, step: (hash, { id }) => (hash * 31 + id) % 65521 })': (rows) =>
    rows.reduce((hash, { id }) => (hash * 31 + id) % 65521, 7),
};

const random = seeded(3);
const below = (limit) => Math.floor(random() * limit);
const ROWS = times(4000, (id) => {
  const key = random() < 0.6 ? below(2) : below(400);
  const n = key === 1 || random() < 0.2 ? null : below(60) - 30;
  const word = ['a', 'é', '\uFF5E', '\u{1F600}', ''][below(5)] + below(20);
  return [key, { id, n, price: below(100_000) / 100, x: (below(4096) - 2048) / 64, word }];
});
const TEXT = asLines(ROWS.map((row) => JSON.stringify(row)));
const GROUPS = grouped(ROWS).sort(([a], [b]) => a - b);
const TYPED = 't.record({ id: t.int, n: t.int.optional(), price: t.decimal(2), x: t.float, word: t.bytes })';

describe.each([
  ['folds that combine in any order', ANY_ORDER, true],
  ['folds that combine neighbours', IN_ORDER, true],
  ['folds that do not combine', UNCOMBINED, false],
])('%s', (_, models, combines) => {
  describe.each([TYPED, 't.any'])('over %s', (value) => {
    const cases = Object.entries(models).filter(([source]) => value === TYPED || !/(sum|median).*price/.test(source));

    test.each(MODES)('agree with a plain model %s', async (_, options) => {
      const job = jobFile(`defineJob({
        input: jsonl(), key: t.int, value: ${value}, map: ([key, value], emit) => emit(key, value),
        reduce: folds({ ${cases.map(([source]) => `${JSON.stringify(source)}: ${source}`)} }),
      })`);
      const { records, counters } = await run(job, TEXT, options);
      const resultsOf = (rows) => Object.fromEntries(cases.map(([source, model]) => [source, model(rows)]));
      expect(records).toEqual(GROUPS.map(([key, rows]) => [key, resultsOf(rows)]));
      expect(counters.combineInputRecords > 0).toBe(combines);
      expect(counters.spilledRuns > 0).toBe('memory' in options);
    });
  });
});

test.each(['first', 'last', "last.of('n')", "max.of('word')", "maxBy('n')", "top(3).of('n')"])(
  '%s by itself gathers from blocks that lie apart',
  async (reduce) => {
    // With many ties, only the blocks can tell which value came first. With pauses, both workers get some.
    const rows = ROWS.map(([key, row]) => [key, { ...row, n: row.n && row.n & 1 }]);
    const job = jobFile(`defineJob({
      input: jsonl(), key: t.int, value: ${TYPED}, reduce: ${reduce},
      async map([key, value], emit) {
        if (value.id % 50 === 0) await new Promise((resolve) => setTimeout(resolve, 5));
        emit(key, value);
      },
    })`);
    const text = asLines(rows.map((row) => JSON.stringify(row)));
    const { records, counters } = await run(job, text, { workers: 2, memory: '4M' });
    const groups = grouped(rows).sort(([a], [b]) => a - b);
    expect(records).toEqual(groups.map(([key, values]) => [key, IN_ORDER[reduce](values)]));
    expect(counters.combineOutputRecords).toBeLessThanOrEqual((reduce.startsWith('top') ? 6 : 2) * groups.length);
  },
);

test('first values keep their order beside totals, which gather from all blocks', async () => {
  const job = jobFile(`defineJob({
    input: jsonl(), key: t.int, value: ${TYPED}, reduce: folds({ id: first.of('id'), rows: count }),
    async map([key, value], emit) {
      if (value.id % 50 === 0) await new Promise((resolve) => setTimeout(resolve, 5));
      emit(key % 20, value);
    },
  })`);
  const { records, counters } = await run(job, TEXT, { workers: 2, memory: '4M' });
  const groups = grouped(ROWS.map(([key, row]) => [key % 20, row])).sort(([a], [b]) => a - b);
  expect(records).toEqual(groups.map(([key, rows]) => [key, { id: rows[0].id, rows: rows.length }]));
  expect(counters.reduceInputRecords).toBeLessThanOrEqual(4 * groups.length);
});

describe.each(MODES)('distinct by itself %s', (_, options) => {
  // Side by side, ('a', 'bc') and ('ab', 'c') are the same bytes.
  const pairs = times(30_000, (i) => {
    const text = i < 20_000 ? ['abc', 'abcd', 'abc'.repeat(9)][below(3)] : `ab${below(4000)}`;
    const cut = below(3);
    return [text.slice(0, cut), text.slice(cut)];
  });

  test.each(['t.text', 't.any'])('drops only the pairs of %s that come again', async (type) => {
    const job = jobFile(
      `defineJob({ key: ${type}, value: ${type}, map: (line, emit) => emit(...line.split(',')), reduce: distinct })`,
    );
    const { records, counters } = await run(job, asLines(pairs.map(String)), options);
    const groups = grouped(pairs).sort(([a], [b]) => byBytes(a, b));
    expect(records).toEqual(groups.map(([key, values]) => [key, new Set(values).size]));
    // With little memory, the table may stand aside.
    if (!options.memory) expect(counters.reduceInputRecords).toBeLessThan(25_000);
  });
});

const foldingJob = (reduce, value, more = {}) =>
  defineJob({ value, map: ([item], emit) => emit('k', item), reduce, ...more });
const resultOf = async (reduce, type, values, options, more) => {
  const rows = values.map((value) => [value]);
  return (await recordsOf(foldingJob(reduce, type, more), rows, options))[0][1];
};
const SAFE = Number.MAX_SAFE_INTEGER;

test.each([
  ['floats add up exactly', sum, t.float, [0.1, 0.2, 0.3], 0.6],
  ['untyped numbers too', sum, t.any, [0.1, 0.2, 0.3], 0.6],
  ['large floats cancel', sum, t.float, [1e308, 1e308, 1, -1e308, -1e308], 1],
  ['an infinity stays', sum, t.float, [1, Infinity], Infinity],
  ['only the final total has to fit', sum, t.int, [SAFE, SAFE, -SAFE], SAFE],
  ['bigints add up past 2^64', sum, t.bigint, [2n ** 63n - 1n, -(2n ** 63n), 5n], 4n],
  ['an emitted decimal is rounded half to even', sum, t.decimal(0), [0.5, 1.5, 2.5], 4],
  ['the mean of decimals is the nearest float', mean, t.decimal(1), [0.1, 0.2, 0.3], 0.2],
  ['the mean of large integers', mean, t.int, [SAFE, SAFE, SAFE], SAFE],
  ['a filled value counts', mean, t.int.or(0), [null, 4], 2],
  ['a descending value is still the least', min, t.int.desc(), [2, 1, 3], 1],
  ['dates compare', max, t.date, ['2020-01-02', '2021-01-01', '1999-12-31'], '2021-01-01'],
  [
    'a tuple has fields by number',
    maxBy(1),
    t.tuple(t.text, t.int),
    [
      ['a', 1],
      ['b', 3],
      ['c', 3],
    ],
    ['b', 3],
  ],
  ['an untyped value has dotted paths', sum.of('a.b'), t.any, [{ a: { b: 1 } }, {}, { a: { b: 2 } }], 3],
  ['fields nest', sum.of('b').of('a'), t.record({ a: t.record({ b: t.int }) }), [{ a: { b: 1 } }, { a: { b: 2 } }], 3],
  ['the median of two is between them', median, t.int, [2, 1], 1.5],
  ['there is one zero', distinct, t.float, [0, -0, 1], 2],
  ['a number is not its text', distinct, t.any, [1, '1', [1], 1], 3],
  ['top gives what there is', top(5), t.text, ['a', 'c', 'b'], ['c', 'b', 'a']],
  [
    'a state may be a Set',
    fold({ init: new Set(), step: (s, v) => s.add(v), merge: (a, b) => new Set([...a, ...b]) }),
    t.int,
    [1, 2, 1],
    new Set([1, 2]),
  ],
  [
    'each of several folds gets its own copy of an untyped field',
    folds({
      taken: fold({ init: 0, step: (n, list) => n + list.pop() }).of('list'),
      kept: last.of('list'),
      n: sum.of('n'),
    }),
    t.any,
    [{ list: [1, 2], n: 1 }, null, { list: [3, 4], n: 2 }],
    { taken: 6, kept: [3, 4], n: 3 },
  ],
  ['folds nest', folds({ range: folds({ min, max }), count }), t.int, [3, 1], { range: { min: 1, max: 3 }, count: 2 }],
])('%s', async (_, reduce, type, values, expected) => {
  for (const combiner of [true, false]) expect(await resultOf(reduce, type, values, { combiner })).toEqual(expected);
});

test('a group of nulls has no total, and a count of 0', async () => {
  const all = folds({ sum, mean, min, max, first, last, median, count, distinct, top: top(1) });
  const none = { sum: null, mean: null, min: null, max: null, first: null, last: null, median: null };
  for (const type of [t.int, t.float, t.decimal(2), t.numeral, t.any]) {
    expect(await resultOf(all, type.optional(), [null, null])).toEqual({ ...none, count: 0, distinct: 0, top: [] });
  }
});

test('maxBy as a combiner gives a value, even where none has its field', async () => {
  const type = t.record({ n: t.int.optional(), word: t.bytes });
  const values = ['a', 'b'].map((word) => ({ n: null, word }));
  const more = { combine: maxBy('n') };
  expect(await resultOf(maxBy('n'), type, values, {}, more)).toBe(null);
  expect(await resultOf(first, type, values, {}, more)).toEqual(values[0]);
  expect(await resultOf(first, type, [...values, { n: 1, word: 'c' }], {}, more)).toEqual({ n: 1, word: 'c' });
});

test('sum as both combiner and reducer is still exact', async () => {
  const values = times(9000, (i) => [1e16, 0.1, -1e16][Math.floor(i / 3000)]);
  const rows = values.flatMap((value, i) => [
    ['k', value],
    [`other ${i}`, 0],
  ]);
  const job = defineJob({ value: t.float, map: ([key, value], emit) => emit(key, value), combine: sum, reduce: sum });
  expect((await recordsOf(job, rows, SPILLING))[0]).toEqual(['k', 300]);
});

test('median and distinct sort a group on disk once it is past the budget', async () => {
  const rows = times(60_000, (i) => [(i * 7919) % 30_000]);
  const { records, counters } = await run(foldingJob(folds({ median, distinct }), t.int), rows, SPILLING);
  expect(records).toEqual([['k', { median: 14_999.5, distinct: 30_000 }]]);
  const plain = await run(foldingJob(count, t.int), rows, { ...SPILLING, combiner: false });
  expect(counters.spilledRuns).toBeGreaterThan(plain.counters.spilledRuns);
});

test('results print as their type does', async () => {
  const job = (reduce) => defineJob({ value: t.timestamp, map: (line, emit) => emit('k', Number(line)), reduce });
  const [zero, one] = ['1970-01-01T00:00:00.000Z', '1970-01-01T00:00:01.000Z'];
  expect(await printed(job(top(2)), '0\n1000\n')).toBe(`k\t${one}\t${zero}\n`);
  expect(await printed(job(folds({ min, count })), '0\n1000\n')).toBe(`k\t{"min":"${zero}","count":2}\n`);
});

test.each([
  [sum, t.int, [SAFE, 1], /reduce failed on key "k".*9007199254740992/],
  [sum, t.any, [SAFE, 2], /too large for a number to hold exactly; declare the value as t.bigint/],
  [sum, t.any, [1, 2n], /2 is a bigint; to add those, declare value: t.bigint/],
  [sum, t.any, [1, '2'], /reduce failed on key "k": expected a number to add, got "2"/],
  [sum, t.text, ['1'], /sum needs numbers, but each value is text/],
  [median, t.any, ['a'], /expected a number, got "a"/],
  [mean.of('width'), t.record({ height: t.int }), [{ height: 1 }], /no field "width"; it has height/],
  [fold({ init: 0, step() {} }), t.int, [1], /the fold's step must return the state/],
  [fold({ init: 0, step: async (a, b) => a + b, finish: String }), t.int, [1], /the fold's step cannot be async/],
])('a fold that cannot work says why (%#)', async (reduce, type, values, message) => {
  await expect(resultOf(reduce, type, values)).rejects.toThrow(message);
});

test('a fold that is defined wrongly is refused at once', () => {
  expect(() => top(0)).toThrow('top: expected a positive whole number, got 0');
  expect(() => folds({ top })).toThrow('folds: "top" is not a fold');
  expect(() => fold({ step: (a) => a })).toThrow('fold: expected init and a step function');
});
