import { join } from 'node:path';
import { Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import * as api from 'mrstream';
import { folder } from './files.js';
import { chunks, collect } from './streams.js';

export const SPILLING = { memory: '64K' };
export const ON_WORKERS = { memory: '64K', workers: 2 };
// Starting workers takes longer than most tests do, so those of many modes share some.
const pool = api.createPool({ workers: 2 });
export const MODES = [
  ['in memory', { workers: 0 }],
  ['with spills', { ...SPILLING, workers: 0 }],
  ['on workers', { ...ON_WORKERS, pool }],
];

/** The URL of a job file that exports this expression, with all of mrstream in scope. */
export function jobFile(expression, preamble = '') {
  const source = `import { ${Object.keys(api)} } from 'mrstream';\n${preamble}\nexport default ${expression};\n`;
  return pathToFileURL(join(folder({ 'job.ts': source }), 'job.ts'));
}

/** The records that a job gives for some text, or for an array of rows, and the run's stats. */
export async function run(job, input, { chunk = 4096, ...options } = {}) {
  const objectMode = Array.isArray(input);
  const stream = api.mapReduce(job, { objectMode, ...options });
  const records = await collect(objectMode ? input : chunks(input, chunk), stream);
  return { records, stats: stream.stats, counters: stream.stats.counters };
}

export async function recordsOf(job, input, options) {
  return (await run(job, input, options)).records;
}

/** What a job prints for some text, or for `options.inputs`. */
export async function printed(job, text, options = {}) {
  const written = [];
  const output = new Writable({ write: (chunk, _encoding, done) => done(null, written.push(chunk)) });
  await api.runJob(job, { inputs: join(folder({ input: text ?? '' }), 'input'), output, ...options });
  return Buffer.concat(written).toString();
}

export function failureOf(promise) {
  return promise.then(
    () => Promise.reject(new Error('expected a failure')),
    (error) => error,
  );
}

export function times(length, make) {
  return Array.from({ length }, (_, index) => make(index));
}

export function asLines(rows) {
  return rows.map((row) => `${row}\n`).join('');
}

export function byBytes(a, b) {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

/** The values of each key, in input order. */
export function grouped(pairs) {
  const groups = new Map();
  for (const [key, value] of pairs) groups.get(key)?.push(value) ?? groups.set(key, [value]);
  return [...groups];
}
