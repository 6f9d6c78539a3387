// The radix sort and the merge, called directly on records in a heap.

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Heap, SLACK } from '../../lib/bytes/heap.js';
import * as layouts from '../../lib/kernels/layouts.js';
import { keyEnd, originOf, recordEnd, writeHeader } from '../../lib/sort/record.js';

const { FINISHED, HEADER, MERGE_BYTES_PER_CURSOR, PARTITION, SORT_ENTRY } = layouts;
const heap = Heap.lease('sort', 4 << 20);
const { bytes, view, kernels } = heap;
const [WORKSPACE, OUTPUT] = [1 << 20, 2 << 20];

/** Few different bytes, behind prefixes that end around the 7, 11 and 15 bytes that the kernels cache. */
const keys = fc
  .tuple(
    fc.constantFrom(0, 4, 5, 6, 8, 9, 10, 12, 13, 14, 40),
    fc.array(fc.constantFrom(0, 1, 97, 255), { maxLength: 4 }),
  )
  .map(([shared, rest]) => Buffer.from([...Array(shared).fill(97), ...rest]));
const recordLists = (maxLength) =>
  fc.array(fc.record({ key: keys, partition: fc.constantFrom(0, 0, 1, 256), block: fc.nat(3) }), {
    maxLength,
    size: 'max',
  });
const byKey = (a, b) => a.partition - b.partition || Buffer.compare(a.key, b.key);

/** Each record's value is its id. Gives where they end. */
function store(records, start) {
  let at = start;
  for (const { key, partition, block, id } of records) {
    const afterKey = at + HEADER + key.copy(bytes, at + HEADER);
    view.setInt32(afterKey, id);
    writeHeader(view, at, afterKey, afterKey + 4, originOf(block));
    view.setUint16(at + PARTITION, partition);
    at = afterKey + 4;
  }
  return at;
}

function idsUpTo(end) {
  const ids = [];
  for (let at = OUTPUT; at < end; at = recordEnd(view, at)) ids.push(view.getInt32(keyEnd(view, at)));
  return ids;
}

test('the radix sort orders by partition and key, and keeps the order of equal keys', () => {
  const property = fc.property(recordLists(1500), (given) => {
    const records = given.map((record, id) => ({ ...record, id }));
    store(records, 0);
    for (kernels.openSort(0, records.length, WORKSPACE); kernels.sortFurther(); );
    kernels.gather(WORKSPACE, WORKSPACE + records.length * SORT_ENTRY, OUTPUT, 2 * OUTPUT);
    expect(idsUpTo(kernels.writtenEnd())).toEqual(records.sort(byKey).map(({ id }) => id));
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('the merge breaks ties by block and then by run, however frames and output are cut', () => {
  const runLists = fc.array(recordLists(60), { minLength: 1, maxLength: 9 });
  const property = fc.property(runLists, fc.integer({ min: 1, max: 20 }), (given, frameLength) => {
    let ids = 0;
    const inOrder = (a, b) => byKey(a, b) || a.block - b.block;
    const runs = given.map((run) => run.toSorted(inOrder).map((record) => ({ ...record, id: ids++ })));
    const expected = runs
      .flat()
      .sort(inOrder)
      .map(({ id }) => id);
    const load = (index) => {
      const start = SLACK + index * 4096;
      kernels.loadCursor(index, start, store(runs[index].splice(0, frameLength), start));
    };
    kernels.openMerge(OUTPUT - SLACK - runs.length * MERGE_BYTES_PER_CURSOR, runs.length, 0);
    for (const index of runs.keys()) load(index);
    kernels.startMerge();
    let end = OUTPUT;
    for (let status = 0; status !== FINISHED; end = kernels.writtenEnd()) {
      status = kernels.merge(end, end + 100);
      if (status < 0) continue;
      load(status);
      kernels.resumeMerge();
    }
    expect(idsUpTo(end)).toEqual(expected);
  });
  fc.assert(property, { seed: 2, numRuns: 150 });
});
