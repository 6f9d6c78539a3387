// Pairs go through kernels on their way to bytes. `fromPairs` and `formatStage` use none, and must give the same.

import fc from 'fast-check';
import * as mr from 'mrstream';
import { expect, test } from 'vitest';
import { asLines, ON_WORKERS, printed, run, times } from '../support/jobs.js';
import { collect, seeded } from '../support/streams.js';

const { count, defineJob, folds, max, mean, min, sum, t } = mr;
const integers = fc.oneof(
  fc.integer({ min: -70, max: 70 }),
  fc.integer(),
  fc.integer({ min: -(2 ** 45), max: 2 ** 45 }),
);
const decimals = (scale) => integers.map((units) => units / 10 ** scale);
const floats = fc.oneof(decimals(1), decimals(6), fc.double({ min: -1e6, max: 1e6, noNaN: true }));
const strings = fc.oneof(
  fc.constantFrom('', 'a', 'b'),
  fc.string({ unit: fc.constantFrom(...'ab é",\t\\\0\x01;'), maxLength: 20 }),
  fc.string({ maxLength: 40 }),
);
const NUMBERS = [
  [t.int, integers],
  [t.bigint, fc.oneof(integers, fc.bigInt({ min: -(2n ** 70n), max: 2n ** 70n }))],
  [t.decimal(2), decimals(2)],
  [t.numeral, fc.oneof(integers, decimals(2), decimals(8), decimals(11))],
  [t.float, floats],
  [t.any, fc.oneof(integers, floats)],
];
const OTHERS = [
  [t.text, strings],
  [t.bytes, strings],
  [t.any, fc.oneof(strings, integers, fc.constantFrom(null, true, [1, 'a']))],
  [t.bool, fc.boolean()],
  [t.date, fc.constantFrom('2020-01-31', '0001-02-03')],
  [t.timestamp, integers],
];
const orNull = ([type, values]) => [type.optional(), fc.option(values)];
const fieldsOf = (kinds) => fc.constantFrom(...kinds, ...kinds.map(orNull));
const keyFields = fc.oneof(
  fieldsOf([...NUMBERS, ...OTHERS]),
  fieldsOf(OTHERS.slice(0, 2)),
  fc.constantFrom(...NUMBERS, ...OTHERS).map(([type, values]) => orNull([type.desc(), values])),
);

const cases = fc
  .record({
    keys: fc.array(keyFields, { minLength: 1, maxLength: 2 }),
    value: fieldsOf(NUMBERS),
    reduce: fc.constantFrom('none', 'sum', 'mean', 'min', 'count', 'all'),
    hasColumns: fc.boolean(),
    options: fc.record({
      outputFormat: fc.constantFrom('text', 'csv', 'tsv', 'jsonl', 'json'),
      reducers: fc.constantFrom(1, 3),
      memory: fc.constantFrom('64K', '8M'),
    }),
  })
  .chain((shape) => {
    const keys = fc.array(fc.tuple(...shape.keys.map(([, values]) => values)), { minLength: 30, maxLength: 60 });
    return fc.tuple(fc.constant(shape), keys, fc.array(shape.value[1], { minLength: 50, maxLength: 150 }));
  });

test('any keys, values, folds and formats give the bytes of the general code', async () => {
  const property = fc.asyncProperty(
    cases,
    async ([
      {
        keys,
        value: [value],
        reduce,
        hasColumns,
        options,
      },
      keyList,
      values,
    ]) => {
      const pairs = values.map((each, index) => ({ key: keyList[index % keyList.length], value: each }));
      const resultTypes = {
        none: value,
        sum: value.optional(),
        mean: t.float.optional(),
        min: value.optional(),
        count: t.int,
        max: value.optional(),
      };
      const results = reduce === 'all' ? ['sum', 'mean', 'min', 'max', 'count'] : [reduce];
      const columns = [
        ...keys.map(([type], index) => [`k${index}`, type]),
        ...results.map((name) => [name, resultTypes[name]]),
      ];
      const job = defineJob({
        input: mr.lines(t.int),
        key: t.tuple(...keys.map(([type]) => type)),
        value,
        map: (index, emit) => emit(pairs[index].key, pairs[index].value),
        reduce: { sum, mean, min, count, all: folds({ sum, mean, min, max, count }) }[reduce],
        output: hasColumns ? mr.csv(Object.fromEntries(columns)) : undefined,
      });
      const stages = [mr.fromPairs, mr.sortStage, mr.reduceStage, mr.formatStage].map((stage) => stage(job, options));
      const expected = String(Buffer.concat(await collect(pairs, ...stages)));
      expect(await printed(job, asLines([...pairs.keys()]), options)).toBe(expected);
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 400 });
});

