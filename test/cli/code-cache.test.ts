import { chownSync, cpSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { BIN, mrstream, shell, start } from '../support/cli.js';
import { folder, ROOT, sample } from '../support/files.js';
import { TOTALS } from '../support/tables.js';

const SALARY = ['--job', 'salary', sample('emp.csv')];
const IS_ROOT = process.getuid?.() === 0;
const NOBODY = 65534;

const filesIn = (directory) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
const entryIn = (cache, name) => filesIn(cache).find((path) => path.endsWith(name));
const inodes = (cache) => filesIn(cache).map((path) => statSync(path).ino);

async function runWith(XDG_CACHE_HOME, { bin = BIN, args = SALARY, env = {} } = {}) {
  const { stdout, stderr } = await start(process.execPath, [bin, ...args], { env: { XDG_CACHE_HOME, ...env } }).done;
  return stdout + stderr;
}

function installed() {
  const home = folder();
  for (const name of ['bin', 'dist', 'package.json'])
    cpSync(join(ROOT, name), join(home, name), { recursive: true, filter: (path) => !path.endsWith('types') });
  return { home, bin: join(home, 'bin', 'mrstream.js') };
}

test('the first run fills the cache, and the next only reads it', async () => {
  const cache = folder();
  expect(await runWith(cache)).toBe(TOTALS);
  const first = inodes(cache);
  expect(entryIn(cache, 'core.cjs')).toBeDefined();
  expect(await runWith(cache)).toBe(TOTALS);
  expect(inodes(cache)).toEqual(first);
});

test('first runs side by side agree, and leave only whole entries', async () => {
  const cache = folder();
  expect(await Promise.all([1, 2, 3, 4].map(() => runWith(cache)))).toEqual(Array(4).fill(TOTALS));
  expect(filesIn(cache).filter((path) => !path.endsWith('.cjs'))).toEqual([]);
});

test('an entry that was cut short is made again', async () => {
  const cache = folder();
  await runWith(cache);
  const entry = entryIn(cache, 'core.cjs');
  const { size } = statSync(entry);
  truncateSync(entry, size - 1000);
  expect([await runWith(cache), await runWith(cache)]).toEqual([TOTALS, TOTALS]);
  expect(statSync(entry).size).toBeGreaterThan(size - 1000);
});

test('a file that has changed, but not in length, is compiled again', async () => {
  const [cache, { home, bin }] = [folder(), installed()];
  expect(await runWith(cache, { bin, args: [] })).toContain('say what to run');
  const main = join(home, 'dist', 'cli-main.cjs');
  writeFileSync(main, readFileSync(main, 'utf8').replace('say what to run', 'SAY WHAT TO RUN'));
  expect(await runWith(cache, { bin, args: [] })).toContain('SAY WHAT TO RUN');
});

test("after another install has used the cache, an error still shows only the job's frames", async () => {
  const cache = folder();
  const job = join(folder({ 'job.js': "export default { map() { throw new Error('oops'); } };" }), 'job.js');
  await runWith(cache, installed());
  expect(await runWith(cache, { args: ['--job', job, sample('emp.csv')] })).toMatch(/oops\n +at .*job\.js:1:\d+\)\n$/);
});

test('the command runs where there can be no cache', async () => {
  expect(await runWith(join(folder(), 'missing'))).toBe(TOTALS);
  expect(await runWith(folder({ mrstream: 'a file' }))).toBe(TOTALS);
  const cache = folder();
  const limited = await shell(`ulimit -f 1; mrstream ${SALARY.join(' ')}`, { env: { XDG_CACHE_HOME: cache } });
  expect([limited.stdout + limited.stderr, filesIn(cache)]).toEqual([TOTALS, []]);
});

test("Node's own switch turns the cache off", async () => {
  const cache = folder();
  expect(await runWith(cache, { env: { NODE_DISABLE_COMPILE_CACHE: '1' } })).toBe(TOTALS);
  expect(readdirSync(cache)).toEqual([]);
});

test.runIf(IS_ROOT)("another user's entries are not run, and nothing is put in their directory", async () => {
  const [cache, theirs] = [folder(), folder()];
  await runWith(cache);
  const entry = entryIn(cache, 'core.cjs');
  for (const path of [entry, theirs]) chownSync(path, NOBODY, NOBODY);
  expect([await runWith(cache), await runWith(theirs)]).toEqual([TOTALS, TOTALS]);
  expect([statSync(entry).uid, readdirSync(theirs)]).toEqual([0, []]);
});

test.each([[[]], [['--workers', '2']]])(
  "a job that finds the library by itself gets the command's copy %j",
  async (flags) => {
    const url = JSON.stringify(pathToFileURL(join(ROOT, 'dist', 'index.js')));
    const source = `const url = ${url};
    const { defineJob, sum, t } = await import(url);
    export default defineJob({ key: t.text, value: t.int, map: (line, emit) => emit(line, 1), reduce: sum });`;
    const job = join(folder({ 'job.js': source }), 'job.js');
    const { stdout, stderr } = await mrstream(['--job', job, ...flags], { input: 'a\n'.repeat(1e6) });
    expect(stdout + stderr).toBe('a\t1000000\n');
  },
);
