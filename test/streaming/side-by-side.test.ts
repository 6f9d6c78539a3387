import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder, readTree } from '../support/files.js';
import { asLines, times } from '../support/jobs.js';

const LINES = asLines(times(60_000, (row) => `k${row % 11}\t${row} ${'x'.repeat(30)}`));

/** The first child ends only after the second has, so two must run at once, and the second's output must wait. */
const waitingCat = (role) =>
  `if [ $mapred_task_partition = 0 ]; then until [ -e ${role} ]; do sleep 0.02; done; cat; else cat; touch ${role}; fi`;

test('mappers and reducers run side by side, and give the output of one at a time', async () => {
  const cwd = folder({ 'in/a': LINES, 'in/b': LINES.toUpperCase() + LINES });
  const run = (mapper, reducer, workers) =>
    mrstream(['--mapper', mapper, '--reducer', reducer, '-r', '3', '--workers', workers, 'in'], { cwd });
  const { stdout, stderr } = await run(waitingCat('mapped'), waitingCat('reduced'), '2');
  expect([stderr, stdout.length, stdout === (await run('cat', 'cat', '0')).stdout]).toEqual([
    '',
    3 * LINES.length,
    true,
  ]);
});

test.each([
  '-r 3',
  '-r 3 -m 32M --sort-keys 1,1r',
  '-r 2 --combiner cat',
  '-r 3 --partitioner random',
  '-r 3 --partitioner total-order',
])('with %s, even splits that are read at once give the parts of one mapper', async (flags) => {
  // Each key has stretches of one value, some of which cross the edge of a split.
  const cwd = folder({ in: asLines(times(400_000, (row) => `k${row % 101}\t${Math.floor(row / 7000) % 3}`)) });
  const run = async (name, more) => {
    await mrstream(['--mapper', 'cat', 'in', '-o', name, ...`${flags} ${more}`.split(' ')], { cwd });
    return readTree(join(cwd, name));
  };
  const [split, whole] = await Promise.all([run('a', '--split-size 600K --workers 3'), run('b', '--workers 0')]);
  expect(Object.values(whole).join('').split('\n')).toHaveLength(400_001);
  expect(JSON.stringify(split) === JSON.stringify(whole)).toBe(true);
});

test('of even splits, the first that fails is reported, and a later one that never ends is stopped', async () => {
  const cwd = folder({ in: LINES });
  const mapper = `case $mapred_task_partition in
    0) until [ -e b ] && [ -e c ]; do sleep 0.02; done; cat; exit 3;; 1) touch b; exit 4;; *) touch c; sleep 600;; esac`;
  const { code, stderr } = await mrstream(['--mapper', mapper, '--workers', '3', '--split-size', '1M', 'in'], { cwd });
  expect([code, stderr]).toEqual([1, expect.stringContaining('exited with code 3')]);
});

test.each(['-r 0', '-r 3 --reducer cat', '-r 3 --combiner cat'])(
  'with %s, commands that take turns with large lines give the output of one at a time',
  async (flags) => {
    const text = asLines(times(12, (row) => `k${row % 5}\t${'x'.repeat(row % 2 ? 2_500_000 : row)}`));
    const cwd = folder({ 'in/a': text, 'in/b.gz': gzipSync(text) });
    const run = async (more) =>
      (await mrstream(['--mapper', 'cat', 'in', '-m', '32M', ...`${flags} ${more}`.split(' ')], { cwd })).stdout;
    const [split, whole] = await Promise.all([run('--split-size 4M --workers 3'), run('--workers 0')]);
    expect([split.length, split === whole]).toEqual([2 * text.length, true]);
  },
);

test('an input that cannot be split is reported in its turn', async () => {
  const cwd = folder({ 'in/a': LINES, 'in/b': Buffer.from(`\uFEFF${LINES}`, 'utf16le') });
  const run = async (mapper) =>
    (await mrstream(['--mapper', mapper, '--workers', '2', '--split-size', '1M', 'in'], { cwd })).stderr;
  expect([await run('sleep 0.2; exit 3'), await run('cat')]).toEqual([
    expect.stringContaining('exited with code 3'),
    expect.stringContaining('in/b:1: the bytes are not UTF-8'),
  ]);
});

test('--split-size cuts a plain input at line breaks, and keeps one part for it', async () => {
  const cwd = folder({ 'in.txt': 'one\r\ntwo\nthree and more\nfour' });
  const mapper = 'sed "s/^/$map_input_file $mapreduce_task_partition $map_input_start+$map_input_length /"';
  await mrstream(['--mapper', mapper, '--split-size', '5', '-r', '0', 'in.txt', '-o', 'out'], { cwd });
  expect(readTree(join(cwd, 'out'))).toEqual({
    _SUCCESS: '',
    'part-m-00000': 'in.txt 0 0+5 one\nin.txt 1 5+19 two\nin.txt 1 5+19 three and more\nin.txt 2 24+4 four\n',
  });
});

