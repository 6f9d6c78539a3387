import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { BIN, mrstream, shell, start } from '../support/cli.js';
import { folder, ROOT, readTree, sample } from '../support/files.js';

const CASES = join(ROOT, 'test/fixtures/hadoop');
const [MAPPER, REDUCER] = ['mapper', 'reducer'].map((name) => `python3 '${sample(`streaming/${name}.py`)}'`);
const NUMBERS = Array.from({ length: 100_000 }, (_, i) => `${i}\n`).join('');

describe('the Python word count', () => {
  const names = readdirSync(CASES).filter((name) => name.startsWith('wordcount-'));
  test.each(names.map((name, index) => [name, index % 2 ? ['--combiner', REDUCER, '-m', '64K'] : []]))(
    "gives Hadoop's %s",
    async (name, flags) => {
      const [cwd, place] = [join(CASES, name), folder()];
      const { args, counters } = JSON.parse(readFileSync(join(cwd, 'case.json'), 'utf8'));
      const outputs = ['-o', join(place, 'out'), '--stats', join(place, 'stats')];
      const run = await mrstream(['--mapper', MAPPER, '--reducer', REDUCER, ...args.slice(2), ...flags, ...outputs], {
        cwd,
      });
      expect(run).toMatchObject({ code: 0, stderr: '' });
      expect(readTree(join(place, 'out'))).toEqual({ ...readTree(join(cwd, 'expected')), _SUCCESS: '' });
      expect(JSON.parse(readFileSync(join(place, 'stats'), 'utf8')).counters).toMatchObject(counters);
    },
  );
});

test.each([
  ['a line with no tab is a key with an empty value', [], 'b\na\tx\ty\n\n', '\t\na\tx\ty\nb\t\n'],
  ['equal keys keep their order', [], 'k\t2\nj\t9\nk\t1\n', 'j\t9\nk\t2\nk\t1\n'],
  ['--key-fields sorts by more of the line', ['--key-fields', '2'], 'k\t2\tx\nk\t1\ty\nk\n', 'k\t\nk\t1\ty\nk\t2\tx\n'],
  [
    'n compares numbers, and text counts as 0',
    ['--sort-keys', '1,1n'],
    '10\ta\n9.5\tb\nx\tc\n-1\td\n',
    '-1\td\nx\tc\n9.5\tb\n10\ta\n',
  ],
  [
    'long numbers keep their order',
    ['--sort-keys', '1nr'],
    '9007199254740992\ta\n9007199254740993\tb\n',
    '9007199254740993\tb\n9007199254740992\ta\n',
  ],
  ['a missing field sorts first', ['--key-fields', '2', '--sort-keys', '2,2n'], 'a\t-5\tx\nb\n', 'b\t\na\t-5\tx\n'],
  [
    'characters pick part of a field',
    ['--sort-keys', '1.2,1.2r'],
    'a1z\t.\nb3y\t.\nc2x\t.\n',
    'b3y\t.\nc2x\t.\na1z\t.\n',
  ],
  ['with no reducers lines pass as they are', ['-r', '0'], 'b\na\n', 'b\na\n'],
  [
    'a total order joins into sorted output',
    ['--partitioner', 'total-order', '-r', '3'],
    'd\t\nb\t\nc\t\na\t\n',
    'a\t\nb\t\nc\t\nd\t\n',
  ],
  [
    'the mapper gets bare lines',
    ['--mapper', "od -An -c | tr -d ' '", '-r', '0'],
    gzipSync('\uFEFFa\r\nb\rc'),
    'a\\nb\\nc\\n\n',
  ],
  ["a child's CRLF is a line end", ['--mapper', "printf 'b\\t1\\r\\na\\t2\\r\\n'"], '', 'a\t2\nb\t1\n'],
  ['a mapper may stop reading', ['--mapper', 'head -2'], NUMBERS, '0\t\n1\t\n'],
  ['a reducer may stop reading', ['--reducer', 'head -1', '-r', '2', '-m', '64K'], NUMBERS, '1\t\n0\t\n'],
  ['an empty partition gets a reducer too', ['--reducer', 'wc -l', '-r', '2'], 'a\n', '1\n0\n'],
])('%s', async (_, flags, input, stdout) => {
  expect(await mrstream(['--mapper', 'cat', ...flags], { input })).toMatchObject({ code: 0, stdout, stderr: '' });
});

test("a child has the task's environment, and no file name or text reaches the shell", async () => {
  const name = "$(touch ran); `touch ran` 'x'.txt";
  const cwd = folder({ [name]: '$(touch ran)\n' });
  const show =
    'echo "$mapreduce_task_ismap $mapreduce_task_partition/$mapreduce_job_reduces $my_param $mapreduce_map_input_file"';
  const run = await mrstream(['--mapper', `cat; ${show}`, '--reducer', `cat; ${show}`, '-D', 'my.param=7', name], {
    cwd,
  });
  expect(run.stdout).toBe(`$(touch ran)\t\ntrue 0/1 7 ${name}\t\nfalse 0/1 7 \n`);
  expect(existsSync(join(cwd, 'ran'))).toBe(false);
});

test('counters and status are taken from stderr, and other lines pass', async () => {
  const cwd = folder();
  const mapper =
    "cat; printf 'reporter:counter:My,rows,2\\nreporter:status:busy\\nhello\\nreporter:counter:My,rows,3\\n' >&2";
  const run = await mrstream(['--mapper', mapper, '--stats', 'stats'], { cwd, input: 'a\n' });
  expect(run).toMatchObject({ code: 0, stderr: 'hello\n' });
  expect(JSON.parse(readFileSync(join(cwd, 'stats'), 'utf8')).counters['My.rows']).toBe(5);
});

test.each([
  [['--mapper', 'cat; exit 3'], 'a\n', 'the mapper "cat; exit 3" exited with code 3'],
  [['--mapper', 'cat', '--combiner', 'false'], 'a\n', 'the combiner "false" exited with code 1'],
  [['--mapper', 'cat', '--reducer', 'cat; kill -9 $$'], 'a\n', 'the reducer "cat; kill -9 $$" was ended by SIGKILL'],
  [['--mapper', "printf '\\377\\n'"], '', 'wrote bytes that are not UTF-8'],
  [['--mapper', 'cat'], Buffer.from('a\n\xff\n', 'latin1'), 'stdin:2: the bytes are not UTF-8'],
  [['--mapper', 'cat /dev/zero', '--max-record-size', '1K'], '', 'raise --max-record-size'],
])('%j fails with a message and no output', async (args, input, message) => {
  const cwd = folder();
  const run = await mrstream([...args, '-o', 'out'], { cwd, input });
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(readdirSync(cwd)).toEqual([]);
});

test('a mapper that stops reading ends an endless input', async () => {
  expect((await shell('yes | mrstream --mapper "head -1"')).stdout).toBe('y\t\n');
});

test('a signal ends the children too', async () => {
  const cwd = folder();
  const { child, done } = start(
    process.execPath,
    [BIN, '--mapper', '(sleep 1; touch survived) & touch started; wait'],
    { cwd },
  );
  await vi.waitUntil(() => existsSync(join(cwd, 'started')), { timeout: 20_000 });
  child.kill('SIGTERM');
  expect((await done).code).toBe(143);
  await setTimeout(1500);
  expect(readdirSync(cwd)).toEqual(['started']);
});
