// The Parquet kernels, held to the libraries and to the general code.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { snappyCompressor } from 'hysnappy';
import { defineJob, parquet, readJob, runJob, t } from 'mrstream';
import { expect, test } from 'vitest';
import { Heap, SLACK } from '../../lib/bytes/heap.js';
import { folder } from '../support/files.js';
import { times } from '../support/jobs.js';

const SEEDED = { seed: 1, numRuns: 200 };
const copying = (input, output) => defineJob({ input, reducers: 0, map: (row, emit) => emit(row), output });

test('Snappy is unpacked as it was packed, and damaged data stays within its room', () => {
  const { bytes, kernels } = Heap.lease('rows', 4 << 20);
  const [pack, FROM, TO] = [snappyCompressor(), 1 << 10, 2 << 20];
  const unpack = (packed, size) => {
    bytes.set(packed, FROM);
    bytes.fill(0xaa, TO - SLACK, TO + size + 2 * SLACK);
    const isSound = kernels.unpackSnappy(FROM, FROM + packed.length, TO, size);
    expect([bytes[TO - 1], bytes[TO + size + SLACK]]).toEqual([0xaa, 0xaa]);
    return isSound ? bytes.toString('hex', TO, TO + size) : undefined;
  };
  const repeated = fc.tuple(fc.uint8Array({ maxLength: 300, size: 'medium' }), fc.constantFrom(1, 1, 2, 3, 40));
  fc.assert(
    fc.property(fc.array(repeated, { minLength: 1 }), fc.nat(), fc.nat(255), (pieces, at, byte) => {
      const plain = Buffer.concat([Buffer.of(byte), ...pieces.flatMap(([piece, count]) => times(count, () => piece))]);
      const packed = pack(plain);
      expect(unpack(packed, plain.length)).toBe(plain.toString('hex'));
      expect(unpack(packed.subarray(0, at % packed.length), plain.length)).toBeUndefined();
      unpack(packed.with(at % packed.length, byte), plain.length);
    }),
    SEEDED,
  );
});

test.for(times(32, (index) => index + 1))('indexes of %i bits are unpacked, and held to their dictionary', (width) => {
  const { bytes, words, kernels } = Heap.lease('rows', 1 << 20);
  const [FROM, TO] = [1 << 10, 1 << 16];
  const index = fc.noBias(fc.nat(Math.min(2 ** width - 1, 2 ** 31 - 2)));
  fc.assert(
    fc.property(fc.array(index, { minLength: 1, maxLength: 60, size: 'max' }), (indexes) => {
      const packed = indexes.reduceRight((bits, each) => (bits << BigInt(width)) | BigInt(each), 0n);
      const size = Math.ceil((indexes.length * width) / 8);
      const header = 2 * Math.ceil(indexes.length / 8) + 1;
      bytes.fill(0xff, FROM, TO);
      bytes.set([width, header, ...times(size, (at) => Number((packed >> BigInt(8 * at)) & 0xffn))], FROM);
      const read = (entries) => kernels.readIndexes(FROM, FROM + 2 + size, indexes.length, entries, TO);
      expect([read(Math.max(...indexes)), read(Math.max(...indexes) + 1)]).toEqual([0, 1]);
      expect([...words.subarray(TO / 4, TO / 4 + indexes.length)]).toEqual(indexes);
    }),
    { seed: 1, numRuns: 30 },
  );
});

