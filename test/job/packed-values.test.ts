// With the combiner, the numbers of a median travel in packs. Without it, each is a record of its own.
import { count, defineJob, distinct, first, folds, max, median, percentile, stddev, sum, t } from 'mrstream';
import { expect, test } from 'vitest';
import { grouped, recordsOf, run, SPILLING, times } from '../support/jobs.js';
import { seeded } from '../support/streams.js';

const random = seeded(11);
const pick = (list) => list[Math.floor(random() * list.length)];
const KEYS = ['', 'a', 'fifteen bytes..', 'a key that is a good deal longer than that'];

function folding(value, reduce) {
  return defineJob({ key: t.text, value, map: ([key, item], emit) => emit(key, item), reduce });
}

test.each([
  ['integers', t.int, [0, -0, 1, -7, 2 ** 52, -(2 ** 41)]],
  ['decimals', t.decimal(2), [0.1 + 0.2, 1.005, -3.5, 7, 1e14]],
  ['floats', t.float, [0.1, -0, 1e-300, 3, 2 ** 60, -1 / 3]],
  ['numerals', t.numeral, [1, 2.5, -0.00000001, 1e-9, 123456.789, 2n ** 70n]],
  ['values of any type', t.any, [1, 2.5, -4, 1e-7]],
])('%s give the same in packs as alone', async (_, type, values) => {
  const job = folding(type.optional(), folds({ median, p10: percentile(10), stddev, distinct, count }));
  const pairs = times(4000, () => [pick(KEYS), pick([...values, null])]);
  const expected = await recordsOf(job, pairs, { combiner: false });
  const packed = await run(job, pairs);
  expect(packed.records).toEqual(expected);
  expect(packed.counters.reduceInputRecords).toBeLessThan(pairs.length / 2);
  expect(await recordsOf(job, pairs, SPILLING)).toEqual(expected);
});

test('each fold takes its own field of a pack', async () => {
  const value = t.record({ a: t.int.optional(), b: t.decimal(1) });
  const job = folding(value, folds({ a: median.of('a'), b: sum.of('b'), top: max.of('a'), both: distinct, count }));
  const pairs = times(3000, () => [pick(KEYS), { a: pick([1, 2, 9, null]), b: pick([0.5, -2]) }]);
  const packed = await run(job, pairs);
  expect(packed.records).toEqual(await recordsOf(job, pairs, { combiner: false }));
  expect(packed.counters.reduceInputRecords).toBe(KEYS.length);
});

test('a fold that depends on the order keeps it', async () => {
  const pairs = times(3000, (index) => ['k', index === 0 ? 2n ** 70n : 5]);
  const [[, result]] = await recordsOf(folding(t.numeral, folds({ median, first })), pairs, SPILLING);
  expect([result.median, String(result.first)]).toEqual([5, String(2n ** 70n)]);
});

test.each([1, 7, 1e6])('percentiles of up to %d distinct values are those of the sorted values', async (range) => {
  const pairs = times(6000, () => [`k${Math.floor(random() ** 4 * 900)}`, Math.floor(random() * range)]);
  const at = (sorted, place) => sorted[Math.floor(place)] * (1 - (place % 1)) + sorted[Math.ceil(place)] * (place % 1);
  const expected = grouped(pairs).map(([key, values]) => {
    const sorted = values.toSorted((a, b) => a - b);
    return [key, { median: at(sorted, (sorted.length - 1) / 2), p25: at(sorted, (sorted.length - 1) / 4) }];
  });
  for (const options of [{}, SPILLING]) {
    const records = await recordsOf(folding(t.int, folds({ median, p25: percentile(25) })), pairs, options);
    expect(Object.fromEntries(records)).toEqual(Object.fromEntries(expected));
  }
});
