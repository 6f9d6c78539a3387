import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineJob, runJob, sum, t } from 'mrstream';
import { describe, expect, test } from 'vitest';
import { Writer } from '../../lib/bytes/writer.js';
import { letterIndex, rangeOfIndex } from '../../lib/job/partitioners.js';
import { createSampler, splitPoints, writeCandidate } from '../../lib/job/samplers.js';
import { folder, ROOT, readTree } from '../support/files.js';
import { asLines, byBytes, jobFile, MODES, run, times } from '../support/jobs.js';
import { seeded } from '../support/streams.js';

const SAMPLED = JSON.parse(readFileSync(join(ROOT, 'test/fixtures/samplers.json'), 'utf8'));
const SPLIT_SIZE = 'mapreduce.input.fileinputformat.split.maxsize';
const KEYS = 'defineJob({ key: t.text, map: (line, emit) => emit(line, 1) })';
const keysJob = (more = {}) => defineJob({ key: t.text, map: (line, emit) => emit(line, 1), ...more });

const random = seeded(11);
const WORDS = times(8000, () => Math.floor(random() * 36 ** 4).toString(36));

/** The keys in each part. */
async function partsOf(job, words, options) {
  const place = folder({ input: asLines(words) });
  await runJob(job, { inputs: join(place, 'input'), output: join(place, 'out'), ...options });
  const { _SUCCESS, ...parts } = readTree(join(place, 'out'));
  return Object.values(parts).map((part) => part.match(/^.*(?=\t)/gm) ?? []);
}

describe.each(SAMPLED)("Hadoop's sampler case %#", ({ input, reducers, params, samples, splitPoints: points }) => {
  const keys = input.trimEnd().split('\n');

  test('gives the same sample and split points', () => {
    const sampler = createSampler({
      sampler: params.sampler,
      rate: params.freq ?? 1,
      samples: params.numSamples ?? 10_000,
      splits: params.maxSplitsSampled,
      seed: 0,
      splitSize: params[SPLIT_SIZE] ?? 2 ** 27,
    });
    const candidates = new Writer();
    for (const [index, key] of keys.entries()) writeCandidate(candidates, Buffer.from(key), 2 * index, 0);
    sampler.add(0, candidates.bytes.subarray(0, candidates.at));
    expect(sampler.sample().map(String)).toEqual(samples);
    if (points) expect(splitPoints(sampler.sample(), reducers, Buffer.compare).map(String)).toEqual(points);
  });

  if (params[SPLIT_SIZE]) return;
  test('cuts the parts there, even where Hadoop fails', async () => {
    const options = { reducers, sampler: params.sampler, sampleRate: params.freq, samples: params.numSamples };
    const parts = await partsOf(keysJob(), keys, options);
    expect([parts.length, parts.flat()]).toEqual([reducers, keys.toSorted()]);
    const partOf = (key) => points.filter((point) => point <= key).length;
    if (points) expect(parts).toEqual(times(reducers, (part) => keys.toSorted().filter((key) => partOf(key) === part)));
  });
});

test.each([
  { sampler: 'random', samples: 200 },
  { sampler: 'random', sampleRate: 0.05, seed: 9 },
  { sampler: 'random', sampleSplits: 1, samples: 200 },
  { sampler: 'interval' },
  { sampler: 'split', samples: 300 },
])('%j gives even parts, whatever the memory and workers', async (sampling) => {
  const results = [];
  for (const [, options] of MODES)
    results.push(await partsOf(jobFile(KEYS), WORDS, { ...options, ...sampling, reducers: 4 }));
  expect(results).toEqual([results[0], results[0], results[0]]);
  expect(results[0].flat()).toEqual(WORDS.toSorted(byBytes));
  for (const part of results[0]) expect(Math.abs(part.length - 2000)).toBeLessThan(800);
});

test('a random sample is the keys of lowest priority, and of equal ones the earliest', () => {
  const sampler = createSampler({
    sampler: 'random',
    rate: 0.9,
    samples: 100,
    splits: undefined,
    seed: 0,
    splitSize: 1e9,
  });
  const drawn = WORDS.map((key) => ({ key, priority: Math.floor(random() * 1024) / 1024 }));
  const candidates = new Writer();
  for (const { key, priority } of drawn) writeCandidate(candidates, Buffer.from(key), 0, priority);
  sampler.add(0, candidates.bytes.subarray(0, candidates.at));
  const lowest = drawn.sort((a, b) => a.priority - b.priority).slice(0, 100);
  expect(sampler.sample().map(String)).toEqual(lowest.map(({ key }) => key));
});

test('a job may name its own partitioner, and the run overrules it', async () => {
  const job = keysJob({ partitioner: 'total-order', reducers: 2 });
  expect(await partsOf(job, [...'dcba'], {})).toEqual([
    ['a', 'b'],
    ['c', 'd'],
  ]);
  expect(await partsOf(job, [...'dcba'], { partitioner: 'hash' })).toEqual([
    ['a', 'c'],
    ['b', 'd'],
  ]);
});

test.each(['hash', 'total-order', 'letter-range'])('%s never splits a group', async (partitioner) => {
  const job = defineJob({
    key: t.tuple(t.text, t.int),
    groupBy: 1,
    map: (word, emit, { offset }) => emit([word[0], offset], 1),
    reduce: (_key, ones) => ones.length,
  });
  const { records } = await run(job, asLines(WORDS), { partitioner, reducers: 7 });
  expect(records.map(([[letter]]) => letter).sort()).toEqual([...new Set(WORDS.map((word) => word[0]))].sort());
});

