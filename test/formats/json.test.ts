import fc from 'fast-check';
import { jsonArray, jsonl, t } from 'mrstream';
import { expect, test } from 'vitest';
import { rowsOf, toJsonLines } from '../support/tables.js';

const ID = '18446744073709551615';

test('an array and its lines give the values that JSON.parse gives', async () => {
  const values = fc.array(
    fc.json({ stringUnit: 'binary' }).map((text) => ({ v: JSON.parse(text) })),
    { maxLength: 5 },
  );
  const isSafe = (rows) => !/\d{16}/.test(JSON.stringify(rows).replace(/\.\d+/g, ''));
  const property = fc.asyncProperty(values.filter(isSafe), fc.nat(2), async (rows, indent) => {
    expect(await rowsOf(jsonArray(), JSON.stringify(rows, null, indent), { size: 3 })).toEqual(rows);
    expect(await rowsOf(jsonl({ v: t.any }), toJsonLines(rows))).toEqual(rows);
  });
  await fc.assert(property, { seed: 4, numRuns: 60 });
});

test('a line is a bad record exactly when JSON.parse refuses it', async () => {
  const pieces = [
    '{',
    '}',
    '[',
    ']',
    ',',
    ':',
    '"',
    '"a"',
    '\\',
    '\\u00',
    '0',
    '1',
    '-',
    '.',
    'e',
    'true',
    'nul',
    'l',
    ' ',
  ];
  const lines = fc
    .sample(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 5 }), { seed: 4, numRuns: 20_000 })
    .map((text) => `{"x":${text}}`)
    // Two whole values on one line are two rows.
    .filter((line) => !/\} *\{ *\}$/.test(line));
  const refused = [];
  await rowsOf(jsonl({ k: t.any }), lines.join('\n'), { onBadRecord: ({ text }) => refused.push(text) });
  const isInvalid = (line) => {
    try {
      return !JSON.parse(line);
    } catch {
      return true;
    }
  };
  expect(refused).toEqual(lines.filter(isInvalid));
});

test('an array that is cut anywhere is an error, even when skipping', async () => {
  const text = '[{"a":"é"},\n{"a":[12,true]}]';
  for (let length = 1; length < Buffer.byteLength(text); length++) {
    const cut = Buffer.from(text).subarray(0, length);
    await expect(rowsOf(jsonArray(), cut, { skipBadRecords: true })).rejects.toThrow(/cut short|not UTF-8/);
  }
});

test.each([
  ['[{"a":1},{"a":2},{"a":oops}]', /^line 3: invalid JSON/],
  ['// note\n[{"a":1}]', /^line 1: expected a JSON value/],
  ['[{"a":1},]', /^line 2: invalid JSON/],
  ['{\n"rows": [{"a":1}]\n}', /^line 1: column "a": .*`jsonPath: 'rows'`/],
  ['[{"a":1},\n\n{"a":"x"}]', /^line 2: column "a": expected an integer, got "x"/],
  ['[{"a":1},7]', /^line 2: expected a JSON object, got 7/],
])('%j is refused, with the number of the item', async (text, message) => {
  await expect(rowsOf(jsonArray({ a: t.int }), text)).rejects.toThrow(message);
});

test("Python's NaN is named as the cause", async () => {
  await expect(rowsOf(jsonl({ a: t.float }), '{"a":1}\n{"a": NaN}\n')).rejects.toThrow(/^line 2: .*NaN and Infinity/);
});

test.each(['', '[]', ' [\n]\n'])('%j has no rows', async (text) => {
  expect(await rowsOf(jsonArray(), text)).toEqual([]);
});

test('an array far longer than a block keeps every item in order', async () => {
  const rows = Array.from({ length: 8000 }, (_, n) => ({ n, s: '😀},' }));
  expect(await rowsOf(jsonArray(), JSON.stringify(rows), { memory: '64K' })).toEqual(rows);
});

