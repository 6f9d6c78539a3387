// The combiners' hash table, against a Map.

import { count, csv, defineJob, folds, sum, t } from 'mrstream';
import { expect, test } from 'vitest';
import { Heap, HeapPlan } from '../../lib/bytes/heap.js';
import { CHUNK, SLOT_KEY } from '../../lib/kernels/layouts.js';
import { claimTable, KeyTable } from '../../lib/stages/combine/key-table.js';
import { recordsOf, times } from '../support/jobs.js';
import { seeded } from '../support/streams.js';

function openTable(size) {
  const plan = new HeapPlan();
  const places = claimTable(plan, { size, loan: 0, stateSize: 24, stateWeight: 0, longestKey: 0 });
  const text = plan.claim(64 * CHUNK);
  const heap = Heap.lease('table', plan.end);
  heap.bytes.fill(0xa5).fill(0, places.leftOut, places.leftOut + CHUNK);
  const table = new KeyTable(heap, places);
  const slotsOf = (keys) => {
    for (const [index, key] of keys.entries()) {
      const start = text + 64 * index;
      heap.words.set([start, start + heap.bytes.write(key, start)], (places.spans >> 2) + 2 * index);
    }
    table.findSlots(keys.length);
    return [...heap.words.subarray(places.found >> 2, (places.found >> 2) + keys.length)];
  };
  return { heap, table, slotsOf, spare: places.slots };
}

test.each([
  ['grows to hold them all', 8 << 20, false],
  ['fills', 64 << 10, true],
])('each key keeps a slot of its own, with a state of zeros, in a table that %s', (_, size, fills) => {
  const { heap, table, slotsOf, spare } = openTable(size);
  const random = seeded(1);
  for (let round = 0; round < 2; round++, table.clear()) {
    const slots = new Map();
    const faults = [];
    let missed = 0;
    for (let chunk = 0; chunk < 100; chunk++) {
      const keys = times(CHUNK - chunk, () => {
        const number = Math.floor(random() * 20_000);
        return String(number).padEnd(number % 23, '\0');
      });
      for (const [index, slot] of slotsOf(keys).entries()) {
        const key = keys[index];
        if (slots.has(key) && slots.get(key) !== slot) faults.push(`${key} has moved`);
        missed += Number(slot === spare);
        if (slot === spare || slots.has(key)) continue;
        const start = heap.kernels.slotKeyStart(slot);
        const state = heap.bytes.subarray(slot + SLOT_KEY, slot + SLOT_KEY + 24);
        if (
          heap.bytes.toString('latin1', start, start + heap.kernels.slotKeyLength(slot)) !== key ||
          state.some(Boolean)
        )
          faults.push(`${key} has a slot that is not fresh`);
        state.fill(0xff);
        slots.set(key, slot);
      }
    }
    expect(faults).toEqual([]);
    expect([table.size, missed > 0]).toEqual([slots.size, fills]);
  }
});

test.each(['64K', '2M', '256M'])(
  'pairs count once each, whether they reach the combiner directly or through the streams, with %s',
  async (memory) => {
    const rows = times(60_000, (row) => [`k${(row * row) % 5003}`, row % 9001 === 0 ? 2 ** 52 : row % 100]);
    const job = defineJob({
      input: csv({ key: t.text, n: t.int }),
      key: t.text,
      value: t.bigint,
      map({ key, n }, emit, { reject }) {
        emit(key, BigInt(n));
        if (n === 99) reject('unwanted');
      },
      reduce: folds({ sum, count }),
    });
    const expected = new Map();
    for (const [key, n] of rows.filter(([, n]) => n !== 99)) {
      const { sum = 0n, count = 0 } = expected.get(key) ?? {};
      expected.set(key, { sum: sum + BigInt(n), count: count + 1 });
    }
    const text = `key,n\n${rows.join('\n')}\n`;
    expect(new Map(await recordsOf(job, text, { memory, skipBadRecords: true }))).toEqual(expected);
  },
);