test('the splits are about equal, so that no short one is left over', async () => {
  const cwd = folder({ 'in.txt': 'line\n'.repeat(12) });
  const { stdout } = await mrstream(['--mapper', 'wc -l', '--split-size', '50', '-r', '0', 'in.txt'], { cwd });
  expect(stdout.trim().split(/\s+/)).toEqual(['6', '6']);
});

test('a file that three splits would hold is cut into four, so that two cores end together', async () => {
  const cwd = folder({ 'in.txt': 'line\n'.repeat(12) });
  const { stdout } = await mrstream(['--mapper', 'wc -l', '--split-size', '20', '-r', '0', 'in.txt'], { cwd });
  expect(stdout.trim().split(/\s+/)).toEqual(['3', '3', '3', '3']);
});

test.each(['-r 0', '-r 2 --reducer cat'])(
  "with %s and no --workers, the command's own thread takes its turn with large lines",
  async (flags) => {
    const text = asLines(times(8, (row) => `k${row % 3}\t${'x'.repeat(row % 2 ? 5_000_000 : row)}`));
    const cwd = folder({ in: text });
    const run = async (more) =>
      (await mrstream(['--mapper', 'cat', 'in', ...`${flags} ${more}`.split(' ')], { cwd })).stdout;
    const [split, whole] = await Promise.all([run('--split-size 6M'), run('--workers 0')]);
    expect([split.length, split === whole]).toEqual([text.length, true]);
  },
);

test('of several mappers that fail, the first in the input is reported', async () => {
  const cwd = folder({ 'in/a': '', 'in/b': '' });
  const mapper =
    'if [ $mapred_task_partition = 0 ]; then until [ -e b ]; do sleep 0.02; done; exit 3; fi; touch b; exit 4';
  const { code, stderr } = await mrstream(['--mapper', mapper, '--workers', '2', 'in'], { cwd });
  expect([code, stderr]).toEqual([1, expect.stringContaining('exited with code 3')]);
});

test("Hadoop's settings act as the flags do, and one that cannot gets a warning", async () => {
  const cwd = folder({ in: asLines(times(50, (row) => `k${row % 7}\t${row}\tv`)) });
  const settings = [
    'mapreduce.job.reduces=3',
    'stream.num.map.output.key.fields=2',
    'mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr',
    'mapreduce.partition.keypartitioner.options=-k1,1',
    'mapreduce.output.fileoutputformat.compress=true',
    'mapreduce.job.name=harmless',
    'stream.map.output.field.separator=.',
  ];
  const { stderr } = await mrstream(['--mapper', 'cat', 'in', '-o', 'a', ...settings.flatMap((each) => ['-D', each])], {
    cwd,
  });
  const flags = '-r 3 --key-fields 2 --sort-keys 1,1 --sort-keys 2,2nr --partition-keys 1,1 --gzip'.split(' ');
  await mrstream(['--mapper', 'cat', 'in', '-o', 'b', ...flags], { cwd });
  const [bySettings, byFlags] = ['a', 'b'].map((name) => readTree(join(cwd, name), null));
  expect(bySettings).toEqual(byFlags);
  expect(String(gunzipSync(bySettings['part-r-00002.gz']))).toMatch(/^k\d\t4\d\tv\n/);
  expect(stderr).toMatch(/^mrstream: stream.map.output.field.separator has no effect here.*\n$/);
});

test("Hadoop 1's names for those settings act too", async () => {
  const cwd = folder({ in: asLines(times(50, (row) => `k${row % 7}\t${row}\tv`)) });
  const run = async (name, flags) => {
    await mrstream(['--mapper', 'cat', '--key-fields', '2', 'in', '-o', name, ...flags.split(' ')], { cwd });
    return readTree(join(cwd, name));
  };
  const bySettings = await run('a', '-D mapred.reduce.tasks=3 -D mapred.text.key.partitioner.options=-k1,1');
  expect(bySettings).toEqual(await run('b', '-r 3 --partition-keys 1,1'));
});

test('a script in the working directory can be named alone', async () => {
  const cwd = folder({ 'mapper.sh': '#!/bin/sh\necho "$mapred_task_is_map $mapred_reduce_tasks"' });
  chmodSync(join(cwd, 'mapper.sh'), 0o755);
  expect(await mrstream(['--mapper', 'mapper.sh'], { cwd })).toMatchObject({ stdout: 'true 1\t\n', stderr: '' });
});
