// What the first release promised. test/fixtures/stored/1 is as that release wrote it, and is never made again.

import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import * as api from 'mrstream';
import * as testing from 'mrstream/testing';
import { describe, expect, test } from 'vitest';
import { parseArguments } from '../lib/cli/parse.js';
import { mrstream } from './support/cli.js';
import { folder, ROOT, readTree } from './support/files.js';
import { collect } from './support/streams.js';

const RELEASED = JSON.parse(readFileSync(join(ROOT, 'test/fixtures/released.json'), 'utf8'));
const STORED = join(ROOT, 'test/fixtures/stored/1');
const STARTS = { job: ['--job', 'j'], mapper: ['--mapper', 'm'], group: ['group'], sort: ['sort'], check: ['check'] };

test('every export is still there', () => {
  expect(Object.keys(api)).toEqual(expect.arrayContaining(RELEASED.exports));
  expect(Object.keys(testing)).toEqual(expect.arrayContaining(RELEASED.testing));
  expect(Object.keys(api.t)).toEqual(expect.arrayContaining(RELEASED.types));
});

test.each(Object.entries(RELEASED.flags))('--%s is still read', async (name, { takes, alias, of }) => {
  const isSwitch = takes === 'switch' || name === 'combiner';
  const value = isSwitch ? false : { text: '7', number: 7, list: ['7'] }[takes];
  const spellings = isSwitch
    ? [[`--no-${name}`]]
    : [[`--${name}`, '7'], [`--${name}=7`], ...(alias ? [[`-${alias}`, '7']] : [])];
  for (const command of of) {
    for (const words of spellings) {
      const invocation = await parseArguments([...STARTS[command], ...words]);
      expect([invocation.command, invocation.flags[name]]).toEqual([command, value]);
    }
  }
});

test('every option is still taken, with no warning', async () => {
  const home = folder({ 'in.csv': 'a\n1\n', points: '' });
  const resources = { memory: '1M', tmpDir: home, compressSpills: true, signal: new AbortController().signal };
  // biome-ignore format: a line for each kind
  const ofStages = {
    ...resources, reducers: 1, partitioner: 'total-order', seed: 1, params: {}, sideInputs: {}, combiner: true,
    skipBadRecords: true, onBadRecord() {}, maxBadRecords: 1, inputFormat: 'csv', delimiter: ',', header: true,
    requireNames: true, quote: true, decimal: '.', dateOrder: 'dmy', encoding: 'utf-8', maxRecordSize: '1M',
  };
  // biome-ignore format: a line for each kind
  const ofRuns = {
    ...ofStages, workers: 0, sampler: 'random', sampleRate: 1, samples: 1, sampleSplits: 1, onProgress() {},
    partitionFile: join(home, 'points'), savePartitionFile: join(home, 'saved'), rejects: join(home, 'bad'),
  };
  const ofOutput = { outputFormat: 'csv', outputDelimiter: ';', outputDecimal: ',' };
  const job = api.defineJob({ map: (line, emit) => emit(line, 1) });
  const streams = [
    api.mapReduce(job, { ...ofRuns, objectMode: true, inputs: {} }),
    api.externalSort({ ...resources, key: (a) => a, keyType: api.t.text, compare: () => 0, descending: true }),
    api.formatStage(job, { ...ofStages, ...ofOutput }),
  ];
  for (const stream of streams) await collect(['a'], stream);
  const files = { inputs: join(home, 'in.csv'), output: join(home, 'out'), outputBy: ['1'] };
  const stats = await api.runJob('wordcount', {
    ...ofRuns,
    ...ofOutput,
    ...files,
    overwrite: true,
    gzip: true,
    resume: true,
    onNotice() {},
  });
  expect([stats, ...streams].map((each) => (each.stats ?? each).warnings)).toEqual([{}, {}, {}, {}]);
});

describe('stored formats', () => {
  async function run(flags) {
    const cwd = folder();
    cpSync(STORED, cwd, { recursive: true });
    const { code, stdout, stderr } = await mrstream(flags.split(' '), { cwd });
    expect(code, stderr).toBe(0);
    return {
      stdout,
      read: (name) => readFileSync(join(cwd, name), 'utf8'),
      tree: (name) => readTree(join(cwd, name), 'latin1'),
    };
  }

  test('parts, split points, rejects and stats are written as they were', async () => {
    const { read, tree } = await run(
      '--job job.js pay.csv -r 3 --partitioner total-order --save-partition-file p --rejects r --stats s -o out',
    );
    expect([tree('out'), read('p'), read('r')]).toEqual([tree('parts'), read('points.txt'), read('rejects.jsonl')]);
    const stats = JSON.parse(read('stats.json'));
    const phases = Object.fromEntries(Object.keys(stats.phases).map((phase) => [phase, expect.any(Number)]));
    expect(JSON.parse(read('s'))).toMatchObject({ ...stats, phases });
  });

  test.each(['text', 'tsv', 'jsonl', 'json', 'excel-csv'])('%s parts are written as they were', async (format) => {
    const { tree } = await run(`--job job.js pay.csv -r 2 --skip-bad-records --output-format ${format} -o out`);
    expect(tree('out')).toEqual(tree(`parts-${format}`));
  });

  test('gzipped parts in folders are written as they were', async () => {
    const { tree } = await run('--job job.js pay.csv --skip-bad-records --output-by day --gzip -o out');
    const unzipped = (name) =>
      Object.entries(tree(name)).map(([file, bytes]) => [
        file,
        bytes && String(gunzipSync(Buffer.from(bytes, 'latin1'))),
      ]);
    expect(unzipped('out')).toEqual(unzipped('parts-by-day'));
  });

  test('stored split points cut the same parts', async () => {
    const { tree } = await run('--job job.js pay.csv --skip-bad-records --partition-file points.txt -o out');
    expect(tree('out')).toEqual(tree('parts'));
  });

  test.each([
    'parts',
    'parts-tsv',
    'parts-excel-csv',
    'parts-by-day',
    'parts-jsonl --input-format jsonl',
    'parts-json --input-format json',
  ])('%s can be read', async (input) => {
    expect((await run(`group --agg count,sum:total --output-format text ${input}`)).stdout).toBe('5\t14.25\n');
  });

  test('stored rejects can be read', async () => {
    expect((await run('group --by line,column --output-format text rejects.jsonl')).stdout).toBe('4\tamount\t1\n');
  });
});
