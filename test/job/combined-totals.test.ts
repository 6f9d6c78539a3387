// The combiner keeps totals and extremes in floats while they fit. Without it, the folds work on the values themselves.
import { count, csv, defineJob, folds, max, mean, min, sum, t } from 'mrstream';
import { expect, test } from 'vitest';
import { asLines, grouped, recordsOf, SPILLING, times } from '../support/jobs.js';
import { seeded } from '../support/streams.js';

function folding(value, reduce) {
  return defineJob({ key: t.text, value, map: ([key, item], emit) => emit(key, item), reduce });
}

const random = seeded(5);
const pick = (list) => list[Math.floor(random() * list.length)];
const KEYS = ['', 'a', 'twelve bytes', 'twelve bytes!', 'twelve bytes?', 'a key that is a good deal longer than that'];
const pairsOf = (values) => times(5000, () => [pick(KEYS), pick(values)]);

test.each([
  ['numerals', t.numeral, [0, 3, 3.5, 3.25, -3.5, -3.25, -4, 1e-8, 1e-9, 2 ** 47, -(2 ** 47), 2 ** 50], { sum, mean }],
  ['numerals of one floor', t.numeral, [-0.5, -0.25, -0.75, -1], { sum }],
  ['bigints', t.bigint, [1n, -64n, 2n ** 47n, 2n ** 47n + 1n, 2n ** 70n, -(2n ** 60n)], { sum, mean }],
  ['dates', t.date, ['0001-01-01', '1999-12-31', '2000-01-01'], {}],
  ['timestamps', t.timestamp, [-1, 0, 1.7e12, 8e15], {}],
])('%s give the same with the combiner as without', async (_, type, values, more) => {
  const job = folding(type.optional(), folds({ count, min, max, ...more }));
  const pairs = pairsOf([...values, null]);
  const expected = await recordsOf(job, pairs, { combiner: false });
  expect(expected).toHaveLength(KEYS.length);
  expect(await recordsOf(job, pairs)).toEqual(expected);
  expect(await recordsOf(job, pairs, SPILLING)).toEqual(expected);
});

test('a total may pass 2^53 on its way', async () => {
  const pairs = [...times(1000, () => ['k', 2 ** 47 + 1]), ...times(999, () => ['k', -(2 ** 47) - 1])];
  expect(await recordsOf(folding(t.int, sum), pairs)).toEqual([['k', 2 ** 47 + 1]]);
  expect(await recordsOf(folding(t.bigint, sum), pairs.slice(0, 1000))).toEqual([['k', 1000n * (2n ** 47n + 1n)]]);
});

test.each([1050, 1150, 1250, 1350])(
  'keys that change every %i pairs keep their totals while the table grows',
  async (period) => {
    const keyAt = (index) => (index % 31 === 0 ? null : 20 * Math.floor(index / period) + (index % 20));
    // The kernels cannot measure the largest value, so its pairs take another way.
    const pairs = times(60_000, (index) => [keyAt(index), index % 3001 === 0 ? 2n ** 70n : BigInt(index)]);
    const job = defineJob({
      input: csv({ key: t.int.optional(), value: t.bigint }),
      key: t.int.optional(),
      value: t.bigint,
      map: ({ key, value }, emit) => emit(key, value),
      reduce: sum,
    });
    const expected = grouped(pairs).map(([key, values]) => [key, values.reduce((total, value) => total + value)]);
    expect(new Map(await recordsOf(job, asLines(pairs), { chunk: 1 << 20, memory: '16M' }))).toEqual(new Map(expected));
  },
);

test.each([
  ['while large totals keep emptying the table', (index) => (index + Math.floor(index / 1000)) % 7, 10 ** 14],
  [
    'where some are too long for a cell, and are stored in the same place',
    (index) => (index % 3000 === 0 ? 10n ** 20n + BigInt(index) : index % 7),
    1,
  ],
])('a few keys keep their own totals through many sets of pairs, %s', async (_name, keyAt, value) => {
  const keys = times(200_000, keyAt);
  const job = defineJob({
    key: t.bigint,
    value: t.bigint,
    map: (line, emit) => emit(BigInt(line), value),
    reduce: sum,
  });
  const totals = new Map();
  for (const key of keys.map(BigInt)) totals.set(key, (totals.get(key) ?? 0n) + BigInt(value));
  expect(new Map(await recordsOf(job, asLines(keys), { workers: 0, memory: '16M' }))).toEqual(totals);
});
