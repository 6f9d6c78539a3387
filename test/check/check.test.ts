import { join } from 'node:path';
import { count, csv, defineJob, fold, lines, mean, steps, sum, t } from 'mrstream';
import { checkJob, runInMemory } from 'mrstream/testing';
import { describe, expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder, sample } from '../support/files.js';

const TABLE = 'k,v\na,10\nb,5\na,20\nc,1\na,60\nb,7\n';
const base = {
  input: csv({ k: t.text, v: t.int }),
  key: t.text,
  value: t.float,
  map: (row, emit) => emit(row.k, row.v),
};
const average = (_, values) => [...values].reduce((a, b) => a + b) / values.length;
const total = (_, values) => [...values].reduce((a, b) => a + b);
const byPair = { ...base, key: t.tuple(t.text, t.int), map: (row, emit) => emit([row.k, row.v], row.v), reduce: count };
const joining = { init: '', step: (text, v) => `${text}${v},`, merge: (a, b) => a + b };

function remembering() {
  const seen = new Set();
  return { ...base, map: (row, emit) => seen.has(row.k) || (seen.add(row.k) && emit(row.k, row.v)) };
}

function numbering() {
  let rank = 0;
  return { ...base, reduce: () => ++rank };
}

describe('checkJob', () => {
  test.each([
    ['a fold', { ...base, reduce: mean }],
    ['a summing combiner', { ...base, combine: total, reduce: total }],
    ['a merge that keeps the order', { ...base, reduce: fold(joining) }],
    ['a true order', { ...base, compare: (a, b) => b.localeCompare(a, 'en') }],
    [
      'groups that stay together',
      { ...byPair, sameGroup: (a, b) => a[0] === b[0], partition: ([k], n) => k.charCodeAt(0) % n },
    ],
    [
      'slices and rejected rows',
      {
        input: lines(t.bytes),
        map: (line, emit, { reject }) => (line.length > 3 ? reject('long') : emit(line, 1)),
        reduce: sum,
      },
    ],
    ['a map-only job', { input: base.input, reducers: 0, map: async (row, emit) => emit(row) }],
  ])('passes %s', async (_, job) => {
    expect(await checkJob(defineJob(job), TABLE, { skipBadRecords: true })).toMatchObject({ ok: true, findings: [] });
  });

  test.each([
    [
      'a mean of means',
      { ...base, combine: average, reduce: average },
      'combiner',
      'without it the job gives ["a",30], and with it ["a",37.5]',
    ],
    [
      'a combiner that counts',
      { ...base, combine: count, reduce: count },
      'combiner',
      'the combiner changes the result',
    ],
    [
      'a merge that is not commutative',
      { ...base, reduce: fold({ ...joining, commutative: true }) },
      'combiner',
      '["a","10,20,60,"]',
    ],
    [
      'a comparator that is never below 0',
      { ...base, compare: (a, b) => Number(a > b) },
      'comparator',
      '"a" equal to "b", and also "b" after "a"',
    ],
    ['a comparator that gives booleans', { ...base, compare: (a, b) => a > b }, 'comparator', 'expected a number'],
    [
      'a comparator that goes in a circle',
      { ...base, compare: (a, b) => ((a.charCodeAt(0) - b.charCodeAt(0) + 4) % 3) - 1 },
      'comparator',
      ', but ',
    ],
    [
      'a partitioner that splits a group',
      { ...byPair, sameGroup: (a, b) => a[0] === b[0], partition: ([, v], n) => v % n },
      'partitioner',
      '["a",10] goes to partition 1',
    ],
    [
      'a group that is not together',
      { ...byPair, sameGroup: (a, b) => a[1] % 2 === b[1] % 2 && a[1] < 8 === b[1] < 8 && a[1] !== 7 && b[1] !== 7 },
      'grouping',
      'sorts between them',
    ],
    ['state in map', remembering(), 'state', 'map keeps state across rows'],
    ['state in reduce', numbering(), 'state', 'a second run gives ["a",4] where the first gave ["a",1]'],
  ])('explains %s', async (_, job, kind, words) => {
    expect(await checkJob(defineJob(job), TABLE)).toEqual({
      ok: false,
      rows: 6,
      findings: [{ kind, message: expect.stringContaining(words) }],
    });
  });

  test('names the step at fault, and takes rows', async () => {
    const second = defineJob({ map: ([, v], emit) => emit('all', v), combine: average, reduce: average });
    const { findings } = await checkJob(
      steps(defineJob(base), second),
      [1, 2, 9].map((v) => ({ k: 'a', v })),
    );
    expect(findings).toEqual([{ kind: 'combiner', message: expect.stringMatching(/^step 2: /) }]);
  });

  test('finds what differs only on workers', async () => {
    const source =
      "import { isMainThread } from 'node:worker_threads'; export default { map: (line, emit) => emit(line, isMainThread) };";
    const { findings } = await checkJob(join(folder({ 'job.js': source }), 'job.js'), 'a\n');
    expect(findings).toEqual([{ kind: 'state', message: expect.stringContaining('a run on 2 workers') }]);
  });
});

test('runInMemory takes the contents of a file, or rows', async () => {
  const job = defineJob({ ...base, reduce: sum });
  expect(await runInMemory(job, 'k,v\na,1\na,2\n')).toEqual([['a', 3]]);
  expect(await runInMemory(job, [{ k: 'b', v: 4 }])).toEqual([['b', 4]]);
  await expect(runInMemory(job, 'k,v\na,x\n')).rejects.toMatchObject({ name: 'DataError', line: 2, column: 'v' });
});

test('mrstream check exits with 0 for a sound job and 1 for a faulty one', async () => {
  const sound = await mrstream(['check', '--job', sample('salary.ts'), sample('emp.csv')]);
  expect(sound).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ok: 14 rows/), stderr: '' });
  const cwd = folder({ 'job.js': 'let n = 0; export default { map: (line, emit) => emit(line, n++) };' });
  const faulty = await mrstream(['check', '--job', 'job.js'], { cwd, input: 'a\nb\n' });
  expect(faulty).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('keeps state'),
    stderr: 'mrstream: found 1 problem in 2 rows\n',
  });
});
