// Kernels rank a fold's values, and measure the members of untyped ones. The same job with no combiner is the model.

import * as api from 'mrstream';
import { describe, expect, test } from 'vitest';
import { asLines, failureOf, jobFile, MODES, run, times } from '../support/jobs.js';
import { chunks, collect } from '../support/streams.js';

const ROWS = 6000;
/** Padded, so that there are many blocks. */
const TEXT = asLines(times(ROWS, (row) => String(row).padEnd(80)));
/** A row's values depend only on its number, so that every worker makes the same. Odd ones come only late. */
const HELPERS = `
  const draw = (row, salt, limit) => (Math.imul(Math.imul(row + 1, 2654435761) >>> 9 ^ salt, 2246822519) >>> 8) % limit;
  const pick = (row, salt, choices) => choices[draw(row, salt, choices.length)];
  const isOdd = (row) => row > ${ROWS / 2} && draw(row, 5, 40) === 0;
  const keyOf = (row) => (draw(row, 1, 2) ? draw(row, 2, 3) : draw(row, 3, 300));
  const number = (row) => (keyOf(row) === 1 || draw(row, 4, 6) === 0 ? null : draw(row, 6, 40) / 4 - 5);
  const day = (row) => '2024-01-' + draw(row, 7, 30) + pick(row, 8, ['', '\\0', '\\x01', 'T10:00:00.000000Z', 'T10:00:00.000001Z']);
  class Point { constructor(n) { this.n = n; } get id() { return 1; } }
`;

async function expectAsUncombined(value, valueSource, fold, options, role = 'reduce') {
  const reduce = role === 'combine' ? `combine: ${fold}, reduce: ${fold}` : `reduce: ${fold}`;
  const job = jobFile(
    `defineJob({ key: t.int, value: ${value}, ${reduce},
      map(line, emit) { const id = Number(line); emit(keyOf(id), ${valueSource}); } })`,
    HELPERS,
  );
  const { records, counters } = await run(job, TEXT, options);
  expect(records, fold).toEqual((await run(job, TEXT, { workers: 0, combiner: false })).records);
  return counters;
}

