import { describe, expect, test } from 'vitest';
import { asLines, jobFile, MODES, recordsOf, run, times } from '../support/jobs.js';

const PADDING = `${' '.repeat(200)}null\n`;
const FILLER = 120;

/** Pairs as JSON lines. Between them come rows that emit enough other keys to force a spill and to start workers. */
function spaced(pairs) {
  return pairs.map((pair) => `${JSON.stringify(pair).replace('"-0"', '-0')}\n`).join(PADDING.repeat(FILLER));
}

function pairJob(fields, filler) {
  return jobFile(`steps(
    defineJob({
      input: jsonl(),
      map(pair, emit, { offset }) {
        if (pair) return emit(...pair);
        for (let i = 0; i < 8; i++) emit((${filler})('~filler ' + (offset + i)), 0);
      },
      ${fields}
    }),
    defineJob({ reducers: 0, map: (record, emit) => JSON.stringify(record).includes('~filler') || emit(record) }),
  )`);
}

const TEXT_KEY = '(text) => text';
const PAIR_KEY = '(text) => [text, 0]';
const STABLE = [
  ['b', 1],
  ['a', 2],
  ['b', 3],
  ['a', 4],
];

const CASES = [
  [
    'equal keys keep their order',
    'key: t.text',
    TEXT_KEY,
    STABLE,
    [
      ['a', 2],
      ['a', 4],
      ['b', 1],
      ['b', 3],
    ],
  ],
  [
    'and do so descending',
    'key: t.text.desc()',
    TEXT_KEY,
    STABLE,
    [
      ['b', 1],
      ['b', 3],
      ['a', 2],
      ['a', 4],
    ],
  ],
  [
    'a combiner merges by full key, not by group',
    `key: t.tuple(t.text, t.int), groupBy: 1, combine: sum,
    *reduce(_, values) {
      const totals = new Map();
      for (const [key, value] of values.entries()) totals.set(String(key), (totals.get(String(key)) ?? 0) + value);
      yield* totals;
    }`,
    PAIR_KEY,
    [
      [['a', 2], 5],
      [['a', 1], 7],
      [['a', 2], 1],
    ],
    [
      ['a,1', 7],
      ['a,2', 6],
    ],
  ],
  [
    'a mean is no mean of means',
    'reduce: mean',
    TEXT_KEY,
    [
      ['k', 10],
      ['k', 20],
      ['k', 60],
    ],
    [['k', 30]],
  ],
  [
    'totals do not depend on order',
    'reduce: sum',
    TEXT_KEY,
    [
      ['k', 0.1],
      ['k', 0.2],
      ['k', 0.3],
    ],
    [['k', 0.6]],
  ],
  [
    'composite keys neither collide nor split',
    'reduce: count',
    PAIR_KEY,
    [['a', 1], ['a', '1'], ['a,1'], ['a\0', 1], ['a', 1]].map((key) => [key, 1]),
    [
      [['a', 1], 2],
      [['a', '1'], 1],
      [['a\0', 1], 1],
      [['a,1'], 1],
    ],
  ],
  [
    'sorting and grouping agree',
    'reduce: count',
    TEXT_KEY,
    [
      ['\u{1F600}', 1],
      ['-0', 1],
      ['\uFF5E', 1],
      [0, 1],
    ],
    [
      [0, 2],
      ['\uFF5E', 1],
      ['\u{1F600}', 1],
    ],
  ],
];

describe.each(MODES)('%s', (_, options) => {
  test.each(CASES)('%s', async (_, fields, filler, pairs, expected) => {
    const { records, counters } = await run(pairJob(fields, filler), spaced(pairs), options);
    expect(records).toEqual(expected);
    expect(counters.spilledRuns > 0).toBe('memory' in options);
  });

  test('a mapper may change and emit one object again, and both passes see each value', async () => {
    const job = jobFile(
      `defineJob({
        map(line, emit) { shared.n = Number(line); emit('k', shared); },
        reduce: (_, values) => [[...values], [...values]],
      })`,
      'const shared = {};',
    );
    const all = times(9000, (n) => ({ n }));
    expect(await recordsOf(job, asLines(times(9000, String)), options)).toEqual([['k', [all, all]]]);
  });

  test('numbers are ordered by value across the parts of a total order', async () => {
    const job = jobFile(
      'defineJob({ input: csv({ name: t.text, n: t.int }), key: t.int, map: (r, emit) => emit(r.n, r.name) })',
    );
    const records = await recordsOf(job, 'p,9\nq,100\nr,20\n', {
      ...options,
      chunk: 1,
      partitioner: 'total-order',
      reducers: 2,
    });
    expect(records).toEqual([
      [9, 'p'],
      [20, 'r'],
      [100, 'q'],
    ]);
  });

  test('skew does not abort a total order', async () => {
    const job = jobFile('defineJob({ map: (line, emit) => emit(line, 1) })');
    const keys = [...'k'.repeat(24_000), 'a', 'z'];
    const { records, stats } = await run(job, asLines(keys), { ...options, partitioner: 'total-order', reducers: 4 });
    expect(records.map(([key]) => key)).toEqual(keys.toSorted());
    expect(stats.partitions.map((partition) => partition.records)).toEqual([1, 0, 0, 24_001]);
  });

  test('a character cut by a chunk edge is whole', async () => {
    const job = jobFile('defineJob({ map: (line, emit) => emit(line, 1), reduce: sum })');
    expect(await recordsOf(job, 'é\né\n', { ...options, chunk: 1 })).toEqual([['é', 2]]);
  });

  test('one bad line is named, or kept aside', async () => {
    const job = jobFile(
      'defineJob({ input: jsonl({ k: t.text, v: t.int }), map: (r, emit) => emit(r.k, r.v), reduce: sum })',
    );
    const text = '{"k":"a","v":1}\n{oops\n{"k":"a","v":2}\n';
    await expect(run(job, text, { ...options, chunk: 1 })).rejects.toMatchObject({ name: 'DataError', line: 2 });
    const aside = [];
    const onBadRecord = (error) => aside.push(error.text);
    expect([await recordsOf(job, text, { ...options, onBadRecord }), aside]).toEqual([[['a', 3]], ['{oops']]);
  });
});

test.each(MODES)('a fold whose state holds an instance of a class keeps it, %s', async (_, mode) => {
  const job = jobFile(
    `defineJob({
      map: (_, emit) => emit('k', 1),
      reduce: fold({
        init: () => ({ tally: new Tally() }),
        step: (state, value) => ((state.tally.n += value), state),
        merge: (a, b) => ((a.tally.n += b.tally.n), a),
        finish: (state) => state.tally.n,
      }),
    })`,
    'class Tally { #n = 0; get n() { return this.#n; } set n(n) { this.#n = n; } }',
  );
  expect(await recordsOf(job, 'a\n'.repeat(20_000), mode)).toEqual([['k', 20_000]]);
});
