import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { runJob } from 'mrstream';
import { expect, test } from 'vitest';
import { divideMemory } from '../../lib/sort/budget.js';
import { leastWindow } from '../../lib/sort/cursor.js';
import { planPass } from '../../lib/sort/merge.js';
import { newOwner } from '../../lib/storage/owner.js';
import { watchingFiles } from '../support/failing-fs.js';
import { readTree } from '../support/files.js';
import { pairs, site, sortedPairs } from '../support/long-runs.js';

const INPUT = pairs(30_000);

function statsUnder(directory) {
  return readdirSync(directory, { recursive: true }).map((name) => statSync(join(directory, name)));
}

/** Sorts the input, and gives the most that was ever on disk, and all that was written. */
async function scratchUse(more) {
  const { tmpDir, at, options } = site({ 'in.txt': INPUT });
  let [peak, written] = [0, 0];
  const onCall = (operation, _, carryOut) => {
    const result = carryOut();
    if (operation !== 'write') return result;
    written += result;
    peak = Math.max(
      peak,
      statsUnder(tmpDir).reduce((total, { size }) => total + size, 0),
    );
    return result;
  };
  await watchingFiles([tmpDir], onCall, () => runJob('sort', { ...options, ...more }));
  expect(readTree(at('out'))['part-r-00000']).toBe(sortedPairs(INPUT));
  return { peak, written };
}

test('merged runs are deleted as the merge goes, and compressed spills take less room', async () => {
  const [plain, compressed] = [await scratchUse({}), await scratchUse({ compressSpills: true })];
  expect(plain.peak).toBeLessThan(plain.written * 0.7);
  expect(compressed.peak).toBeLessThan(plain.peak * 0.7);
});

test.each([{}, { workers: 2 }, { resume: true }])('scratch files are private to the user: %o', async (more) => {
  const { tmpDir, at, options, leftovers } = site({ 'in.txt': pairs(6000) });
  const modes = new Set();
  const onProgress = ({ phase }) => {
    if (phase !== 'commit') return;
    modes.add(`staging ${(statSync(at(leftovers().at(-1))).mode & 0o777).toString(8)}`);
  };
  const onRuns = ({ phase, bytes }) => {
    if (phase !== 'reduce' || bytes > 0) return;
    for (const stats of statsUnder(tmpDir))
      modes.add(`${stats.isFile() ? 'file' : 'directory'} ${(stats.mode & 0o777).toString(8)}`);
  };
  await runJob('sort', { ...options, ...more, onProgress: (progress) => onRuns(progress) ?? onProgress(progress) });
  expect([...modes].sort()).toEqual(['directory 700', 'file 600', 'staging 700']);
});

test('a job that fits in memory needs no scratch directory, and one that spills says when it has none', async () => {
  const { at, options } = site({ 'in.txt': pairs(6000) });
  const nowhere = { ...options, tmpDir: at('missing') };
  await expect(runJob('sort', nowhere)).rejects.toThrow(
    `cannot write scratch files in ${at('missing')}: no such file or directory (ENOENT). Choose another place with \`tmpDir\``,
  );
  expect((await runJob('sort', { ...nowhere, memory: '16M' })).counters.spilledRuns).toBe(0);
});

test.runIf(process.platform === 'linux')('only directories whose owner is known to be gone are swept', async () => {
  const { tmpDir, options } = site({ 'in.txt': 'a\n' });
  const [machine, pid, started, tail] = newOwner().split('-');
  const staying = [newOwner(), `00000000-4194305-1-${tail}`, 'notes'].map((owner) => `mrstream-${owner}`);
  const going = [`${machine}-4194305-1-${tail}`, `${machine}-${pid}-${started}1-${tail}`].map(
    (owner) => `mrstream-${owner}`,
  );
  for (const name of [...staying, ...going]) mkdirSync(join(tmpDir, name));
  await runJob('sort', options);
  expect(readdirSync(tmpDir).sort()).toEqual(staying.sort());
});

test.each([
  [2 ** 16, 1000, 1],
  [2 ** 23, 5000, 2],
  [2 ** 28, 20_000, 8],
])('merge passes keep runs in order, and end with few enough for %i bytes', (memory, count, ways) => {
  const budget = divideMemory(memory, ways);
  const ids = Array.from({ length: count }, (_, id) => id);
  let runs = ids.map((id) => ({ ids: [id], largestFrame: budget.frame }));
  for (let pass = planPass(runs, budget, ways); pass; pass = planPass(runs, budget, ways)) {
    expect(pass.length).toBeLessThan(runs.length);
    runs = pass.map((group) => ({ ...group[0], ids: group.flatMap((run) => run.ids) }));
  }
  expect(runs.flatMap((run) => run.ids)).toEqual(ids);
  expect(runs.length * leastWindow(runs[0])).toBeLessThanOrEqual(budget.sort / 2);
});
