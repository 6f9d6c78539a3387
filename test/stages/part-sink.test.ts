import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import * as mr from 'mrstream';
import { expect, test } from 'vitest';
import { folder, readTree } from '../support/files.js';
import { asLines, printed, times } from '../support/jobs.js';
import { chunks, collect } from '../support/streams.js';

const { defineJob, partSink, t } = mr;
const TEXT = asLines(times(5000, (i) => `k${(i * 7) % 900}`));
const map = (line, emit) => emit(line, 1);
const totals = defineJob({ map, reduce: mr.sum, output: mr.csv({ word: t.text, n: t.int }) });
const yielding = defineJob({
  map,
  *reduce(key, values) {
    yield `${key}!`;
    yield values.length;
  },
});
const upToReduce = (job, options) =>
  [mr.splitStage, mr.mapStage, mr.sortStage, mr.reduceStage].map((stage) => stage(job, options));

async function* passOn(records) {
  yield* records;
}

test.each([
  ['a fold', totals, { reducers: 3, memory: '64K' }, []],
  ['a generator', yielding, { reducers: 4, gzip: true }, []],
  ['folders', totals, { reducers: 2, outputBy: ['n'], outputFormat: 'jsonl' }, []],
  ["a user's own stage before it", totals, { reducers: 3 }, [passOn]],
])('it writes the parts that runJob does, with %s', async (_, job, options, between) => {
  const home = folder({ in: TEXT });
  const sink = partSink(job, { ...options, output: join(home, 'ours') });
  await pipeline(chunks(TEXT, 999), ...upToReduce(job, options), ...between, sink);
  const { partitions } = await mr.runJob(job, { ...options, inputs: join(home, 'in'), output: join(home, 'theirs') });
  expect(readTree(join(home, 'ours'), 'hex')).toEqual(readTree(join(home, 'theirs'), 'hex'));
  expect(sink.partitions.map(({ records }) => records)).toEqual(partitions.map(({ records }) => records));
  expect(readdirSync(home).sort()).toEqual(['in', 'ours', 'theirs']);
});

async function* failing(records) {
  yield* records;
  throw new Error('late');
}

test.each([
  [failing, totals, 'late'],
  [passOn, yielding, 'put it straight after reduceStage'],
  [mr.formatStage(totals), totals, 'leave out formatStage'],
])('a pipeline that fails leaves nothing (%#)', async (between, job, message) => {
  const home = folder();
  const options = { reducers: 2, memory: '64K', output: join(home, 'out') };
  const sink = partSink(job, options);
  const closed = new Promise((resolve) => sink.on('close', resolve));
  await expect(pipeline(chunks(TEXT), ...upToReduce(job, options), between, sink)).rejects.toThrow(message);
  await closed;
  expect(readdirSync(home)).toEqual([]);
});

test('it refuses what runJob would, and a total order', async () => {
  await expect(pipeline(Readable.from([['a', 1]]), partSink(totals, { output: folder() }))).rejects.toThrow(
    'exists already',
  );
  expect(() => partSink(totals, { output: 'x', reducers: 2, partitioner: 'total-order' })).toThrow('use runJob');
});

test('what a generator yields has no type, even when a plain function returns the generator', async () => {
  function* rows() {
    yield [2, 'a'];
  }
  const job = defineJob({ key: t.timestamp, map: (_line, emit) => emit(5, 1), reduce: () => rows() });
  expect(await printed(job, 'x\n')).toBe('2\ta\n');
  expect(String(await collect(chunks('x\n'), ...upToReduce(job), mr.formatStage(job)))).toBe('2\ta\n');
  await expect(printed(defineJob({ map: () => rows() }), 'x\n')).rejects.toThrow('instead of yielding');
});
