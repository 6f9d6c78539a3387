// The whole engine against a MapReduce that is too simple to be wrong.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { mapReduce } from 'mrstream';
import { expect, test } from 'vitest';
import { folder } from '../support/files.js';
import { chunks, collect, seeded } from '../support/streams.js';

const JOB = `
  import { defineJob, first, folds, jsonl, last, sum, t } from 'mrstream';
  const common = {
    input: jsonl({ group: t.text, rank: t.int, id: t.int }),
    key: t.tuple(t.text, t.int.desc()),
    groupBy: 1,
    value: t.int,
    map: (row, emit) => emit([row.group, row.rank], row.id),
    partition: ([group], reducers) => group.length % reducers,
  };
  const bytes = (a, b) => Buffer.compare(Buffer.from(a[0]), Buffer.from(b[0])) || b[1] - a[1];
  const KINDS = {
    passing: common,
    listing: { ...common, reduce: (key, ids) => [...ids] },
    folding: { ...common, reduce: folds({ sum, first, last }) },
    combining: { ...common, combine: (key, ids) => [...ids].reduce((a, b) => a + b), reduce: sum },
    comparing: { ...common, groupBy: undefined, compare: bytes, sameGroup: (a, b) => a[0] === b[0], reduce: (key, ids) => [...ids] },
  };
  export default defineJob(KINDS[KIND]);`;

const add = (ids) => ids.reduce((a, b) => a + b);
const RESULTS = {
  passing: undefined,
  listing: (ids) => ids,
  folding: (ids) => ({ sum: add(ids), first: ids[0], last: ids.at(-1) }),
  combining: add,
  comparing: (ids) => ids,
};

function model(rows, kind, partitionOf) {
  const order = (a, b) =>
    partitionOf(a) - partitionOf(b) || Buffer.compare(Buffer.from(a.group), Buffer.from(b.group)) || b.rank - a.rank;
  const sorted = rows.toSorted(order);
  if (!RESULTS[kind]) return sorted.map((row) => [[row.group, row.rank], row.id]);
  const groups = new Map();
  for (const row of sorted) (groups.get(row.group) ?? groups.set(row.group, []).get(row.group)).push(row);
  return [...groups.values()].map((group) => [
    [group[0].group, group[0].rank],
    RESULTS[kind](group.map((row) => row.id)),
  ]);
}

const text = fc.string({ unit: fc.constantFrom('a', 'b', '\0', '\x01', '\t', 'é', '～', '😀'), maxLength: 5 });
const scenario = fc.record({
  kind: fc.constantFrom(...Object.keys(RESULTS)),
  prefix: fc.constantFrom('', 'shared prefix '.repeat(3)),
  stems: fc.array(text, { minLength: 1, maxLength: 30, size: 'max' }),
  spread: fc.constantFrom(1, 5, 3000),
  count: fc.constantFrom(0, 1, 40, 3000, 12_000),
  seed: fc.nat(),
  memory: fc.constantFrom('64K', '200K', '2M', '64M'),
  workers: fc.constantFrom(0, 0, 0, 1, 3),
  reducers: fc.constantFrom(1, 2, 7),
  isTotalOrder: fc.boolean(),
  chunkSize: fc.constantFrom(7, 1000, 70_000),
});

test('any keys, budget, reducers, workers and chunk edges give the records of the model', async () => {
  const jobs = folder(
    Object.fromEntries(Object.keys(RESULTS).map((kind) => [`${kind}.js`, JOB.replace('[KIND]', `.${kind}`)])),
  );
  const tmpDir = folder();
  let spills = 0;
  const property = fc.asyncProperty(
    scenario,
    async ({ kind, prefix, stems, spread, count, seed, isTotalOrder, chunkSize, ...options }) => {
      const random = seeded(seed);
      const int = (bound) => Math.floor(random() * bound);
      const rows = Array.from({ length: chunkSize < 10 ? Math.min(count, 1000) : count }, (_, id) => ({
        group: prefix + stems[int(stems.length)] + (int(spread) || ''),
        rank: [-300, 0, 1, 2 ** 40][int(4)],
        id,
      }));
      const partitioner = isTotalOrder && kind !== 'comparing' ? 'total-order' : undefined;
      const stage = mapReduce(join(jobs, `${kind}.js`), { ...options, partitioner, tmpDir });
      const records = await collect(chunks(rows.map((row) => JSON.stringify(row)).join('\n'), chunkSize), stage);
      const expected = model(rows, kind, (row) => (partitioner ? 0 : row.group.length % options.reducers));
      expect(JSON.stringify(records)).toBe(JSON.stringify(expected));
      expect(readdirSync(tmpDir)).toEqual([]);
      spills += stage.stats.counters.spilledRuns;
    },
  );
  await fc.assert(property, { seed: 20_261, numRuns: 100, endOnFailure: true });
  expect(spills).toBeGreaterThan(500);
});
