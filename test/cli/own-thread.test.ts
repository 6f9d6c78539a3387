// Left to choose, a plain table command on few cores works in its own thread beside the workers.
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
const cwd = folder({ 'in.csv': asLines(['k,v,note', ...rows]) }, afterAll);
const TELLS_OF_WORKERS = "process.once('worker', () => console.error('a worker'));";
const digest = ({ bytes }) => createHash('sha1').update(bytes).digest('hex');

test.each([
  'mrstream group --by k --agg sum:v,median:v FLAGS in.csv',
  'mrstream sort --by v:n FLAGS in.csv',
  "mrstream group --let 'w=v * 2' --where 'v > 9' --by k --agg sum:w FLAGS in.csv",
  'cat in.csv | mrstream cat --select note,k FLAGS',
])('%s gives the bytes of one thread', async (command) => {
  const [beside, alone] = await Promise.all(
    ['', '--workers 0'].map((flags) => shell(command.replace('FLAGS', flags), { cwd })),
  );
  expect([beside.code, beside.stderr]).toEqual([0, '']);
  expect(beside.bytes.length).toBeGreaterThan(50_000);
  expect(digest(beside)).toBe(digest(alone));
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
