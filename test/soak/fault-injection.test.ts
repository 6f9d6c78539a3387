import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { RunError, runJob } from 'mrstream';
import { expect, test } from 'vitest';
import { ioError, watchingFiles } from '../support/failing-fs.js';
import { readTree } from '../support/files.js';
import { pairs, recordCounts, site, sortedPairs } from '../support/long-runs.js';
import { seeded } from '../support/streams.js';

const OLD = { _SUCCESS: '', 'part-r-00000': 'old\n' };
const CODES = ['EIO', 'ENOSPC', 'EMFILE', 'EACCES'];

test.each([
  { hasOld: false, resume: false },
  { hasOld: true, resume: false },
  { hasOld: false, resume: true },
  { hasOld: true, resume: true },
])('each file operation fails in turn, and the run is right or fails cleanly: %o', async ({ hasOld, resume }) => {
  const input = pairs(resume ? 500 : 1300);
  const { cwd, tmpDir, at, options: usual, leftovers } = site({ 'in.txt': input });
  const options = { ...usual, reducers: 2, overwrite: hasOld, resume, rejects: at('rejects.jsonl') };
  const output = () => (existsSync(at('out')) ? readTree(at('out')) : undefined);
  const random = seeded(5);
  const runFailing = async (failing) => {
    rmSync(at('out'), { recursive: true, force: true });
    if (hasOld) mkdirSync(at('out'));
    for (const name of hasOld ? Object.keys(OLD) : []) writeFileSync(at(`out/${name}`), OLD[name]);
    const calls = [];
    const onCall = (operation, path, carryOut) => {
      if (calls.push(`${operation} ${path}`) !== failing) return carryOut();
      // A descriptor is gone even if closing it fails.
      if (operation === 'close') carryOut();
      throw ioError(CODES[Math.floor(random() * CODES.length)], operation);
    };
    return { calls, ...(await watchingFiles([cwd, tmpDir], onCall, () => runJob('sort', options))) };
  };

  const clean = await runFailing(0);
  const expected = output();
  expect(expected['part-r-00000'] + expected['part-r-00001']).toBe(sortedPairs(input));
  expect(clean.result.counters.spilledRuns).toBeGreaterThan(0);

  let failures = 0;
  for (let failing = 1; failing <= clean.calls.length; failing++) {
    const { result, calls, stillOpen } = await runFailing(failing);
    const where = `call ${failing}: ${calls[failing - 1]}`;
    let stats = result;
    expect(stillOpen, where).toEqual([]);
    if (result instanceof Error) {
      failures++;
      expect(result, `${where}: ${result.stack}`).toBeInstanceOf(RunError);
      expect(result.message, where).toMatch(/^cannot [^\n]+ \(E[A-Z]+\)[^\n]*$/);
      expect(output(), where).toEqual(hasOld ? OLD : undefined);
      if (!resume) expect(leftovers(), where).toEqual([]);
      stats = resume ? await runJob('sort', options) : undefined;
    }
    if (!stats) continue;
    expect(output(), where).toEqual(expected);
    expect(recordCounts(stats), where).toEqual(recordCounts(clean.result));
    expect(leftovers(), where).toEqual([]);
  }
  expect(failures).toBeGreaterThan(clean.calls.length / 2);
});

test.each([false, true])(
  'a scratch file that is cut, changed or removed fails the run (compressed: %s)',
  async (compressSpills) => {
    const input = pairs(6000);
    const random = seeded(9);
    const flip = (path) => {
      const bytes = readFileSync(path);
      // The last tenth is the index, which not every merge reads.
      bytes[Math.floor(random() * 0.8 * bytes.length)] ^= 1 << Math.floor(random() * 8);
      writeFileSync(path, bytes);
    };
    const cut = (path) => truncateSync(path, Math.floor(random() * 0.8 * statSync(path).size));
    const { tmpDir, options, at, leftovers } = site({ 'in.txt': input });
    for (const damage of [rmSync, ...Array(5).fill(cut), ...Array(20).fill(flip)]) {
      let isDamaged = false;
      const onProgress = ({ phase }) => {
        if (phase === 'map' || isDamaged) return;
        const scratch = `${tmpDir}/${readdirSync(tmpDir)[0]}`;
        damage(`${scratch}/${readdirSync(scratch)[0]}`);
        isDamaged = true;
      };
      const failure = await runJob('sort', { ...options, compressSpills, onProgress }).catch((error) => error);
      // Deflate has bits that mean nothing.
      if (compressSpills && damage === flip && !(failure instanceof Error)) {
        expect(readTree(at('out'))['part-r-00000']).toBe(sortedPairs(input));
        rmSync(at('out'), { recursive: true });
        continue;
      }
      expect(failure.message).toMatch(
        damage === rmSync ? /^cannot read the scratch file .*ENOENT/ : /is cut short or corrupted$/,
      );
      expect([existsSync(at('out')), leftovers()]).toEqual([false, []]);
    }
  },
);

test.each([
  ['vanishes', (path) => rmSync(path), /^cannot read .*b\.txt: no such file or directory/],
  ['is cut', (path) => truncateSync(path, 100), /b\.txt was cut short while it was being read$/],
])('an input that %s during the run fails it', async (_, change, message) => {
  const { at, options, leftovers } = site({ 'in/a.txt': pairs(6000), 'in/b.txt': pairs(6000) });
  let isChanged = false;
  const onProgress = () => {
    if (!isChanged) change(at('in/b.txt'));
    isChanged = true;
  };
  await expect(runJob('sort', { ...options, inputs: at('in'), onProgress })).rejects.toThrow(message);
  expect([existsSync(at('out')), leftovers()]).toEqual([false, []]);
});
