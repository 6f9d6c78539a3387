import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { runJob } from 'mrstream';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, mrstream, start } from '../support/cli.js';
import { readTree } from '../support/files.js';
import { pairs, site, sortedPairs, until } from '../support/long-runs.js';

const OLD = { 'out/_SUCCESS': '', 'out/part-r-00000': 'old\n' };
const INPUT = pairs(20_000);

function begin(args, options) {
  const running = start(process.execPath, [BIN, ...args], options);
  onTestFinished(() => void running.child.kill('SIGKILL'));
  return running;
}

function expectOldAndClean({ at, leftovers }) {
  expect(readTree(at('out'))).toEqual({ _SUCCESS: '', 'part-r-00000': 'old\n' });
  expect(leftovers()).toEqual([]);
}

/** Once the map phase is over, each comparison takes a millisecond, so that the run would not end within the test. */
const SLOW_MERGE = `
import { existsSync, writeFileSync } from 'node:fs';
const pause = new Int32Array(new SharedArrayBuffer(4));
let isMerging = false;
export default {
  map: (line, emit) => emit(line, 1),
  compare(a, b) {
    if (!isMerging && existsSync('merging')) { isMerging = true; writeFileSync('slow', ''); }
    if (isMerging) Atomics.wait(pause, 0, 0, 1);
    return a < b ? -1 : Number(a > b);
  },
};`;

test.each([
  ['SIGINT', 130, '0'],
  ['SIGTERM', 143, '2'],
])('%s while waiting for input exits with %i, and leaves nothing (workers: %s)', async (signal, code, workers) => {
  const place = site(OLD);
  const args = ['--job', 'sort', '-o', 'out', '--overwrite', '--workers', workers, ...place.flags];
  const { child, done } = begin(args, { cwd: place.cwd, input: INPUT, keepsStdinOpen: true });
  await until(() => place.leftovers().length > 0);
  child.kill(signal);
  expect(await done).toMatchObject({ code, stdout: '', stderr: '' });
  expectOldAndClean(place);
});

test.each([
  ['SIGINT', 130, '2'],
  ['SIGTERM', 143, '0'],
])('%s in the middle of a merge exits with %i, and leaves nothing (workers: %s)', async (signal, code, workers) => {
  const place = site({ ...OLD, 'in.txt': pairs(8000), 'job.mjs': SLOW_MERGE });
  const args = [
    '--job',
    './job.mjs',
    'in.txt',
    '-o',
    'out',
    '--overwrite',
    '--progress',
    '--workers',
    workers,
    ...place.flags,
  ];
  const { child, done } = begin(args, { cwd: place.cwd });
  child.stderr.on('data', (text) => /100%/.test(text) && writeFileSync(place.at('merging'), ''));
  await until(() => existsSync(place.at('slow')));
  child.kill(signal);
  expect((await done).code).toBe(code);
  expectOldAndClean(place);
});

test('SIGINT ends a run whose workers loop for ever, and --resume keeps its work', async () => {
  const job = `import { writeFileSync } from 'node:fs';
    export default { map: (line, emit) => emit(line, 1), reduce() { if (process.env.LOOPS) { writeFileSync('looping', ''); for (;;); } return 1; } };`;
  const { cwd, at, flags, leftovers } = site({ 'in.txt': pairs(5000), 'job.mjs': job });
  const args = [
    '--job',
    './job.mjs',
    'in.txt',
    '-o',
    'out',
    '--resume',
    '--workers',
    '2',
    '--stats',
    'stats.json',
    ...flags,
  ];
  const { child, done } = begin(args, { cwd, env: { LOOPS: '1' } });
  await until(() => existsSync(at('looping')));
  const second = await mrstream(args, { cwd });
  expect(second).toMatchObject({ code: 1, stderr: `mrstream: another run (process ${child.pid}) is writing out\n` });
  child.kill('SIGINT');
  expect((await done).code).toBe(130);
  expect(await mrstream(args, { cwd })).toMatchObject({ code: 0, stderr: '' });
  const { counters } = JSON.parse(readFileSync(at('stats.json')));
  expect([counters.reduceOutputRecords, counters.resumedTasks > 0, leftovers()]).toEqual([5000, true, []]);
});

test('a named pipe is waited for, and SIGTERM ends the wait', async () => {
  const { cwd, at, flags, leftovers } = site({ 'in.txt': INPUT });
  execFileSync('mkfifo', [at('pipe')]);
  const waiting = async () => {
    const running = begin(['--job', 'sort', 'in.txt', 'pipe', ...flags], { cwd });
    await until(() => leftovers().length > 0);
    await setTimeout(400);
    return running;
  };
  const stopped = await waiting();
  stopped.child.kill('SIGTERM');
  expect([(await stopped.done).code, leftovers()]).toEqual([143, []]);
  const { done } = await waiting();
  await writeFile(at('pipe'), 'zebra\n');
  expect((await done).stdout).toBe(`${sortedPairs(INPUT)}zebra\n`);
});

