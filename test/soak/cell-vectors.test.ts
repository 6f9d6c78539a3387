// The kernels that read a column at a time are held to the general readers, which have the cell rules.

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { detach } from '../../lib/bytes/slice.js';
import { csv, jsonl, lines } from '../../lib/formats/format.js';
import { NOT_A_ROW } from '../../lib/formats/input/block.js';
import { BlockReader } from '../../lib/formats/input/block-reader.js';
import { loopsOverWords, namesRead } from '../../lib/formats/input/names-read.js';
import { cell } from '../../lib/table/runtime/cell-types.js';
import { t } from '../../lib/types/t.js';

const TYPES = [
  t.int,
  t.float,
  t.numeral,
  t.decimal(0),
  t.decimal(2),
  t.decimal(9),
  t.bigint,
  t.text,
  t.bytes,
  t.any,
  t.date,
];
const types = fc
  .tuple(fc.constantFrom(...TYPES), fc.nat(3))
  .map(([type, how]) => [type, type.optional(), type.optional(), type.or(7)][how]);
const digits = (most) =>
  fc.string({ unit: fc.constantFrom(...'0123456789'), minLength: 1, maxLength: most, size: 'max' });
const numbers = fc
  .tuple(
    fc.constantFrom('', '', '', '-', '+'),
    fc.oneof(digits(3), digits(17)),
    fc.constantFrom('', '.', '.', ','),
    fc.oneof(digits(3), digits(10)),
  )
  .map(([sign, whole, mark, fraction]) => sign + whole + (mark && mark + fraction));
const oddities = fc.constantFrom(
  '',
  '',
  '-',
  '.',
  '1.',
  '.5',
  '-0',
  '-0.0',
  '1e3',
  '1.2.3',
  'NULL',
  'a',
  'é',
  'a b',
  'abcdefgh',
  'abcdefghi',
  'x'.repeat(15),
  'x'.repeat(16),
  '2020-01-31',
  '\u00a01',
  '/1',
  ':1',
);
/** As programs print floats: with the fewest digits, with 17, or with so many decimals. */
const floats = fc
  .tuple(fc.noBias(fc.bigInt(-(2n ** 53n), 2n ** 53n)), fc.integer({ min: -7, max: 16 }), fc.nat(22), fc.nat(3))
  .map(([bits, power, decimals, how]) => {
    const float = (Number(bits) / 2 ** 53) * 10 ** power;
    return [String(float), String(float).replace('.', ','), float.toPrecision(17), float.toFixed(decimals)][how];
  });
const exponents = fc
  .tuple(numbers, fc.constantFrom('e', 'e-', 'e-', 'E+', 'e--', 'e.'), fc.oneof(fc.nat(30), digits(3), fc.constant('')))
  .map((parts) => parts.join(''));
const texts = fc.oneof(numbers, numbers, floats, exponents, oddities);
const styles = fc.record({ decimal: fc.constantFrom(undefined, '.', ','), mayGroupWithPoints: fc.boolean() });

/** Each row or the reason that it is bad. With `usesVectors`, also how many rows came from the vectors. */
function read(format, layout, text, usesVectors, members) {
  const { rows, close } = new BlockReader(format, {}, { warn() {}, observe() {} }, undefined, members).open({
    layout: { maxRecordSize: 1e6, names: [], columns: [], warnings: [], ...layout },
    bytes: Buffer.from(text),
    offset: 0,
    fileNumber: 0,
  });
  const found = [];
  let fast = 0;
  const target = {
    map: (row) => void found.push([rows.line(), detach(row)]),
    beginRow() {},
    countRows(count) {
      fast += count;
    },
    mustPause: () => false,
    loopsOverWords: false,
    recentCellsIn: () => undefined,
  };
  while (true) {
    if (usesVectors) rows.mapPlainRows(target);
    if (!rows.next()) break;
    try {
      const row = rows.read();
      if (row !== NOT_A_ROW) target.map(row);
    } catch (error) {
      found.push([rows.line(), error.reason, error.column]);
    }
  }
  close();
  return { found, fast };
}

