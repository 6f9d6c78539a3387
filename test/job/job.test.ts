import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { csv, DataError, defineJob, JobError, jsonl, lines, runJob, sum, t, tsv, UsageError, verbatim } from 'mrstream';
import { describe, expect, test } from 'vitest';
import { folder, readTree } from '../support/files.js';
import { asLines, failureOf, grouped, jobFile, MODES, printed, recordsOf, run, times } from '../support/jobs.js';

const map = (row, emit) => emit(row, 1);
const NUMBERS = times(9000, (i) => i);
const TEXT = asLines(NUMBERS);
const BY_REMAINDER = grouped(NUMBERS.map((n) => [n % 3, n]));
const remainders = (more) => jobFile(`defineJob({ map: (line, emit) => emit(line % 3, Number(line)), ${more} })`);

describe('a definition', () => {
  test('needs only map and reduce', async () => {
    const job = defineJob({
      map: (line, emit) => line.split(' ').forEach((word) => void emit(word, 1)),
      reduce: (_word, ones) => ones.length,
    });
    expect(await printed(job, 'b a\nb\n')).toBe('a\t1\nb\t2\n');
    expect(await printed(job, '')).toBe('');
  });

  test.each([
    [undefined, 'expected a job made by defineJob, got undefined'],
    [{}, 'map: expected a function, got undefined'],
    [{ map, reducer: sum }, 'a job has no field "reducer"'],
    [{ *map() {} }, 'map: call emit(key, value) instead of yielding'],
    [{ map, reduce: 'sum' }, 'reduce: expected a function or a fold, got "sum"'],
    [{ map, value: t.decimal }, 'value: expected a type such as t.text or t.decimal(2), got a function'],
    [{ map, input: csv }, 'input: expected a format such as lines() or csv({ … }), got a function'],
    [{ map, input: verbatim() }, 'input: verbatim() is only for output'],
    [{ map, sideInputs: { a: 'a.csv' } }, 'sideInputs.a: expected a format'],
    [{ map, key: t.text, groupBy: 1 }, 'groupBy: the key must be a t.tuple or a t.record'],
    [{ map, key: t.tuple(t.text), groupBy: 2 }, 'groupBy: expected a whole number from 0 to 1, got 2'],
    [{ map, key: t.tuple(t.text), groupBy: 1, sameGroup() {} }, 'give groupBy or sameGroup, not both'],
    [{ map, reducers: 0, reduce: sum }, 'reduce: a job with reducers: 0 only maps'],
    [{ map, reducers: 10_001 }, 'reducers: expected a whole number from 0 to 10,000, got 10001'],
    [{ map, partitioner: 'range' }, 'partitioner: expected one of'],
    [{ map, inputs: { a: { map } } }, 'inputs: expected named inputs'],
    [{ inputs: { a: {} } }, 'inputs.a.map: expected a function'],
    [{ inputs: { a: null } }, 'inputs.a.map: expected a function'],
    [{ inputs: { a: { map, format: csv() } } }, 'inputs.a has no field "format"; it has input, map'],
    [{ inputs: { a: { map } }, sideInputs: { a: csv() } }, '"a" names both an input and a side input'],
  ])('is refused when it is wrong (%#)', (definition, message) => {
    expect(() => defineJob(definition)).toThrow(UsageError);
    expect(() => defineJob(definition)).toThrow(message);
  });
});

