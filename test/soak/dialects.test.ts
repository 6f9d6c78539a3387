import fc from 'fast-check';
import { csv, t } from 'mrstream';
import { expect, test } from 'vitest';
import { rowsOf } from '../support/tables.js';

const COLUMNS = { name: t.text, amount: t.decimal(2).optional(), day: t.date.optional() };

const rows = fc.record({
  name: fc.string({ unit: fc.constantFrom(...'ab é,;|\t"\\#\n\'😀'), maxLength: 8 }).map((text) => `x${text}y`),
  amount: fc.option(fc.integer({ min: -999_999_999, max: 999_999_999 }).map((cents) => cents / 100)),
  day: fc.option(
    fc.integer({ min: 0, max: 30_000 }).map((days) => new Date(days * 86_400_000).toISOString().slice(0, 10)),
  ),
});

const dialects = fc.record({
  delimiter: fc.constantFrom(...',;\t|'),
  lineEnd: fc.constantFrom('\n', '\r\n', '\r'),
  quoting: fc.constantFrom('needed', 'all', 'escaped in quotes', 'escaped bare'),
  decimal: fc.constantFrom('.', ','),
  groups: fc.boolean(),
  currency: fc.constantFrom('', '$', '€'),
  dateOrder: fc.constantFrom(undefined, 'dmy', 'mdy'),
  empty: fc.constantFrom('', 'NULL', 'NA'),
  top: fc.constantFrom('', '\uFEFF', 'A title\n\n', 'name,amount,day\n'),
  hasComments: fc.boolean(),
  order: fc.shuffledSubarray(Object.keys(COLUMNS), { minLength: 3 }),
  encoding: fc.constantFrom(undefined, 'utf-16le'),
  size: fc.constantFrom(7, 4096),
});

function spelled({ name, amount, day }, { decimal, groups, currency, dateOrder, empty }) {
  const [whole, cents] = Math.abs(amount).toFixed(2).split('.');
  const digits = `${groups ? whole.replace(/\B(?=(\d{3})+$)/g, decimal === '.' ? ',' : '.') : whole}${decimal}${cents}`;
  const [y, m, d] = day?.split('-') ?? [];
  return {
    name,
    amount:
      amount === null
        ? empty
        : amount < 0 && currency
          ? `(${currency}${digits})`
          : `${amount < 0 ? '-' : currency}${digits}`,
    day: day === null ? empty : ({ dmy: `${d}/${m}/${y}`, mdy: `${m}/${d}/${y}` }[dateOrder] ?? day),
  };
}

function field(text, { delimiter, quoting }) {
  if (quoting === 'escaped bare') return text.replace(/[\\"\n]/g, '\\$&').replaceAll(delimiter, `\\${delimiter}`);
  if (quoting === 'escaped in quotes') return `"${text.replace(/[\\"]/g, '\\$&')}"`;
  return quoting === 'all' || /["\n]/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
}

test('a random table in a random dialect reads back as the same values', async () => {
  const property = fc.asyncProperty(
    fc.array(rows, { minLength: 1, maxLength: 30 }),
    dialects,
    async (table, dialect) => {
      const { delimiter, lineEnd, order, top, hasComments, encoding, dateOrder, size } = dialect;
      const lines = [order, ...table.map((row) => order.map((name) => spelled(row, dialect)[name]))].map(
        (cells) => cells.map((cell) => field(cell, dialect)).join(delimiter) + lineEnd,
      );
      const text = top + lines.join(hasComments ? `# "so, it's; said${lineEnd}` : '');
      const options = {
        size,
        encoding,
        dateOrder,
        null: 'NA',
        comment: hasComments ? '#' : undefined,
        escape: dialect.quoting.startsWith('escaped') ? '\\' : undefined,
        skipLines: top.startsWith('name') ? 1 : undefined,
      };
      expect(await rowsOf(csv(COLUMNS), Buffer.from(text, encoding), options)).toEqual(table);
    },
  );
  await fc.assert(property, { seed: 12, numRuns: 400 });
});