function holds(cases, seed) {
  let fastRows = 0;
  const property = fc.property(cases, ([format, layout, lineList, lineEnd]) => {
    // Repeated, so that there are several windows and the dictionaries come into use.
    const text = `${lineList.join(lineEnd)}${lineEnd}`.repeat(lineList.length % 10 === 0 ? 300 : 1);
    const { found, fast } = read(format, layout, text, true);
    expect(found).toEqual(read(format, layout, text, false).found);
    fastRows += fast;
  });
  fc.assert(property, { seed, numRuns: 150 });
  expect(fastRows).toBeGreaterThan(1000);
}

const lineEnds = fc.constantFrom('\n', '\r\n');
const some = (items) => fc.array(items, { minLength: 10, maxLength: 40 });

test('table cells, bare, quoted or padded', () => {
  const wrapped = fc
    .tuple(texts, fc.nat(11))
    .map(
      ([text, how]) => [`"${text}"`, ` ${text}`, `${text} `, ` "${text}" `, `"${text}""\n"`, `"${text}"x`][how] ?? text,
    );
  const row = fc.oneof(
    { weight: 20, arbitrary: fc.tuple(wrapped, wrapped) },
    { weight: 1, arbitrary: fc.array(wrapped, { maxLength: 3 }) },
    { weight: 1, arbitrary: fc.constant(['a', 'b']) },
  );
  const cases = fc
    .tuple(types, types, styles, fc.boolean(), fc.constantFrom('', '', ';'), some(row), lineEnds)
    .map(([a, b, style, padded, trailer, rows, lineEnd]) => {
      const table = {
        delimiter: ';',
        quote: true,
        names: ['a', 'b'],
        fields: 2 + trailer.length,
        spareNames: [],
        positions: [1, 0],
        padded,
        header: `a;b${trailer}`,
        isHeaderDistinct: true,
        missing: [],
      };
      return [csv({ b, a }), { format: 'csv', style, table }, rows.map((cells) => cells.join(';') + trailer), lineEnd];
    });
  holds(cases, 1);
});

test.each([t.int, t.float, t.numeral, t.decimal(3), t.decimal(8)].map((type, seed) => [seed, type]))(
  'numbers of every length, in every lane of four (type %i)',
  (seed, type) => {
    const lengths = Array.from({ length: 11 }, (_, length) => length);
    const noise = fc.sample(fc.constantFrom(...'0123456789'), { seed, numRuns: 20 }).join('');
    const cells = ['9'.repeat(20), '0'.repeat(20), noise].flatMap((source) =>
      lengths.flatMap((whole) =>
        ['', ...lengths.map((decimals) => `.${source.slice(10, 10 + decimals)}`)].flatMap((fraction) =>
          ['', '-'].map((sign) => sign + source.slice(0, whole) + fraction),
        ),
      ),
    );
    for (const first of ['', '1\n', '1.5\n1\n', '-1\n1\n1\n']) {
      const inputs = [lines(type), { format: 'lines', style: { decimal: '.' } }, `${first}${cells.join('\n')}\n`];
      const { found, fast } = read(...inputs, true);
      expect(found).toEqual(read(...inputs, false).found);
      expect(fast).toBeGreaterThan(50);
    }
  },
);

test('in plain ASCII, a row that is blank, short, long or the header again is found in every lane of four', () => {
  const table = { delimiter: ',', quote: true, names: ['a', 'b'], fields: 2, spareNames: [], positions: [0, 1] };
  const layout = {
    format: 'csv',
    style: {},
    maxRecordSize: 20_000,
    table: { ...table, header: 'a,b', isHeaderDistinct: true, missing: [] },
  };
  const format = csv({ a: t.text, b: t.int });
  for (const odd of ['', ',', ' ,', 'x', 'x,1,2', 'a,b', `${'x'.repeat(17_000)},1`]) {
    for (let above = 0; above < 9; above++) {
      const text = `${'some text,1\n'.repeat(above)}${odd}\n${'more text,2\n'.repeat(9)}`;
      const { found, fast } = read(format, layout, text, true);
      // With CRLF, each row's start is found by itself.
      expect(found).toEqual(read(format, layout, text.replaceAll('\n', '\r\n'), false).found);
      expect(fast).toBeGreaterThanOrEqual(above + 8);
    }
  }
});

