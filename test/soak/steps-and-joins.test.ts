import { join } from 'node:path';
import { count, csv, defineJob, runJob, steps, sum, t } from 'mrstream';
import { describe, expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder, readTree, sample } from '../support/files.js';
import {
  asLines,
  byBytes,
  failureOf,
  grouped,
  jobFile,
  MODES,
  printed,
  recordsOf,
  run,
  times,
} from '../support/jobs.js';
import { seeded } from '../support/streams.js';

const random = seeded(5);
const WORDS = times(12_000, () => `w${Math.floor(random() ** 2 * 4000)}`);
const TEXT = asLines(WORDS);
const COUNTS = grouped(WORDS.map((word) => [word, 1]))
  .map(([word, ones]) => [word, ones.length])
  .sort(([a], [b]) => byBytes(a, b));
const BY_COUNT = grouped(COUNTS.map(([word, n]) => [n, word])).sort(([a], [b]) => a - b);
const STEPS = `
  const counting = defineJob({ key: t.bytes, value: t.int, map: (word, emit) => emit(word, 1), reduce: sum });
  const inverting = defineJob({ key: t.int, map: ([word, n], emit) => emit(n, word), reduce: (n, words) => words });
  const measuring = defineJob({ map: ([n, words], emit) => emit('all', n * words.length), reduce: sum });
  const doubling = defineJob({ reducers: 0, async map(row, emit) { emit(row); await null; emit(row); } });`;

describe.each(MODES)('steps %s', (_, options) => {
  test("pass records on in the earlier step's order", async () => {
    const { records, stats } = await run(jobFile('steps(counting, inverting)', STEPS), TEXT, options);
    expect(records).toEqual(BY_COUNT);
    expect(stats.counters).toMatchObject({ mapInputRecords: 12_000, reduceOutputRecords: BY_COUNT.length });
    expect(stats.steps.map((step) => step.mapInputRecords)).toEqual([12_000, COUNTS.length]);
  });

  test.each([
    ['steps(steps(counting, inverting), measuring)', [['all', 12_000]]],
    ['steps(doubling, doubling, counting, inverting, doubling, measuring)', [['all', 96_000]]],
    ['steps(counting, doubling)', COUNTS.flatMap((record) => [record, record])],
  ])('compose as %s', async (expression, expected) => {
    expect(await recordsOf(jobFile(expression, STEPS), TEXT, options)).toEqual(expected);
  });

  test("take the run's reducers and partitioner in the last step", async () => {
    const job = jobFile('steps(counting, inverting)', STEPS);
    const { records, stats } = await run(job, TEXT, { ...options, reducers: 3, partitioner: 'total-order' });
    expect(records).toEqual(BY_COUNT);
    expect(stats.partitions).toHaveLength(3);
  });

  test('name the step and the record when a later one fails', async () => {
    const job = jobFile(
      'steps(counting, defineJob({ map([word]) { if (word === "w999") throw new Error("oops"); } }))',
      STEPS,
    );
    const line = COUNTS.findIndex(([word]) => word === 'w999') + 1 || COUNTS.length + 1;
    const error = await failureOf(run(job, `${TEXT}w999\n`, options));
    expect(error.message).toMatch(new RegExp(`^step 2:${line}: map failed on .*w999.*: oops$`));
  });
});

describe('steps', () => {
  const counting = defineJob({ map: (word, emit) => emit(word, 1), reduce: sum });
  const passing = defineJob({ reducers: 0, map: (row, emit) => emit(row) });

  test('pass values that text would change', async () => {
    const value = { at: new Date(5), big: 2n ** 70n, text: 'a\tb\n', zero: -0 };
    const making = defineJob({ map: (row, emit) => emit(row, 1), reduce: () => value });
    expect(await recordsOf(steps(making, passing), 'k\n')).toEqual([['k', value]]);
  });

  test("check each record against the next step's columns", async () => {
    const named = (type) =>
      defineJob({ input: csv({ word: type, n: t.int }), reducers: 0, map: (row, emit) => emit(row) });
    expect(await recordsOf(steps(counting, named(t.text)), 'a\na\n')).toEqual([{ word: 'a', n: 2 }]);
    await expect(run(steps(counting, named(t.int)), 'a\n')).rejects.toThrow(
      'step 2:1: column "word": expected an integer',
    );
  });

  test.each([
    [(row, emit) => emit(row, 1), 'emit takes one record, not a key and a value'],
    [(_, emit) => emit(null), 'expected a record, got null'],
  ])('hold a map-only step to the rules it has alone (%#)', async (map, message) => {
    await expect(run(steps(defineJob({ reducers: 0, map }), counting), 'a\n')).rejects.toThrow(message);
  });

  test('refuse an emit that comes after a map-only step has returned', async () => {
    const kept = [];
    await run(steps(defineJob({ reducers: 0, map: (_, emit) => kept.push(emit) }), counting), 'a\n');
    expect(() => kept[0]('late')).toThrow('emit was called after map had returned');
  });

  test('may have side inputs', async () => {
    const adding = (type) =>
      defineJob({
        reducers: 0,
        sideInputs: { codes: csv({ code: type }) },
        map: (row, emit, { side }) => emit([row, side.codes[0].code]),
      });
    const options = { sideInputs: { codes: [{ code: '010' }] } };
    expect(await recordsOf(steps(counting, adding(t.text)), 'a', options)).toEqual([[['a', 1], '010']]);
    expect(() => steps(adding(t.text), adding(t.int))).toThrow('give "codes" the same format in both');
  });

  test('are refused when they cannot be joined up', () => {
    expect(() => steps()).toThrow('steps: expected at least one job');
    const joining = defineJob({ inputs: { a: { map() {} } } });
    expect(() => steps(counting, joining)).toThrow('only the first job can have named inputs');
  });
});

