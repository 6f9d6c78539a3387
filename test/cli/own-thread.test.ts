// Left to choose, a plain table command or job on few cores works in its own thread beside the workers.
import { createHash } from 'node:crypto';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { afterAll, expect, test } from 'vitest';
import { usableCores } from '../../lib/support/cores.js';
import { shell } from '../support/cli.js';
import { folder } from '../support/files.js';
import { asLines, times } from '../support/jobs.js';

const rows = times(
  250_000,
  (index) => `k${(index * 7919) % 5003},${(index * 31) % 1000},"row\n${index} of the large file"`,
);
const jobOf = (statement, rest = 'reduce: sum') => `import { csv, defineJob, sum, t } from 'mrstream';
  export default defineJob({ input: csv({ k: t.text, v: t.int }), map(row, emit) { ${statement} }, ${rest} });`;
const cwd = folder(
  {
    'in.csv': asLines(['k,v,note', ...rows]),
    'plain.ts': jobOf('for (const half of [0, 1]) emit(row.k + half, row.v / 2);'),
    'loops.ts': jobOf('let v = row.v; while (v > 9) v -= 9; emit(row.k, v);'),
    'sorts.ts': jobOf('emit(row.k, row.v);', ''),
    'gathers.ts': jobOf('emit(row.k, row.v);', 'reduce: (key, values) => [...values].length'),
    'side.ts': jobOf('emit(row.k, row.v);', 'reduce: sum, sideInputs: { more: csv() }'),
    'more.csv': 'a,b\n1,2\n',
    'count.cjs': "process.on('worker', () => console.error('a worker'));",
  },
  afterAll,
);
const TELLS_OF_WORKERS = "process.once('worker', () => console.error('a worker'));";
const digest = ({ bytes }) => createHash('sha1').update(bytes).digest('hex');

test.each([
  'mrstream group --by k --agg sum:v,median:v FLAGS in.csv',
  'mrstream sort --by v:n FLAGS in.csv',
  "mrstream group --let 'w=v * 2' --where 'v > 9' --by k --agg sum:w FLAGS in.csv",
  'cat in.csv | mrstream cat --select note,k FLAGS',
  'mrstream --job ./plain.ts FLAGS in.csv',
  'mrstream --job ./sorts.ts FLAGS in.csv',
  'cat in.csv | mrstream --job ./plain.ts FLAGS',
])('%s gives the bytes of one thread', async (command) => {
  const [beside, alone] = await Promise.all(
    ['', '--workers 0'].map((flags) => shell(command.replace('FLAGS', flags), { cwd })),
  );
  expect([beside.code, beside.stderr]).toEqual([0, '']);
  expect(beside.bytes.length).toBeGreaterThan(50_000);
  expect(digest(beside)).toBe(digest(alone));
});

test.skipIf(usableCores() < 2 || usableCores() > 4).each([
  ['./plain.ts', 1],
  ['wordcount', 1],
  ['./loops.ts', 0],
  ['./gathers.ts', 0],
  ['./side.ts --input more=more.csv', 0],
])('--job %s starts %i fewer workers than there are cores', async (job, fewer) => {
  const { code, stderr } = await shell(`mrstream --job ${job} in.csv`, {
    cwd,
    env: { NODE_OPTIONS: '--require ./count.cjs' },
  });
  expect([code, stderr]).toEqual([0, 'a worker\n'.repeat(usableCores() - fewer)]);
});

test('a large result reaches a file as it does a pipe, after what the file holds', async () => {
  const command = 'mrstream --job ./sorts.ts --workers 2 in.csv';
  const script = `{ echo a; ${command}; echo z; } > out.txt; { echo a; ${command}; echo z; } | cmp - out.txt && wc -l < out.txt`;
  expect((await shell(script, { cwd })).stdout.trim()).toBe('250002');
});

test('a bad record far into the file is named by its line', async () => {
  const script = 'cp in.csv bad.csv; echo k1,oops,x >> bad.csv; mrstream group --by k --agg sum:v bad.csv';
  const { code, stderr } = await shell(script, { cwd });
  expect(code).not.toBe(0);
  expect(stderr).toContain(`bad.csv:${2 * rows.length + 2}:`);
});

test('totals over a dictionary column of a large Parquet file start no worker', async () => {
  const columnData = [
    { name: 'k', type: 'STRING', encoding: 'RLE_DICTIONARY', data: times(9000, (index) => `k${index % 2}`) },
    { name: 'note', type: 'STRING', encoding: 'PLAIN', data: times(9000, () => 'x'.repeat(1000)) },
  ];
  const files = {
    'in.parquet': Buffer.from(parquetWriteBuffer({ columnData, codec: 'UNCOMPRESSED' })),
    // However slow the machine is, the run is not to count as long.
    'tell.cjs': `${TELLS_OF_WORKERS} globalThis.setTimeout = () => ({ unref() {} });`,
  };
  const options = { cwd: folder(files), env: { NODE_OPTIONS: '--require ./tell.cjs' } };
  const group = (flags) => shell(`mrstream group ${flags} in.parquet`, options);
  expect(await group('--by k --agg count')).toMatchObject({ stdout: 'k,count\nk0,4500\nk1,4500\n', stderr: '' });
  expect((await group('--by k --agg count --workers 2')).stderr).toBe('a worker\n');
  expect((await group('--by note --agg count')).stderr).toBe(usableCores() > 1 ? 'a worker\n' : '');
});

test.skipIf(usableCores() < 2)('workers join a small run that turns out to be long, and change nothing', async () => {
  const files = {
    'in.csv': asLines(['k,v', ...times(60_000, (index) => `k${index % 7},${index}`)]),
    // Every thousandth row takes 20 ms.
    'tell.cjs': `${TELLS_OF_WORKERS} const never = new Int32Array(new SharedArrayBuffer(4));
      Math.sign = (v) => { if (v % 1000 === 0) Atomics.wait(never, 0, 0, 20); return 1; };`,
  };
  const options = { cwd: folder(files), env: { NODE_OPTIONS: '--require ./tell.cjs' } };
  const command = "mrstream sort --let 'one=Math.sign(v + 1)' --by k in.csv";
  const [joined, alone] = await Promise.all([shell(command, options), shell(`${command} --workers 0`, options)]);
  expect([joined.stderr, alone.stderr]).toEqual(['a worker\n', '']);
  expect(joined.stdout.split('\n')).toHaveLength(60_002);
  expect(digest(joined)).toBe(digest(alone));
});