describe.each([...MODES, ['on workers whose tables hold all keys', { ...MODES.at(-1)[1], memory: '4M' }]])(
  '%s',
  (_, options) => {
    const RECORD = 't.record({ id: t.int, n: t.decimal(2).optional(), x: t.float.or(0), day: t.text, any: t.any })';
    const record = '{ id, n: number(id), x: number(id), day: day(id), any: draw(id, 9, 2) ? number(id) : day(id) }';

    test.each([
      'first',
      'last',
      "first.of('n')",
      "last.of('any')",
      "maxBy('n')",
      "minBy('n')",
      "maxBy('id')",
      "minBy('x')",
      "maxBy('day')",
      "minBy('day')",
      "maxBy('any')",
      "min.of('any')",
      "top(3, 'n')",
      "top(2).of('day')",
      "folds({ latest: maxBy('day').map((row) => row.id) })",
    ])('%s keeps the same values', async (fold) => {
      for (const value of [RECORD, 't.any']) {
        const counters = await expectAsUncombined(value, record, fold, options);
        if (!options.memory) expect(counters.reduceInputRecords).toBeLessThanOrEqual(3 * 300);
      }
    });

    test.each([
      ['t.any', 'isOdd(id) ? pick(id, 9, [true, [1, id], { a: 1 }, { b: 1 }, NaN, 2 ** 60]) : number(id)', 'max'],
      ['t.any', "isOdd(id) ? pick(id, 9, [{ a: 1 }, { b: 1 }, 'x']) : number(id)", 'folds({ min, max, count })'],
      ['t.any', 'isOdd(id) ? { id } : number(id)', 'last'],
      ['t.text', "isOdd(id) ? pick(id, 9, ['é', '\\u{1f600}', '\\uff5e']) : day(id)", 'max'],
      ['t.any', '{ id, n: isOdd(id) ? pick(id, 9, [NaN, Infinity, -0, undefined, [id]]) : number(id) }', "maxBy('n')"],
      ['t.any', 'isOdd(id) ? pick(id, 9, [null, 7, new Point(id)]) : { id, n: number(id) }', "first.of('n')"],
      ['t.any', '[id, number(id)]', 'top(2, 1)'],
      ['t.any', 'String(id).match(/\\d$/)', "folds({ total: sum.of('index'), digit: max.of(0) })"],
      ['t.any', 'isOdd(id) || id < 300 ? 5n : 5', 'folds({ min, count })'],
    ])('%s of %s, with %s', async (value, source, fold) => {
      await expectAsUncombined(value, source, fold, options);
    });

    test.each([
      '{ id, n: number(id), day: day(id) }',
      '{ ...(draw(id, 9, 3) && { n: number(id) }), id, day: pick(id, 10, [day(id), true, undefined]), rest: 5n }',
      "isOdd(id) ? pick(id, 9, [null, 'text', 7, [1], new Point(id), { id, rest: {} }, { n: Infinity }]) : { n: number(id), id }",
      "{ id, n: isOdd(id) ? pick(id, 9, [2 ** -90, 2 ** 53 + 0.5, 1e-7]) / 1024 : number(id), day: 'x'.repeat(isOdd(id) ? 9000 : 1) }",
    ])('totals of the members of %s', async (source) => {
      const parts = "rows: count, days: count.of('day'), total: sum.of('n'), mean: mean.of('id'), most: max.of('n')";
      for (const fold of [`folds({ ${parts} })`, "count.of('n')", "folds({ day: max.of('day'), n: min.of('n') })"]) {
        const counters = await expectAsUncombined('t.any', source, fold, options);
        expect(counters.combineInputRecords).toBeGreaterThan(0);
      }
    });

    test.each([
      "folds({ n: first.of('n'), rows: count, total: sum.of('id'), least: min.of('id') })",
      "folds({ day: first.of('day'), n: first.of('n'), any: first.of('any'), mean: mean.of('n') })",
    ])('%s adds up all but the first pairs', async (fold) => {
      for (const value of [RECORD, 't.any']) {
        const counters = await expectAsUncombined(value, record, fold, options);
        if (!options.memory) expect(counters.reduceInputRecords).toBeLessThanOrEqual(4 * 300);
      }
      const odd = `draw(id, 11, 9) ? ${record} : pick(id, 12, [null, 7, new Point(id), { id, n: null, rest: {} }])`;
      await expectAsUncombined('t.any', odd, fold, options);
    });

    test('totals of the items of an array', async () => {
      await expectAsUncombined(
        't.any',
        '[id, number(id)]',
        "folds({ a: sum.of(0), b: mean.of(1), n: max.of('length') })",
        options,
      );
      await expectAsUncombined('t.any', '[id, number(id)]', 'folds({ a: sum.of(0), b: mean.of(1) })', options);
    });

    test("as a job's combine", async () => {
      await expectAsUncombined('t.any', '{ id, n: number(id) }', "maxBy('n')", options, 'combine');
      await expectAsUncombined('t.any', '{ id, n: number(id) }', "folds({ n: sum.of('n') })", options, 'combine');
    });
  },
);

test('a member that no fold looks at still has to be one that can be stored', async () => {
  const map = (line, emit) => emit('k', { n: 1, other: Number(line) === 4000 ? () => 1 : 1 });
  const failure = await failureOf(run(api.defineJob({ map, reduce: api.sum.of('n') }), TEXT));
  expect(failure.message).toMatch(/line 4001.*cannot be stored/s);
});

test('stages that are connected by hand get whole values, and still add up their members', async () => {
  const job = api.defineJob({
    map: (line, emit) => emit('k', line === '1' ? null : { n: 2, line }),
    reduce: api.sum.of('n'),
  });
  const mapped = () => [chunks('0\n1\n2\n', 64), api.splitStage(job), api.mapStage(job)];
  const pairs = await collect(...mapped(), api.toPairs(job));
  expect(pairs.map(({ value }) => value)).toEqual([{ n: 2, line: '0' }, null, { n: 2, line: '2' }]);
  const rest = [api.combineStage, api.sortStage, api.groupStage, api.reduceStage].map((stage) => stage(job));
  expect(await collect(...mapped(), ...rest)).toEqual([['k', 4]]);
});
