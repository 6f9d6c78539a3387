// Common cells are read from their bytes. A no-break space after a cell sends it the long way, which must agree.
import { csv, t } from 'mrstream';
import { expect, test } from 'vitest';
import { Writer } from '../../lib/bytes/writer.js';
import { DecimalType } from '../../lib/types/exact.js';
import { rescale, toNumeral } from '../../lib/types/numerals.js';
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
  ['bool', t.bool, ['true', 'FALSE', 'True', 'false', '1', '0', 'y', 'no', 'T']],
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

test.each([0, 2, 4, 9])('a computed number rounds to %i decimals as its printed digits do', (scale) => {
  const random = seeded(scale + 1);
  const type = new DecimalType(scale);
  const values = times(30_000, (i) => {
    const units = Math.floor((random() - 0.5) * 10 ** (1 + (i % 15)));
    return (units + [random(), 0.5, 0.499, 0.501, 0.4999999, 0][(i % 7) % 6]) / 10 ** scale;
  });
  const wrong = values.filter(
    (value) => BigInt(type.toUnits(value)) !== rescale(toNumeral(String(value)), scale).units,
  );
  expect(wrong).toEqual([]);
});

test('a short string is stored as Buffer would encode it', () => {
  const random = seeded(3);
  const characters = [...'a\0\r\x7f\x80é\u07ff\u0800€\ud7ff\ue000\uffff😀'];
  const texts = times(3000, (i) => times(i % 45, () => characters[Math.floor(random() * (1 + (i % 13)))]).join(''));
  const out = new Writer();
  expect(texts.map((text) => out.string(text))).toEqual(texts.map((text) => /[\0\r]/.test(text)));
  expect(out.bytes.subarray(0, out.at).equals(Buffer.from(texts.join('')))).toBe(true);
});
