import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { csv, defineJob, jsonl, runJob, t } from 'mrstream';
import { expect, test } from 'vitest';
import { folder, readTree } from '../support/files.js';
import { copying, EMP, outputOf, rowsOf, TOTALS } from '../support/tables.js';

function giving(records, output) {
  return defineJob({
    reducers: 0,
    output,
    map(_, emit) {
      for (const record of records) emit(record);
    },
  });
}

const written = (records, options, output) => outputOf(giving(records, output), 'once\n', options);

const COLUMNS = {
  s: t.text,
  id: t.bigint,
  n: t.int.optional(),
  x: t.float,
  d: t.decimal(2),
  b: t.bool,
  day: t.date,
  at: t.timestamp,
};
const text = fc.string({ unit: fc.constantFrom(...'a é😀",;|\t\r\n\\=\0\uFEFF\u00a0\u2028', 'NULL'), maxLength: 5 });
const moment = fc.date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true });
const row = fc.record(
  {
    s: text,
    id: fc.bigInt(-(2n ** 64n), 2n ** 64n),
    n: fc.option(fc.maxSafeInteger()),
    x: fc.double({ noNaN: true, noDefaultInfinity: true }).map((x) => x + 0),
    d: fc.integer().map((units) => units / 100),
    b: fc.boolean(),
    day: moment.map((date) => date.toISOString().slice(0, 10)),
    at: moment.map(Number),
  },
  { noNullPrototype: true },
);

test.each([['csv'], ['tsv'], ['jsonl'], ['json'], ['csv', { outputDelimiter: ';', outputDecimal: ',' }]])(
  '%s output reads back to the same values (%#)',
  async (format, options) => {
    const rows = fc.sample(row, { seed: 4, numRuns: 1500 });
    const output = await written(rows, { outputFormat: format, memory: '64K', ...options }, csv(COLUMNS));
    expect(await rowsOf(csv(COLUMNS), output, { inputFormat: format, decimal: options?.outputDecimal })).toEqual(rows);
  },
);

test('any text in a lone column reads back, here and in csv-parse', async () => {
  const rows = fc.sample(text, { seed: 4, numRuns: 1500 }).map((s) => ({ s }));
  const output = await written(rows, { outputFormat: 'csv' });
  expect(await rowsOf(csv(), output)).toEqual(rows);
  expect(parse(output, { columns: true })).toEqual(rows);
});

test.each([
  ['text', 'a\\tb\\n\t1.5\t\tc\\d\n'],
  ['csv', '"a\tb\n",1.5,,c\\d\n'],
  ['tsv', '"a\tb\n"\t1.5\t\tc\\d\n'],
  ['jsonl', '[["a\\tb\\n",1.5],null,"c\\\\d"]\n'],
  ['json', '[\n[["a\\tb\\n",1.5],null,"c\\\\d"]\n]\n'],
])('an array is written as %s', async (outputFormat, expected) => {
  expect(await written([[['a\tb\n', 1.5], null, 'c\\d']], { outputFormat })).toBe(expected);
});

test('excel-csv has a BOM, and keeps formulas as text', async () => {
  const records = [
    { '=h': '=1+1', n: -5 },
    { '=h': '@x', n: '-5' },
    { '=h': ' +a,b', n: '-a' },
  ];
  expect(await written(records, { outputFormat: 'excel-csv' })).toBe(
    "\uFEFF'=h,n\r\n'=1+1,-5\r\n'@x,-5\r\n\"' +a,b\",'-a\r\n",
  );
});

test('excel-csv leaves negative amounts as numbers, and nothing else that starts with a minus', async () => {
  const [amounts, others] = [
    ['-1.234,50', '-1,234,567.5', '-1 234', '-5 €', '-$5', '-2.5%', '-1.5E-7'],
    ['-1+2', '-5 A1', '-$A1', '-1-1', '-5%+1', '-e1'],
  ];
  const records = [...amounts, ...others].map((cell) => [cell]);
  const text = await written(records, { outputFormat: 'excel-csv', outputDelimiter: ';' });
  expect(text.trim().split('\r\n')).toEqual([...amounts, ...others.map((cell) => `'${cell}`)]);
});

test("a table takes the input's delimiter and decimal mark, unless told otherwise", async () => {
  const input = 'deptno;sal\n10;1,5\n';
  expect(await outputOf('salary', input, { outputFormat: 'csv' })).toBe('10;1,5\n');
  expect(await outputOf('salary', input, { outputFormat: 'csv', outputDelimiter: ',' })).toBe('10,"1,5"\n');
  expect(await outputOf('salary', input, { outputFormat: 'tsv', outputDecimal: '.' })).toBe('10\t1.5\n');
  expect(await outputOf('salary', input)).toBe('10\t1.5\n');
});

