import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import * as api from 'mrstream';
import chain from 'stream-chain';
import { describe, expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder } from '../support/files.js';
import { asLines, failureOf, jobFile, printed, SPILLING, times } from '../support/jobs.js';
import { chunks, collect, seeded } from '../support/streams.js';

const { combineStage, formatStage, fromPairs, groupStage, mapStage, partitionStage, reduceStage } = api;
const { csv, defineJob, mean, sortStage, splitStage, steps, sum, t, toPairs } = api;
const ALL = [splitStage, mapStage, combineStage, partitionStage, sortStage, groupStage, reduceStage, formatStage];

const random = seeded(2);
const TEXT = asLines(
  times(6000, (i) => `k${Math.floor(random() ** 2 * 3000)},${i},${Math.floor(random() * 1e4) / 100}`),
);
const INPUT = 'input: csv({ name: t.bytes, at: t.int, price: t.decimal(2) })';
const byName = `${INPUT}, key: t.bytes, value: t.decimal(2), map: (row, emit) => emit(row.name, row.price)`;
const JOBS = {
  'a fold': [`${byName}, reduce: sum`, { reducers: 3 }],
  'several folds as columns': [
    `${byName}, reduce: folds({ mean, median }), output: csv({ name: t.text, mean: t.float, median: t.float })`,
    { reducers: 2 },
  ],
  'a JSON array': [`${byName}, reduce: top(2)`, { outputFormat: 'json' }],
  'timestamps, in a total order': [
    `${INPUT}, key: t.timestamp.desc(), map: (row, emit) => emit(row.at, row.name)`,
    { reducers: 4, partitioner: 'total-order' },
  ],
  'a random deal': [byName, { reducers: 3, partitioner: 'random' }],
  'a secondary sort': [
    `${INPUT}, key: t.tuple(t.bytes, t.int.desc()), groupBy: 1, map: (row, emit) => emit([row.name, row.at], row.at),
    *reduce([name], values) { yield name; yield [...values]; }`,
    { reducers: 5 },
  ],
  'a comparator': [`${byName}, compare: (a, b) => b.length - a.length, reduce: count`, {}],
};
const define = (fields) => new Function(...Object.keys(api), `return defineJob({ ${fields} })`)(...Object.values(api));
const composed = (stages, job, options) => stages.map((stage) => stage(job, options));
const textOf = async (source, stages) => Buffer.concat(await collect(source, ...stages)).toString();
const flagsOf = (options) =>
  Object.entries(options).map(([name, value]) => `--${name.replace('outputFormat', 'output-format')}=${value}`);

test.each(Object.entries(JOBS))(
  "composed stages give the command line's bytes for %s",
  async (_, [fields, options]) => {
    const { stdout } = await mrstream(['--job', jobFile(`defineJob({ ${fields} })`).href, ...flagsOf(options)], {
      input: TEXT,
    });
    expect(stdout.length).toBeGreaterThan(20);
    for (const budget of [{}, SPILLING])
      expect(await textOf(chunks(TEXT, 999), composed(ALL, define(fields), { ...options, ...budget }))).toBe(stdout);
  },
);

