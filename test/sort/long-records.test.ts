import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { runJob } from 'mrstream';
import { expect, test } from 'vitest';
import { HEADER } from '../../lib/kernels/layouts.js';
import { FRAGMENT } from '../../lib/sort/long-record.js';
import { mrstream } from '../support/cli.js';
import { readTree } from '../support/files.js';
import { site, sortedPairs } from '../support/long-runs.js';
import { seeded } from '../support/streams.js';

const MB = 1 << 20;

/** Keys that agree up to the edge of a fragment and beyond it, some of them equal, among short keys with long values. */
function longPairs(count, seed) {
  const random = seeded(seed);
  const below = (bound) => Math.floor(random() * bound);
  const nearEdge = () => (1 + below(2)) * FRAGMENT - HEADER - 4 + below(8);
  const kinds = [
    (i) => `${'m'.repeat(nearEdge())}${'alz'[below(3)]}\t${i}\n`,
    () => `${'m'.repeat(nearEdge())}\t\n`,
    (i) => `${'akz'[below(3)]}${below(40)}\t${i}${'v'.repeat(nearEdge() - below(8))}\n`,
    (i) => Array.from({ length: 200 }, () => `${'akmz'[below(4)]}${below(40)}\t${i}\n`).join(''),
  ];
  return Array.from({ length: count }, (_, i) => kinds[below(kinds.length)](i)).join('');
}

/** A failure shows a line's number, and not megabytes of text. */
function expectSorted(directory, input) {
  const lines = Object.values(readTree(directory)).join('').split('\n');
  const expected = sortedPairs(input).split('\n');
  expect([lines.length, expected.findIndex((line, index) => line !== lines[index])]).toEqual([expected.length, -1]);
}

test.each([
  { memory: '64K', workers: 0 },
  { memory: '2M', workers: 0, compressSpills: true },
  { memory: '8M', workers: 2 },
  { memory: '8M', workers: 2, reducers: 3 },
  { memory: '256M', workers: 0 },
])('records that span fragments sort by their whole keys, and stably: %o', async (more) => {
  const input = longPairs(more.memory === '64K' ? 40 : 120, 3);
  const { at, options } = site({ 'in.txt': input });
  await runJob('sort', { ...options, ...more });
  expectSorted(at('out'), input);
});

/** Large enough to need a turn, and for a digest to stand for the key. */
const LARGE = ['b', 'a', 'b', 'c', 'b'].map((last, i) => `${'m'.repeat(5 * MB)}${last}\t${i}\nk${i}\t${i}\n`).join('');

test.each(['file', 'two gzip files'])('threads take turns with the large records of a %s', async (kind) => {
  const { at, options } = site({ 'in.txt': LARGE });
  if (kind !== 'file') writeFileSync(at('in.txt'), gzipSync(LARGE, { level: 1 }));
  const copies = kind === 'file' ? 1 : 2;
  const inputs = Array(copies).fill(at('in.txt'));
  const { counters } = await runJob('sort', { ...options, inputs, memory: '16M', workers: 2 });
  expectSorted(at('out'), LARGE.repeat(copies));
  expect([counters.mapInputRecords, counters.reduceInputGroups]).toEqual([10 * copies, 8]);
});

test('large lines pass through a mapper and a reducer whole', async () => {
  const { cwd, at } = site({ 'in.txt': LARGE });
  const { code } = await mrstream('--mapper cat --reducer cat in.txt -o out --workers 2'.split(' '), { cwd });
  expect(code).toBe(0);
  expectSorted(at('out'), LARGE);
});

test('a bad record after large ones has its true line number', async () => {
  const rows = [1, 2, 3, 'x'].map((n) => `"${'a\n'.repeat(2)}${'m'.repeat(3 * MB)}",${n}\n`);
  const { cwd } = site({ 'in.csv': `k,n\n${rows.join('')}` });
  const { stderr } = await mrstream('group --agg sum:n in.csv -m 16M --workers 2'.split(' '), { cwd });
  expect(stderr).toContain('in.csv:11:');
});