test.each([t.int, t.numeral.optional(), t.any].map((type, index) => [index, type]))(
  'among flat JSON lines with integers, any other value is found in every lane of four (type %i)',
  (_index, type) => {
    const others = ['0', '01', '-1', '1.5', '1e2', '1 ', '12x', '9'.repeat(9), '9'.repeat(17), '"7"', 'null', ''];
    for (const odd of [...others.flatMap((b) => [`{"a":1,"b":${b}}`, `{"a":${b},"b":1}`]), '{"a":1}', '']) {
      for (let above = 0; above < 9; above++) {
        const text = `${'{"a":1,"b":23}\n'.repeat(above)}${odd}\n${'{"a":1,"b":12345678}\n'.repeat(9)}`;
        const inputs = [jsonl({ b: type }), { format: 'jsonl', style: {} }, text];
        const { found, fast } = read(...inputs, true);
        expect(found).toEqual(read(...inputs, false).found);
        expect(fast).toBeGreaterThanOrEqual(above + 8);
      }
    }
  },
);

test.each([
  ['{"a":12,"b":"xy"}', '\n'],
  ['{"b":"xy","a":12}', '\r\n'],
  [`{"a":${'1'.repeat(16)},"b":"${'x'.repeat(32)}"}`, '\n'],
])('among lines such as %s, no change of one byte goes unseen', (usual, lineEnd) => {
  const edits = [...usual, ''].flatMap((_, at) =>
    ['', ...'"\\,}0.x \t\x1f!#é'].flatMap((byte) =>
      [at, at + 1].map((rest) => usual.slice(0, at) + byte + usual.slice(rest)),
    ),
  );
  // A scan takes more lines at once the further it has come.
  const text = edits.map((line) => (usual + lineEnd).repeat(5) + line + lineEnd).join('');
  for (const format of [jsonl({ a: t.any, b: t.any }), jsonl({ b: t.any })]) {
    const inputs = [format, { format: 'jsonl', style: {} }, text];
    const { found, fast } = read(...inputs, true);
    expect(found).toEqual(read(...inputs, false).found);
    expect(fast).toBeGreaterThanOrEqual(5 * edits.length);
  }
});

test('among small integers, any other cell or row is found in every lane of four', () => {
  const table = { delimiter: ',', quote: true, names: ['a', 'b'], fields: 2, spareNames: [], positions: [0, 1] };
  const layout = { format: 'csv', style: { decimal: '.' }, table: { ...table, missing: [] } };
  const cells = ['', '0', '0007', '9999', '10000', '123456789', '-1', '1.5', '/1', '1:', ' 1', '"1"', 'é'];
  for (const odd of [...cells.flatMap((cell) => [`${cell},1`, `1,${cell}`]), '1', '1,2,3']) {
    for (let above = 0; above < 9; above++) {
      const text = `${'1,234\n'.repeat(above)}${odd}\n${'5678,90\n'.repeat(13)}`;
      const inputs = [csv({ a: t.int, b: t.numeral.optional() }), layout, text];
      const { found, fast } = read(...inputs, true);
      expect(found).toEqual(read(...inputs, false).found);
      expect(fast).toBeGreaterThanOrEqual(above + 12);
    }
  }
});

test('whole lines', () => {
  holds(
    fc.tuple(
      types.map((type) => lines(type)),
      styles.map((style) => ({ format: 'lines', style })),
      some(texts),
      lineEnds,
    ),
    2,
  );
});

test('JSON fields', () => {
  const values = fc.oneof(
    texts,
    texts.map((text) => JSON.stringify(text)),
    fc.constantFrom('null', 'true', '[1]', '{}', '"a\\nb"', '0', '1E2'),
  );
  const row = fc
    .tuple(values, values, fc.nat(9))
    .map(
      ([a, b, how]) =>
        [`{"a":${a}}`, ` {"a":${a},"b":{"c":${b}}}`, `{"\\u0061":${a}}`, '', '[1]'][how] ?? `{"b":{"c":${b}},"a":${a}}`,
    );
  const formats = fc.tuple(types, types).map(([a, c]) => jsonl({ a, 'b.c': c }));
  holds(
    fc.tuple(
      formats,
      styles.map((style) => ({ format: 'jsonl', style })),
      some(row),
      lineEnds,
    ),
    3,
  );
});

