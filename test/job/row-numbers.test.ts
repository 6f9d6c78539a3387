// A number that `map` got from a row is emitted with fewer checks, which must give what the full ones do.
import { csv, defineJob, sum, t } from 'mrstream';
import { expect, test } from 'vitest';
import { asLines, printed, recordsOf, times } from '../support/jobs.js';

const COLUMNS = { k: t.int, cents: t.decimal(2).or(1.015), fine: t.decimal(3), more: t.decimal(2), last: t.decimal(1) };
const ROW = '1,0.29,1.015,4.35,0.1';
const rowsOf = (...rows) => asLines([Object.keys(COLUMNS), ...times(500, () => rows).flat()]);

test.each([
  ['cents', ROW, '145'],
  ['more', ROW, '2175'],
  ['last', ROW, '50'],
  // As a float, 1.015 is just below the half.
  ['fine', ROW, '510'],
  ['cents', '1,,0,0,0', '510'],
  ['cents', '1,999999999999999,0,0,0', '499999999999999500'],
])('the total of %s in 500 rows of %s is %s', async (column, row, total) => {
  const job = defineJob({
    input: csv(COLUMNS),
    key: t.int,
    value: t.decimal(2),
    map: (cells, emit) => emit(cells.k, cells[column]),
    reduce: sum,
  });
  expect(await printed(job, rowsOf(row))).toBe(`1\t${total}\n`);
});

test('an integer keeps its value and order under modifiers in any order', async () => {
  for (const key of [t.int.desc(), t.int.desc().optional(), t.int.optional().desc(), t.int.or(0).desc()]) {
    const job = defineJob({ input: csv(COLUMNS), key, value: t.int, map: ({ k }, emit) => emit(k, 1), reduce: sum });
    expect(await recordsOf(job, rowsOf(ROW, '-3,0,0,0,0', '4294967296,0,0,0,0'))).toEqual(
      [2 ** 32, 1, -3].map((each) => [each, 500]),
    );
  }
});
