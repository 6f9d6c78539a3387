import { join } from 'node:path';
import { csv, defineJob, jsonl, lookup, t } from 'mrstream';
import { expect, test } from 'vitest';
import { folder } from '../support/files.js';
import { asLines, jobFile, MODES, recordsOf, times } from '../support/jobs.js';

async function ask(format, rows, question) {
  const job = defineJob({
    sideInputs: { table: format },
    reducers: 0,
    map: (_, emit, { side }) => emit(question(side.table)),
  });
  return (await recordsOf(job, 'x\n', { sideInputs: { table: rows } }))[0];
}

test.each(MODES)('a lookup finds each of its rows and no other, %s', async (_, mode) => {
  const users = join(
    folder({ 'users.csv': `id,name\n${asLines(times(20_000, (i) => `u${2 * i},é${i}`))}` }),
    'users.csv',
  );
  const job =
    jobFile(`defineJob({ input: lines(t.bytes), sideInputs: { users: lookup(csv({ id: t.text, name: t.bytes }), { by: 'id' }) }, reducers: 0,
    map: (id, emit, { side }) => emit(side.users.get(id)?.name ?? '-') })`);
  expect(await recordsOf(job, asLines(times(40_000, (i) => `u${i}`)), { ...mode, sideInputs: { users } })).toEqual(
    times(40_000, (i) => (i % 2 ? '-' : `é${i / 2}`)),
  );
});

test('rows with one key stay in order, and a key may be several columns', async () => {
  const rows = [1, 2, 1, 1].map((n, at) => ({ at, a: 'x', n }));
  const format = lookup(csv({ at: t.int, a: t.text, n: t.int }), { by: ['a', 'n'] });
  expect(
    await ask(format, rows, (table) => [
      table.size,
      table.get(['x', 1]),
      table.getAll(['x', 1]),
      table.has(['x', 3]),
      table.getAll(['x', null]),
    ]),
  ).toEqual([4, rows[0], [rows[0], rows[2], rows[3]], false, []]);
});

test('undeclared rows may differ, and an empty lookup has nothing', async () => {
  const rows = [
    { id: 1, tags: ['a'] },
    { more: { b: null }, id: '1' },
  ];
  expect(await ask(lookup(jsonl(), { by: 'id' }), rows, (table) => [table.get(1), table.get('1')])).toEqual(rows);
  expect(await ask(lookup(jsonl(), { by: 'id' }), [], (table) => [table.size, table.has(1)])).toEqual([0, false]);
});

test('a key of the wrong type, or a column that is not there, is an error', async () => {
  await expect(ask(lookup(csv({ id: t.int }), { by: 'id' }), [], (table) => table.get('1'))).rejects.toThrow(
    'wrong key for the lookup: expected an integer, got "1"',
  );
  expect(() => lookup(csv({ id: t.int }), { by: 'di' })).toThrow('there is no column "di"');
  await expect(ask(lookup(jsonl(), { by: 'di' }), [{ id: 1 }], () => 1)).rejects.toThrow('there is no column "di"');
});
