import { csv, defineJob, folds, jsonl, max, median, pattern, percentile, stddev, t, variance } from 'mrstream';
import { checkJob, runInMemory } from 'mrstream/testing';
import { expect, test } from 'vitest';
import { printed, recordsOf, run, times } from '../support/jobs.js';
import { seeded } from '../support/streams.js';

const folded = async (value, reduce, rows, options) =>
  (
    await recordsOf(
      defineJob({ value, map: ([row], emit) => emit(0, row), reduce }),
      rows.map((row) => [row]),
      options,
    )
  )[0][1];

test.each([
  ['float', t.float],
  ['decimal', t.decimal(2)],
  ['numeral', t.numeral],
  ['any', t.any],
])('percentiles and spread of t.%s', async (_, type) => {
  const all = folds({
    least: percentile(0),
    p25: percentile(25),
    median,
    p99: percentile(99.5),
    most: percentile(100),
    variance,
    stddev,
  });
  expect(await folded(type, all, [4, 1.5, 2, 8.5])).toEqual({
    least: 1.5,
    p25: 1.875,
    median: 3,
    p99: 8.4325,
    most: 8.5,
    variance: 30.5 / 3,
    stddev: Math.sqrt(30.5 / 3),
  });
  expect(await folded(type, all, [2])).toMatchObject({ p25: 2, variance: null });
});

test('the variance of close, large values is exact, however the input is cut', async () => {
  const random = seeded(1);
  const steps = times(20_000, () => Math.floor(random() * 1000));
  const [sum, squares] = [1, 2].map((power) => steps.reduce((total, step) => total + step ** power, 0));
  const rows = steps.map((step) => 1e14 + step);
  const expected = (20_000 * squares - sum * sum) / (20_000 * 19_999);
  for (const options of [{}, { memory: '64K' }, { combiner: false }])
    expect(await folded(t.float, variance, rows, options)).toBe(expected);
  expect(
    await folded(
      t.int,
      variance,
      steps.map((step) => 1e11 + step),
    ),
  ).toBe(expected);
  expect(() => percentile(101)).toThrow('from 0 to 100');
});

test('values have the methods of an iterator', async () => {
  const reduce = (_, values) => [
    values
      .filter((n) => n % 2)
      .map((n, index) => n * 10 + index)
      .take(2)
      .toArray(),
    values.reduce((a, b) => a + b),
    values.take(0).reduce(() => 1, 0),
  ];
  expect(await folded(t.int, reduce, [1, 2, 3, 5])).toEqual([[10, 31], 11, 0]);
  expect(await folded(t.int, (_, values) => values.map((n) => -n), [1, 2])).toEqual([-1, -2]);
});

test.each([
  ['array', t.array(t.int.optional()), [[], [-1, 5], [2], [2, 0], [2, null], [10]]],
  ['binary', t.binary, [[], [0], [0, 0], [0, 255], [1], [1, 1], [255]].map((bytes) => Uint8Array.from(bytes))],
  ['instant', t.instant, [-1n, 0n, 1707369660000000001n, 1707369660000000002n]],
])('t.%s is stored and sorted by value', async (_, type, sorted) => {
  const job = defineJob({ key: t.tuple(type, t.int), value: type, map: ([item], emit) => emit([item, 0], item) });
  expect(
    await recordsOf(
      job,
      sorted.toReversed().map((item) => [item]),
    ),
  ).toEqual(sorted.map((item) => [[item, 0], item]));
});

test('and each is read and printed without loss', async () => {
  const columns = { at: t.instant, raw: t.binary, days: t.array(t.date) };
  const line = '{"at":"1969-12-31T23:59:59.999999999Z","raw":"AAH/","days":["2024-01-31"]}\n';
  expect(
    await printed(
      defineJob({ input: jsonl(columns), output: jsonl(columns), reducers: 0, map: (row, emit) => emit(row) }),
      line,
    ),
  ).toBe(line);
  expect(await folded(t.instant, max, [1n, 2n])).toBe(2n);
});

test('pattern() reads a log', async () => {
  const job = defineJob({
    input: pattern(/^(?<k>\w+) took (?<ms>\d+)/g, { ms: t.int, k: t.text }),
    map: ({ k, ms }, emit) => emit(k, ms),
    reduce: max,
  });
  expect(await recordsOf(job, 'a took 5\na took 12 ms\n')).toEqual([['a', 12]]);
  await expect(recordsOf(job, 'a took 5\noops\n')).rejects.toThrow('line 2: the line does not match the pattern');
});

test('the test helpers take rows for every input of a join', async () => {
  const side = { input: csv({ k: t.text, v: t.int }), map: ({ k, v }, emit) => emit(k, v) };
  const job = defineJob({ inputs: { a: side, b: side }, reduce: (_, values) => values });
  const inputs = { b: [{ k: 'x', v: 2 }], a: 'k,v\nx,1\n' };
  expect([await runInMemory(job, inputs), await checkJob(job, inputs)]).toEqual([
    [['x', [1, 2]]],
    { ok: true, findings: [], rows: 2 },
  ]);
  await expect(runInMemory(job, { a: [] })).rejects.toThrow('needs rows for its input "b"');
});

test('likely mistakes speak up', async () => {
  const warningsOf = async (map, options) =>
    Object.keys((await run(defineJob({ map }), 'a\n', options)).stats.warnings).join();
  expect(await warningsOf((line) => [[line, 1]])).toMatch('never called emit');
  expect(await warningsOf(async (line) => ({ key: line }))).toMatch('never called emit');
  expect(await warningsOf((line, emit) => [line].map((word) => emit(word, 1)))).toBe('');
  expect(await warningsOf(() => {}, { params: { model: { a: 1 } } })).toMatch(
    '"model" becomes the string "[object Object]"',
  );
  await expect(warningsOf((_, emit) => emit(new Date(0), 1))).rejects.toThrow(/wrong key: .*got a Date/);
  await expect(warningsOf((_, emit) => emit({ a: 1 }, 1))).rejects.toThrow(/wrong key: .*got an object/);
});
