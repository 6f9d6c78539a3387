// Numerals with all the digits of a float. The kernels and the general code are held to arithmetic on their text.
import { csv, defineJob, folds, max, median, min, sum, t } from 'mrstream';
import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { asLines, grouped, recordsOf, SPILLING, times } from '../support/jobs.js';
import { seeded } from '../support/streams.js';

const SCALE = 30;
const random = seeded(11);
const uniform = () => (Math.floor(random() * 2 ** 26) * 2 ** 27 + Math.floor(random() * 2 ** 27)) / 2 ** 53;
const beside = (float) => [float * (1 - 2 ** -53), float, float * (1 + 2 ** -52)];
const FLOATS = [
  ...times(12_000, (index) => uniform() * 10 ** ((index % 20) - 4)).filter((float) => float >= 1e-6),
  // With few bits, a float can lie halfway between two decimals.
  ...times(4000, (index) => Math.floor(uniform() * 2 ** 53) / 2 ** (4 + (index % 8))),
  ...times(3000, (index) => (1 + 2 * Math.floor(uniform() * 2 ** 12)) / 2 ** (index % 20)),
  ...times(69, (index) => beside(2 ** (index - 18))).flat(),
  ...times(21, (index) => beside(Number(`1e${index - 5}`))).flat(),
].map((float, index) => (index % 3 === 0 ? -float : float));

function unitsOf(numeral) {
  const [whole, decimals = ''] = String(numeral).split('.');
  return BigInt(whole + decimals.padEnd(SCALE, '0'));
}

const byValue = (a, b) => Number(unitsOf(a) - unitsOf(b));

test('a float is stored as the digits that it prints as', async () => {
  const job = defineJob({ key: t.numeral, value: t.int, map: ([float], emit) => emit(float, 0) });
  const stored = await recordsOf(
    job,
    FLOATS.map((float) => [float]),
  );
  expect(stored.map(([key]) => key)).toEqual(FLOATS.toSorted((a, b) => a - b));
});

test.each([
  ['the fewest digits', String],
  ['17 digits', (float) => float.toPrecision(17)],
  ['20 decimals', (float) => float.toFixed(20)],
])('floats written with %s keep every digit in totals', async (_, spell) => {
  const pairs = FLOATS.map((float, index) => [index % 1001, spell(float)]);
  const expected = grouped(pairs).map(([key, texts]) => {
    const units = texts.toSorted(byValue).map(unitsOf);
    const middle = (units[units.length >> 1] + units[(units.length - 1) >> 1]) / 2n;
    return [key, { sum: units.reduce((a, b) => a + b), min: units[0], max: units.at(-1), median: middle }];
  });
  for (const [reduce, options] of [[{ sum, min, max }], [{ sum, min, max }, SPILLING], [{ sum, median }]]) {
    const job = defineJob({
      input: csv({ key: t.int, value: t.numeral }, { header: false, decimal: '.' }),
      key: t.int,
      value: t.numeral,
      map: ({ key, value }, emit) => emit(key, value),
      reduce: folds(reduce),
    });
    const pick = (results, change) => Object.keys(reduce).map((name) => change(results[name]));
    const found = await recordsOf(job, asLines(pairs), { chunk: 1 << 20, ...options });
    expect(new Map(found.map(([key, results]) => [key, pick(results, unitsOf)]))).toEqual(
      new Map(expected.map(([key, results]) => [key, pick(results, BigInt)])),
    );
  }
});

// Only the first rows show a command that there are long numbers.
test.each([0, 30_000])('group prints long totals and extremes whole, below %i rows with none', async (empty) => {
  const rows = times(600_000, (index) => (index % 2 ? 'a,0.3333333333333333' : 'b,-0.000012345678499999999'));
  const { stdout } = await mrstream(['group', '--by', 'k', '--agg', 'sum:v,max:v', '--workers', '0'], {
    input: asLines(['k,v', ...times(empty, () => 'a,'), ...rows]),
  });
  expect(stdout).toBe(
    asLines([
      'k,sum_v,max_v',
      'a,99999.99999999999,0.3333333333333333',
      'b,-3.7037035499999997,-0.000012345678499999999',
    ]),
  );
});

test('numerals with exponents add up exactly, and tiny ones print without one', async () => {
  const cells = ['1.2e-08', '-8.75E-13', '1.5e+3', '0.000000012', '2.5e-16'];
  const rows = times(20, (key) => cells.slice(0, key < 10 ? 4 : 5).map((cell) => `k${key},${cell}`)).flat();
  const tiny = times(9, (key) => `t${key},1.2e-08`);
  const { stdout } = await mrstream(['group', '--by', 'k', '--agg', 'sum:v,min:v,max:v'], {
    input: asLines(['k,v', 'a,1.5', ...rows, ...tiny]),
  });
  expect(stdout).toContain('\nk1,1500.000000023999125,-0.000000000000875,1500\n');
  expect(stdout).toContain('\nk11,1500.00000002399912525,-0.000000000000875,1500\n');
  expect(stdout).toContain(asLines(times(9, (key) => `t${key},0.000000012,0.000000012,0.000000012`)));
});
