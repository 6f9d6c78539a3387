import { gzipSync } from 'node:zlib';
import { csv, jsonl, t } from 'mrstream';
import { describe, expect, test } from 'vitest';
import { BARE, EMP, EMPLOYEES, HEADER, outputOf, rowsOf, TOTALS, toJsonLines } from '../support/tables.js';

const eachCell = (change) => (text) => text.replace(/.+/g, (line) => line.split(',').map(change).join(','));
const salaries = (change, delimiter) => (text) =>
  text.replace(/.+/g, (line) =>
    line
      .split(',')
      .map((cell, i) => (i === 5 && cell !== 'sal' ? change(cell) : cell))
      .join(delimiter),
  );

const ANY_TEXT = [
  ['as it is', (text) => text],
  ['with a BOM', (text) => `\uFEFF${text}`],
  ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['with CR', (text) => text.replaceAll('\n', '\r')],
  ['with no last line break', (text) => text.trimEnd()],
  ['with blank lines', (text) => `\n${text.replaceAll('\n', '\n \n')}\n`],
  ['gzipped', (text) => gzipSync(text)],
  ['as two gzip members', (text) => Buffer.concat([gzipSync(text.slice(0, 99)), gzipSync(text.slice(99))])],
  ['in UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'), { encoding: 'utf-16le' }],
  ['in windows-1252', (text) => Buffer.from(text.replace('KING', 'KÖNIG'), 'latin1'), { encoding: 'windows-1252' }],
];
const ANY_TABLE = [
  ...ANY_TEXT,
  ['with semicolons', (text) => text.replaceAll(',', ';')],
  ['with tabs', (text) => text.replaceAll(',', '\t')],
  ['with pipes', (text) => text.replaceAll(',', '|')],
  ['with colons', (text) => text.replaceAll(',', ':'), { delimiter: ':' }],
  ['under a sep= line', (text) => `sep=;\r\n${text.replaceAll(',', ';')}`],
  ['with every cell quoted', eachCell((cell) => `"${cell}"`)],
  ['with padded cells', eachCell((cell) => ` ${cell} `)],
  ['with padded, quoted cells', eachCell((cell) => ` "${cell}" `)],
  ['with a quoted line break', (text) => text.replace('KING', '"KING,\r\n""the"" boss"')],
  ['with a stray quote', (text) => text.replace('KING', 'KING 6\'2"')],
  ['with all-empty rows', (text) => text.replaceAll('\n', '\n,,,,,,,\n')],
  ['with trailing separators', (text) => text.replaceAll('\n', ',\n')],
  ['with NULL and \\N', (text) => text.replace(',,', ',NULL,').replaceAll(',,', ',\\N,')],
  ['with signs and exponents', salaries((cell) => `+${cell / 10}e1`, ',')],
  ['with decimal commas', salaries((cell) => `${cell},00`, ';')],
  ['with grouped thousands and cents', salaries((cell) => `"${cell.replace(/\B(?=\d{3}$)/, ',')}.00"`, ',')],
  ['with grouped thousands', salaries((cell) => cell.replace(/\B(?=\d{3}$)/, '.'), '\t'), { decimal: ',' }],
];
const WITH_HEADER = [
  ['with names in upper case', (text) => text.toUpperCase()],
  ['with columns reversed', (text) => text.replace(/.+/g, (line) => line.split(',').reverse().join(','))],
  ['with an extra column', (text) => text.replace(/^(?=.)/gm, 'note,')],
  ['under titles', (text) => `Staff, by department\nExported 2020-01-01\n\n${text}`],
  ['under a title padded with separators', (text) => `Staff,,,,,,,\n${text}`],
  ['with the header repeated', (text) => text.replace('7839,KING', `${HEADER}\n7839,KING`)],
  ['under a row of years', (text) => `1,2,3,4,5,2020,2020,8\n${text}`, { header: true }],
  ['with other names', (text) => text.replace(HEADER, 'a,b,c,d,e,f,g,h'), { header: true }],
];
const ANY_JSON = [
  ...ANY_TEXT,
  ['with numbers as text', (text) => text.replace(/:\s*(\d+)/g, ':"$1"')],
  ['with escaped names', (text) => text.replaceAll('"sal"', '"s\\u0061l"')],
  ['with nested extras', (text) => text.replaceAll('"job"', '"x":{"sal":[1,{"deptno":"},"}]},"job"')],
];
const COLUMNS = {
  empno: t.int,
  ename: t.skip,
  job: t.text,
  mgr: t.int.optional(),
  hiredate: t.date,
  sal: t.decimal(2),
  comm: t.int.or(0),
  deptno: t.int,
};
const ROWS = EMPLOYEES.map(({ ename: _, ...row }) => ({
  ...row,
  comm: row.comm ?? 0,
  hiredate: row.hiredate.replace(/\/(\d+)/g, (_, part) => `-${part.padStart(2, '0')}`),
}));

