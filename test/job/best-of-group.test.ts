// The combiner drops the records that `eachValue(n)` would not give. What is left must be the start of a stable sort.
import { defineJob, t } from 'mrstream';
import { eachValue } from 'mrstream/table';
import { expect, test } from 'vitest';
import { byBytes, grouped, run, SPILLING, times } from '../support/jobs.js';
import { seeded } from '../support/streams.js';

const random = seeded(12);
const below = (limit) => Math.floor(random() * limit);
const ORDERS = {
  'few integers': [t.int, () => below(3), (a, b) => a - b],
  'falling numerals': [t.numeral.desc(), () => (below(2e9) - 1e9) / 1e6, (a, b) => b - a],
  'texts with a long shared start': [t.text, () => `the same start ${below(50)}`, byBytes],
  'texts too long for the vectors': [t.text, () => `${below(500)}`.padEnd(below(200) ? 0 : 6000, '.'), byBytes],
};

test.each(Object.keys(ORDERS).flatMap((name) => [1, 2, 25].map((most) => [most, name])))(
  'the best %d by %s are kept, earliest first',
  async (most, name) => {
    const [type, draw, compare] = ORDERS[name];
    const job = defineJob({
      key: t.tuple(t.int, type),
      groupBy: 1,
      value: t.tuple(t.int, t.int),
      map: ([group, rank, index], emit) => emit([group, rank], [group, index]),
      reduce: eachValue(most),
    });
    // A few large groups, and more small ones than a small table holds.
    const rows = times(8000, (index) => [below(4) ? below(5) : below(700), draw(), index]);
    const sorted = rows.toSorted((a, b) => a[0] - b[0] || compare(a[1], b[1]));
    const expected = grouped(sorted.map(([group, , index]) => [group, [group, index]])).flatMap(([, values]) =>
      values.slice(0, most),
    );
    const { records, counters } = await run(job, rows);
    expect(records).toEqual(expected);
    expect(counters.reduceInputRecords).toBe(expected.length);
    expect((await run(job, rows, SPILLING)).records).toEqual(expected);
  },
);