test.each([
  ['an object', { b: 2, a: 'x', extra: 1 }],
  ['an array', ['x', 2]],
  ['nested arrays', [['x', 2]]],
  ['an object in an array', [{ b: 2, a: 'x' }]],
])('%s fills declared columns', async (_, record) => {
  expect(await written([record], {}, csv({ a: t.text, b: t.decimal(2) }))).toBe('a,b\nx,2.00\n');
});

test.each([
  [[['x']], csv({ a: t.text, b: t.int }), 'expected a record with 2 output columns'],
  [[['x', 'y']], csv({ a: t.text, b: t.int }), 'output column "b": expected an integer'],
  [[{ a: 1 }, { b: 1 }], csv(), "declare the job's output columns"],
  [[[Number.NaN]], jsonl(), 'JSON cannot hold NaN'],
])('records that do not fit the output are refused (%#)', async (records, output, message) => {
  await expect(written(records, {}, output)).rejects.toThrow(message);
});

test('an empty output still has its header or brackets', async () => {
  expect(await written([], {}, csv({ a: t.text }))).toBe('a\n');
  expect(await written([], { outputFormat: 'json' })).toBe('[]\n');
});

test('several partitions on one stream make one JSON array', async () => {
  expect(JSON.parse(await outputOf('salary', EMP, { outputFormat: 'json', reducers: 5 }))).toEqual([
    [10, 8750],
    [20, 10875],
    [30, 9400],
  ]);
});

async function partsOf(job, contents, options, encoding) {
  const place = folder({ input: contents });
  await runJob(job, { inputs: join(place, 'input'), output: join(place, 'out'), ...options });
  return readTree(join(place, 'out'), encoding);
}

test('gzip parts, empty ones too, hold the plain output', async () => {
  const parts = await partsOf('salary', EMP, { gzip: true, reducers: 2 }, null);
  expect(Object.keys(parts)).toEqual(['_SUCCESS', 'part-r-00000.gz', 'part-r-00001.gz']);
  expect(String(gunzipSync(parts['part-r-00000.gz']))).toBe(TOTALS);
  expect(String(gunzipSync(parts['part-r-00001.gz']))).toBe('');
});

test('values name folders, and none leaves the directory', async () => {
  const input = 'k,v\nx,1\n../up,2\n..,3\n,4\nx,5\n/a\\b%,6\n';
  expect(await partsOf(copying(csv(), csv()), input, { outputBy: ['k'] })).toEqual({
    _SUCCESS: '',
    'k=x/part-m-00000': 'k,v\nx,1\nx,5\n',
    'k=%2E.%2Fup/part-m-00000': 'k,v\n../up,2\n',
    'k=%2E%2E/part-m-00000': 'k,v\n..,3\n',
    'k=__HIVE_DEFAULT_PARTITION__/part-m-00000': 'k,v\n,4\n',
    'k=%2Fa%5Cb%25/part-m-00000': 'k,v\n/a\\b%,6\n',
  });
});

test.each([
  [['z'], 'x', 'there is no column "z"; the columns are k, v'],
  [['k'], 'x'.repeat(300), 'too long for the name of a folder'],
])('folders by %j that cannot be made are refused', async (outputBy, value, message) => {
  await expect(partsOf(copying(csv(), csv()), `k,v\n${value},1\n`, { outputBy })).rejects.toThrow(message);
});

test('JSON Lines are what JSON.stringify writes', async () => {
  const values = fc.sample(fc.jsonValue({ stringUnit: 'binary' }), { seed: 4, numRuns: 1000 });
  const records = [...values, '\ud800', -(2 ** 31), 2 ** 31, { gone: undefined, toJSON: 1 }, { toJSON: () => 'a' }].map(
    (v) => [v],
  );
  expect(await written(records, { outputFormat: 'jsonl' })).toBe(records.map((v) => `${JSON.stringify(v)}\n`).join(''));
});

test('a record that is refused halfway leaves nothing behind', async () => {
  const job = defineJob({
    reducers: 0,
    map(_, emit) {
      expect(() => emit(['half', Number.NaN])).toThrow('JSON cannot hold NaN');
      emit(['whole']);
    },
  });
  expect(await outputOf(job, 'once\n', { outputFormat: 'jsonl' })).toBe('["whole"]\n');
});

test('rawBytes is the row as it was typed', async () => {
  const job = defineJob({ input: csv(), reducers: 0, map: (_, emit, { rawBytes }) => emit({ row: rawBytes }) });
  expect(await outputOf(job, 'a,b\r\né,"x\ty"\r\n3,4', { outputFormat: 'jsonl' })).toBe(
    '{"row":"é,\\"x\\ty\\""}\n{"row":"3,4"}\n',
  );
});
