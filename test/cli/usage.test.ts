import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FLAGS } from '../../lib/cli/flags.js';
import { parseArguments } from '../../lib/cli/parse.js';
import { mrstream, start } from '../support/cli.js';
import { folder, ROOT, sample } from '../support/files.js';

const EMP = sample('emp.csv');
const TOTALS = '10\t8750\n20\t10875\n30\t9400\n';

test('the salary job reads a pipe, a dash or a directory, and says nothing else', async () => {
  const input = readFileSync(EMP);
  const cwd = folder({ 'in/emp.csv': input, 'in/_notes': 'x', 'in/.hidden': 'x' });
  for (const inputs of [[], ['-'], ['in']]) {
    expect(await mrstream(['--job', 'salary', ...inputs], { input, cwd })).toMatchObject({
      code: 0,
      stdout: TOTALS,
      stderr: '',
    });
  }
});

test('inputs with the names of numbers, commands and flags are files', async () => {
  const cwd = folder({ '010': 'a\n', sort: 'b\n', '--x': 'c\n' });
  expect((await mrstream(['--job', 'wordcount', 'sort', '010', '--', '--x'], { cwd })).stdout).toBe(
    'a\t1\nb\t1\nc\t1\n',
  );
});

test('salary-average gives the mean', async () => {
  expect((await mrstream(['--job', 'salary-average', EMP])).stdout).toBe(
    `10\t${8750 / 3}\n20\t2175\n30\t${9400 / 6}\n`,
  );
});

test('secondary-sort reports dropped lines once', async () => {
  const run = await mrstream(['--job', 'secondary-sort'], { input: 'a\t2\tx\nshort\n\na\t1\ty\n' });
  expect(run).toMatchObject({ code: 0, stdout: '------------\na\t1\ty\na\t2\tx\n' });
  expect(run.stderr).toBe('mrstream: dropped a line that does not have three tab-separated fields (2 times)\n');
});

test('sort keeps each line as it was, and equal keys in order', async () => {
  expect((await mrstream(['--job', 'sort', '-r', '2'], { input: 'b\t2\\t\tx\nb\na\t\nb\t1\n\n' })).stdout).toBe(
    '\na\t\nb\t2\\t\tx\nb\nb\t1\n',
  );
});

test('a bad cell fails with one message that has its true line, on workers too', async () => {
  const rows = readFileSync(EMP, 'utf8').repeat(500);
  const cwd = folder({ 'emp.csv': `${rows}1,A,B,,,n/a,,10\n${rows}2,A,B,,,oops,,10\n`, 'tmp/.keep': '' });
  const run = await mrstream(
    ['--job', 'salary', 'emp.csv', '--no-combiner', '-m', '64K', '--workers', '3', '--tmp-dir', 'tmp', '-o', 'out'],
    { cwd },
  );
  expect(run).toMatchObject({ code: 1, stdout: '' });
  expect(run.stderr).toBe(
    'mrstream: emp.csv:7001: column "sal": expected a number, got "n/a". Use --skip-bad-records to go on.\n',
  );
  expect(readdirSync(cwd, { recursive: true }).sort()).toEqual(['emp.csv', 'tmp', 'tmp/.keep']);
});

test('--help and the manual have every flag, and --version the version', async () => {
  const { code, stdout } = await mrstream(['--help']);
  const manual = readFileSync(join(ROOT, 'docs/cli.md'), 'utf8');
  expect(code).toBe(0);
  for (const text of [stdout, manual]) {
    expect(Object.keys(FLAGS).filter((name) => !text.includes(`--${name}`))).toEqual([]);
    for (const words of ['cat emp.csv | mrstream --job salary', 'salary-average', 'secondary-sort'])
      expect(text).toContain(words);
  }
  expect((await mrstream(['--version'])).stdout).toBe(
    `${JSON.parse(readFileSync(join(ROOT, 'package.json'))).version}\n`,
  );
});

