import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { shell, start } from '../support/cli.js';
import { folder, readTree } from '../support/files.js';
import { pyarrow } from '../support/parquet.js';
import { fromConda } from '../support/programs.mjs';

const DUCKDB = fromConda('duckdb', ['duckdb-cli'], 'duckdb');
const made = folder({}, afterAll);
let totals = '';

async function duckdb(sql, cwd) {
  const { stdout, stderr } = await start(DUCKDB, ['-csv', '-noheader', '-c', sql], { cwd }).done;
  expect(stderr).toBe('');
  return stdout;
}

async function run(script, cwd) {
  const { code, stdout, stderr } = await shell(script, { cwd, env: { MADE: made } });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

beforeAll(async () => {
  totals = await pyarrow(['make', made]);
  await duckdb("COPY (FROM 'default.parquet') TO 'duckdb.parquet'", made);
});

test.for(['default', 'plain', 'small-pages', 'version-2', 'brotli', 'lz4', 'int96', 'polars', 'duckdb'])(
  "the table written as %s gives pyarrow's values, and exact totals",
  async (name) => {
    const [cwd, path] = [folder(), join(made, `${name}.parquet`)];
    await run(`mrstream cat ${path} --output-file out.jsonl && mrstream cat ${path} --output-file out.parquet`, cwd);
    await pyarrow(['same', path, 'out.jsonl'], cwd);
    await pyarrow(['alike', path, 'out.parquet'], cwd);
    expect(await run(`mrstream group --agg sum:amount,sum:id ${path} | tail -1`, cwd)).toBe(`${totals}\n`);
  },
);

test('columns keep their types through a sort, whatever the memory and the workers', async () => {
  const cwd = folder();
  const sort = 'mrstream sort --by small:n $MADE/small-pages.parquet --output-format parquet -r 2';
  await run(`${sort} -o a && ${sort} -o b -m 256K --workers 2`, cwd);
  expect(readTree(join(cwd, 'b'), 'hex')).toEqual(readTree(join(cwd, 'a'), 'hex'));
  const [theirs, ours] = [`FROM '${made}/default.parquet'`, "FROM 'a/*.parquet'"];
  expect(await duckdb(`SELECT column_name, column_type FROM (DESCRIBE ${ours})`, cwd)).toBe(
    await duckdb(`SELECT column_name, column_type FROM (DESCRIBE ${theirs})`, cwd),
  );
  expect(
    await duckdb(`SELECT count(*) FROM ((${ours} EXCEPT ALL ${theirs}) UNION ALL (${theirs} EXCEPT ALL ${ours}))`, cwd),
  ).toBe('0\n');
});

test("a job's declared types become Parquet's", async () => {
  const job = `import { csv, defineJob, parquet, t } from 'mrstream';
    const columns = { n: t.int, big: t.bigint, eur: t.decimal(2), x: t.float, ok: t.bool, day: t.date, at: t.timestamp,
      exact: t.instant, blob: t.binary, list: t.array(t.int), note: t.text.optional() };
    export default defineJob({ input: csv(columns), reducers: 0, map: (row, emit) => emit(row), output: parquet(columns) });`;
  const row =
    '1,9007199254740993,0.10,1.5,true,2024-02-29,2024-01-01T00:00:00.123Z,2024-01-01T00:00:00.123456789Z,AAE=,"[1,2]",';
  const cwd = folder({ 'job.js': job, 'in.csv': `${row}\n` });
  await run(
    'mrstream --job job.js in.csv --output-file out.parquet && mrstream cat out.parquet --output-file out.jsonl',
    cwd,
  );
  expect(JSON.parse(await pyarrow(['alike', 'out.parquet', 'out.parquet'], cwd))).toEqual({
    n: 'int64',
    big: 'int64',
    eur: 'decimal128(38, 2)',
    x: 'double',
    ok: 'bool',
    day: 'date32[day]',
    at: 'timestamp[ms, tz=UTC]',
    exact: 'timestamp[ns, tz=UTC]',
    blob: 'binary',
    list: 'list<element: int64>',
    note: 'string',
  });
  await pyarrow(['same', 'out.parquet', 'out.jsonl'], cwd);
  expect(readFileSync(join(cwd, 'out.jsonl'), 'utf8')).toContain('"big":9007199254740993,"eur":0.10,');
});

test('pyarrow and DuckDB read the folders of --output-by, and mrstream reads theirs', async () => {
  const cwd = folder({ 'in.csv': 'city,n\nBern,1\nSão/Paulo,2\nSão/Paulo,3\n' });
  await run('mrstream cat --select n:n,city in.csv --output-by city --output-format parquet -o ours', cwd);
  await run('mrstream cat --select n,city ours --output-file back.jsonl', cwd);
  await pyarrow(['same', 'ours', 'back.jsonl'], cwd);
  expect(await duckdb("SELECT sum(n) FROM 'ours/*/*.parquet' WHERE city = 'São/Paulo'", cwd)).toBe('5\n');
  await duckdb("COPY (FROM 'in.csv') TO 'theirs' (FORMAT parquet, PARTITION_BY city)", cwd);
  expect(await run('mrstream group --by city --agg sum:n theirs', cwd)).toBe('city,sum_n\nBern,1\nSão/Paulo,5\n');
});

test('a column of nulls is read from LZ4 pages', async () => {
  const cwd = folder();
  await duckdb("COPY (SELECT 1 AS n, NULL::TEXT AS s, NULL::BLOB AS b) TO 'in.parquet'", cwd);
  await pyarrow(['lz4', 'in.parquet', 'lz4.parquet'], cwd);
  expect(await run('mrstream cat lz4.parquet', cwd)).toBe('n,s,b\n1,,\n');
});
