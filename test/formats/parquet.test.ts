import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { csv, defineJob, formatStage, parquet, readJob, runJob, t } from 'mrstream';
import { describe, expect, test } from 'vitest';
import { mrstream, shell } from '../support/cli.js';
import { folder, ROOT, readTree, sample } from '../support/files.js';
import { asLines, failureOf, jobFile, MODES, printed, times } from '../support/jobs.js';

const STORED = join(ROOT, 'test/fixtures/stored/parquet-1');

function copying(input, output) {
  return defineJob({ input, reducers: 0, map: (row, emit) => emit(row), output });
}

/** The path of a Parquet file with these rows. */
async function written(rows, columns) {
  const cwd = folder({ one: 'x\n' });
  const job = defineJob({ reducers: 0, map: (_, emit) => rows.map((row) => emit(row)), output: parquet(columns) });
  await runJob(job, { inputs: join(cwd, 'one'), outputFile: join(cwd, 'data') });
  return join(cwd, 'data');
}

function rowsIn(inputs, format, options) {
  return readJob(copying(format), { inputs, ...options }).toArray();
}

test('texts at the same place in different dictionaries are different keys', async () => {
  const data = [
    ['aa', 'bb', null],
    ['cc', null, 'aa'],
  ].flatMap((names) => times(9000, (index) => names[index % 3]));
  const columnData = [{ name: 'name', type: 'STRING', encoding: 'RLE_DICTIONARY', data }];
  const cwd = folder({ data: Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 9000 })) });
  const { stdout } = await mrstream(['group', '--by', 'name', '--agg', 'count', '--workers', '0', 'data'], { cwd });
  expect(stdout).toBe(asLines(['name,count', 'aa,6000', 'bb,3000', 'cc,3000', ',6000']));
});

test('a NaN can be named as empty, and the message says so', async () => {
  const columnData = [{ name: 'v', type: 'DOUBLE', data: [1.5, Number.NaN] }];
  const cwd = folder({ data: Buffer.from(parquetWriteBuffer({ columnData })) });
  const group = (...flags) => mrstream(['group', '--agg', 'max:v', ...flags, 'data'], { cwd });
  expect((await group()).stderr).toContain('say so with --null NaN');
  expect((await group('--null', 'NaN')).stdout).toBe('max_v\n1.5\n');
});

test.each([
  ['numbers', 7, t.int, t.decimal(2), ':n', ['join', '--on']],
  ['times', 1e12, t.timestamp, t.instant, ':d', ['join', '--on']],
  ['times', 1e12, t.timestamp, t.instant, ':d', ['group', '--by']],
])('equal %s of two types get a warning as keys (%#)', async (_, k, first, second, suffix, command) => {
  const files = [
    await written([{ k }], { k: first }),
    await written([{ k: second === t.instant ? BigInt(k) * 1000000n : k }], { k: second }),
  ];
  const run = (key, inputs = files) => mrstream([...command, key, ...inputs]);
  expect((await run('k')).stderr).toContain(`which differ as text; to match by value, add ${suffix}`);
  expect((await run('k', [files[1], files[1]])).stderr).toBe('');
  expect(await run(`k${suffix}`)).toMatchObject({ stderr: '', stdout: expect.stringMatching(/^k.*\n.+\n$/) });
});

test('a time of day is compared only with text of its own form', async () => {
  const logical_type = { type: 'TIME', unit: 'MILLIS', isAdjustedToUTC: false };
  const schema = [
    { name: 'root', num_children: 1 },
    { name: 'at', type: 'INT32', repetition_type: 'REQUIRED', logical_type },
  ];
  const cwd = folder({ data: Buffer.from(parquetWriteBuffer({ columnData: [{ name: 'at', data: [36e6] }], schema })) });
  const keep = (where) => mrstream(['cat', '--where', where, 'data'], { cwd });
  expect((await keep("at === '10:00:00'")).stderr).toContain('in their form, which is 00:00:00.000');
  for (const where of ["at === '10:00:00.000'", "at >= '10:00'"])
    expect((await keep(where)).stdout).toBe('at\n10:00:00.000\n');
});

test('the stored format is read whole, and written as it was', async () => {
  const cwd = folder();
  const { stdout } = await shell(
    `mrstream cat ${STORED}/rows.jsonl --output-file new.parquet; mrstream cat ${STORED}/rows.parquet --output-format jsonl`,
    { cwd },
  );
  expect(stdout).toBe(readFileSync(join(STORED, 'rows.jsonl'), 'utf8'));
  expect(readFileSync(join(cwd, 'new.parquet'))).toEqual(readFileSync(join(STORED, 'rows.parquet')));
});

