// Totals over columns with small dictionaries come from a count of the distinct rows. Plain pages are read row by row.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { afterAll, expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder } from '../support/files.js';
import { times } from '../support/jobs.js';

const ROWS = 30_000;
const COLUMNS = {
  name: ['STRING', ['b', '', 'é', null, 'a much longer name']],
  size: ['INT32', [3, -1, null]],
  one: ['INT32', [7]],
  price: ['DOUBLE', [0.1, -2.5, 19.99, null]],
  // Times its weight, the first is too large for a kernel's total. The second is too large by itself.
  large: ['INT64', [2n ** 50n, -(2n ** 52n), 1n]],
  fine: ['DOUBLE', [1e-12, 4]],
  late: ['STRING', ['1', '2']],
};

function written(encoding) {
  const columnData = Object.entries(COLUMNS).map(([name, [type, values]], seed) => {
    const draws = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: ROWS });
    const data = times(ROWS, (row) => (name === 'late' && row === 21_000 ? 'x' : values[draws[row] % values.length]));
    return { name, type, encoding, data };
  });
  // The columns' pages end at different rows.
  return Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 12_000, pageSize: 20_000 }));
}

const folders = ['RLE_DICTIONARY', 'PLAIN'].map((encoding) => folder({ 'in.parquet': written(encoding) }, afterAll));

async function outcome(cwd, flags, number) {
  const stats = `stats-${number}.json`;
  const { stdout, stderr, code } = await mrstream(['group', ...flags.split(' '), '--stats', stats, 'in.parquet'], {
    cwd,
  });
  if (code !== 0) return { stderr };
  const { counters } = JSON.parse(readFileSync(join(cwd, stats), 'utf8'));
  const { mapInputRecords, mapOutputRecords, combineInputRecords, combineOutputRecords, reduceInputRecords } = counters;
  expect(reduceInputRecords).toBe(mapOutputRecords - combineInputRecords + combineOutputRecords);
  return { stdout, stderr, mapInputRecords, mapOutputRecords };
}

test.each(
  [
    '--by name --agg count',
    '--agg sum:size,count:size',
    '--by name,one --agg sum:price,mean:price,min:size,max:size',
    '--by size --agg sum:large,max:large',
    '--by name --agg sum:fine,sum:size',
    '--by name --agg sum:size --workers 2',
    '--by name --agg sum:large --memory 64K',
    '--by name --agg sum:size --no-combiner',
    '--by name --agg median:size',
    '--by name --agg sum:late --skip-bad-records',
  ].map((flags, number) => [flags, number]),
)('group %s gives what plain pages give', async (flags, number) => {
  const [indexed, plain] = await Promise.all(folders.map((cwd) => outcome(cwd, flags, number)));
  expect(plain.mapInputRecords).toBe(ROWS);
  expect(indexed).toEqual(plain);
});

test('a bad cell in a later row group is named by its row', async () => {
  const { stderr } = await outcome(folders[0], '--by name --agg sum:late', 'bad');
  expect(stderr).toContain('in.parquet:21001:');
});
