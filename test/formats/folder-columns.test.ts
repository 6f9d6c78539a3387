import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shell } from '../support/cli.js';
import { folder } from '../support/files.js';
import { jobFile, printed } from '../support/jobs.js';

const TABLES = {
  'lake/year=2023/city=Bern/a.csv': 'n\n1\n2\n',
  'lake/year=2024/city=S%C3%A3o%2FPaulo/a.csv': 'n\n3\n',
  'lake/year=2024/city=__HIVE_DEFAULT_PARTITION__/a.csv': 'n\n4\n',
};
const JSON_LINES = { 'lake/year=2023/a.jsonl': '{"n":1}\n', 'lake/year=2024/a.jsonl': '{"n":2}\n' };
const MONTHS = { 'lake/m=09/ok=true/a.jsonl': '{"n":1}\n', 'lake/m=10/ok=false/a.jsonl': '{"n":2}\n' };
const BROKEN = { 'lake/year=1999/city=X/a.csv.gz': '' };

test.each([
  [
    'can be named',
    TABLES,
    'group --by year,city --agg sum:n',
    'year,city,sum_n\n2023,Bern,3\n2024,,4\n2024,São/Paulo,3\n',
  ],
  ['is not output unless it is selected', TABLES, "cat --where 'year == 2023'", 'n\n1\n2\n'],
  ['can be the only column in use', TABLES, 'cat --select year --limit 1', 'year\n2023\n'],
  ['is a number among JSON', JSON_LINES, "cat --select year,n --where 'year > 2023'", '{"year":2024,"n":2}\n'],
  ['is equal to its text among JSON too', JSON_LINES, 'cat --where \'year === "2024"\'', '{"n":2}\n'],
  ['is all text if one value has to be', MONTHS, 'group --by m', '{"m":"09","count":1}\n{"m":"10","count":1}\n'],
  ['is a number where it meets one', MONTHS, "cat --where '[9, 11].includes(m) && m === 9'", '{"n":1}\n'],
  ['is a boolean where it is tested', MONTHS, "cat --where '!ok'", '{"n":2}\n'],
  ['gives way to a column of the file', { 'lake/n=9/a.csv': 'N\n1\n' }, "cat --where 'n == 1'", 'N\n1\n'],
  ['rules out whole files', { ...TABLES, ...BROKEN }, "group --where 'year > 2023' --where 'n > 3'", 'count\n1\n'],
  ['may rule out every file', TABLES, "group --where 'year > 3000' --by n", 'n,count\n'],
  ['rules nothing out once --let has replaced it', TABLES, "group --let 'year=n * 1' --where 'year < 2'", 'count\n1\n'],
])("a folder's column %s", async (_, files, command, stdout) => {
  expect(await shell(`mrstream ${command} lake`, { cwd: folder(files) })).toMatchObject({ stdout, stderr: '' });
});

test('a broken file that is not ruled out is reported', async () => {
  const { code, stderr } = await shell("mrstream group --where 'year < 2024' lake", {
    cwd: folder({ ...TABLES, ...BROKEN }),
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining('a.csv.gz: the compressed data is cut short')]);
});

test("a job declares a folder's column like any other", async () => {
  const job = jobFile(
    'defineJob({ input: csv({ year: t.int, n: t.int }), map: (row, emit) => emit(row.year + 1, row.n), reduce: sum })',
  );
  expect(await printed(job, '', { inputs: join(folder(TABLES), 'lake') })).toBe('2024\t3\n2025\t7\n');
});
