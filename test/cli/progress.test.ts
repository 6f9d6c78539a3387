import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { progressLine } from '../../lib/cli/progress.js';
import { BIN, mrstream, start } from '../support/cli.js';
import { pairs, site } from '../support/long-runs.js';

const MB = 2 ** 20;
const HALFWAY = {
  phase: 'map',
  step: 1,
  steps: 1,
  bytes: 500 * MB,
  totalBytes: 1000 * MB,
  elapsed: 5000,
  spilledRuns: 12,
};
const CLEAR = '\r\x1b[K';

test.each([
  [{}, 'map     [██████      ]  50%  500 MB  100 MB/s  5.0s left  12 spills'],
  [{ totalBytes: undefined, spilledRuns: 1 }, 'map     500 MB  100 MB/s  1 spill'],
  [{ bytes: 0, spilledRuns: 0 }, 'map     [            ]   0%  0 B'],
  [
    { phase: 'reduce', steps: 2, elapsed: 125_000 },
    'reduce 1/2  [██████      ]  50%  500 MB  4 MB/s  2m 5s left  12 spills',
  ],
])('the line says what is known: %o', (changes, line) => {
  expect(progressLine({ ...HALFWAY, ...changes }, '')).toBe(line);
});

test('off a terminal there is none, unless --progress asks for plain lines', async () => {
  const { cwd, flags } = site({ 'in.txt': pairs(6000) });
  const args = ['--job', 'sort', 'in.txt', ...flags];
  const [quiet, asked] = [await mrstream(args, { cwd }), await mrstream([...args, '--progress'], { cwd })];
  expect([quiet.stderr, asked.stdout]).toEqual(['', quiet.stdout]);
  expect(asked.stderr).toMatch(/^(map +\[.*\n)+(merge +\[.*\n)+(reduce +\[.*\n)+$/);
  expect(asked.stderr.split('\n').at(-2)).toContain('100%');
});

const hasScript = /util-linux/.test(spawnSync('script', ['--version']).stdout);
const SLOW_JOB = `export default {
  async map(line, emit, { params }) {
    const n = line.split('\\t')[1];
    if (n % 1000 === 0) { await new Promise((done) => setTimeout(done, 300)); console.log('at', n); }
    if (n === params.fail) throw 'boom';
    emit('lines', 1);
  },
  reduce: (_, ones) => ones.length,
};`;

/** Runs a command on a terminal. Gives the lines that were drawn and rubbed out, and those that stay. */
async function onTerminal(command) {
  const { cwd } = site({ 'in.txt': pairs(5000), 'job.mjs': SLOW_JOB });
  const line = `stty cols 50; ${command.replace('mrstream', `"${process.execPath}" "${BIN}" --job ./job.mjs -m 1M`)}`;
  const { stdout } = await start('script', ['-qec', line, '/dev/null'], {
    cwd,
    env: { TERM: 'xterm' },
    keepsStdinOpen: true,
  }).done;
  const rows = stdout.split('\r\n').map((row) => row.split(CLEAR));
  return {
    drawn: rows.flatMap((row) => row.slice(0, -1)).filter(Boolean),
    screen: rows.map((row) => row.at(-1)).sort(),
  };
}

const LOGS = ['', 'at 0', 'at 1000', 'at 2000', 'at 3000', 'at 4000'];

test.runIf(hasScript).each([
  ['mrstream in.txt', /^map +\[.{5}\] +\d+% .*B\/s/, 'lines\t5000'],
  ['mrstream in.txt --workers 2 | cat', /^map +\[/, 'lines\t5000'],
  ['cat in.txt | mrstream', /^map +[\d.]+ KB +[\d.]+ KB\/s$/, 'lines\t5000'],
  ['mrstream in.txt -D fail=4999', /^map +\[/, 'mrstream: in.txt:5000: map failed on "LAST": boom'],
])('on a terminal, `%s` draws a line that never mixes with logs, results or errors', async (command, pattern, last) => {
  const { drawn, screen } = await onTerminal(command);
  expect(drawn).toContainEqual(expect.stringMatching(pattern));
  expect(drawn.filter((line) => line.length >= 50 || !/^(map|merge|reduce) /.test(line))).toEqual([]);
  expect(screen).toEqual([...LOGS, last.replace('"LAST"', JSON.stringify(pairs(5000).split('\n').at(-2)))]);
});

test.runIf(hasScript)('--no-progress draws nothing on a terminal', async () => {
  expect(await onTerminal('mrstream in.txt --no-progress')).toEqual({ drawn: [], screen: [...LOGS, 'lines\t5000'] });
});