describe('types', () => {
  const SORTED = {
    text: [t.text, ['', 'a', 'a\0', 'b', '\uFF5E', '\u{1F600}']],
    bytes: [t.bytes, ['', 'a', 'é']],
    int: [t.int, [-Number.MAX_SAFE_INTEGER, -1, 0, 9, 100, Number.MAX_SAFE_INTEGER]],
    bigint: [t.bigint, [-(2n ** 63n), 0n, 2n ** 53n + 1n]],
    float: [t.float, [-Infinity, -1.5, 0, 5e-324, 1e300]],
    decimal: [t.decimal(2), [-0.01, 0, 0.1, 12.34]],
    numeral: [t.numeral, [-2, 0, 0.001, 10]],
    bool: [t.bool, [false, true]],
    date: [t.date, ['1969-12-31', '2000-02-29']],
    timestamp: [t.timestamp, [-1, 0, 1_700_000_000_000]],
    tuple: [
      t.tuple(t.text, t.int.desc()),
      [
        ['a', 2],
        ['a', 1],
        ['ab', 3],
      ],
    ],
    record: [
      t.record({ b: t.int, a: t.text }),
      [
        { b: 1, a: 'z' },
        { b: 2, a: 'a' },
      ],
    ],
    any: [t.any, [null, false, true, -1, 2, 10, '', '10', '2', [], [1], [1, 'a'], ['a']]],
    optional: [t.int.optional(), [1, 2, null]],
  };

  test.each(Object.entries(SORTED))('%s sorts as a key, and comes back as a value', async (_, [type, items]) => {
    const rows = items.map((item) => [item]);
    const job = (key) => defineJob({ key, value: type, map: ([item], emit) => emit(item, item) });
    const pairs = items.map((item) => [item, item]);
    expect(await recordsOf(job(type), rows.toReversed())).toEqual(pairs);
    expect(await recordsOf(job(type.desc()), rows)).toEqual(pairs.toReversed());
  });

  test.each([
    [t.int, 1.5, 'wrong value: expected an integer, got 1.5'],
    [t.int, '1', 'wrong value: expected an integer, got "1"'],
    [t.text, null, 'wrong value: expected text, got null'],
    [t.any, undefined, 'wrong value: expected a value, got undefined'],
    [t.record({ a: t.int }), {}, /wrong value: "a": expected an integer/],
  ])('a wrong emit fails the job, even when bad records are skipped (%#)', async (value, emitted, message) => {
    const job = defineJob({ value, map: (_, emit) => emit('k', emitted) });
    const error = await failureOf(run(job, 'row\n', { skipBadRecords: true }));
    expect(error).toBeInstanceOf(JobError);
    expect(error.message).toMatch('line 1: map failed on "row"');
    expect(error.message).toMatch(message);
  });

  test('JSON fields are dotted paths, and a missing one is empty', async () => {
    const input = jsonl({ 'user.id': t.text, 'geo.km': t.float.optional(), n: t.int.or(1) });
    const job = defineJob({ input, reducers: 0, map: (row, emit) => emit(row) });
    const objects = [{ user: { id: 7 }, geo: { km: 1.5 }, n: 2 }, { user: { id: 'b' } }];
    const rows = [
      { 'user.id': '7', 'geo.km': 1.5, n: 2 },
      { 'user.id': 'b', 'geo.km': null, n: 1 },
    ];
    expect(await recordsOf(job, asLines(objects.map((object) => JSON.stringify(object))))).toEqual(rows);
    expect(await recordsOf(job, objects)).toEqual(rows);
  });
});

describe('a Slice', () => {
  const sliced = (cut, text) =>
    recordsOf(defineJob({ input: lines(t.bytes), reducers: 0, map: (line, emit) => emit(cut(line)) }), text);

  test.each([
    [(line) => line.words(), ' a\té\f b ', ['a', 'é', 'b']],
    [(line) => line.fields(','), 'a,,b,', ['a', '', 'b', '']],
    [(line) => line.fields(','), 'ab,'.repeat(40), [...Array(40).fill('ab'), '']],
    [(line) => line.fields(',', 35), `${','.repeat(35)}z`, [...Array(34).fill(''), ',z']],
    [(line) => line.fields(',', 2), 'a,b,c', ['a', 'b,c']],
    [(line) => line.fields(',', 1), 'a,b', ['a,b']],
    [(line) => line.fields('→', 2), 'a→b→c', ['a', 'b→c']],
    [(line) => [line.length, `${line}`], 'é', [2, 'é']],
  ])('is cut, and leaves as a string (%#)', async (cut, text, expected) => {
    expect(await sliced(cut, text)).toEqual([expected]);
  });

  const LINES = [
    ' a\té\f b ',
    '',
    ...[2047, 2048, 2049, 4096, 5000].map((count) => times(count, (i) => i % 10).join(' ')),
    `${'x'.repeat(9000)} y`,
  ];
  const wordsOf = (line) => line.split(/\s/).filter(Boolean);
  const emitted = (map, texts) => recordsOf(defineJob({ input: lines(t.bytes), reducers: 0, map }), asLines(texts));

  test('gives a loop all of its words', async () => {
    const map = (line, emit) => {
      for (const word of line.words()) emit(word);
    };
    expect(await emitted(map, LINES)).toEqual(LINES.flatMap(wordsOf));
  });

  test('keeps its place in a loop that cuts other text, waits, or ends early', async () => {
    const cutting = async (line, emit) => {
      for (const word of line.words()) {
        emit(word.fields('-').at(-1));
        await null;
        emit(word.words()[0]);
      }
    };
    expect(await emitted(cutting, ['a-b c d-e', 'f-g'])).toEqual(['b', 'a-b', 'c', 'c', 'e', 'd-e', 'g', 'f-g']);
    const nested = (line, emit) => {
      for (const first of line.words()) {
        for (const second of line.words()) emit(`${first}${second}`);
        if (String(first) === '1') break;
      }
    };
    const pairsOf = (words) => words.slice(0, 2).flatMap((first) => words.map((second) => first + second));
    const texts = ['a b', LINES[4]];
    expect(await emitted(nested, texts)).toEqual(texts.map(wordsOf).flatMap(pairsOf));
  });

  test('that was kept too long says so', async () => {
    const kept = [];
    await sliced((line) => kept.push(line), 'a\n');
    expect(() => String(kept[0])).toThrow('a Slice was used after the call that received it ended');
  });
});

