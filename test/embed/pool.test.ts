import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createPool, mapReduce, readJob } from 'mrstream';
import { expect, onTestFinished, test } from 'vitest';
import { start } from '../support/cli.js';
import { folder, ROOT } from '../support/files.js';
import { asLines, jobFile, recordsOf, times } from '../support/jobs.js';

const LARGE = asLines(times(30_000, (i) => i));
const threads = (work = '') =>
  jobFile(
    `defineJob({ async map(line, emit) { ${work}; emit(threadId, 1); }, reduce: count })`,
    "import { threadId } from 'node:worker_threads';",
  );

function poolOf(workers) {
  const pool = createPool({ workers });
  onTestFinished(() => pool.close());
  return pool;
}

test('runs of any size use the same workers, and see a changed job file', async () => {
  const [pool, job] = [poolOf(2), threads()];
  const ids = async (input) => (await recordsOf(job, input, { pool, workers: 2, memory: '64K' })).map(([id]) => id);
  const both = await ids(LARGE);
  expect([both.length, await ids(LARGE)]).toEqual([2, both]);
  expect(both).toContain((await ids('a\n'))[0]);
  writeFileSync(fileURLToPath(job), "export default { map: (_, emit) => emit('changed', 1) };");
  expect(await ids('a\n')).toEqual(['changed']);
});

test('a run that waits for its input, or is long, does not hold up a short one', async () => {
  const pool = poolOf(1);
  const waiting = mapReduce(threads('for (const end = Date.now() + 1; Date.now() < end; );'), { pool, memory: '64K' });
  waiting.write(LARGE);
  expect(await recordsOf('wordcount', 'a a\n', { pool })).toEqual([['a', 2]]);
  expect(waiting.stats).toBeUndefined();
  waiting.destroy();
});

test.each([
  ['throws', "throw new Error('boom')", 'boom'],
  [
    'throws later',
    "setTimeout(() => { throw new Error('boom'); }); await new Promise((resolve) => setTimeout(resolve, 500))",
    'boom',
  ],
  ['exits', 'process.exit(3)', 'exited with code 3'],
  ['waits for ever', 'await new Promise(() => {})', 'nothing can settle'],
])('a job that %s does not spoil the pool', async (_, work, message) => {
  const pool = poolOf(1);
  await expect(recordsOf(threads(work), 'a\n', { pool })).rejects.toThrow(message);
  expect(await recordsOf('wordcount', 'a a\n', { pool })).toEqual([['a', 2]]);
});

// Node can deadlock with V8's compiler in a thread whose event loop has emptied, which is when it says `beforeExit`.
test("a worker's event loop does not empty while it waits for a task, or for its output to be taken", async () => {
  const job = jobFile(
    'defineJob({ reducers: 0, map: (line, emit) => emit([line, emptyings]) })',
    "let emptyings = 0; process.on('beforeExit', () => emptyings++);",
  );
  const stream = mapReduce(job, { pool: poolOf(1), workers: 1, memory: '64K' });
  stream.write(LARGE);
  const counts = new Set();
  for await (const [line, emptyings] of stream) {
    counts.add(emptyings);
    if (line % 10_000 === 0) await sleep(100);
    if (line === '20000') stream.end('last\n');
  }
  expect(counts).toEqual(new Set([0]));
});

test('a closed pool is refused, and an idle one lets the process end', async () => {
  const pool = poolOf(1);
  await pool.close();
  expect(() => mapReduce('wordcount', { pool })).toThrow('closed');
  const script =
    "const { createPool, readJob } = await import('mrstream'); console.log((await readJob('salary', { inputs: 'samples/emp.csv', pool: createPool() }).toArray()).length);";
  expect(await start(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT }).done).toMatchObject({
    code: 0,
    stdout: '3\n',
  });
});

test('a program that waits for ever on a run does not exit as a success', async () => {
  const cwd = folder({ input: `deptno,sal\n10,x\n${'10,5\n'.repeat(20_000)}` });
  const options = JSON.stringify({ inputs: join(cwd, 'input'), output: join(cwd, 'out'), workers: 2 });
  const script = `import { runJob } from 'mrstream'; await runJob('salary', { ...${options}, onBadRecord: () => new Promise(() => {}) });`;
  const { code } = await start(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT }).done;
  expect([code, readdirSync(cwd)]).toEqual([13, ['input']]);
});

test('readJob starts when it is read, and has stats', async () => {
  const inputs = join(folder(), 'late.txt');
  const records = readJob('wordcount', { inputs });
  await new Promise(setImmediate);
  writeFileSync(inputs, 'b a b\n');
  expect([await records.toArray(), records.stats.counters.mapInputRecords]).toEqual([
    [
      ['a', 1],
      ['b', 2],
    ],
    1,
  ]);
});
