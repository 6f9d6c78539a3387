// A string that `map` got from a row is emitted as the bytes that it came from, and any other is encoded.

import { csv, defineJob, jsonl, t } from 'mrstream';
import { expect, test } from 'vitest';
import { asLines, byBytes, recordsOf, times } from '../support/jobs.js';
import { seeded } from '../support/streams.js';

const NAMES = [...'abcdef'];
const TEXTS = ['x', 'y', '', '7', 'né', '__proto__', 'a "b", c', 'too long for a dictionary'];
const rare = (i) => (i < 1000 ? `rare${i}` : `${'é'.repeat(4 * i)}${i}`);
const random = seeded(5);
const ROWS = times(3000, (i) =>
  Object.fromEntries(NAMES.map((name) => [name, i % 997 === 500 ? rare(i) : TEXTS[Math.floor(random() * 8)]])),
);
const cell = (text) => (/[",]/.test(text) || random() < 0.1 ? `"${text.replaceAll('"', '""')}"` : text);
const FORMATS = [
  ['CSV', csv, asLines([NAMES, ...ROWS.map((row) => Object.values(row).map(cell))])],
  ['JSON Lines', jsonl, asLines(ROWS.map((row) => JSON.stringify(row)))],
];

/** It also emits a string of the first row, whose block is soon gone. */
function mapping() {
  let first = null;
  return (row, emit) => {
    first ??= row.a;
    emit(row.b, [row.a, row.f, row.c.toUpperCase(), first, 'y']);
  };
}

test.each(FORMATS.flatMap((format) => ['64K', '1M'].map((memory) => [memory, ...format])))(
  'emitted strings keep their text with %s, from %s',
  async (memory, _name, format, input) => {
    const job = defineJob({
      input: format(Object.fromEntries(NAMES.map((name) => [name, t.text]))),
      key: t.text,
      value: t.tuple(t.text, t.any, t.text, t.text, t.text),
      map: mapping(),
    });
    const expected = [];
    const map = mapping();
    for (const row of ROWS) map(row, (...pair) => expected.push(pair));
    expect(await recordsOf(job, input, { memory })).toEqual(expected.sort(([a], [b]) => byBytes(a, b)));
  },
);
