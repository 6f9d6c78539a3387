import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { ROOT, sample } from '../support/files.js';

const DATA = join(ROOT, '../shared/data/1brc');
const INPUTS = readdirSync(DATA).filter((name) => name.endsWith('.txt'));

test.each(INPUTS)("the 1BRC sample gives the challenge's result for %s", async (name) => {
  const expected = readFileSync(join(DATA, name.replace(/txt$/, 'out')), 'utf8');
  for (const flags of [[], ['--memory', '64K', '--workers', '2']]) {
    const result = await mrstream(['--job', sample('1brc.ts'), join(DATA, name), ...flags]);
    expect(result).toMatchObject({ code: 0, stdout: expected, stderr: '' });
  }
});
