// File operations that go on beside a run, or after a wait.

import fs, { existsSync, readFileSync, rmSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { RunError, runJob } from 'mrstream';
import { afterEach, expect, test, vi } from 'vitest';
import { ioError, watchingFiles } from '../support/failing-fs.js';
import { readTree } from '../support/files.js';
import { pairs, site } from '../support/long-runs.js';

const MB = 1 << 20;
const MESSAGE = /^cannot [^\n]+ \(EIO\)[^\n]*$/;

afterEach(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

/** The first handle that is opened fails at one operation. */
function failHandle(operation) {
  const { open } = fs.promises;
  vi.spyOn(fs.promises, 'open').mockImplementationOnce(async (...given) => {
    if (operation === 'open') throw ioError('EIO', operation);
    const handle = await open(...given);
    const original = handle[operation].bind(handle);
    handle[operation] = () => original().then(() => Promise.reject(ioError('EIO', operation)));
    return handle;
  });
  syncBuiltinESMExports();
}

const MEGABYTE_A_ROW = `export default { reducers: 0, map: (row, emit) => emit(row[0] === 'a' ? 'x'.repeat(${MB}) : row) };`;

test.each(['open', 'sync', 'close'])('a sync beside the run that fails at %s fails the run', async (operation) => {
  const { options, at, leftovers } = site({ 'in.txt': 'a\n'.repeat(70), 'job.mjs': MEGABYTE_A_ROW });
  failHandle(operation);
  await expect(runJob(at('job.mjs'), options)).rejects.toThrow(MESSAGE);
  expect([existsSync(at('out')), leftovers()]).toEqual([false, []]);
});

test('no checkpoint relies on a part whose sync has failed', async () => {
  // The first block gives enough for a sync beside the run, and the later ones lead to checkpoints.
  const { options, at } = site({ 'in.txt': 'a\n'.repeat(70) + 'b\n'.repeat(40_000), 'job.mjs': MEGABYTE_A_ROW });
  const run = () => runJob(at('job.mjs'), { ...options, workers: 0, resume: true });
  failHandle('sync');
  await expect(run()).rejects.toThrow(MESSAGE);
  expect((await run()).counters.resumedTasks ?? 0).toBe(0);
});

test.each(['open', 'read'])('a partition file that fails at %s is named', async (operation) => {
  const { at, options, leftovers } = site({ 'in.txt': pairs(50), points: 'k2\n' });
  vi.spyOn(fs, operation).mockImplementationOnce((...given) =>
    process.nextTick(given.at(-1), ioError('EIO', operation)),
  );
  await expect(runJob('sort', { ...options, partitionFile: at('points') })).rejects.toThrow(
    /^cannot read .*points.*EIO/,
  );
  expect([existsSync(at('out')), leftovers()]).toEqual([false, []]);
});

test.each([
  ['gzip parts', { gzip: true }],
  ['Parquet parts', { outputFormat: 'parquet' }],
  ['one file', { isFile: true }],
  ['one gzip file', { isFile: true, gzip: true }],
  ['one Parquet file', { isFile: true, outputFormat: 'parquet' }],
])('each file operation fails in turn, on the way to %s', async (_, { isFile, ...more }) => {
  const { cwd, tmpDir, at, options: usual, leftovers } = site({ 'in.txt': pairs(100) });
  const place = isFile ? { output: undefined, outputFile: at('out') } : { reducers: 3 };
  const options = { ...usual, memory: '8M', ...place, ...more };
  const output = () =>
    !existsSync(at('out')) ? undefined : isFile ? readFileSync(at('out')) : readTree(at('out'), null);
  const runFailing = async (failing) => {
    rmSync(at('out'), { recursive: true, force: true });
    const calls = [];
    const onCall = (operation, path, carryOut) => {
      if (calls.push(`${operation} ${path}`) !== failing) return carryOut();
      if (operation === 'close') carryOut();
      throw ioError('EIO', operation);
    };
    return { calls, ...(await watchingFiles([cwd, tmpDir], onCall, () => runJob('sort', options))) };
  };

  const clean = await runFailing(0);
  const expected = output();
  expect(clean.result.counters.reduceOutputRecords).toBe(100);
  for (let failing = 1; failing <= clean.calls.length; failing++) {
    const { result, calls, stillOpen } = await runFailing(failing);
    const where = `call ${failing}: ${calls[failing - 1]}`;
    if (result instanceof Error) {
      expect(result, `${where}: ${result.stack}`).toBeInstanceOf(RunError);
      expect(result.message, where).toMatch(MESSAGE);
    }
    const isCommitted = !(result instanceof Error) || result.message.includes('was committed');
    expect([output(), stillOpen, leftovers()], where).toEqual([isCommitted ? expected : undefined, [], []]);
  }
});