const decimal = (type, precision, scale, type_length) => ({
  type,
  converted_type: 'DECIMAL',
  precision,
  scale,
  type_length,
});
const units = (digits) => fc.bigInt(1n - 10n ** BigInt(digits), 10n ** BigInt(digits) - 1n);
const timestamp = (unit, isAdjustedToUTC) => ({
  type: 'INT64',
  logical_type: { type: 'TIMESTAMP', unit, isAdjustedToUTC },
});
const between = (min, max) => fc.noBias(fc.bigInt(min, max));
const STORED = {
  numerals: [
    { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
    fc.constantFrom('', '1', ' 2', '-3.5', 'x', '2024-02-30', '2024-02-29'),
  ],
  day: [{ type: 'INT32', converted_type: 'DATE' }, between(-719_528n, 2_932_896n).map(Number)],
  farDay: [{ type: 'INT32', converted_type: 'DATE' }, between(-800_000n, 3_000_000n).map(Number)],
  millis: [timestamp('MILLIS', true), between(-(6n * 10n ** 13n), 25n * 10n ** 13n)],
  micros: [timestamp('MICROS', false), units(16)],
  nanos: [timestamp('NANOS', true), units(18)],
  text: [{ type: 'BYTE_ARRAY', converted_type: 'UTF8' }, fc.string({ unit: 'grapheme' })],
  long: [{ type: 'BYTE_ARRAY', converted_type: 'UTF8' }, fc.nat(2).map((n) => 'x'.repeat(n * 130))],
  int32: [{ type: 'INT32' }, fc.integer()],
  int64: [{ type: 'INT64' }, units(15)],
  huge: [{ type: 'INT64' }, units(17)],
  float: [{ type: 'FLOAT' }, fc.float()],
  double: [
    { type: 'DOUBLE' },
    fc.oneof(fc.double(), ...[1, 100, 1e8].map((by) => units(13).map((n) => Number(n) / by))),
  ],
  cents: [decimal('INT32', 9, 2), units(9)],
  whole: [decimal('INT64', 18, 0), units(15)],
  narrow: [decimal('FIXED_LEN_BYTE_ARRAY', 11, 2, 5), units(11)],
  wide: [decimal('FIXED_LEN_BYTE_ARRAY', 38, 8, 16), units(15)],
  fine: [decimal('FIXED_LEN_BYTE_ARRAY', 38, 12, 16), fc.oneof(units(15), units(8))],
  widest: [decimal('FIXED_LEN_BYTE_ARRAY', 28, 1, 12), units(22)],
};

/** One column `x`, whose rows draw on `distinct` values. Within a struct, it is the library that reads it. */
function fileOf(kind, { encoding, distinct, nulls, isNested = false, rows = 200, codec = 'SNAPPY' }) {
  const [element, arbitrary] = STORED[kind];
  const values = fc.sample(arbitrary, { seed: 2, numRuns: distinct });
  const draws = fc.sample(fc.noBias(fc.nat()), { seed: 3, numRuns: rows });
  // The second half has long runs.
  const data = times(rows, (row) => draws[row < rows / 2 ? row : row >> 5]).map((draw) =>
    nulls && draw % 5 === 0 ? null : values[(draw >> 3) % distinct],
  );
  const leaf = { ...element, name: 'x', repetition_type: nulls ? 'OPTIONAL' : 'REQUIRED' };
  const struct = isNested ? [{ name: 's', num_children: 1, repetition_type: 'REQUIRED' }] : [];
  const column = isNested ? { name: 's', data: data.map((x) => ({ x })) } : { name: 'x', data };
  const schema = [{ name: 'root', num_children: 1 }, ...struct, leaf];
  const bytes = parquetWriteBuffer({ columnData: [{ ...column, encoding }], schema, codec, pageSize: 600 });
  return join(folder({ data: Buffer.from(bytes) }), 'data');
}

/** What a job reads, and which rows it rejects. With `nulls`, the general reader gets every cell. */
async function outcome(inputs, name, type, nulls) {
  const job = defineJob({ input: parquet({ [name]: type }), reducers: 0, map: (row, emit) => emit([row[name]]) });
  const bad = [];
  const onBadRecord = ({ line, reason }) => bad.push([line, reason]);
  return { rows: await readJob(job, { inputs, null: nulls, workers: 0, onBadRecord }).toArray(), bad };
}

test.for(Object.keys(STORED))('the kernels read %s as the library and the general reader do', async (kind) => {
  const types = [
    t.any,
    t.text,
    t.int.optional(),
    t.decimal(2).optional(),
    t.numeral.optional(),
    t.float,
    t.date.optional(),
    t.timestamp,
  ];
  for (const way of [
    { encoding: 'PLAIN', distinct: 300, nulls: true },
    { encoding: 'RLE_DICTIONARY', distinct: 1, nulls: false },
    { encoding: 'RLE_DICTIONARY', distinct: 100, nulls: true },
  ]) {
    const [flat, nested] = [fileOf(kind, way), fileOf(kind, { ...way, isNested: true })];
    for (const type of types)
      expect(await outcome(flat, 'x', type)).toEqual(await outcome(nested, 's.x', type, ['no cell has this']));
  }
});

test('a dictionary with wide indexes is read', async () => {
  const way = { encoding: 'RLE_DICTIONARY', distinct: 60_000, nulls: false, rows: 60_000 };
  const [lookedUp, plain] = [fileOf('int64', way), fileOf('int64', { ...way, encoding: 'PLAIN' })];
  expect(await outcome(lookedUp, 'x', t.int)).toEqual(await outcome(plain, 'x', t.int));
});

test.for(['text', 'int64', 'narrow'])(
  'a damaged page of %s with no checksum is read, or refused in one line',
  async (kind) => {
    for (const [encoding, codec] of [
      ['PLAIN', 'SNAPPY'],
      ['RLE_DICTIONARY', 'UNCOMPRESSED'],
    ]) {
      const path = fileOf(kind, { encoding, codec, distinct: 5, nulls: true, rows: 40 });
      const whole = readFileSync(path);
      const pagesEnd = whole.length - 8 - whole.readUInt32LE(whole.length - 8);
      const damage = fc.tuple(fc.integer({ min: 4, max: pagesEnd - 1 }), fc.nat(255));
      for (const [at, byte] of fc.sample(fc.noBias(damage), { seed: 4, numRuns: 60 })) {
        writeFileSync(path, whole.with(at, byte));
        const error = await outcome(path, 'x', t.any).then(
          () => undefined,
          (thrown) => thrown,
        );
        if (error)
          expect(error.message).toMatch(
            /^[^\n]*: (the Parquet data is cut short or damaged|a Parquet page holds)[^\n]*$/,
          );
        expect(error?.message ?? '').not.toContain('out of bounds');
      }
    }
  },
);

test('the kernels write declared columns as the general code writes the fields of objects', async () => {
  const maybe = (value) => fc.option(value, { nil: null });
  const row = fc.record({
    text: maybe(
      fc.oneof(
        fc.string({ unit: 'grapheme' }),
        fc.nat(40).map((n) => 'y'.repeat(n < 40 ? n : 20_000)),
      ),
    ),
    int: maybe(fc.maxSafeInteger()),
    float: maybe(fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0)),
    late: fc.constant(7),
  });
  const rows = [...fc.sample(row, { seed: 5, numRuns: 8000 }), { text: '', int: 0, float: 0.5, late: 0.25 }];
  const cwd = folder({ one: 'x\n' });
  const written = async (name, columns) => {
    const job = defineJob({
      reducers: 0,
      map: (_, emit) => rows.map((each) => emit({ ...each })),
      output: parquet(columns),
    });
    await runJob(job, { inputs: join(cwd, 'one'), outputFile: join(cwd, name) });
    return readFileSync(join(cwd, name));
  };
  const declared = await written('declared', { text: t.any, int: t.any, float: t.any, late: t.any });
  expect(declared.equals(await written('objects'))).toBe(true);
  expect(await readJob(copying(parquet()), { inputs: join(cwd, 'declared') }).toArray()).toEqual(
    rows.map((each) => ({ ...each })),
  );
});
