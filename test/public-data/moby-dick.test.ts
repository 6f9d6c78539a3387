import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { ROOT, sample } from '../support/files.js';

const BOOK = join(ROOT, '../shared/data/moby-dick/2701-0.txt');

test.each([[[]], [['--memory', '64K', '--workers', '2']]])('top words counts Moby-Dick with %j', async (flags) => {
  const { stdout } = await mrstream(['--job', sample('top-words.ts'), '--set', 'top=1000000', BOOK, ...flags]);
  const rows = stdout.trimEnd().split('\n');
  expect(rows.slice(0, 3)).toEqual(['the\t14715', 'of\t6742', 'and\t6517']);
  expect(rows).toContain('whale\t1245');
  expect(rows).toHaveLength(17_144);
  expect(rows.reduce((total, row) => total + Number(row.split('\t')[1]), 0)).toBe(222_148);
});
