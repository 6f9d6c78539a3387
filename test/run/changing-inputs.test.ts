import { chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { runJob } from 'mrstream';
import { describe, expect, test } from 'vitest';
import { coresInQuota } from '../../lib/support/cores.js';
import { mrstream, shell } from '../support/cli.js';
import { folder, readTree } from '../support/files.js';
import { jobFile, MODES } from '../support/jobs.js';

const TEXT = `first\n${'old\n'.repeat(50_000)}`;

describe.each(MODES)('%s', (_, mode) => {
  function runWriting(flag, text) {
    const cwd = folder({ in: TEXT });
    const job = jobFile(
      `defineJob({ map(line, emit, { file }) { if (line === 'first') writeFileSync(file, ${text}, { flag: '${flag}' }); emit(line, 1); }, reduce: sum })`,
      "import { writeFileSync } from 'node:fs';",
    );
    return runJob(job, { inputs: join(cwd, 'in'), output: join(cwd, 'out'), ...mode }).then(() =>
      readFileSync(join(cwd, 'out/part-r-00000'), 'utf8'),
    );
  }

  test('an input that is rewritten in place fails the run', async () => {
    await expect(runWriting('r+', "'first\\n' + 'new\\n'.repeat(50_000)")).rejects.toThrow(
      'was changed while it was being read',
    );
  });

  test('a log that grows is read to its first size', async () => {
    expect(await runWriting('a', "'new\\n'.repeat(50_000)")).toBe('first\t1\nold\t50000\n');
  });
});

test('output into the input directory is not read back', async () => {
  const cwd = folder({ 'in/a.txt': TEXT });
  expect((await shell('ulimit -f 2000; mrstream cat --no-header -m 64K --workers 0 in > in/z.txt', { cwd })).code).toBe(
    0,
  );
  expect(readFileSync(join(cwd, 'in/z.txt'), 'utf8')).toBe(TEXT);
});

test('many workers and a pipe give no warning', async () => {
  expect(await shell('mrstream --job wordcount --workers 11 in | cat', { cwd: folder({ in: TEXT }) })).toMatchObject({
    stdout: 'first\t1\nold\t50000\n',
    stderr: '',
  });
});

test('--overwrite keeps the mode of the directory, and a folder has no control character in its name', async () => {
  const cwd = folder({ 'out/_SUCCESS': '' });
  chmodSync(join(cwd, 'out'), 0o700);
  await mrstream(['cat', '-o', 'out', '--overwrite', '--output-by', 'k'], { cwd, input: 'k\na\u009b\n' });
  expect([statSync(join(cwd, 'out')).mode & 0o777, Object.keys(readTree(join(cwd, 'out')))]).toEqual([
    0o700,
    ['_SUCCESS', 'k=a%9B/part-m-00000'],
  ]);
});

test('a failure to write the stats says that the output was committed', async () => {
  const result = await mrstream(['cat', '-o', 'out', '--stats', '/dev/full'], { cwd: folder(), input: 'k\na\n' });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('was committed') });
});

test("a container's quota counts as whole cores", () => {
  expect(['200000 100000\n', '150000\n 100000\n', 'max 100000\n', '-1\n 100000\n'].map(coresInQuota)).toEqual([
    2,
    2,
    Infinity,
    Infinity,
  ]);
});
