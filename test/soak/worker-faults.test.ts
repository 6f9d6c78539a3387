import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { createPool, RunError, runJob } from 'mrstream';
import { expect, onTestFinished, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { steerWorkers, WORKER_OPERATIONS } from '../support/failing-workers.js';
import { ROOT, readTree } from '../support/files.js';
import { jobFile } from '../support/jobs.js';
import { pairs, recordCounts, site } from '../support/long-runs.js';
import { seeded } from '../support/streams.js';

const WATCH = `import { watchThisWorker } from ${JSON.stringify(join(ROOT, 'test/support/failing-workers.ts'))};
  watchThisWorker();`;
const INPUT = 'input: tsv({ k: t.text, n: t.int }), key: t.text';
const FAULTS_PER_OPERATION = 5;

const table = (rows, keys) => `k\tn\n${pairs(rows, { keys })}`;

/** Each has workers touch files in another way. */
const CASES = {
  'ranges of a plain file, spills and merges': {
    files: { 'in.tsv': table(9000, 9000) },
    job: `{ ${INPUT}, value: t.int, map: ({ k, n }, emit) => emit(k, n) }`,
  },
  'the same with resume': {
    files: { 'in.tsv': table(6000, 6000) },
    job: `{ ${INPUT}, value: t.int, map: ({ k, n }, emit) => emit(k, n) }`,
    resume: true,
  },
  'whole gzip files, and groups that a reducer reads back': {
    files: { 'a.tsv.gz': gzipSync(table(3000, 2)), 'b.tsv.gz': gzipSync(table(3000, 2)) },
    job: `{ ${INPUT}, value: t.int, map: ({ k, n }, emit) => emit(k, n), reduce: (_, ns) => [...ns].length }`,
  },
  'Parquet, and a median that sorts on disk': {
    files: { 'in.tsv': table(5000, 2) },
    job: `{ ${INPUT}, value: t.int, map: ({ k, n }, emit) => emit(k, n), reduce: median }`,
    isParquet: true,
  },
  'long records, and one call that emits more than is held': {
    files: { 'in.tsv': table(4000, 4000) },
    job: `{ ${INPUT}, value: t.text, map({ k, n }, emit) { for (let i = 0; n === 99 && i < 9; i++) emit(k, 'x'.repeat(2e5)); } }`,
  },
};

test.each(Object.keys(CASES))("a worker's file operation fails, and the run fails cleanly: %s", async (name) => {
  const { files, job: source, resume = false, isParquet } = CASES[name];
  const { cwd, tmpDir, at, options: usual, leftovers } = site(files);
  if (isParquet) await mrstream('cat --select k,n:n in.tsv --output-file in.parquet'.split(' '), { cwd });
  const workers = steerWorkers([cwd, tmpDir]);
  const pool = createPool({ workers: 2 });
  onTestFinished(() => pool.close());
  const inputs = (isParquet ? ['in.parquet'] : Object.keys(files)).map(at);
  const job = jobFile(`defineJob(${source})`, WATCH);
  const run = (operation, ordinal) => {
    rmSync(at('out'), { recursive: true, force: true });
    workers.arm(operation, ordinal);
    return runJob(job, { ...usual, memory: '256K', inputs, reducers: 2, resume, pool });
  };

  const clean = await run('open', 0);
  const expected = readTree(at('out'));
  const random = seeded(name.length);
  // How often an operation is called varies a little with timing, so the last calls are left out.
  const faults = WORKER_OPERATIONS.flatMap((operation) => {
    const count = Math.ceil(0.9 * workers.countOf(operation));
    const ordinals = Array.from({ length: FAULTS_PER_OPERATION }, (_, i) =>
      Math.ceil(((i + random()) * count) / FAULTS_PER_OPERATION),
    );
    return count === 0 ? [] : [...new Set([1, ...ordinals])].map((ordinal) => [operation, ordinal]);
  });

  let failures = 0;
  for (const [operation, ordinal] of faults) {
    const where = `${operation} ${ordinal}`;
    let result = await run(operation, ordinal).catch((error) => error);
    expect(result instanceof Error, where).toBe(workers.hasFailed());
    if (result instanceof Error) {
      failures++;
      expect(result.constructor, `${where}: ${result.stack}`).toBe(RunError);
      expect(result.message, where).toMatch(/^cannot [^\n]+ \(E[A-Z]+\)[^\n]*$/);
      expect(existsSync(at('out')), where).toBe(false);
      result = resume ? await run('open', 0) : undefined;
    }
    if (result) expect([readTree(at('out')), recordCounts(result)], where).toEqual([expected, recordCounts(clean)]);
    expect(leftovers(), where).toEqual([]);
    // A worker of a pool may still be leaving its task.
    await expect.poll(workers.openDescriptors, { message: where, interval: 5, timeout: 10_000 }).toBe(0);
  }
  expect(failures).toBeGreaterThan(faults.length / 2);
  await run('open', 0);
  expect(readTree(at('out'))).toEqual(expected);
});