test('what SIGKILL leaves is swept by a later run, but not while its owner lives', async () => {
  const { cwd, tmpDir, flags, options } = site({ 'in.txt': 'a\n' });
  const { child, done } = begin(['--job', 'sort', ...flags], { cwd, input: INPUT, keepsStdinOpen: true });
  await until(() => readdirSync(tmpDir).length > 0);
  const scratch = readdirSync(tmpDir);
  await runJob('sort', options);
  child.kill('SIGKILL');
  await done;
  expect(readdirSync(tmpDir)).toEqual(scratch);
  await runJob('sort', { ...options, overwrite: true });
  expect(readdirSync(tmpDir)).toEqual([]);
});

const FAULTS = [
  [
    'throws',
    "throw new Error('boom')",
    /^mrstream: stdin:\d+: map failed on "trouble": boom\n {4}at .*job\.mjs:\d+:\d+\)\n$/,
  ],
  ['exits', 'process.exit(0)', /^mrstream: (a worker|the job) exited with code 0 before its work was done\n$/],
  [
    'never settles',
    'return new Promise(() => {})',
    /^mrstream: the job is waiting for a promise that nothing can settle\n$/,
  ],
  [
    'throws later',
    "setTimeout(() => { throw new Error('late'); })",
    /^mrstream: (a worker failed|the job failed outside its calls): late\n {4}at .*job\.mjs:.*\n$/,
  ],
  [
    'emits after map returned',
    "setTimeout(() => emit('late', 1), 300)",
    /^mrstream: .*emit.*\n( {4}at .*job\.mjs:.*\n)?$/,
  ],
  [
    'runs out of heap',
    'for (const all = []; ; ) all.push(Array(1e5).fill(1))',
    /^mrstream: a worker ran out of heap; --memory does not cover .*\n$/,
  ],
];

test.each(
  FAULTS.flatMap((fault) =>
    (fault[0] === 'runs out of heap' ? ['2'] : ['0', '2']).map((workers) => [workers, ...fault]),
  ),
)(
  'with %s workers, a job that %s fails with one message while stdin is open and silent',
  async (workers, fault, trouble, message) => {
    const place = site({
      ...OLD,
      'job.mjs': `export default { map(line, emit) { if (line === 'trouble') { ${trouble}; } emit(line, 1); } };`,
    });
    const args = ['--job', './job.mjs', '-o', 'out', '--overwrite', '--workers', workers, ...place.flags];
    const input = `${pairs(5000)}trouble\n${pairs(400)}`;
    const env = { NODE_OPTIONS: '--max-old-space-size=64' };
    // The main thread cannot tell that a job is stuck for as long as it has input to wait for.
    const keepsStdinOpen = workers !== '0' || fault !== 'never settles';
    const { code, stderr } = await begin(args, { cwd: place.cwd, input, keepsStdinOpen, env }).done;
    expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
    expectOldAndClean(place);
  },
  20_000,
);

test('a bad record early in a pipe that then falls silent ends the run', async () => {
  const input = `1,A,B,1,1981-01-01,oops,0,10\n${'1,A,B,1,1981-01-01,5,0,10\n'.repeat(100_000)}`;
  const { code, stderr } = await begin(['--job', 'salary', '--no-header'], { input, keepsStdinOpen: true }).done;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^mrstream: stdin:1: column "sal"/)]);
}, 20_000);

test('a job in a worker may wait for a timer, or for a slow reader', async () => {
  const job = `export default { map: (line, emit) => emit(line, 1),
    async *reduce(key) { if (key.endsWith('000')) await new Promise((done) => setTimeout(done, 30)); yield key.padEnd(199); } };`;
  const { cwd, flags } = site({ 'in.txt': pairs(5000), 'job.mjs': job });
  const { child, done } = begin(['--job', './job.mjs', 'in.txt', '--workers', '2', ...flags], { cwd });
  child.stdout.pause();
  await setTimeout(1200);
  child.stdout.resume();
  const { code, bytes } = await done;
  expect([code, bytes.length]).toEqual([0, 1_000_000]);
});

test.each([
  ['--where', '(() => { for (;;); })()'],
  ['--where', '/^(a+)+$/.test(text)'],
  ['--let', "found=text.match('^(a+)+$')"],
  ['--pattern', '^(?<text>text|(a+)+|b)$'],
])(
  'SIGINT ends a table command whose %s %s never returns',
  async (...flag) => {
    // The head is read in the command's own thread, so the rows that take for ever come after it.
    const { cwd } = site({ 'in.csv': `text\n${'b\n'.repeat(40_000)}${`${'a'.repeat(60)}!\n`.repeat(150_000)}` });
    const { child, done } = begin(['group', '--by', 'text', ...flag, 'in.csv'], { cwd });
    await setTimeout(2000);
    child.kill('SIGINT');
    expect((await done).code).toBe(130);
  },
  20_000,
);