test.each([
  ['int', t.int, -1],
  ['optional int', t.int.optional(), 2 ** 32],
  ['decimal', t.decimal(2), 0.07],
  ['numeral', t.numeral, 0.5],
  ['optional numeral', t.numeral.optional(), 2 ** 24],
])('a key of type %s is the same whether it is stored four at a time or alone', async (_name, type, other) => {
  const edges = [0, 1, 63, 64, 255, 256, 655, 656, 65_535, 65_536, 167_772, 2 ** 24 - 1].filter(
    (edge) => type.scale !== 2 || edge * 100 < 2 ** 24,
  );
  // From the other number on, the rest of the chunk is stored one at a time.
  const keys = [...times(4 * edges.length, (i) => edges[i % edges.length]), other, ...edges];
  const job = defineJob({
    key: t.tuple(type, t.text),
    value: t.int,
    reduce: sum,
    map: (at, emit) => emit([keys[at], 'x'], 1),
  });
  const { records } = await run(job, asLines([...keys.keys()]));
  const expected = [...edges, other].sort((a, b) => a - b).map((key) => [[key, 'x'], key === other ? 1 : 5]);
  expect(records).toEqual(expected);
});

test('a kernel prints a large group, but for the records that need quotes', async () => {
  const values = times(5000, (i) => (i % 700 === 699 ? `a,${i}` : `v${i}`));
  const job = defineJob({ key: t.int, value: t.text, map: (at, emit) => emit(at % 2, values[at]) });
  const lines = [0, 1].flatMap((key) =>
    values.filter((_, at) => at % 2 === key).map((value) => `${key},${value.includes(',') ? `"${value}"` : value}`),
  );
  for (const memory of ['64K', '8M'])
    expect(await printed(job, asLines([...values.keys()]), { memory, outputFormat: 'csv' })).toContain(asLines(lines));
});

test('a row that overflows the vectors is kept in order, or undone whole', async () => {
  const job = defineJob({
    map(line, emit, { reject }) {
      for (let i = 0; i < (line[0] === 'w' ? 5000 : 1); i++) emit('k', i === 7 ? 'x'.repeat(40_000) : `${line}${i}`);
      if (line.endsWith('!')) reject('no');
    },
    reduce: (_key, values) => [values.length, [...values].filter((value) => /\D0$/.test(value))],
  });
  const { records } = await run(job, 'a\nwide!\nb\nwide\nc!\nd\n', { memory: '64K', skipBadRecords: true });
  expect(records).toEqual([['k', [5003, ['a0', 'b0', 'wide0', 'd0']]]]);
});

test('a full table keeps its hot keys, and is emptied when the keys move on', async () => {
  const random = seeded(5);
  const passedOn = async (keyAt) => {
    const { counters } = await run('wordcount', asLines(times(300_000, keyAt)), {
      memory: '256K',
      workers: 0,
      chunk: 1e6,
    });
    return counters.reduceInputRecords / counters.mapOutputRecords;
  };
  expect(await passedOn((i) => (random() < 0.9 ? `hot${Math.floor(random() * 100)}` : `cold${i}`))).toBeLessThan(0.12);
  expect(await passedOn((i) => `key${Math.floor(i / 50)}`)).toBeLessThan(0.1);
});

test('workers cut a file between records, whatever its quotes and however long a record is', async () => {
  const random = seeded(6);
  const cell = () =>
    ['plain', '"a\n""b"",1\n2,3"', `"${'1,2\n'.repeat(random() < 0.02 ? 3000 : 20)}"`, 'in"side'][
      Math.floor(random() * 4)
    ];
  const text = `deptno,note,sal\r\n${times(4000, (i) => `${i % 7},${cell()},${i === 3990 ? 'x' : i}\r\n`).join('')}`;
  const lines = [];
  const options = { ...ON_WORKERS, workers: 3, onBadRecord: ({ line }) => lines.push(line) };
  const { records } = await run('salary', text, { ...options, workers: 0 });
  expect(await printed('salary', text, options)).toBe(asLines(records.map((record) => record.join('\t'))));
  const line = text
    .slice(0, text.indexOf(',x\r'))
    .replace(/,(?:"[^"]*")+$/, '')
    .split('\n').length;
  expect(lines).toEqual([line, line]);
});
