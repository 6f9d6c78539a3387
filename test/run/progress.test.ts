import { setTimeout } from 'node:timers/promises';
import { defineJob, mapReduce, runJob, steps } from 'mrstream';
import { expect, test } from 'vitest';
import { readAhead } from '../../lib/engine/read-ahead.js';
import { pairs, site } from '../support/long-runs.js';
import { chunks, collect } from '../support/streams.js';

const INPUT = pairs(6000);

function phasesOf(reports) {
  return [...new Set(reports.map(({ phase, step, steps }) => `${phase} ${step}/${steps}`))];
}

test.each([0, 2])('the callback follows each phase to its end, with %i workers', async (workers) => {
  const { options } = site({ 'in.txt': INPUT });
  const reports = [];
  const stats = await runJob('sort', { ...options, workers, onProgress: (progress) => reports.push(progress) });
  expect(phasesOf(reports)).toEqual(['map 1/1', 'merge 1/1', 'reduce 1/1', 'commit 1/1']);
  const lastOf = (wanted) => reports.findLast(({ phase }) => phase === wanted);
  expect(lastOf('map')).toMatchObject({ bytes: INPUT.length, totalBytes: INPUT.length });
  for (const phase of ['merge', 'reduce']) expect(lastOf(phase).bytes).toBe(lastOf(phase).totalBytes);
  expect(lastOf('commit')).toMatchObject({ totalBytes: INPUT.length, spilledRuns: stats.counters.spilledRuns });
});

test('for a stream the total is unknown, and steps are numbered', async () => {
  const step = defineJob({ map: (row, emit) => emit(String(row), 1) });
  const reports = [];
  await collect(chunks('a\nb\n'), mapReduce(steps(step, step), { onProgress: (progress) => reports.push(progress) }));
  expect(phasesOf(reports)).toEqual(['map 1/2', 'reduce 1/2', 'reduce 2/2']);
  expect(reports.findLast(({ phase }) => phase === 'map')).toMatchObject({ bytes: 4, totalBytes: undefined });
});

test('the stats have the fields of version 1', async () => {
  const { options } = site({ 'in.txt': 'a b a\n' });
  const stats = await runJob('wordcount', { ...options, combiner: false });
  const time = expect.any(Number);
  const counters = {
    ...{ mapInputRecords: 1, mapOutputRecords: 3, combineInputRecords: 0, combineOutputRecords: 0 },
    ...{ reduceInputGroups: 2, reduceInputRecords: 3, reduceOutputRecords: 2 },
    ...{ spilledRuns: 0, spilledBytes: 0, badRecords: 0, titleLines: 0, resumedTasks: 0 },
  };
  expect(stats).toEqual({
    version: 1,
    counters,
    steps: [counters],
    partitions: [{ records: 2, bytes: 8, inputRecords: 3 }],
    phases: { map: time, merge: 0, reduce: time, commit: time, total: time },
    largestGroups: [
      { key: '"a"', partition: 0, records: 2 },
      { key: '"b"', partition: 0, records: 1 },
    ],
    warnings: {},
  });
});

test.each([
  ['ends', ['block', 'block'], false],
  ['goes on', Array(9).fill('block'), true],
  ['stalls', ['block', 'pause', 'block', 'block'], true],
  ['stalls and ends', ['block', 'pause'], true],
  ['fails', ['block', 'fail'], false],
  ['stalls and fails', ['block', 'pause', 'fail'], true],
])('reading ahead in an input that %s loses nothing', async (_, events, isLarge) => {
  async function* blocks() {
    for (const event of events) {
      if (event === 'fail') throw event;
      if (event === 'pause') await setTimeout(400);
      else yield { event, bytes: Buffer.alloc(2000) };
    }
  }
  const preview = await readAhead(blocks(), 10_000);
  const seen = [];
  try {
    for await (const { event } of preview.blocks) seen.push(event);
  } catch (error) {
    seen.push(error);
  }
  expect([preview.isLarge, seen]).toEqual([isLarge, events.filter((event) => event !== 'pause')]);
});