test('values of every declared type come back as they went in', async () => {
  const maybe = (value) => fc.option(value, { nil: null });
  const text = fc.string({ unit: 'grapheme', maxLength: 40 });
  const kinds = {
    text: [t.text, text],
    int: [t.int, fc.maxSafeInteger()],
    big: [t.bigint, fc.bigInt(-(10n ** 30n), 10n ** 30n)],
    float: [t.float, fc.double().filter((number) => !Object.is(number, -0))],
    cents: [t.decimal(2), fc.integer().map((cents) => cents / 100)],
    bool: [t.bool, fc.boolean()],
    day: [t.date, fc.integer({ min: 0, max: 50_000 }).map((day) => new Date(day * 864e5).toISOString().slice(0, 10))],
    time: [t.timestamp, fc.integer({ min: -4e12, max: 4e12 })],
    instant: [t.instant, fc.bigInt(-(2n ** 62n), 2n ** 62n)],
    blob: [t.binary, fc.uint8Array()],
    lists: [t.array(t.array(t.text).optional()), fc.array(maybe(fc.array(text, { maxLength: 3 })), { maxLength: 3 })],
  };
  const each = (pick) => Object.fromEntries(Object.entries(kinds).map(([name, kind]) => [name, pick(kind)]));
  const columns = each(([type]) => type.optional());
  const rows = fc
    .sample(fc.record(each(([, value]) => maybe(value))), { seed: 1, numRuns: 3000 })
    .map((row) => ({ ...row }));
  expect(await rowsIn(await written(rows, columns), parquet(columns))).toEqual(rows);
});

test('with no columns declared, the values choose the types', async () => {
  const rows = [
    { n: 1, id: 2n ** 62n, at: { x: 1.5 }, mixed: 'a' },
    { n: 2.5, late: [true], mixed: 7 },
  ];
  const path = await written(rows);
  expect(await rowsIn(path, parquet())).toEqual([
    { ...rows[0], late: null },
    { ...rows[1], id: null, at: null },
  ]);
  expect(await rowsIn(path, parquet({ 'AT.x': t.float.optional() }))).toEqual([{ 'AT.x': 1.5 }, { 'AT.x': null }]);
});

describe.each(MODES)('a job that declares csv, %s', (_, mode) => {
  const job = () =>
    jobFile(`defineJob({ input: csv({ k: t.text, v: t.decimal(1) }), key: t.text, value: t.decimal(1),
      map: (row, emit) => emit(row.k, row.v), reduce: folds({ sum, last }) })`);
  const rows = times(150_000, (row) => ({ v: row / 2, other: 'x', k: `k${row % 7}` }));

  test('reads Parquet as it reads the same table', async () => {
    const table = asLines(['k,v', ...rows.map(({ k, v }) => `${k},${v}`)]);
    const inputs = await written(rows, { v: t.float, other: t.text, k: t.text });
    expect(await printed(job(), '', { ...mode, inputs })).toBe(await printed(job(), table));
  });

  test('names the row that does not fit', async () => {
    const inputs = await written(rows.with(140_000, { ...rows[0], v: null }), {
      v: t.float.optional(),
      other: t.text,
      k: t.text,
    });
    const error = await failureOf(printed(job(), '', { ...mode, inputs }));
    expect(error).toMatchObject({ line: 140_001, column: 'v', text: '{"v":null,"other":"x","k":"k0"}' });
  });
});

test('a missing column is named beside the nearest', async () => {
  const error = await failureOf(rowsIn(await written([{ amount: 1 }]), csv({ amuont: t.int })));
  expect(error.message).toContain('column "amuont": the file has no such column; did you mean "amount"?');
});

test('a bad file gets one line, even when bad records are skipped', async () => {
  const path = await written(times(50, (n) => ({ n, word: `w${n}` })));
  const whole = readFileSync(path);
  const flipped = Buffer.from(whole);
  flipped[60] ^= 1;
  const cases = [
    [whole.subarray(0, -1), 'cut short or damaged (it has no footer)'],
    [whole.subarray(0, 30), 'cut short or damaged'],
    [flipped, "a page's checksum is wrong"],
    [Buffer.concat([whole, whole]), 'several Parquet files were joined'],
    [Buffer.concat([whole.subarray(0, -1), Buffer.from('E')]), 'is encrypted'],
    // In the footer, a column's codec follows its name.
    [
      Buffer.from(whole.toString('latin1').replace('word\x15\x02', 'word\x15\x06'), 'latin1'),
      'codec LZO is not supported',
    ],
  ];
  for (const [bytes, reason] of cases) {
    writeFileSync(path, bytes);
    const { message } = await failureOf(rowsIn(path, parquet(), { skipBadRecords: true }));
    expect(message.split('\n')).toEqual([expect.stringContaining(reason)]);
  }
});

test('Parquet in a pipe, and from formatStage, is refused', async () => {
  const { code, stderr } = await shell(`cat ${STORED}/rows.parquet | mrstream cat`);
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/^mrstream: stdin: Parquet cannot be read from a pipe.*\n$/),
  ]);
  expect(() => formatStage(copying(csv(), parquet()))).toThrow('formatStage cannot write Parquet');
});

test('parts are named .parquet, can be overwritten, and are whole even when empty', async () => {
  const cwd = folder();
  const run = `mrstream --job salary ${sample('emp.csv')} -r 5 --output-format parquet -o out --overwrite`;
  const { stdout, stderr } = await shell(`${run} && ${run} && mrstream sort --by 1 out`, { cwd });
  expect([stdout, stderr]).toEqual(['1,2\n10,8750\n20,10875\n30,9400\n', '']);
  expect(Object.keys(readTree(join(cwd, 'out')))).toEqual([
    '_SUCCESS',
    ...times(5, (part) => `part-r-0000${part}.parquet`),
  ]);
});