test.each([
  [jsonl, `{"id":${ID}}`],
  [jsonArray, `[{"id":${ID}}]`],
])('a 64-bit id keeps its digits (%#)', async (format, text) => {
  expect(await rowsOf(format(), text)).toEqual([{ id: BigInt(ID) }]);
  expect(await rowsOf(format({ id: t.any }), text)).toEqual([{ id: BigInt(ID) }]);
  expect(await rowsOf(format({ id: t.bigint }), text)).toEqual([{ id: BigInt(ID) }]);
  expect(await rowsOf(format({ id: t.text }), text)).toEqual([{ id: ID }]);
});

test('a field may be a dotted path, an index or a name with dots, and a missing one is empty', async () => {
  const format = jsonl({ 'a.b': t.int.optional(), 'c.1': t.text });
  expect(await rowsOf(format, '{"a":{"b":1},"c":["x","y"]}\n{"a.b":2}\n{"a":null}\n')).toEqual([
    { 'a.b': 1, 'c.1': 'y' },
    { 'a.b': 2, 'c.1': '' },
    { 'a.b': null, 'c.1': '' },
  ]);
});

test('a name with dots wins over the path that it spells, wherever it stands in the row', async () => {
  const lines = ['{"a.b":1,"a":{"b":2}}', '{"a":{"b":2},"a.b":1}', '{"a":{"b":2,"b":1}}', '{"a.b":2,"a":{},"a.b":1}'];
  expect(await rowsOf(jsonl({ 'a.b': t.int }), lines.join('\n'))).toEqual(lines.map(() => ({ 'a.b': 1 })));
});

test.each([
  [jsonl, (item) => item],
  [jsonArray, (item) => `[${item}]`],
])('values nest up to 1,000 deep (%#)', async (format, wrap) => {
  const nested = (depth) => wrap(`{"k":1,"x":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`);
  expect(await rowsOf(format({ k: t.int }), nested(1000))).toEqual([{ k: 1 }]);
  for (const depth of [1001, 200_000])
    await expect(rowsOf(format({ k: t.int }), nested(depth))).rejects.toThrow('1,000 deep');
});

test('lines that differ in their names, order, spacing and endings each give their own fields', async () => {
  const long = 'a name that is longer than the scanner remembers';
  const members = [
    '"a":1',
    '"a": 2',
    '"a" :  3',
    '"ab":4',
    '"\\u0061":5',
    `"${long}":6`,
    '"n":{"a":7}',
    '"m":{"a":8}',
    '"n":[]',
  ];
  const line = fc.tuple(
    fc.shuffledSubarray(members),
    fc.constantFrom(',', ', '),
    fc.constantFrom('\n', '\r\n', ' \n\n', '}\n'),
  );
  const isSound = ([, , ending]) => ending !== '}\n';
  const hasOneN = ([parts]) => parts.filter((part) => part.startsWith('"n"')).length < 2;
  const lines = fc.sample(line.filter(hasOneN), { seed: 4, numRuns: 3000 });
  const typed = ([parts, comma, ending]) => `{${parts.join(comma)}}${ending}`;
  const format = jsonl({ a: t.int.optional(), 'n.a': t.any, [long]: t.any });
  const rows = await rowsOf(format, lines.map(typed).join(''), { onBadRecord() {} });
  const objects = lines.filter(isSound).map((each) => JSON.parse(typed(each)));
  expect(rows).toEqual(
    objects.map((each) => ({ a: each.a ?? null, 'n.a': each.n?.a ?? null, [long]: each[long] ?? null })),
  );
});

test('long names that differ only at their ends are told apart', async () => {
  const [one, other] = ['a name of over 16 bytes 1', 'a name of over 16 bytes 2'];
  const rows = Array.from({ length: 300 }, (_, index) => ({ [index % 9 === 0 ? other : one]: index }));
  expect(await rowsOf(jsonl({ [one]: t.int.optional() }), toJsonLines(rows))).toEqual(
    rows.map((row) => ({ [one]: row[one] ?? null })),
  );
});
