import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { defineJob, mapReduce, runJob } from 'mrstream';
import { folder, sample } from './files.js';
import { chunks, collect } from './streams.js';

export const HEADER = 'empno,ename,job,mgr,hiredate,sal,comm,deptno';
export const BARE = readFileSync(sample('emp.csv'), 'utf8');
export const EMP = `${HEADER}\n${BARE}`;
export const TOTALS = '10\t8750\n20\t10875\n30\t9400\n';

export const EMPLOYEES = BARE.trim()
  .split('\n')
  .map((line) => {
    const cells = line.split(',').map((cell) => (/^\d+$/.test(cell) ? Number(cell) : cell || null));
    return Object.fromEntries(HEADER.split(',').map((name, index) => [name, cells[index]]));
  });

export function toJsonLines(values) {
  return values.map((value) => `${JSON.stringify(value)}\n`).join('');
}

/** A job that passes each row on. */
export function copying(input, output) {
  return defineJob({ input, output, reducers: 0, map: (row, emit) => emit(row) });
}

/** The rows of some text, which arrives `size` bytes at a time. */
export function rowsOf(format, text, { size, ...options } = {}) {
  return collect(chunks(text, size), mapReduce(copying(format), options));
}

/** What a job writes for some files. Text or bytes stand for one file with no extension. */
export async function outputOf(job, contents, options = {}) {
  const files = typeof contents === 'string' || Buffer.isBuffer(contents) ? { input: contents } : contents;
  const place = folder(files);
  const written = [];
  const output = new Writable({
    write(chunk, _, done) {
      written.push(chunk);
      done();
    },
  });
  await runJob(job, { inputs: Object.keys(files).map((name) => join(place, name)), output, ...options });
  return Buffer.concat(written).toString();
}