describe.each(MODES)('%s', (_, options) => {
  test('values can be read twice, side by side, and with their keys', async () => {
    const job = remainders(`reduce(key, values) {
      const other = values[Symbol.iterator]();
      const isInStep = [...values].every((value) => other.next().value === value);
      return [values.length, values.first(), isInStep, [...values], [...values.entries()].at(-1)];
    }`);
    const expected = BY_REMAINDER.map(([key, all]) => [key, [3000, key, true, all, [key, all.at(-1)]]]);
    expect(await recordsOf(job, TEXT, options)).toEqual(expected);
  });

  test('slices of a group stay valid while its reducer runs', async () => {
    const job = jobFile(`defineJob({
      input: lines(t.bytes), key: t.bytes, value: t.bytes, map: (line, emit) => emit('k', line),
      reduce: (key, values) => [...values].join('\\n') + key,
    })`);
    expect(await recordsOf(job, TEXT, options)).toEqual([['k', `${TEXT.trimEnd()}k`]]);
  });

  test('async functions keep the order', async () => {
    const job = jobFile(`defineJob({
      async map(line, emit) {
        if (line % 1000 === 0) await new Promise((resolve) => setTimeout(resolve, 2));
        emit(line % 3, Number(line));
      },
      async *reduce(key, values) {
        for (const value of values) yield await Promise.resolve([key, value]);
      },
    })`);
    expect(await recordsOf(job, TEXT, options)).toEqual(BY_REMAINDER.flatMap(([k, all]) => all.map((n) => [k, n])));
    const awaited = remainders('reduce: async (key, values) => (await null, values.length)');
    expect(await recordsOf(awaited, TEXT, options)).toEqual([
      [0, 3000],
      [1, 3000],
      [2, 3000],
    ]);
  });

  test('a generator may yield nothing, or stop early', async () => {
    const job = remainders('*reduce(key, values) { if (key > 0) for (const value of values) return yield value; }');
    expect(await recordsOf(job, TEXT, options)).toEqual([1, 2]);
  });

  test('a combiner may return a value or yield several, and keeps the order', async () => {
    const summing = '(key, values) => [...values].reduce((a, b) => a + b)';
    const summed = await run(remainders(`combine: ${summing}, reduce: ${summing}`), TEXT, options);
    expect(summed.records).toEqual([
      [0, 13_495_500],
      [1, 13_498_500],
      [2, 13_501_500],
    ]);
    expect(summed.counters.reduceInputRecords).toBeLessThan(1000);
    const passing = remainders('*combine(key, values) { yield* values; }, reduce: (key, values) => values');
    expect(await recordsOf(passing, TEXT, options)).toEqual(BY_REMAINDER);
  });

  test('compare and sameGroup state an order that types cannot', async () => {
    const job = jobFile(`defineJob({
      key: t.int, map: (line, emit) => emit(Number(line), line),
      compare: (a, b) => (a % 3) - (b % 3) || b - a, sameGroup: (a, b) => a % 3 === b % 3,
      partition: (key, reducers) => (2 - (key % 3)) % reducers, reducers: 3,
      reduce: (key, values) => [...values].map(Number),
    })`);
    const expected = BY_REMAINDER.map(([, all]) => [all.at(-1), all.toReversed()]).reverse();
    expect(await recordsOf(job, TEXT, options)).toEqual(expected);
  });

  test('keys that compare equal are one group, in input order and uncombined', async () => {
    const job = jobFile(`defineJob({
      map: (line, emit) => emit(['b', 'A', 'B', 'a'][line % 4], Number(line)), reduce: folds({ first, last, count }),
      compare: (a, b) => a.toLowerCase().charCodeAt(0) - b.toLowerCase().charCodeAt(0),
    })`);
    const { records, counters } = await run(job, TEXT, options);
    expect(records).toEqual([
      ['A', { first: 1, last: 8999, count: 4500 }],
      ['b', { first: 0, last: 8998, count: 4500 }],
    ]);
    expect(counters.combineInputRecords).toBe(0);
  });

  test('a map-only job writes a part for each input, in input order', async () => {
    const job = jobFile(
      `defineJob({ reducers: 0, map: (line, emit, { file, offset, raw }) => emit([file.at(-1), offset, raw]) })`,
    );
    const place = folder({ 'in/a': TEXT, 'in/b': '', 'in/c': 'é\r\nz' });
    await runJob(job, { ...options, inputs: join(place, 'in'), output: join(place, 'out') });
    const rows = [...TEXT.matchAll(/.+/g)].map((line) => `a\t${line.index}\t${line}`);
    expect(readTree(join(place, 'out'))).toEqual({
      _SUCCESS: '',
      'part-m-00000': asLines(rows),
      'part-m-00001': '',
      'part-m-00002': 'c\t0\té\nc\t4\tz\n',
    });
  });

  test('the context has parameters, side inputs, counters and warnings', async () => {
    const job = jobFile(`defineJob({
      sideInputs: { names: csv({ id: t.int, name: t.bytes }) },
      map(line, emit, { side, params, count, warn }) {
        count('seen', 2);
        if (line % 3 === 2) warn('no name');
        else emit(side.names[line % 3].name, Number(params.weight));
      },
      reduce: (name, weights, { side, count }) => (count('names'), side.names.length * weights.first()),
    })`);
    const path = join(folder({ 'names.csv': 'name,id\nzero,0\none,1\n' }), 'names.csv');
    const rows = [
      { id: 0, name: 'zero' },
      { id: 1, name: 'one' },
    ];
    for (const given of [{ inputs: { names: path } }, { sideInputs: { names: rows } }]) {
      const { records, stats } = await run(job, TEXT, { ...options, ...given, params: { weight: 5 } });
      expect(records).toEqual([
        ['one', 10],
        ['zero', 10],
      ]);
      expect(stats).toMatchObject({ counters: { seen: 18_000, names: 2 }, warnings: { 'no name': 3000 } });
    }
  });

  test.each([
    ['reject', 'context.reject("unlucky")', ''],
    ['an async reject', 'await null, context.reject("unlucky")', 'async'],
    ['a DataError', 'throw new DataError("unlucky")', ''],
  ])('%s makes a bad record, and undoes its emits', async (_, rejection, prefix) => {
    const job = jobFile(`defineJob({ reduce: sum, ${prefix} map(line, emit, context) {
      emit('k', 1);
      if (line % 4000 === 3999) ${rejection};
    } })`);
    const error = await failureOf(run(job, TEXT, options));
    expect(error).toBeInstanceOf(DataError);
    expect(error).toMatchObject({ line: 4000, reason: 'unlucky', text: '3999' });
    const seen = [];
    const { records, counters } = await run(job, TEXT, { ...options, onBadRecord: ({ line }) => seen.push(line) });
    expect([records, seen]).toEqual([[['k', 8998]], [4000, 8000]]);
    expect(counters).toMatchObject({ mapInputRecords: 9000, mapOutputRecords: 8998, badRecords: 2 });
  });
});

