import {
  existsSync,
  fstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { basename } from 'node:path';
import { defineJob, runJob, UsageError } from 'mrstream';
import { expect, test } from 'vitest';
import { noOwner } from '../../lib/storage/owner.js';
import { watchingFiles } from '../support/failing-fs.js';
import { readTree } from '../support/files.js';
import { pairs, site, sortedPairs } from '../support/long-runs.js';

const OLD = { 'out/_SUCCESS': '', 'out/part-r-00000': 'old\n', 'out/part-r-00007': 'older\n' };

test('parts and their directory are synced before the one rename, and its parent after', async () => {
  const { cwd, options } = site({ 'in.txt': pairs(50) });
  const calls = [];
  const onCall = (operation, path, carryOut) => {
    if (/fsync|rename/.test(operation)) calls.push(`${operation} ${path === cwd ? '.' : basename(path)}`);
    if (operation === 'rename') calls.push(readdirSync(path).sort().join());
    return carryOut();
  };
  await watchingFiles([cwd], onCall, () => runJob('sort', { ...options, reducers: 2 }));
  expect(calls).toEqual([
    'fsync part-r-00000',
    'fsync part-r-00001',
    'fsync parts',
    'rename parts',
    '_SUCCESS,part-r-00000,part-r-00001',
    'fsync .',
  ]);
});

test('overwrite keeps the old result until the new one is whole, and then nothing of it', async () => {
  const { at, options, leftovers } = site({ ...OLD, 'in.txt': pairs(6000) });
  const old = readTree(at('out'));
  const seen = {};
  const onProgress = ({ phase }) => Object.assign(seen, { [phase]: readTree(at('out')) });
  await runJob('sort', { ...options, overwrite: true, onProgress });
  expect(seen).toEqual({ map: old, merge: old, reduce: old, commit: old });
  expect(readTree(at('out'))).toEqual({ _SUCCESS: '', 'part-r-00000': sortedPairs(pairs(6000)) });
  expect(leftovers()).toEqual([]);
});

test.each([
  ['a directory that exists', OLD, () => ({ overwrite: false }), /exists already; add `overwrite`/],
  ['a file', { out: 'x' }, () => ({}), /is not a directory/],
  ['a foreign file', { ...OLD, 'out/notes.txt': 'x' }, () => ({}), /holds notes.txt, which mrstream did not write/],
  ['a foreign file in a folder', { 'out/a=1/.keep': '' }, () => ({}), /holds .keep, which mrstream did not write/],
  ['its own input', OLD, (at) => ({ inputs: at('out') }), /holds the input .*part-r-00000/],
  [
    'its input behind a link',
    OLD,
    (at) => symlinkSync(at('out/part-r-00007'), at('link')) ?? { inputs: at('link') },
    /holds the input .*link/,
  ],
  ['an input, with rejects', {}, (at) => ({ rejects: at('in.txt') }), /is an input of this run/],
  ['the output, with rejects', OLD, (at) => ({ rejects: at('out/rejects') }), /must be outside the output directory/],
])('a run refuses to write over %s', async (_, files, more, message) => {
  const { cwd, at, options } = site({ ...files, 'in.txt': 'a\n' });
  const all = { ...options, overwrite: true, ...more(at) };
  const before = readTree(cwd);
  const error = await runJob('sort', all).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toMatch(message);
  expect(readTree(cwd)).toEqual(before);
});

test('a mount point is refused before any work', async () => {
  const { cwd, at, options } = site({ 'in.txt': 'a\n' });
  mkdirSync(at('out'));
  const operations = [];
  const onCall = (operation, path, carryOut) => {
    operations.push(operation);
    const result = carryOut();
    return operation === 'lstat' && path === at('out') ? Object.assign(result, { dev: result.dev + 1 }) : result;
  };
  const { result } = await watchingFiles([cwd], onCall, () => runJob('sort', { ...options, overwrite: true }));
  expect(result).toBeInstanceOf(UsageError);
  expect(result.message).toContain('is a mount point');
  expect(operations).not.toContain('open');
});

test('files are synced through descriptors that can write, as Windows requires', async () => {
  const { cwd, at, options } = site({ 'in.txt': pairs(3000) });
  const synced = [];
  const onCall = (operation, _path, carryOut, descriptor) => {
    // Writing nothing fails on a descriptor that is only for reading.
    if (operation === 'fsync' && fstatSync(descriptor).isFile()) synced.push(writeSync(descriptor, ''));
    return carryOut();
  };
  for (const more of [
    { resume: true, tmpDir: cwd, gzip: true },
    { output: undefined, outputFile: at('file') },
  ]) {
    const { result } = await watchingFiles([cwd], onCall, () => runJob('sort', { ...options, ...more }));
    expect([result.counters?.reduceOutputRecords, synced.splice(0).length > 0]).toEqual([3000, true]);
  }
});

test('a file that is put in the old result during the run is not lost', async () => {
  const { at, options, leftovers } = site({ ...OLD, 'in.txt': 'a\n' });
  const onProgress = () => writeFileSync(at('out/notes.txt'), 'mine');
  await expect(runJob('sort', { ...options, overwrite: true, onProgress })).rejects.toThrow(/holds notes.txt/);
  expect([Object.keys(readTree(at('out'))).length, leftovers()]).toEqual([4, []]);
});

test('a part that something else cuts is not committed', async () => {
  const { at, options, leftovers } = site({ 'in.txt': pairs(100) });
  const onProgress = ({ phase }) => phase === 'commit' && truncateSync(at(`${leftovers()[0]}/parts/part-r-00000`), 9);
  await expect(runJob('sort', { ...options, onProgress })).rejects.toThrow(/^something else changed/);
  expect([existsSync(at('out')), leftovers()]).toEqual([false, []]);
});

test.each([false, true])('runs aimed at one directory do not mix (overwrite: %s)', async (overwrite) => {
  const { at, options, leftovers } = site({ 'in.txt': pairs(3000) });
  const tagging = (tag) => defineJob({ map: (line, emit) => emit(line, tag) });
  const tags = ['A', 'B', 'C', 'D'];
  const ends = await Promise.allSettled(
    tags.map((tag) => runJob(tagging(tag), { ...options, reducers: 3, overwrite })),
  );
  const written = Object.values(readTree(at('out')))
    .join('')
    .match(/[A-D]/g);
  expect(written).toEqual(Array(3000).fill(written[0]));
  expect(ends[tags.indexOf(written[0])].status).toBe('fulfilled');
  const failures = ends.filter(({ reason }) => reason);
  if (!overwrite) expect(failures).toHaveLength(3);
  for (const { reason } of failures) expect(reason.message).toMatch(/exists already|another run/);
  expect(leftovers()).toEqual([]);
});

test('an old result that a kill left between the two renames is put back', async () => {
  const { at, options, leftovers } = site({ ...OLD, 'in.txt': 'a\n' });
  const [old, staging] = [readTree(at('out')), at(`.out.mrstream-${noOwner()}`)];
  mkdirSync(`${staging}/parts`, { recursive: true });
  renameSync(at('out'), `${staging}/old`);
  await expect(runJob('sort', options)).rejects.toThrow(/exists already/);
  expect([readTree(at('out')), leftovers()]).toEqual([old, []]);
});

test('the output has the usual permissions, and may have a long name and new parents', async () => {
  const { at, options } = site({ 'in.txt': 'a\n' });
  const output = at(`new/parents/${'n'.repeat(250)}`);
  await runJob('sort', { ...options, output });
  expect(readTree(output)).toEqual({ _SUCCESS: '', 'part-r-00000': 'a\n' });
  expect(statSync(output).mode).toBe(statSync(at('new')).mode);
});

test('a part large enough to be synced on the way is whole', async () => {
  const { at, options } = site({ 'in.txt': 'a\n'.repeat(140) });
  const line = 'x'.repeat(2 ** 20 - 1);
  await runJob(defineJob({ reducers: 0, map: (_, emit) => emit(line) }), options);
  expect(statSync(at('out/part-m-00000')).size).toBe(140 * 2 ** 20);
});