describe('a join', () => {
  const JOIN = `defineJob({
    key: t.int,
    inputs: {
      users: { input: csv({ id: t.int, name: t.text }), map: ({ id, name }, emit) => emit(id, name) },
      orders: { input: jsonl({ user: t.int, n: t.int }), map: ({ user, n }, emit) => emit(user, n) },
      notes: { map: (line, emit) => emit(Number(line), 'note') },
    },
    reduce: (id, values) => values,
  })`;
  const orders = times(5000, (n) => ({ user: (n * 7) % 900, n }));
  const FILES = {
    'users.csv': `id,name\n${asLines(times(800, (id) => `${id},user ${id}`))}`,
    'orders/1.jsonl': asLines(orders.slice(0, 2000).map((order) => JSON.stringify(order))),
    'orders/2.jsonl': asLines(orders.slice(2000).map((order) => JSON.stringify(order))),
    'notes.txt': '5\n',
  };
  const pairs = [...times(800, (id) => [id, `user ${id}`]), ...orders.map(({ user, n }) => [user, n]), [5, 'note']];
  const EXPECTED = grouped(pairs).sort(([a], [b]) => a - b);
  const pathsIn = (place) => ({
    notes: join(place, 'notes.txt'),
    orders: join(place, 'orders'),
    users: join(place, 'users.csv'),
  });

  test.each(MODES)("meets in the job's order of inputs, not the caller's, %s", async (_, options) => {
    const { orders: _orders, ...others } = pathsIn(folder(FILES));
    const text = await printed(jobFile(JOIN), '', { ...options, inputs: pathsIn(folder(FILES)) });
    expect(text).toBe(asLines(EXPECTED.map((record) => record.flat().join('\t'))));
    expect(await recordsOf(jobFile(JOIN), orders, { ...options, inputs: others })).toEqual(EXPECTED);
  });

  test('can be the first of some steps', async () => {
    const sizes = "defineJob({ map: ([id, values], emit) => emit('rows', values.length), reduce: sum })";
    expect(await printed(jobFile(`steps(${JOIN}, ${sizes})`), '', { inputs: pathsIn(folder(FILES)) })).toBe(
      'rows\t5801\n',
    );
  });

  test('counts lines in each input by itself', async () => {
    const inputs = pathsIn(folder({ ...FILES, 'orders/2.jsonl': '{"user":1,"n":1}\n{"user":"x"}\n' }));
    const error = await failureOf(printed(jobFile(JOIN), '', { inputs }));
    expect(error).toMatchObject({ file: join(inputs.orders, '2.jsonl'), line: 2, column: 'user' });
  });

  test('can read one input from stdin', async () => {
    const args = ['--job', sample('join.ts'), '--input', `departments=${sample('dept.csv')}`, '--input', 'employees=-'];
    const { stdout } = await mrstream(args, { input: '1,ANN,CLERK,,2001/1/1,5,,40\n2,BOB,CLERK,,2001/1/1,5,,50\n' });
    expect(stdout).toBe('ename,deptno,dname\nANN,40,OPERATIONS\nBOB,50,\n');
  });

  test('says which inputs it needs', async () => {
    const job = defineJob({ inputs: { a: { map() {} }, b: { map() {} } }, reduce: count });
    const output = join(folder(), 'out');
    await expect(runJob(job, { inputs: 'x', output })).rejects.toThrow('this job joins a and b');
    await expect(runJob(job, { inputs: { c: 'x' }, output })).rejects.toThrow('no input named "c"; it has a, b');
    expect(readTree(join(output, '..'))).toEqual({});
  });
});