test.each([
  ['', 'say what to run'],
  ['--job salary --gzip=maybe', '--gzip: expected yes or no'],
  ['--job nope', 'one of salary, salary-average'],
  ['--job', '--job needs a value'],
  ['--job salary --output --gzip', '--output needs a value'],
  ['--job salary --reducer 2', '--reducer does not go with --job'],
  ['--job salary --memroy 1G', 'unknown flag: memroy'],
  ['--job salary -r two', '--reducers: expected a number'],
  ['--job salary -r 1.5', 'expected a whole number'],
  ['--job salary -r 10001', 'from 0 to 10,000'],
  ['--job salary -m 64', 'at least 64K'],
  ['--job salary -D x', 'expected NAME=VALUE'],
  ['--job salary --partitioner random', 'would split the groups'],
  ['--job wordcount --partitioner letter-range -D key.indexrange=26 -r 27', 'too few for 27 reducers'],
  ['--job sort --partitioner hash --sampler split', 'are for --partitioner total-order'],
  ['--job salary -o .', 'exists already'],
  ['--mapper cat --sort-keys x', 'expected a key such as'],
  ['--job salary --spark local', '--spark needs --output'],
  ['--job salary --spark local -o out', 'not stdin or pipes'],
  ['--job job.js --spark local -o out job.js', 'a job with compare cannot run on Spark'],
])('`%s` is wrong usage', async (args, message) => {
  const cwd = folder({ 'job.js': 'export default { map() {}, compare: () => 0 };' });
  const run = await mrstream(args.split(' ').filter(Boolean), { cwd });
  expect(run).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  expect(run.stderr).toMatch(/^mrstream: .*\n$/);
});

test('only a file that asks where it is gets a warning before it goes to a cluster', async () => {
  const job = 'export default { map: (line, emit) => emit(line, HERE) };';
  const cwd = folder({ 'plain.js': job.replace('HERE', '1'), 'placed.js': job.replace('HERE', 'import.meta.url') });
  const warningsOf = async (file) => {
    const args = ['--job', file, '--spark', 'yarn', EMP, '-o', 'out', '--tmp-dir', '.', '--dry-run'];
    return (await mrstream(args, { cwd })).stderr.match(/[\w.]+(?= asks where it is)/g);
  };
  expect(await warningsOf('plain.js')).toBeNull();
  expect(await warningsOf('placed.js')).toEqual(['placed.js']);
});

test('--dry-run prints the command, and a missing spark-submit says how to get one', async () => {
  const cwd = folder();
  const args = ['--job', 'salary', EMP, '-o', 'out', '--spark', 'local[2]', '--spark-conf', "a=it's"];
  const env = { PATH: cwd, SPARK_HOME: '', TMPDIR: folder() };
  const dry = await mrstream([...args, '--dry-run'], { cwd, env });
  expect(dry.stdout).toMatch(/^spark-submit --master 'local\[2\]' .* --conf 'a=it'\\''s' \S+driver\.py \S+\n$/);
  expect(await mrstream(args, { cwd, env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('conda-forge pyspark'),
  });
  expect(readdirSync(cwd)).toEqual([]);
});

test.each(['salary', join(ROOT, 'samples', 'salary.ts')])(
  'the bundle for Spark maps a split by itself: %s',
  async (job) => {
    const cwd = folder({});
    const args = ['--job', job, '--spark', 'local', EMP, '-o', 'out', '--tmp-dir', '.', '--dry-run'];
    const bundle = `${/\/\S*\/(?=driver\.py)/.exec((await mrstream(args, { cwd })).stdout)}task.mjs`;
    const task = Buffer.from(JSON.stringify({ kind: 'map', index: 0, file: { name: 'emp.csv', input: 0, number: 0 } }));
    const input = Buffer.concat([Buffer.from(new Uint32Array([task.length, 0]).buffer), task, readFileSync(EMP)]);
    const { code, stdout, stderr } = await start(process.execPath, [bundle, '1'], { input }).done;
    expect([code, stdout.match(/\{"kind":.*?\}/g)], stderr).toEqual([
      0,
      ['{"kind":"piece","partition":0,"count":3}', '{"kind":"report","timedColumns":[]}', '{"kind":"end"}'],
    ]);
  },
);

test.each([
  [['--gzip=yes'], { gzip: true }],
  [['--gzip=off'], { gzip: false }],
  [['-Dfoo=bar', '-D', 'a=-1', '-r3', '-m64M'], { set: ['foo=bar', 'a=-1'], reducers: 3, memory: '64M' }],
  [['--sort-keys', '-k2,2nr', '--seed', '-5'], { 'sort-keys': ['-k2,2nr'], seed: -5 }],
  [['--combiner="cat" "-"', '--reducer', "'a' 'b'"], { combiner: '"cat" "-"', reducer: "'a' 'b'" }],
])('%j is read as it was meant', async (args, flags) => {
  expect((await parseArguments(['--mapper', 'cat', ...args])).flags).toEqual({ mapper: 'cat', ...flags });
});
