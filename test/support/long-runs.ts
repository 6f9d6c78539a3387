// Inputs and jobs that are small, but that spill and merge at a budget of 64K.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { folder } from './files.js';
import { seeded } from './streams.js';

/** Lines of `key TAB number`, about 13 bytes each. */
export function pairs(count, { seed = 1, keys = count } = {}) {
  const random = seeded(seed);
  return Array.from({ length: count }, (_, i) => `k${Math.floor(random() * keys)}\t${i}\n`).join('');
}

/** What the built-in sort makes of them. */
export function sortedPairs(text) {
  const keyOf = (line) => line.slice(0, line.indexOf('\t'));
  return text
    .split(/(?<=\n)/)
    .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : Number(keyOf(a) > keyOf(b))))
    .join('');
}

/** A directory with these files, an empty one for scratch files, and the options of a run from `in.txt` to `out`. */
export function site(files) {
  const [cwd, tmpDir] = [folder(files), folder()];
  const at = (name) => join(cwd, name);
  return {
    cwd,
    tmpDir,
    at,
    options: { inputs: at('in.txt'), output: at('out'), tmpDir, memory: '64K' },
    flags: ['--tmp-dir', tmpDir, '--memory', '64K'],
    /** Scratch and staging directories. */
    leftovers: () => [...readdirSync(tmpDir), ...readdirSync(cwd).filter((name) => name.startsWith('.'))],
  };
}

/** The counters that do not depend on how the work was divided. */
export function recordCounts({ counters }) {
  return Object.fromEntries(
    Object.entries(counters).filter(([name]) => !/^(spilled|combine|resumed|reduceInputRecords)/.test(name)),
  );
}

export async function until(isMet) {
  while (!isMet()) await setTimeout(5);
}
