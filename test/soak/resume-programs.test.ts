import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder, readTree } from '../support/files.js';
import { asLines, times } from '../support/jobs.js';

const FILES = {
  'l.csv': `k,v\n${asLines(times(20_000, (i) => `${i % 50},${i}`))}`,
  'r.csv': `k,w\n${asLines(times(50, (i) => `${i},w${i % 7}`))}`,
  'job.js': `import { csv, defineJob, lookup, sum, t } from 'mrstream';
    export default defineJob({
      input: csv({ k: t.int, v: t.int }),
      sideInputs: { r: lookup(csv({ k: t.int, w: t.text }), { by: 'k' }) },
      setup: () => process.env.FAIL_AT,
      concurrency: 4,
      async map({ k, v }, emit, { side, state }) { if (String(v) === state) throw new Error('cut'); emit(side.r.get(k).w, v); },
      reduce: sum,
      cleanup() {},
    });`,
};
// The command must be the same both times, so it is the time zone that makes the first attempt fail.
const WHERE = [
  '--where',
  "v !== '15008' || Intl.DateTimeFormat().resolvedOptions().timeZone === 'UTC' || JSON.parse('cut')",
];

test.each([
  [['--job', 'job.js', '--input', 'r=r.csv', 'l.csv']],
  [['cat', ...WHERE, '--limit', '19000', 'l.csv']],
  [['sort', ...WHERE, '--per', 'k', '--by', 'v:nr', '--limit', '2', 'l.csv']],
  [['group', ...WHERE, '--by', 'k', '--agg', 'p90:v', '--order', 'p90_v:r', 'l.csv']],
  [['join', ...WHERE, '--on', 'k', 'l.csv', 'r.csv']],
])('%j goes on from kept work, which a refused command leaves alone', async (args) => {
  const cwd = folder(FILES);
  const run = (output, env, ...more) =>
    mrstream([...args, '-m', '64K', '--workers', '2', '-o', output, ...more], {
      cwd,
      env: { TMPDIR: cwd, TZ: 'UTC', ...env },
    });
  await run('whole', {});
  expect((await run('out', { FAIL_AT: '15008', TZ: 'Europe/Oslo' }, '--resume')).code).toBe(1);
  writeFileSync(join(cwd, 'out'), '');
  expect((await run('out', {})).code).toBe(2);
  rmSync(join(cwd, 'out'));
  expect(await run('out', {}, '--resume', '--stats', 'stats.json')).toMatchObject({ code: 0, stderr: '' });
  expect(readTree(join(cwd, 'out'))).toEqual(readTree(join(cwd, 'whole')));
  expect(JSON.parse(readFileSync(join(cwd, 'stats.json'))).counters.resumedTasks).toBeGreaterThan(0);
});
