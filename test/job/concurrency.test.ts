import { setImmediate } from 'node:timers/promises';
import { csv, DataError, defineJob, steps, t } from 'mrstream';
import { expect, test } from 'vitest';
import { asLines, failureOf, printed, recordsOf, run, times } from '../support/jobs.js';
import { seeded } from '../support/streams.js';

const TEXT = `k,v\n${asLines(times(3000, (i) => `k${i % 7 === 0 ? 'big' : i % 300},${i % 97 === 0 ? 'junk' : i}`))}`;

/** Waits that end in no particular order, and the most that were pending at once. */
function delays() {
  const random = seeded(1);
  const seen = { pending: 0, most: 0 };
  const wait = async () => {
    seen.most = Math.max(seen.most, ++seen.pending);
    while (random() < 0.6) await setImmediate();
    seen.pending--;
  };
  return { seen, wait };
}

function jobWith(concurrency, inMap, inReduce) {
  return defineJob({
    input: csv({ k: t.bytes, v: t.int }),
    key: t.bytes,
    concurrency,
    async map({ k, v }, emit, context) {
      const reused = { v, at: context.offset };
      emit(k, reused);
      await inMap();
      if (v % 50 === 1) context.reject(`no ${context.raw}`);
      if (v % 50 === 2) throw new DataError('thrown');
      emit(k, Object.assign(reused, { v: -v }));
    },
    async *reduce(k, values) {
      await inReduce();
      for (const { v, at } of values) yield [k, v, at];
    },
  });
}

test.each([{}, { memory: '64K', reducers: 3 }, { partitioner: 'total-order', reducers: 3 }])(
  'records and bad records are those of one call at a time, with %j',
  async (options) => {
    const outcomeOf = async (concurrency) => {
      const [map, reduce, bad] = [delays(), delays(), []];
      const { records, stats } = await run(jobWith(concurrency, map.wait, reduce.wait), TEXT, {
        ...options,
        onBadRecord: ({ message, text }) => bad.push([message, text]),
      });
      expect([map.seen.most, reduce.seen.most > 1, reduce.seen.most <= concurrency]).toEqual([
        concurrency,
        concurrency > 1,
        true,
      ]);
      return { records, bad, partitions: stats.partitions };
    };
    expect(await outcomeOf(8)).toEqual(await outcomeOf(1));
  },
);

test('the first failure in input order ends the run, though a later one came sooner', async () => {
  const failing = async (name) => {
    for (let turn = 0; name === 'b' && turn < 5; turn++) await setImmediate();
    if (name !== 'a') throw new Error(name);
    return 1;
  };
  expect((await failureOf(printed(defineJob({ concurrency: 4, map: failing }), 'a\nb\nc\n'))).message).toMatch(
    /:2: map failed on "b": b$/,
  );
  const job = defineJob({ concurrency: 4, map: (line, emit) => emit(line, 1), reduce: failing });
  expect((await failureOf(printed(job, 'a\nb\nc\n'))).message).toBe('reduce failed on key "b": b');
});

test('a map-only step and the next one each keep to their own concurrency', async () => {
  const [first, second] = [delays(), delays()];
  const passing = (concurrency, { wait }) =>
    defineJob({ reducers: 0, concurrency, map: (row, emit) => wait().then(() => emit(row)) });
  const rows = times(300, String);
  expect(await recordsOf(steps(passing(6, first), passing(2, second)), asLines(rows))).toEqual(rows);
  expect([first.seen.most, second.seen.most]).toEqual([6, 2]);
});