describe('stages', () => {
  const totals = define(JOBS['a fold'][0]);
  const transform = (change) =>
    new Transform({ objectMode: true, transform: (item, _, done) => done(null, change(item)) });

  test.each([
    ['combine, partition and group left out', [splitStage, mapStage, sortStage, reduceStage, formatStage]],
    [
      'partition before combine',
      [splitStage, mapStage, partitionStage, combineStage, sortStage, reduceStage, formatStage],
    ],
    ['combine twice', [splitStage, mapStage, combineStage, combineStage, sortStage, reduceStage, formatStage]],
    ['combine after sort', [splitStage, mapStage, combineStage, sortStage, combineStage, reduceStage, formatStage]],
    ...[2, 3, 4, 5, 6].map((at) => [`pairs before ${ALL[at].name}`, ALL.toSpliced(at, 0, toPairs, fromPairs)]),
  ])('give the same bytes with %s', async (_, stages) => {
    const options = { ...SPILLING, reducers: 3 };
    expect(await textOf(chunks(TEXT, 999), composed(stages, totals, options))).toBe(
      await printed(totals, TEXT, options),
    );
  });

  test("take a user's Transform between any two", async () => {
    const [split, map, pairs, batches, sort, reduce, format] = composed(
      [splitStage, mapStage, toPairs, fromPairs, sortStage, reduceStage, formatStage],
      totals,
    );
    const upper = transform(({ key, value }) => (key === 'x' ? undefined : { key: key.toUpperCase(), value }));
    const named = transform(([name, total]) => ({ name, total }));
    const stages = [split, transform((block) => block), map, pairs, upper, batches, sort, reduce, named, format];
    const text = await textOf(chunks('b,1,1\nx,2,2\nB,3,0.5\na,4,4\n', 1), stages);
    expect(text).toBe('{"name":"A","total":4}\n{"name":"B","total":1.5}\n');
    expect([map.counters.mapInputRecords, reduce.counters.reduceInputGroups]).toEqual([4, 2]);
  });

  test("work in stream-chain's chain(), beside plain functions", async () => {
    const [split, map, pairs, batches, ...rest] = composed(
      [...ALL.slice(0, 2), toPairs, fromPairs, ...ALL.slice(2)],
      totals,
    );
    const all = chain([split, map, pairs, (pair) => ({ ...pair, value: pair.value }), batches, ...rest]);
    expect(await textOf(chunks(TEXT, 999), [all])).toBe(await printed(totals, TEXT));
  });

  test('map objects, with side inputs and parameters', async () => {
    const job = defineJob({
      reducers: 0,
      sideInputs: { rates: csv({ rate: t.int }) },
      map: (n, emit, { side, params, offset }) => emit([offset, n * side.rates[0].rate, params.unit]),
    });
    const stage = mapStage(job, { sideInputs: { rates: [{ rate: 3 }] }, params: { unit: 'm' } });
    expect(await collect([1, 2], stage)).toEqual([
      [0, 3, 'm'],
      [1, 6, 'm'],
    ]);
    await expect(collect([1], mapStage(job))).rejects.toThrow('the job needs the side input "rates"');
  });

  test('number lines across blocks', async () => {
    const stages = composed([splitStage, mapStage], totals, SPILLING);
    const error = await failureOf(collect(chunks(`name,at,price\n${TEXT}a,1,x\n`, 999), ...stages));
    expect(error).toMatchObject({ name: 'DataError', line: 6002, column: 'price' });
  });

  test('print only a header for no input', async () => {
    expect(await textOf([], composed(ALL, define(JOBS['several folds as columns'][0])))).toBe('name,mean,median\n');
  });

  test.each([
    [[mapStage], 'put splitStage before it to read bytes'],
    [[splitStage, sortStage], 'sortStage takes batches, as mapStage and fromPairs give them, but got a block'],
    [[splitStage, mapStage, combineStage, toPairs], 'put toPairs before combineStage'],
    [[splitStage, mapStage, sortStage, formatStage], 'formatStage takes records'],
    [[splitStage, mapStage, fromPairs], 'fromPairs takes { key, value }'],
  ])('say what is missing between them (%#)', async (stages, message) => {
    const job = defineJob({ map: (line, emit) => emit(line, 1), reduce: mean });
    await expect(collect(chunks('a\n'), ...composed(stages, job))).rejects.toThrow(message);
  });

  test('take only a job of one step, given as an object', () => {
    const job = defineJob({ map() {}, reduce: sum });
    expect(() => sortStage(steps(job, job))).toThrow('a stage takes a job of one step and one input');
    expect(() => sortStage(new URL('file:///job.ts'))).toThrow('a stage takes the job itself');
    expect(() => mapStage('salary')).toThrow('a stage takes the job itself');
  });
});

const PIPELINE = ALL.toSpliced(2, 0, toPairs, fromPairs);

describe.each(PIPELINE.map((stage, at) => [stage.name, at]))('%s', (_, at) => {
  const job = defineJob({ map: (line, emit) => emit(line, line) });
  const LINES = 40_000;

  /** The stages up to this one, over a source that counts what is taken from it. */
  function started(own = {}) {
    const tmpDir = folder();
    const stages = PIPELINE.slice(0, at + 1).map((stage, i) =>
      stage(job, { ...SPILLING, tmpDir, ...(i === at && own) }),
    );
    const progress = { lines: 0 };
    function* source() {
      while (progress.lines < LINES) yield asLines(times(100, () => `line ${progress.lines++}`.padEnd(20)));
    }
    const done = pipeline(Readable.from(source()), ...stages).catch((error) => error);
    const cleared = async () => {
      await Promise.all(stages.map((stage) => stage.closed || new Promise((resolve) => stage.on('close', resolve))));
      await setTimeout(10);
      return readdirSync(join(tmpDir));
    };
    return { stage: stages[at], progress, done, cleared };
  }

  test('waits for a slow reader, and closes early with no scratch left', async () => {
    const { stage, progress, cleared } = started();
    await once(stage, 'readable');
    await setTimeout(30);
    expect(stage.readableLength).toBeLessThan(stage.readableObjectMode ? 18 : 2 * stage.readableHighWaterMark);
    expect(progress.lines < LINES).toBe(at < PIPELINE.indexOf(sortStage));
    stage.destroy();
    expect(await cleared()).toEqual([]);
  });

  test('stops at an abort', async () => {
    const controller = new AbortController();
    const { stage, done, cleared } = started({ signal: controller.signal });
    await once(stage, 'readable');
    controller.abort();
    expect(await done).toMatchObject({ name: 'AbortError' });
    expect(await cleared()).toEqual([]);
  });
});
