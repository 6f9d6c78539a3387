import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { mapReduce } from 'mrstream';
import { describe, expect, test } from 'vitest';
import { folder } from '../support/files.js';
import { chunks, collect } from '../support/streams.js';

const TOTAL = 'key: t.text, value: t.int, map: (row, emit) => emit(row.k, row.v), reduce: sum';
const JOBS = {
  lines: 'map: (line, emit) => emit(line, 1), reduce: sum',
  csv: `input: csv({ k: t.text, v: t.int }), ${TOTAL}`,
  jsonl: `input: jsonl({ k: t.text, v: t.int }), ${TOTAL}`,
  sort: 'input: csv(), map: (row, emit) => emit(row.k, row.v)',
};

// Repeating the rows makes an input large enough for spills and workers.
describe.each([
  ['whole', 1, Infinity, {}],
  ['in 1-byte chunks', 1, 1, {}],
  ['with spills', 8000, 4099, { memory: '64K', workers: 0, combiner: false }],
  ['with spills and workers', 8000, 4099, { memory: '64K', workers: 2, combiner: false }],
])('%s', (_, times, size, settings) => {
  function run(name, text, options) {
    const source = `import { csv, defineJob, jsonl, sum, t } from 'mrstream'; export default defineJob({ ${JOBS[name]} });`;
    const job = pathToFileURL(join(folder({ 'job.mjs': source }), 'job.mjs'));
    return collect(chunks(text, size), mapReduce(job, { ...settings, ...options }));
  }

  test('a character cut by a chunk edge stays whole', async () => {
    expect(await run('lines', 'é\né\n'.repeat(times))).toEqual([['é', 2 * times]]);
  });

  test('line endings may be mixed', async () => {
    expect(await run('csv', `k,v\r\n${'a,1\na,2\r\n'.repeat(times)}`)).toEqual([['a', 3 * times]]);
  });

  test('a BOM is no part of the first name', async () => {
    expect(await run('csv', `\uFEFF"k",v\n${'a,1\na,0\n'.repeat(times)}`)).toEqual([['a', times]]);
  });

  test('quoted rows survive a sort', async () => {
    expect(await run('sort', `k,v\n${'b,"say ""hi"""\na,"x\ny"\n'.repeat(times)}`)).toEqual([
      ...Array(times).fill(['a', 'x\ny']),
      ...Array(times).fill(['b', 'say "hi"']),
    ]);
  });

  test('an open quote is an error that names its line', async () => {
    await expect(run('csv', `k,v\na,"1\n${'b,2\nb,2\n'.repeat(times)}`)).rejects.toMatchObject({
      name: 'DataError',
      line: 2,
    });
  });

  test('codes stay as they were typed', async () => {
    expect(await run('csv', `k,v\n${'010,1\n10,1\n08,1\n1E1,1\n'.repeat(times)}`)).toEqual(
      ['010', '08', '10', '1E1'].map((code) => [code, times]),
    );
  });

  test('a bad line is named, or kept aside', async () => {
    const text = '{"k":"a","v":1}\n{oops\n{"k":"a","v":2}\n'.repeat(times);
    await expect(run('jsonl', text)).rejects.toMatchObject({ name: 'DataError', line: 2 });
    const kept = [];
    expect(await run('jsonl', text, { onBadRecord: (bad) => kept.push(`${bad.line} ${bad.text}`) })).toEqual([
      ['a', 3 * times],
    ]);
    expect(kept).toEqual(Array.from({ length: times }, (_, i) => `${3 * i + 2} {oops`));
  });
});
