import { statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lastRecordEnd } from '../../lib/formats/input/boundary.js';
import { fromChunks } from '../../lib/formats/input/byte-source.js';
import { rangesOfFile, readRange } from '../../lib/formats/input/file-range.js';
import { IndexedText } from '../../lib/formats/input/indexed-text.js';
import { TextInput } from '../../lib/formats/input/text-input.js';
import { folder } from '../support/files.js';
import { chunks } from '../support/streams.js';

const SEPARATORS = { delimiter: ',', quote: true };
const ORACLE = { record_delimiter: ['\r\n', '\n', '\r'], relax_column_count: true, relax_quotes: true };

const made = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
const quoted = made('a', 'é', '"', ',', '\n', '\r', '\r\n', ' ', 'x'.repeat(29)).map(
  (text) => `"${text.replaceAll('"', '""')}"`,
);
const withStrays = made('a', '"', ' ', '😀').map((text) => `b${text}`);
const row = fc.tuple(
  fc.array(fc.oneof(quoted, withStrays, made('a', ' ')), { minLength: 2, maxLength: 4 }),
  fc.constantFrom('\n', '\r\n', '\r'),
);
const records = fc.array(
  row.map(([cells, end]) => cells.join(',') + end),
  { minLength: 1, maxLength: 6 },
);

function scan(bytes, fields) {
  const text = IndexedText.of(bytes, { ...SEPARATORS, fields }, 1e6);
  const [rows, ends] = [[], []];
  while (text.next()) {
    if (rows.length > 0) ends.push(text.offset());
    rows.push(
      Array.from({ length: text.fieldCount }, (_, i) => text.cell(text.fieldStart(i), text.fieldEnd(i), false)),
    );
  }
  if (rows.length > 0) ends.push(text.offset());
  text.heap.release();
  return { rows, ends };
}

test('the scanner agrees with csv-parse wherever its 64-byte steps fall', () => {
  const property = fc.property(records, (lines) => {
    const expected = parse(lines.join(''), ORACLE);
    for (let shift = 0; shift < 64; shift++) {
      expect(scan(Buffer.from(`${'x'.repeat(shift)}\n${lines.join('')}`)).rows.slice(1)).toEqual(expected);
    }
  });
  fc.assert(property, { seed: 4, numRuns: 150 });
});

test('rows that are expected to be even are found wherever an uneven one or a line break falls', () => {
  const oddLines = ['', 'a', 'a,b,c', 'a\nb,c,d', 'a,b\rc,d', 'a,b\nc,d', 'a,b\r\nc,d', '"a,b",c', '"a\nb",c', 'é,"b"'];
  const property = fc.property(
    fc.constantFrom('\n', '\r\n'),
    fc.constantFrom(...oddLines, 'é,b'),
    // The scan checks its guess after each 4,032 bytes.
    fc.constantFrom(64, 4032, 8064),
    fc.constantFrom(',', 'abc,de'),
    (end, odd, edge, even) => {
      const rows = (even + end).repeat(4);
      for (let oddStart = edge - 16; oddStart < edge + 8; oddStart++) {
        const bytes = Buffer.from(`${rows.padStart(oddStart, 'x')}${odd}${end}${rows}`);
        expect(JSON.stringify(scan(bytes, 2))).toBe(JSON.stringify(scan(bytes)));
      }
    },
  );
  fc.assert(property, { seed: 4, numRuns: 120 });
});

test('even rows are found however long their fields are, and as that changes', () => {
  const stretch = fc.tuple(fc.constantFrom(1, 2, 3, 8, 20, 40, 300), fc.integer({ min: 1, max: 9000 }));
  const property = fc.property(
    fc.array(stretch, { minLength: 1, maxLength: 4 }),
    fc.integer({ min: 2, max: 20 }),
    fc.constantFrom('\n', '\r\n'),
    (stretches, width, end) => {
      const rows = [];
      for (const [bound, size] of stretches)
        for (let left = size; left > 0; left -= rows.at(-1).join().length)
          rows.push(Array.from({ length: width }, (_, at) => 'x'.repeat((rows.length * 7 + at * at) % bound)));
      const bytes = Buffer.from(rows.map((cells) => cells.join() + end).join(''));
      expect(JSON.stringify(scan(bytes, width).rows)).toBe(JSON.stringify(rows));
    },
  );
  fc.assert(property, { seed: 4, numRuns: 150 });
});

test('blocks of every size hold the records that csv-parse finds', async () => {
  const head = { layout: { table: SEPARATORS, maxRecordSize: 1e6 }, size: 0, lines: 0, titles: 0 };
  const property = fc.asyncProperty(records, fc.boolean(), async (lines, lacksLastBreak) => {
    const text = lacksLastBreak ? lines.join('').replace(/\r?\n$|\r$/, '') : lines.join('');
    const expected = parse(text, ORACLE);
    for (let size = 1; size <= Buffer.byteLength(text); size++) {
      const rows = [];
      for await (const { bytes } of new TextInput(fromChunks(chunks(text, 7))).cuts(head, size))
        rows.push(...scan(bytes).rows);
      expect(rows).toEqual(expected);
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 40 });
});

test('the cutter ends a block where the scanner ends a record, in malformed text too', () => {
  const noise = fc.string({ unit: fc.constantFrom('"', '"', ',', '\n', '\r', ' ', 'a'), maxLength: 90, size: 'max' });
  const property = fc.property(noise, (text) => {
    const bytes = Buffer.from(`${text}a\n`);
    const { ends } = scan(bytes);
    for (let length = 1; length <= bytes.length; length++) {
      const seen = bytes[length - 1] === 13 ? length - 1 : length;
      const expected = ends.findLast((end) => end <= seen) ?? 0;
      expect(lastRecordEnd(bytes.subarray(0, length), SEPARATORS)).toBe(expected);
    }
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});

test.each([0, 500_000, 600_000, 1_999_000])(
  "a file's block ends before a quoted cell that it cuts short, when the first quote comes after %i bytes",
  (plain) => {
    const blockSize = 2_000_000;
    const text = `${'a,b\n'.repeat(plain / 4)}c,"${'d\n'.repeat(1_100_000)}"\ne,f\n`;
    const path = join(folder({ 'rows.csv': text }), 'rows.csv');
    const ranges = [...rangesOfFile({ path, inode: statSync(path).ino, start: 0, end: text.length, blockSize })];
    const layout = { table: SEPARATORS, maxRecordSize: 1 << 26 };
    const blocks = ranges.map((range) => readRange(range, layout, undefined, Infinity).bytes.toString());
    expect(blocks.join('') === text).toBe(true);
    expect(blocks.map((block) => block.split('"').length - 1).filter(Boolean)).toEqual([2]);
  },
);
