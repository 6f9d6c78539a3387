import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder } from '../support/files.js';
import { JOBS, latin1, testMisreads } from './misreads.js';

testMisreads(1, []);

test.each([
  ['a zip archive', 'PK\x03\x04\x14\0\0\0\0\0data.csv'],
  ['xlsx', 'PK\x03\x04\x14\0\0\0\0\0[Content_Types].xml'],
  ['an Arrow file', 'ARROW1\0\0\xff\xff\xff\xff'],
])('%s is refused as such, even when skipping', async (kind, bytes) => {
  const result = await mrstream(['group', '--skip-bad-records'], { input: latin1(bytes) });
  expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(kind) });
});

test('check finds a misspelt JSON field', async () => {
  const result = await mrstream(['check', '--job', 'misspelt.js'], { cwd: folder(JOBS), input: '{"origin":"a"}\n' });
  expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining('did you mean "origin"') });
});
