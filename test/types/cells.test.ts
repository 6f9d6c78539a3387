import { csv, t } from 'mrstream';
import { expect, test } from 'vitest';
import { rowsOf } from '../support/tables.js';

const TYPES = { ...t, decimal: t.decimal(2), 'int.optional()': t.int.optional(), 'int.or(7)': t.int.or(7) };

async function cell(type, text, options) {
  const typed = /[,"]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  const [row] = await rowsOf(csv({ v: TYPES[type] }, options), `k,v\nx,${typed}\n`);
  return row.v;
}

test.each([
  ['int', ' 12 ', 12],
  ['int', '+5', 5],
  ['int', '1e3', 1000],
  ['int', '10.0', 10],
  ['int', '−4', -4],
  ['int', '1,234,567', 1234567],
  ['int', '1.234.567', 1234567],
  ['int', '12,34,567', 1234567],
  ['int', '1\u202f234', 1234],
  ['int', "1'234", 1234],
  ['int', '1,250', 1250, { decimal: '.' }],
  ['int', '1.250', 1250, { decimal: ',' }],
  ['decimal', '1,250', 1.25, { decimal: ',' }],
  ['decimal', '1,5', 1.5],
  ['decimal', '1.234,50', 1234.5],
  ['decimal', '1,234.50', 1234.5],
  ['decimal', '.5', 0.5],
  ['float', '-1.5E-3', -0.0015],
  ['numeral', '0.10', 0.1],
  ['bigint', '18446744073709551615', 18446744073709551615n],
  ['int.optional()', '', null],
  ['int.optional()', 'NULL', null],
  ['int.optional()', '\\N', null],
  ['int.or(7)', ' ', 7],
  ['text', 'NULL', 'NULL'],
  ['text', '007', '007'],
  ['text', '1E1', '1E1'],
  ['bool', 'Yes', true],
  ['bool', '0', false],
  ...['1981-09-28', '1981/9/28', '28.09.1981', '28/9/1981', '9/28/1981', '19810928', '28-SEP-1981', 'Sept 28, 1981']
    .concat('28th September 1981', 'Monday, September 28, 1981', '1981-Sep-28', '1981-09-28 00:00:00')
    .map((text) => ['date', text, '1981-09-28']),
  ['date', '03/04/2020', '2020-04-03', { dateOrder: 'dmy' }],
  ['date', '03/04/2020', '2020-03-04', { dateOrder: 'mdy' }],
  ['timestamp', '1970-01-01T01:00:00.5+01:00', 500],
  ['timestamp', '1/1/1970 12:01 AM', 60_000],
  ['timestamp', '02/Jan/1970:00:00:00 -0100', 90_000_000],
  ['timestamp', '1700000000000', 1700000000000],
])('t.%s reads %j', async (type, text, value, options) => {
  expect(await cell(type, text, options)).toBe(value);
});

test('t.numeral keeps digits that a number would lose', async () => {
  expect(String(await cell('numeral', '12,345,678,901,234,567,890.10'))).toBe('12345678901234567890.1');
});

test.each([
  ['int', '1,250', 'decimal'],
  ['int', '1.5', 'expected an integer, got "1.5"'],
  ['int', '', 'expected an integer, got nothing'],
  ['int', '0x10', 'expected an integer'],
  ['int', '1 2', 'expected an integer'],
  ['int', '9007199254740993', 'use t.bigint'],
  ['decimal', '1.234', 'at most 2 decimals'],
  ['decimal', '1.5', 'expected a number', { decimal: ',' }],
  ['float', 'NaN', 'expected a number'],
  ['float', '1e999', 'expected a number'],
  ['numeral', '1e200', 'a number below 10^150'],
  ['numeral', '1e999999999', 'out of range'],
  ['bool', 'maybe', 'expected true or false'],
  ['date', '03/04/2020', 'dateOrder'],
  ['date', '17-DEC-80', 'two-digit year'],
  ['date', '2021-02-29', 'expected a date'],
  ['date', '2021-02-28 10:00', 'no time of day'],
  ['timestamp', '2021-02-28 24:00', 'expected a timestamp'],
])('t.%s refuses %j', async (type, text, reason, options) => {
  await expect(cell(type, text, options)).rejects.toMatchObject({
    line: 2,
    column: 'v',
    reason: expect.stringContaining(reason),
  });
});

test.each([
  ['semicolons', 'k;v\na;1.250\n'],
  ['a decimal comma in another column', 'k\tv\na\t1.250\n1,5\t7\n'],
  ['hundreds that have no point', 'k\tv\na\t1.600\nb\t800\n'],
])('1.250 is not guessed at in a file with %s', async (_, text) => {
  await expect(rowsOf(csv({ v: t.float }), text)).rejects.toThrow(/^line 2: column "v": .*decimal/);
});

test.each([
  ['1,5', 1.5],
  ['1.234.567', 1234567],
])('%s in its own column settles that 1.250 is over a thousand', async (other, value) => {
  expect(await rowsOf(csv({ v: t.float }), `k\tv\na\t1.250\nb\t${other}\n`)).toEqual([{ v: 1250 }, { v: value }]);
});

test('1.250 is a decimal where nothing suggests otherwise', async () => {
  expect(await rowsOf(csv({ v: t.float }), 'k\tv\na\t1.250\nb\t80.500\n')).toEqual([{ v: 1.25 }, { v: 80.5 }]);
});