describe('a failure in a job', () => {
  const fail = () => {
    throw new RangeError('oops');
  };

  test.each([
    [{ map: fail }, 'line 1: map failed on "a": oops'],
    [{ map: async () => fail() }, 'line 1: map failed on "a": oops'],
    [{ reduce: fail }, 'reduce failed on key "a": oops'],
    [{ reduce: async () => fail() }, 'reduce failed on key "a": oops'],
    [
      {
        async *reduce() {
          yield fail();
        },
      },
      'reduce failed on key "a": oops',
    ],
    [{ combine: fail }, 'combine failed on key "a": oops'],
    [{ partition: fail }, 'partition failed on key "a": oops'],
    [{ compare: fail }, 'compare failed on "a" and "a": oops'],
    [{ sameGroup: fail }, 'sameGroup failed on "a" and "a": oops'],
  ])('names the line or the key, and keeps its cause (%#)', async (fields, message) => {
    const error = await failureOf(run(defineJob({ map, ...fields }), 'a\na\n'));
    expect(error).toBeInstanceOf(JobError);
    expect(error.message).toBe(message);
    expect(error.cause).toBeInstanceOf(RangeError);
  });

  test.each([
    [{ reduce: (key, values, emit) => emit(key, values.length) }, 'reduce has no emit, so return its result'],
    [{ reduce() {} }, 'it returned nothing; to give no record for a key, make it a generator'],
    [
      {
        *reduce() {
          yield null;
        },
      },
      'expected a record, got null',
    ],
    [{ combine: async () => 1 }, 'combine cannot be async'],
    [{ partition: () => 1 }, 'expected a partition from 0 to 0, got 1'],
    [{ compare: (a, b) => a > b }, 'expected a number below, at or above 0, got false'],
    [{ sameGroup: () => 0 }, 'expected true or false, got 0'],
    [{ reducers: 0 }, 'emit takes one record, not a key and a value'],
    [{ map: (_, emit) => emit({}, 1) }, 'wrong key: expected null, a boolean, a number, text or an array of those'],
    [{ map: (_row, _emit, { count }) => count('badRecords') }, "is one of mrstream's own counters"],
    [{ sideInputs: { rates: csv() } }, 'the job needs the side input "rates"'],
  ])('says what was misused (%#)', async (fields, message) => {
    await expect(run(defineJob({ map, ...fields }), 'a\na\n')).rejects.toThrow(message);
  });

  test('a DataError from reduce names the key', async () => {
    const job = defineJob({ map, reduce: () => Promise.reject(new DataError('twice')) });
    const error = await failureOf(run(job, 'a\n'));
    expect(error).toBeInstanceOf(DataError);
    expect(error.message).toBe('reduce failed on key "a": twice');
  });

  test('emit and values cannot be used once their call has ended', async () => {
    const kept = {};
    const keepEmit = (row, emit) => Object.assign(kept, { emit }).emit(row, 1);
    await run(defineJob({ map: keepEmit, reduce: (_, values) => Object.assign(kept, { values }).values.length }), 'a');
    await setImmediate();
    expect(() => kept.emit('a', 1)).toThrow('emit was called after map had returned');
    expect(() => [...kept.values]).toThrow('read after its reduce call had ended');
  });

  test('a bad row of a side input is never skipped', async () => {
    const job = defineJob({ map, sideInputs: { rates: csv({ rate: t.int }) } });
    const rates = join(folder({ rates: 'rate\n1\nx\n' }), 'rates');
    const error = await failureOf(run(job, 'a\n', { sideInputs: { rates }, skipBadRecords: true }));
    expect(error).toMatchObject({ name: 'DataError', file: rates, line: 3, column: 'rate' });
  });
});