test('the members that a map reads of undeclared JSON are those of the whole line', () => {
  const values = fc.oneof(
    texts,
    texts.map((text) => JSON.stringify(text)),
    fc.constantFrom('null', 'true', '[1]', '{"a":12345678901234567890}', '1e999', '"\\\\ud800"'),
    fc.constantFrom('"a\\nb"', '"\\u00e9"', '"\\ud83d\\ude00"', '"\\uD83D"', '["\\ude00"]'),
  );
  const member = fc.tuple(fc.constantFrom('a', 'a', 'é', 'é', 'other', '\\u0061'), values);
  const object = fc
    .array(member, { maxLength: 3 })
    .map((members) => `{${members.map(([name, value]) => `"${name}":${value}`)}}`);
  const row = fc.tuple(object, values, fc.nat(20)).map(([a, b, how]) => [b, ` ${a}`, a + a][how] ?? a);
  const layout = { format: 'jsonl', style: { nulls: ['a'] } };
  // A bad record has three parts.
  const seen = ({ found }) => found.map((entry) => (entry.length > 2 ? entry : [entry[0], entry[1]?.a, entry[1]?.é]));
  let fastRows = 0;
  const property = fc.property(some(row), lineEnds, (lineList, lineEnd) => {
    const text = `${lineList.join(lineEnd)}${lineEnd}`.repeat(lineList.length % 10 === 0 ? 150 : 1);
    const partial = read(jsonl(), layout, text, true, new Set(['a', 'é']));
    expect(seen(partial)).toEqual(seen(read(jsonl(), layout, text, false)));
    fastRows += partial.fast;
  });
  fc.assert(property, { seed: 5, numRuns: 150 });
  expect(fastRows).toBeGreaterThan(1000);
});

test.each([
  ['(row, emit) => emit(row.a, row\n.b + other.c)', ['a', 'b']],
  ['async function map({ a, b }, emit) { emit(a, b); }', ['a', 'b']],
  ['r => r.é + rr.b', ['é']],
  [`row => f(row?.a, row['b c'], row?.["it's"])`, ['a', 'b c', "it's"]],
  [`({ a: x, b = -1.5, 'c, d': y = 'e, f', }) => f(x, b, y)`, ['a', 'b', 'c, d']],
  ['row => { const { a,\n b: c } = row; const { d } = other; f(row.e); }', ['a', 'b', 'e']],
  ['row => { const { a, ...rest } = row; }', undefined],
  ['row => { const { a } = row[name]; }', undefined],
  ['row => { all = { a } = row; }', undefined],
  ['row => { all = { // const {\n a } = row; }', undefined],
  ['({ [name]: a }) => a', undefined],
  ['({ a: { b } }) => b', undefined],
  [`row => row['a' + b]`, undefined],
  [String.raw`row => row['a\tb']`, undefined],
  ['row => row ? .5 : 1', undefined],
  ['(row, emit) => emit(row)', undefined],
  ['(row, emit) => emit(row\u00a0)', undefined],
  ['(row, emit) => emit({ ...row }, row.a)', undefined],
  ['(row, emit) => emit(row[name])', undefined],
  ['(row, emit) => emit(row.hasOwnProperty("a"))', undefined],
  ['({ a, toString }, emit) => emit(a, toString)', undefined],
  ['({ a, ...rest }, emit) => emit(a, rest)', undefined],
  ['function (row) { f(arguments[0]); }', undefined],
  ['(row) => eval("ro" + "w")', undefined],
  ['(...args) => f(args)', undefined],
  ['((row) => row.a).bind(null)', undefined],
])('the columns that %s can read', (source, names) => {
  expect(namesRead(new Function(`return ${source}`)())).toEqual(names && new Set(names));
});

test.each([
  ['(line, emit) => { for (const word of line.words()) emit(word); }', true],
  ['l => { for (const a of l.words()) for (const b of l.words()) f(a, b); }', true],
  ['(line, emit) => { for (const word of line.words()) emit(word, line); }', false],
  ['(line, emit) => { for (const word of line.words()) emit(word, line.length); }', false],
  ['(line, emit) => { for (const word of line.words().slice(1)) emit(word); }', false],
  ['(line, emit) => emit(line.words())', false],
  ['(line, emit) => emit(// one of\n line.words())', false],
  ['function (line) { for (const word of line.words()) f(arguments); }', false],
  ['({ line }, emit) => { for (const word of line.words()) emit(word); }', false],
])('whether %s only loops over words', (source, expected) => {
  expect(loopsOverWords(new Function(`return ${source}`)())).toBe(expected);
});