test('a partition function sees only the group key', async () => {
  const seen = [];
  const partition = (key, reducers) => seen.push([key, reducers]) % 2;
  const map = (line, emit) => emit([line, 1], 1);
  await run(defineJob({ key: t.tuple(t.text, t.int), groupBy: 1, map, partition, reducers: 2 }), 'a\n');
  expect(seen).toEqual([[['a'], 2]]);
});

describe('letter-range', () => {
  test('has an index that never falls as keys rise', () => {
    const keys = ['', 'Z', 'a', 'a!', 'aa', 'ab', 'az', 'a~', 'b', 'zy', 'zz', '{', 'é'];
    expect(keys.map((key) => letterIndex(key, 676))).toEqual([0, 0, 0, 0, 0, 1, 25, 25, 26, 674, 675, 675, 675]);
    expect(keys.map((key) => letterIndex(key, 26))).toEqual([0, 0, 0, 0, 0, 0, 0, 0, 1, 25, 25, 25, 25]);
  });

  test('deals 83 indexes over 30 reducers as 23 ranges of 3, then 7 of 2', () => {
    const expected = times(30, (range) => Array(range < 23 ? 3 : 2).fill(range)).flat();
    expect(times(83, (index) => rangeOfIndex(index, 83, 30))).toEqual(expected);
  });

  test('gives a total order', async () => {
    const options = { partitioner: 'letter-range', reducers: 2, params: { 'key.indexrange': 26 } };
    expect(await partsOf(keysJob(), ['n', 'é', 'mz', 'A'], options)).toEqual([
      ['A', 'mz'],
      ['n', 'é'],
    ]);
    const parts = await partsOf(keysJob(), WORDS, { partitioner: 'letter-range', reducers: 30 });
    expect(parts.flat()).toEqual(WORDS.toSorted(byBytes));
  });
});

test('random deals evenly, by the seed and nothing else', async () => {
  const deal = (options) => partsOf(jobFile(KEYS), WORDS, { partitioner: 'random', reducers: 4, ...options });
  const parts = await deal({});
  expect(parts.flat().sort()).toEqual(WORDS.toSorted());
  for (const part of parts) expect(Math.abs(part.length - 2000)).toBeLessThan(200);
  for (const [, options] of MODES) expect(await deal(options)).toEqual(parts);
  expect(await deal({ seed: 1 })).not.toEqual(parts);
});

test.each([
  [{ reduce: sum }, { partitioner: 'random' }, "'random'` would split the groups of this job"],
  [{ sameGroup: () => true }, { reducers: 2 }, "needs the job's own partition function"],
  [{}, { partitioner: 'letter-range', reducers: 677 }, 'letter-range has 676 indexes, too few for 677 reducers'],
  [{}, { partitioner: 'letter-range', params: { 'key.indexrange': 27 } }, 'expected 26 or 676, got "27"'],
  [{}, { partitioner: 'hash', sampler: 'split' }, "are for `partitioner: 'total-order'`, not hash"],
  [{}, { reducers: 0 }, 'this job needs at least 1'],
  [{ reducers: 0 }, { reducers: 2 }, 'this job only maps'],
])('a partitioning that cannot work is a usage error (%#)', async (fields, options, message) => {
  const failure = { name: 'UsageError', message: expect.stringContaining(message) };
  await expect(run(keysJob(fields), 'a\n', options)).rejects.toMatchObject(failure);
});

describe('a partition file', () => {
  const fileOf = (contents) => join(folder({ points: contents }), 'points');

  test.each(['b\nd\n', 'b\nd', '\uFEFFb\r\nd\r\n\r\n'])('%j sets the parts and their number', async (contents) => {
    expect(await partsOf(keysJob(), [...'edcba'], { partitionFile: fileOf(contents) })).toEqual([
      ['a'],
      ['b', 'c'],
      ['d', 'e'],
    ]);
  });

  test.each([
    [t.text, ['', ' a ', '\tb', 'c\nd', 'NULL', '\uFEFFe']],
    [t.text, ['', '', '', 'a']],
    [t.text.desc(), ['b', 'a', '']],
    [t.int.desc(), [100, 20, 9, -1]],
    [t.float, [-1e300, 1e-300, 0.1, 1e21]],
    [t.bigint, [1n, 2n ** 60n + 1n, 2n ** 60n + 2n]],
    [t.timestamp, [0, 1500, 1_700_000_000_000]],
    [t.text.optional(), ['', 'a', null]],
    [
      t.tuple(t.text, t.int.optional()),
      [
        ['a', 1],
        ['a', null],
        ['a\tb', 1],
        ['b', 2],
      ],
    ],
    [
      t.record({ day: t.date, n: t.decimal(2) }),
      [
        { day: '2020-01-01', n: 1.5 },
        { day: '2020-01-02', n: 0 },
      ],
    ],
    [t.any, [null, true, 1, '1', ['a', 1]]],
  ])('that was saved gives the same parts again (%#)', async (key, keys) => {
    const job = defineJob({ key, map: ([item], emit) => emit(item, 1) });
    const [rows, file] = [keys.map((item) => [item]), fileOf('')];
    const sampled = await run(job, rows, { reducers: keys.length, savePartitionFile: file });
    const given = await run(job, rows, { partitionFile: file });
    expect([given.records, given.stats.partitions]).toEqual([sampled.records, sampled.stats.partitions]);
  });

  test.each([
    ['2\n1\n', {}, 'points:2: the split points are out of order'],
    ['1\nx\n', {}, 'points:2: expected an integer, got "x"'],
    ['1\n', { reducers: 3 }, 'has 1 split points, which is for 2 reducers, not 3'],
  ])('%j is refused', async (contents, options, message) => {
    await expect(run(keysJob({ key: t.int }), '', { ...options, partitionFile: fileOf(contents) })).rejects.toThrow(
      message,
    );
  });
});