describe('output', () => {
  const COLUMNS = { name: t.text, total: t.decimal(2) };
  const totals = (output) =>
    defineJob({ value: t.decimal(2), map: (row, emit) => emit(row, 1.5), reduce: sum, output });

  test.each([
    [undefined, 'a,"b"\t1.5\nc\t3\n'],
    [csv(COLUMNS), 'name,total\n"a,""b""",1.50\nc,3.00\n'],
    [jsonl(COLUMNS), '{"name":"a,\\"b\\"","total":1.50}\n{"name":"c","total":3.00}\n'],
    [verbatim('|'), 'a,"b"|1.5\nc|3\n'],
  ])('names and types the columns (%#)', async (output, expected) => {
    expect(await printed(totals(output), 'c\na,"b"\nc\n')).toBe(expected);
  });

  test('has a header once in each part, and once in a stream', async () => {
    const place = folder({ input: 'a\nb\n' });
    const job = totals(tsv(COLUMNS));
    await runJob(job, { inputs: join(place, 'input'), output: join(place, 'out'), reducers: 2 });
    const parts = ['', 'name\ttotal\na\t1.50\n', 'name\ttotal\nb\t1.50\n'];
    expect(Object.values(readTree(join(place, 'out')))).toEqual(parts);
    expect(await printed(job, 'a\nb\n', { reducers: 2 })).toBe('name\ttotal\na\t1.50\nb\t1.50\n');
  });

  test('as text flattens arrays, and escapes only tabs and line ends inside them', async () => {
    const records = ['as\tit is', ['a\tb\r\n', ['c\\', 1]], { a: 1 }];
    const job = defineJob({ reducers: 0, map: (line, emit) => emit(records[line]) });
    expect(await printed(job, '0\n1\n2\n')).toBe('as\tit is\na\\tb\\r\\n\tc\\\t1\n{"a":1}\n');
  });

  test('refuses a record that does not fit', async () => {
    const job = defineJob({ map, reduce: () => 'many', output: csv(COLUMNS) });
    await expect(printed(job, 'a\n')).rejects.toThrow('output column "total": expected a number, got "many"');
  });
});