test('dates and times, as ISO has them and nearly so', () => {
  const pair = (most) => fc.nat(most).map((number) => String(number).padStart(2, '0'));
  const usually = (usual, ...others) =>
    fc.oneof({ weight: 12, arbitrary: usual }, { weight: 1, arbitrary: fc.constantFrom(...others) });
  const mark = (usual, ...others) => usually(fc.constantFrom(...usual), ...others);
  const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));
  const year = fc.oneof(joined(pair(99), pair(99)), fc.constantFrom('0000', '1900', '1969', '2000', '2024', '20x4'));
  const day = joined(
    year,
    mark('-', '/', ''),
    usually(pair(13), '02', '1'),
    mark('-', '/'),
    usually(pair(32), '29', '3:'),
  );
  const fraction = fc.oneof(
    fc.constantFrom('', '.', '.120000', '.123000000', '.1230000000'),
    joined(mark('.', ','), digits(4)),
  );
  const zone = fc.oneof(
    fc.constantFrom('', '', 'Z', 'z', ' ', '+01', '+0100'),
    joined(mark('+-', ' '), pair(24), mark(':', ''), pair(60)),
  );
  const time = joined(
    day,
    mark('T ', 't', '_'),
    pair(24),
    mark(':', '.'),
    pair(60),
    mark(':', ''),
    pair(60),
    fraction,
    zone,
  );
  const cells = usually(fc.oneof(day, time), '', '20240131', '1700000000000', 'x');
  const timeTypes = fc.constantFrom(
    t.date,
    t.date.optional(),
    t.timestamp,
    t.timestamp.or(0),
    cell.instant(),
    cell.time,
  );
  const dateStyles = fc.record({
    dateOrder: fc.constantFrom(undefined, 'dmy', 'mdy'),
    epoch: fc.constantFrom(undefined, 's'),
  });
  const cases = fc.tuple(timeTypes, dateStyles, some(cells), lineEnds, fc.boolean());
  holds(
    cases.map(([a, style, texts, lineEnd, isJson]) =>
      isJson
        ? [jsonl({ a }), { format: 'jsonl', style }, texts.map((text) => JSON.stringify({ a: text })), lineEnd]
        : [lines(a), { format: 'lines', style }, texts, lineEnd],
    ),
    5,
  );
});

test('whole rows of undeclared JSON keep their members, and the order of those', () => {
  const values = fc.oneof(
    numbers,
    texts.map((text) => JSON.stringify(text)),
    fc.constantFrom('0', '0', 'null', 'true', '[1]', '{"a":12345678901234567890}', '"a\\nb"', '"\\uD83D"'),
  );
  const usual = ['a', 'é', '__proto__'];
  const names = fc.oneof(
    { weight: 3, arbitrary: fc.constant(usual) },
    { weight: 1, arbitrary: fc.array(fc.constantFrom(...usual, '', '\\u0061'), { maxLength: 4 }) },
    {
      weight: 1,
      arbitrary: fc.tuple(fc.nat(3), fc.constantFrom('', 'a')).map(([at, name]) => usual.toSpliced(at, 0, name)),
    },
  );
  const spaces = fc.constantFrom('', '', ' ', '   ');
  const row = fc
    .tuple(names, fc.array(values, { minLength: 4, maxLength: 4 }), spaces, spaces)
    .map(
      ([names, values, inside, after]) => `{${names.map((name, at) => `"${name}":${inside}${values[at]}`)}}${after}`,
    );
  const layout = { format: 'jsonl', style: {}, names: usual };
  const inOrder = ({ found }) => found.map(([line, row, ...rest]) => [line, Object.entries(row), ...rest]);
  let fastRows = 0;
  const property = fc.property(some(row), lineEnds, (lineList, lineEnd) => {
    const text = lineList.join(lineEnd);
    const fromVectors = read(jsonl(), { ...layout, isUniform: true }, text, true);
    expect(inOrder(fromVectors)).toEqual(inOrder(read(jsonl(), layout, text, false)));
    fastRows += fromVectors.fast;
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
  expect(fastRows).toBeGreaterThan(300);
});
