import { createReadStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duplex, PassThrough, Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { csv, DataError, defineJob, externalSort, jsonl, mapReduce, runJob, sum, t } from 'mrstream';
import split2 from 'split2';
import chain from 'stream-chain';
import { parser } from 'stream-json';
import { streamArray } from 'stream-json/streamers/stream-array.js';
import { describe, expect, test } from 'vitest';
import { folder, readTree, sample } from '../support/files.js';
import { asLines, failureOf, jobFile, MODES, ON_WORKERS, printed, recordsOf, run, times } from '../support/jobs.js';
import { chunks, collect } from '../support/streams.js';

const ROWS = times(3000, (i) => ({ k: 'abc'[i % 3], v: i }));
const JSONL = asLines(ROWS.map((row) => JSON.stringify(row)));
const TOTALS = [
  ['a', 1_498_500],
  ['b', 1_499_500],
  ['c', 1_500_500],
];
const SOURCE =
  'defineJob({ input: jsonl({ k: t.text, v: t.int }), map: (row, emit) => emit(row.k, row.v), reduce: sum })';
const totals = defineJob({
  input: jsonl({ k: t.text, v: t.int }),
  map: (row, emit) => emit(row.k, row.v),
  reduce: sum,
});

describe.each([
  ['in this thread', (options) => mapReduce(totals, options)],
  ['on workers', (options) => mapReduce(jobFile(SOURCE), { ...ON_WORKERS, ...options })],
])('mapReduce %s', (_, make) => {
  const objects = () => make({ objectMode: true });
  const all = (iterable) => Readable.from(iterable).toArray();

  test.each([
    ['bytes', () => collect(chunks(JSONL, 777), make())],
    ['strings', () => collect([JSONL], make())],
    ['split2', () => collect(chunks(JSONL, 777), split2(JSON.parse), objects())],
    [
      'an async iterable',
      () =>
        collect(
          (async function* () {
            yield* ROWS;
          })(),
          objects(),
        ),
    ],
    ['for await', () => all(Readable.from(ROWS).pipe(objects())[Symbol.asyncIterator]())],
    ['compose', () => Readable.from(ROWS).compose(objects()).toArray()],
    [
      'stream-chain',
      () => all(chain([Readable.from([JSONL]), split2(), (line) => JSON.parse(line), objects(), (record) => record])),
    ],
    [
      'stream-json',
      () =>
        collect(chunks(JSON.stringify(ROWS), 777), chain([parser(), streamArray(), ({ value }) => value]), objects()),
    ],
    ['web streams of bytes', () => all(new Blob([JSONL]).stream().pipeThrough(Duplex.toWeb(make())))],
    ['web streams of objects', () => all(Readable.toWeb(Readable.from(ROWS)).pipeThrough(Duplex.toWeb(objects())))],
    ['a web stream in pipeline()', () => collect(new Response(JSONL).body, make())],
    ['externalSort', () => collect(ROWS, objects(), externalSort({ key: ([, total]) => total }))],
  ])('works with %s', async (_, results) => {
    expect(await results()).toEqual(TOTALS);
  });
});

describe('mapReduce', () => {
  test('takes a job by URL, path or name', async () => {
    const path = sample('salary.ts');
    for (const job of [path, pathToFileURL(path), pathToFileURL(path).href, 'salary']) {
      const records = await collect(createReadStream(sample('emp.csv')), mapReduce(job));
      expect(records).toEqual([
        [10, 8750],
        [20, 10_875],
        [30, 9400],
      ]);
    }
  });

  test('has stats once it has finished', async () => {
    const stream = mapReduce(totals, { reducers: 2 });
    expect(stream.stats).toBeUndefined();
    await collect([JSONL], stream);
    expect(stream.stats.counters).toMatchObject({
      mapInputRecords: 3000,
      reduceInputGroups: 3,
      reduceOutputRecords: 3,
    });
    expect(stream.stats.partitions.map(({ records }) => records)).toEqual([2, 1]);
  });

  test.each(MODES)('checks objects as it does text, and numbers them, %s', async (_, options) => {
    const error = await failureOf(run(jobFile(SOURCE), ROWS.with(2500, { k: 'a', v: 'x' }), options));
    expect(error).toBeInstanceOf(DataError);
    expect(error).toMatchObject({ file: undefined, line: 2501, column: 'v', text: '{"k":"a","v":"x"}' });
    expect(error.message).toBe('line 2501: column "v": expected an integer, got "x"');
  });

  test.each(MODES)('reads the declared fields of any object %s', async (_, options) => {
    class Row {
      #v;
      constructor({ k, v }) {
        Object.assign(this, { k, onChange() {} });
        this.#v = v;
      }
      get v() {
        return this.#v;
      }
    }
    expect(
      await recordsOf(
        jobFile(SOURCE),
        ROWS.map((row) => new Row(row)),
        options,
      ),
    ).toEqual(TOTALS);
  });

  test('gives the records of a map-only job while its input is still open', async () => {
    const stream = mapReduce(defineJob({ reducers: 0, map: (n, emit) => emit(2 * n) }), { objectMode: true });
    const records = stream[Symbol.asyncIterator]();
    for (const n of [1, 2, 0]) {
      stream.write(n);
      expect((await records.next()).value).toBe(2 * n);
    }
    stream.destroy();
  });

  test('stops when onBadRecord throws, or past maxBadRecords', async () => {
    const stop = new Error('enough');
    await expect(run(totals, 'x\n', { onBadRecord: () => Promise.reject(stop) })).rejects.toBe(stop);
    await expect(run(totals, 'x\ny\n', { maxBadRecords: 1 })).rejects.toMatchObject({ line: 2 });
  });

  test('says so when objects come in place of bytes, or bytes in place of objects', async () => {
    await expect(collect(ROWS, mapReduce(totals))).rejects.toThrow('give objectMode: true');
    const optional = defineJob({ input: csv({ k: t.text.optional() }), map() {} });
    await expect(collect(chunks('a\n'), mapReduce(optional, { objectMode: true }))).rejects.toThrow(
      'leave out objectMode',
    );
  });

  test.each([
    [{ memory: '1K' }, 'expected at least 64K'],
    [{ memory: 'lots' }, 'expected a size such as 64M'],
    [{ workers: -1 }, 'expected a whole number'],
    [{ onBadRecord: 'skip' }, 'onBadRecord: expected a function, got "skip"'],
  ])('refuses %j at once', (options, message) => {
    expect(() => mapReduce(totals, options)).toThrow(message);
  });
});

describe('runJob', () => {
  test('writes parts, and gives stats', async () => {
    const place = folder({ 'in/1.jsonl': JSONL, 'in/_skipped': 'x', 'more.jsonl': '{"k":"d","v":1}' });
    const inputs = [pathToFileURL(join(place, 'in/')), join(place, 'more.jsonl')];
    const stats = await runJob(totals, { inputs, output: pathToFileURL(join(place, 'out')), reducers: 2 });
    expect(readTree(join(place, 'out'))).toEqual({
      _SUCCESS: '',
      'part-r-00000': 'a\t1498500\nc\t1500500\n',
      'part-r-00001': 'b\t1499500\nd\t1\n',
    });
    expect(stats.counters).toMatchObject({ mapInputRecords: 3001, reduceOutputRecords: 4 });
  });

  test('leaves an output stream open', async () => {
    const output = new PassThrough();
    for (const _ of [1, 2]) await runJob('salary', { inputs: sample('emp.csv'), output });
    expect([output.writableEnded, String(output.read())]).toEqual([false, '10\t8750\n20\t10875\n30\t9400\n'.repeat(2)]);
  });

  test('names the file of bad data, or keeps it aside', async () => {
    const place = folder({ 'a.jsonl': '{"k":"a","v":1}\n{"k":"a"}\n' });
    const [inputs, rejects] = [join(place, 'a.jsonl'), join(place, 'rejects')];
    await expect(printed(totals, '', { inputs })).rejects.toMatchObject({ file: inputs, line: 2, column: 'v' });
    expect(await printed(totals, '', { inputs, rejects })).toBe('a\t1\n');
    expect(JSON.parse(readFileSync(rejects, 'utf8'))).toMatchObject({ file: inputs, line: 2, text: '{"k":"a"}' });
  });

  test.each([
    [undefined, 'expected options with inputs and output'],
    [{ inputs: 'a' }, 'output: expected a directory or a Writable, got undefined'],
    [{ output: new PassThrough() }, 'inputs: expected the paths'],
    [{ inputs: [1], output: new PassThrough() }, 'inputs: expected a path or a URL, got 1'],
    [{ inputs: Readable.from([]), output: new PassThrough() }, 'inputs: expected paths; for a stream, use mapReduce'],
  ])('rejects wrong options (%#)', async (options, message) => {
    await expect(runJob(totals, options)).rejects.toThrow(message);
  });
});
