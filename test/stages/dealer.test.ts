import fc from 'fast-check';
import { expect, test } from 'vitest';
import { viewOf } from '../../lib/bytes/pool.js';
import { HEADER, PARTITION } from '../../lib/kernels/layouts.js';
import { Dealer } from '../../lib/runners/spark/dealer.js';
import { recordEnd, writeHeader } from '../../lib/sort/record.js';
import { times } from '../support/jobs.js';

const MEMORY = 16 << 10;

function recordOf({ partition, size }, id) {
  const record = Buffer.alloc(HEADER + 4 + size, id);
  writeHeader(viewOf(record), 0, HEADER, record.length, 0);
  record.writeUInt16BE(partition, PARTITION);
  record.writeInt32LE(id, HEADER);
  return record;
}

const cases = fc.constantFrom(1, 2, 300).chain((partitions) => {
  const size = fc.oneof({ weight: 30, arbitrary: fc.nat(200) }, { weight: 1, arbitrary: fc.nat(2 * MEMORY) });
  const batch = fc.array(fc.record({ partition: fc.nat(partitions - 1), size }), { minLength: 1, maxLength: 60 });
  return fc.tuple(fc.constant(partitions), fc.array(batch, { maxLength: 12 }));
});

test("a Spark task's pieces hold each partition's records in order, whatever their sizes", () => {
  const property = fc.property(cases, ([partitions, batches]) => {
    const [expected, dealt] = times(2, () => times(partitions, () => []));
    const dealer = new Dealer(partitions, MEMORY, ({ partition, count }, piece) => {
      let records = 0;
      for (let at = 0; at < piece.length; at = recordEnd(viewOf(piece), at)) records++;
      expect(count).toBe(records);
      dealt[partition].push(Buffer.from(piece));
    });
    let id = 0;
    for (const batch of batches) {
      const records = batch.map((shape) => recordOf(shape, id++));
      for (const [index, { partition }] of batch.entries()) expected[partition].push(records[index]);
      dealer.add(Buffer.concat(records), records.length);
    }
    dealer.flush();
    const joined = (parts) => parts.map((pieces) => Buffer.concat(pieces).toString('latin1'));
    expect(joined(dealt)).toEqual(joined(expected));
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
