// Common cells are read from their bytes. A no-break space after a cell sends it the long way, which must agree.
import { csv, t } from 'mrstream';
import { expect, test } from 'vitest';
import { times } from '../support/jobs.js';
import { seeded } from '../support/streams.js';
import { rowsOf } from '../support/tables.js';

const NUMBERS = ['12', '-7', '3.25', '3,25', '1,250', '1.250', '-0.5', '123456789012345', '0.12345678901234567', '1e3'];
const DAYS = ['2020-02-29', '1981/9/28', '0099-12-31', '2021-1-5', '2021-11-5'];
const INSTANTS = [
  '2020-01-31T23:59:59',
  '0042-01-31 12:00:00Z',
  '1969-12-31T12:34:56.7+05:30',
  '2020-02-29T00:00:00.123456789-11:00',
  '1700000000000',
  ...DAYS,
];
const STRAYS = '0123456789-/.,:TZ+x';

function mutations(cells) {
  const random = seeded(11);
  const below = (bound) => Math.floor(random() * bound);
  const mutated = (cell) => {
    const at = below(cell.length);
    return cell.slice(0, at) + STRAYS[below(STRAYS.length)].repeat(below(2)) + cell.slice(at + below(2));
  };
  return [...cells, ...times(4000, (i) => mutated(mutated(cells[i % cells.length])))];
}

async function readings(type, cells, options) {
  const refused = [];
  const text = `i\tv\n${cells.map((cell, i) => `${i}\t${cell}\n`).join('')}`;
  const format = csv({ i: t.int, v: type.optional() }, { delimiter: '\t', ...options });
  const rows = await rowsOf(format, text, { onBadRecord: ({ line }) => refused.push(line) });
  return { rows, refused };
}

test.each([
  ['int', t.int, NUMBERS],
  ['decimal', t.decimal(3), NUMBERS],
  ['decimal with a comma', t.decimal(3), NUMBERS, { decimal: ',' }],
  ['float', t.float, NUMBERS],
  ['float with a point', t.float, NUMBERS, { decimal: '.' }],
  ['date', t.date, DAYS],
  ['timestamp', t.timestamp, INSTANTS],
])('%s', async (_, type, seeds, options) => {
  const cells = mutations(seeds);
  const padded = cells.map((cell) => `${cell}\u00a0`);
  const [short, long] = [await readings(type, cells, options), await readings(type, padded, options)];
  const unsigned = ({ rows }) => rows.map(({ i, v }) => [cells[i], v === 0 ? 0 : v]);
  expect(unsigned(short)).toEqual(unsigned(long));
  expect(short.refused).toEqual(long.refused);
  expect(Math.min(short.rows.length, short.refused.length)).toBeGreaterThan(100);
});

test('instants agree with Date', async () => {
  const { rows } = await readings(t.timestamp, INSTANTS.slice(1, 4));
  expect(rows.map(({ v }) => new Date(v).toISOString())).toEqual([
    '0042-01-31T12:00:00.000Z',
    '1969-12-31T07:04:56.700Z',
    '2020-02-29T11:00:00.123Z',
  ]);
});
