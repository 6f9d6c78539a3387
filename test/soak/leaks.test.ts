import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { start } from '../support/cli.js';
import { ROOT } from '../support/files.js';
import { pairs, site, sortedPairs } from '../support/long-runs.js';

// In a process of its own, where nothing else opens or allocates, and which must end by itself.
const SCRIPT = `
import { readdirSync, readFileSync } from 'node:fs';
import { getEventListeners } from 'node:events';
import { Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { defineJob, runJob } from '${pathToFileURL(join(ROOT, 'dist/index.js'))}';

const { signal } = new AbortController();
const sink = new Writable({ write: (_chunk, _encoding, done) => done() });
const usual = { tmpDir: process.argv[2], memory: '64K' };
const failing = defineJob({ map: (line, emit) => emit(line, 1), reduce() { throw new Error('no'); } });
const ends = {};

function once(i) {
  const options = { ...usual, inputs: 'small.txt', output: sink, signal };
  if (i % 250 === 0) return runJob('sort', { ...options, inputs: 'in.txt', workers: 2 });
  if (i % 10 === 1) return runJob(failing, options);
  if (i % 10 === 2) return runJob('sort', { ...options, output: 'row', overwrite: true, resume: i % 20 === 2 });
  if (i % 10 !== 3) return runJob('wordcount', { ...options, memory: i % 2 ? '64K' : '256M' });
  const stopper = new AbortController();
  return runJob('sort', { ...options, signal: stopper.signal, onProgress: ({ phase }) => phase === 'reduce' && stopper.abort() });
}

async function inRow(count) {
  for (let i = 0; i < count; i++) {
    const end = await once(i).then(() => 'done', (error) => error.name);
    ends[end] = (ends[end] ?? 0) + 1;
  }
}

async function held() {
  for (let i = 0; i < 3; i++) { await setTimeout(20); gc(); }
  const listeners = [process, sink].map((emitter) => emitter.eventNames().map((name) => [String(name), emitter.listenerCount(name)]));
  const { heapUsed, external } = process.memoryUsage();
  const [descriptors, threads] = ['fd', 'task'].map((name) => readdirSync('/proc/self/' + name).length);
  return { handles: { descriptors, threads, listeners, aborts: getEventListeners(signal, 'abort').length }, memory: heapUsed + external };
}

await inRow(100);
const before = await held();
await inRow(1000);
const afterRow = await held();
await Promise.all(Array.from({ length: 20 }, (_, i) => runJob('sort', { ...usual, inputs: 'in.txt', output: 'out' + i, workers: i < 2 ? 2 : 0 })));
const outputs = [...new Set(Array.from({ length: 20 }, (_, i) => readFileSync('out' + i + '/part-r-00000', 'utf8')))];
console.log(JSON.stringify({ before, afterRow, afterAll: await held(), ends, outputs }));
`;

test.runIf(existsSync('/proc/self/task'))(
  '1,000 jobs in a row and 20 at once leak no descriptors, listeners, threads or memory',
  async () => {
    const { cwd, tmpDir, leftovers } = site({ 'in.txt': pairs(4000), 'small.txt': pairs(20), 'script.mjs': SCRIPT });
    const { code, stdout, stderr } = await start(process.execPath, ['--expose-gc', 'script.mjs', tmpDir], { cwd }).done;
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    const { before, afterRow, afterAll, ends, outputs } = JSON.parse(stdout);
    expect(ends).toEqual({ done: 880, JobError: 110, AbortError: 110 });
    expect(outputs).toEqual([sortedPairs(pairs(4000))]);
    expect([afterRow.handles, afterAll.handles]).toEqual([before.handles, before.handles]);
    expect(afterRow.memory - before.memory).toBeLessThan(3e6);
    expect(afterAll.memory - before.memory).toBeLessThan(20e6);
    expect(leftovers()).toEqual([]);
  },
);