describe.each([
  ['emp.csv with no header', 'emp.csv', BARE, ANY_TABLE, csv(COLUMNS)],
  ['emp.csv with a header', 'emp.csv', EMP, [...ANY_TABLE, ...WITH_HEADER], csv(COLUMNS)],
  ['emp.jsonl', 'emp.jsonl', toJsonLines(EMPLOYEES), ANY_JSON, jsonl(COLUMNS)],
  ['emp.json', 'emp.json', JSON.stringify(EMPLOYEES, null, 2), ANY_JSON, jsonl(COLUMNS)],
])('%s', (_, name, text, forms, format) => {
  test.each(forms)('%s gives the same totals and rows', async (_, save, options) => {
    expect(await outputOf('salary', { [name]: save(text) }, options)).toBe(TOTALS);
    expect(await rowsOf(format, save(text), { size: 1, ...options })).toEqual(ROWS);
  });
});

test.each([
  ['emp.tsv', EMP.replaceAll(',', '\t')],
  ['emp.ndjson.gz', gzipSync(toJsonLines(EMPLOYEES))],
  ['EMP.JSON', JSON.stringify(EMPLOYEES)],
  ['lines.json', toJsonLines(EMPLOYEES)],
  ['long-lines.json', toJsonLines(EMPLOYEES.map((row, i) => ({ ...row, note: i ? '' : 'x'.repeat(70_000) })))],
  ['emp.csv', toJsonLines(EMPLOYEES), { inputFormat: 'jsonl' }],
  ['emp', JSON.stringify(EMPLOYEES), { inputFormat: 'json' }],
])('the format of %s comes from the flag, or else its extension', async (name, contents, options) => {
  expect(await outputOf('salary', { [name]: contents }, options)).toBe(TOTALS);
});

test('each of several files has its own header and format', async () => {
  const files = {
    'a.csv': 'sal,deptno\n1,10\n',
    'b.csv': 'DeptNo;x;Sal\n10;;2,5\n',
    'c.csv': '',
    'd.json': '[{"deptno":10,"sal":4}]',
  };
  expect(await outputOf('salary', files)).toBe('10\t7.5\n');
});

test.each([
  ['JSON with no extension', toJsonLines(EMPLOYEES), /input:1: .*inputFormat/],
  ['Latin-1', Buffer.from(EMP.replace('KING', 'KÖNIG'), 'latin1'), /input:10: .*encoding/],
  ['UTF-16 with a BOM', Buffer.from(`\uFEFF${EMP}`, 'utf16le'), /input:1: .*encoding/],
  ['UTF-16 with none', Buffer.from(EMP, 'utf16le'), /input:1: .*encoding/],
  ['a short row', EMP.replace('KING,', ''), /input:10: expected 8 fields, got 7$/],
  ['a long row', EMP.replace('KING', 'KING,JR'), /input:10: expected 8 fields, got 9$/],
  ['a misspelt header', EMP.replace('sal,', 'pay,'), /input:1: the header has no column "sal"/],
  ['a header below records', BARE + EMP, /input:15: .*look like data.*header/],
  ['a name twice', EMP.replace('comm', 'sal'), /input:1: the header has "sal" more than once/],
])('%s is refused with the cause', async (_, contents, message) => {
  await expect(outputOf('salary', contents)).rejects.toThrow(message);
});

test('two delimiters that fit equally well are not guessed between', async () => {
  await expect(rowsOf(csv(), 'a,b;c\n1,2;3\n')).rejects.toThrow('say which with `delimiter`');
});

test('text is trimmed only where the separators are padded', async () => {
  expect(await rowsOf(csv(), 'a,b\n x , y\n')).toEqual([{ a: ' x ', b: ' y' }]);
  expect(await rowsOf(csv(), 'a, b\n x , " y"\n')).toEqual([{ a: 'x', b: ' y' }]);
});

test('undeclared columns get distinct names', async () => {
  expect(await rowsOf(csv(), 'a,,a\n1,2,3\n')).toEqual([{ a: '1', 2: '2', a_2: '3' }]);
  expect(await rowsOf(csv(undefined, { header: false }), 'a,b\n')).toEqual([{ 1: 'a', 2: 'b' }]);
});

test('quote: false makes quotes plain text', async () => {
  expect(await rowsOf(csv(undefined, { quote: false }), 'a,b\n"x,"y" z\n')).toEqual([{ a: '"x', b: '"y" z' }]);
});

test('windows-1252 has its euro sign', async () => {
  expect(await rowsOf(csv(), Buffer.from('a\n\x80\n', 'latin1'), { encoding: 'windows-1252' })).toEqual([{ a: '€' }]);
});
