import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { csv } from 'mrstream';
import { expect, test } from 'vitest';
import { ROOT } from '../support/files.js';
import { rowsOf } from '../support/tables.js';

const DATA = join(ROOT, '../shared/data/csv-spectrum');

test.each(readdirSync(join(DATA, 'csvs')))('%s parses to its JSON', async (name) => {
  const expected = JSON.parse(readFileSync(join(DATA, 'json', name.replace(/csv$/, 'json')), 'utf8'));
  for (const size of [1, Infinity]) {
    expect(await rowsOf(csv(), readFileSync(join(DATA, 'csvs', name)), { size })).toEqual(expected);
  }
});
