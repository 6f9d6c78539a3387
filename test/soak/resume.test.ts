import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { defineJob, runJob } from 'mrstream';
import { expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { ioError, watchingFiles } from '../support/failing-fs.js';
import { readTree } from '../support/files.js';
import { pairs, recordCounts, site } from '../support/long-runs.js';
import { seeded } from '../support/streams.js';

const IMPORTS = "import { count, csv, defineJob, lines, steps, sum, t, tsv } from 'mrstream';";
const MAP = `map(line, emit, context) {
  const [key, n] = line.split('\\t');
  context.count('seen');
  if (n % 97 === 0) context.warn('a multiple of 97');
  if (n % 500 === 3) context.reject('unlucky');
  emit(key, Number(n));
}`;
const LISTING = `defineJob({ key: t.text, value: t.int, ${MAP},
  *reduce(key, values, context) { context.count('lists'); yield { tens: key.length, key, values: [...values].join() }; } })`;
const TOTALS = `defineJob({ key: t.text, value: t.int, ${MAP}, reduce: sum })`;
const MAP_ONLY = `defineJob({ reducers: 0, map(line, emit, context) { context.count('seen'); emit([line, context.offset]); } })`;
const SECOND =
  'defineJob({ map([key, total], emit) { emit(total % 1000, key); }, reduce: (_, keys) => [...keys].join() })';
const LAST_MAP = 'defineJob({ reducers: 0, map([key, total], emit) { emit([total, key]); } })';

const CASES = [
  ['a reducer', LISTING, { reducers: 3 }],
  ['a fold', TOTALS, { reducers: 2 }],
  ['workers', LISTING, { reducers: 3, workers: 2 }],
  ['map-only', MAP_ONLY, { outputFormat: 'json' }],
  ['steps', `steps(${TOTALS}, ${SECOND})`, { reducers: 2, partitioner: 'total-order' }],
  ['steps that end in a map', `steps(${TOTALS}, ${LAST_MAP})`, {}],
  ['total order', LISTING, { reducers: 4, partitioner: 'total-order', samples: 50, outputFormat: 'csv' }],
  ['an interval sampler', TOTALS, { reducers: 4, sampler: 'interval', compressSpills: true }],
  ['gzip', LISTING, { reducers: 3, gzip: true, outputFormat: 'json' }],
  ['folders', LISTING, { reducers: 2, outputBy: ['tens'], outputFormat: 'csv', gzip: true }],
];

function prepare(job, more = {}, files = {}) {
  const place = site({
    'job.mjs': `${IMPORTS}\nexport default ${job};\n`,
    'in/a.txt': pairs(3000, { keys: 1500 }),
    'in/b.txt': pairs(2000, { keys: 1500, seed: 2 }),
    ...files,
  });
  const { at, cwd, tmpDir } = place;
  const notices = [];
  const options = {
    ...place.options,
    inputs: at('in'),
    rejects: at('rejects'),
    resume: true,
    onNotice: (notice) => notices.push(notice),
    ...more,
  };
  const run = (changes = {}) => runJob(at('job.mjs'), { ...options, ...changes });
  return {
    ...place,
    options,
    notices,
    run,
    /** Takes what a run made out of the way of the next. */
    takeResult(stats) {
      const files = readTree(at('out'), 'latin1');
      rmSync(at('out'), { recursive: true });
      const { partitions, warnings } = stats;
      return {
        files,
        rejects: readFileSync(at('rejects'), 'utf8'),
        counts: recordCounts(stats),
        partitions: partitions.map(({ records, bytes }) => [records, bytes]),
        warnings,
      };
    },
    /** Fails the `nth` of the calls that `isCounted` picks, and gives how many there were. */
    async cutOff(nth, isCounted = (operation) => /^(write|rename|fsync|rm)/.test(operation)) {
      let calls = 0;
      const onCall = (operation, path, carryOut) => {
        if (isCounted(operation, path) && ++calls === nth) throw ioError('ENOSPC', operation);
        return carryOut();
      };
      return { ...(await watchingFiles([cwd, tmpDir], onCall, run)), calls };
    },
  };
}

const isCheckpoint = (operation, path) => operation === 'rename' && path.endsWith('checkpoint.next');
const isCommit = (operation, path) => operation === 'rename' && path.endsWith('parts');

/** Loaded before the command line. It kills its process at the nth call that changes a file, once work has been kept. */
const KILLER = `
const fs = require('node:fs');
let [calls, hasKept] = [0, false];
for (const name of ['writeSync', 'renameSync', 'fsyncSync', 'rmSync']) {
  const original = fs[name];
  fs[name] = (...args) => {
    if (hasKept && (++calls === Number(process.env.KILL_AT) || (name === 'renameSync' && args[0].endsWith('parts'))))
      process.kill(process.pid, 'SIGKILL');
    hasKept ||= name === 'renameSync' && args[0].endsWith('checkpoint.next');
    return original(...args);
  };
}
require('node:module').syncBuiltinESMExports();`;

function flagsOf(options) {
  return Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return name === 'inputs' ? [value] : name === 'onNotice' ? [] : value === true ? [flag] : [flag, String(value)];
  });
}

test.each(CASES.map((row, index) => [...row, index + 1]))(
  'a run that is killed at seeded points, or fails, resumes to the same bytes and counts: %s',
  async (_, job, more, seed) => {
    const { at, options, run, cutOff, takeResult, notices, leftovers } = prepare(job, more, { 'killer.cjs': KILLER });
    const expected = takeResult(await run({ resume: false }));
    const whole = await cutOff(0);
    expect(takeResult(whole.result)).toEqual(expected);
    const random = seeded(seed * 7919);
    const point = () => 1 + Math.floor(random() * whole.calls);

    for (const nth of [Math.ceil(point() / 3), point()]) {
      const env = { KILL_AT: String(nth), NODE_OPTIONS: `--require ${at('killer.cjs')}` };
      const { signal, stderr } = await mrstream(['--job', at('job.mjs'), ...flagsOf(options)], { env });
      expect({ signal, stderr, hasOutput: existsSync(at('out')) }).toEqual({
        signal: 'SIGKILL',
        stderr: '',
        hasOutput: false,
      });
    }
    const stats = await run();
    expect(stats.counters.resumedTasks).toBeGreaterThan(0);
    expect(takeResult(stats)).toEqual(expected);

    for (const nth of [point(), point(), whole.calls - 8]) {
      const { result } = await cutOff(nth);
      const resumed = result instanceof Error ? await run({ workers: more.workers && 0, memory: '96K' }) : result;
      expect(takeResult(resumed), `call ${nth}`).toEqual(expected);
    }
    expect({ notices, leftovers: leftovers() }).toEqual({ notices: [], leftovers: [] });
  },
);

test('a resumed run calls neither map nor reduce for finished work, and compresses no part twice', async () => {
  const job = `defineJob({ map(line, emit) { globalThis.calls++; emit(globalThis.calls, 1); }, reduce: () => globalThis.calls++ * 0 })`;
  const { run, cutOff, cwd } = prepare(job, { reducers: 3, gzip: true });
  globalThis.calls = 0;
  await cutOff(1, (operation, path) => operation === 'fsync' && path.endsWith('00002.gz'));
  expect(globalThis.calls).toBe(10_000);
  const compressed = [];
  const onCall = (operation, path, carryOut) => {
    if (operation === 'fsync' && path.endsWith('.gz')) compressed.push(basename(path));
    return carryOut();
  };
  const { result } = await watchingFiles([cwd], onCall, run);
  expect([globalThis.calls, compressed, result.counters.reduceOutputRecords]).toEqual([
    10_000,
    ['part-r-00002.gz'],
    5000,
  ]);
});

test('no checkpoint relies on parts or rejects that have not reached the disk', async () => {
  const { run, cwd } = prepare(LISTING, { reducers: 2 });
  const unsynced = new Set();
  const atCheckpoints = [];
  const onCall = (operation, path, carryOut) => {
    if (isCheckpoint(operation, path)) atCheckpoints.push(...unsynced, 'checkpoint');
    if (operation === 'write' && /part-|rejects/.test(path)) unsynced.add(path);
    if (operation === 'fsync') unsynced.delete(path);
    return carryOut();
  };
  await watchingFiles([cwd], onCall, run);
  expect(new Set(atCheckpoints)).toEqual(new Set(['checkpoint']));
});

const WITH_SIDE = `defineJob({ sideInputs: { extra: lines() }, key: t.text, value: t.int, ${MAP},
  reduce: (_, values, { side, params }) => [values.length, side.extra[0], params.tag].join() })`;
const stagingIn = ({ at, leftovers }) => at(leftovers().find((name) => name.startsWith('.')));
const DAMAGED = 'some of the kept work is gone or damaged';

test.each([
  ['an input changed', ({ at }) => appendFileSync(at('in/b.txt'), 'new\t1\n')],
  [
    'an input changed',
    ({ at }) => writeFileSync(at('in/a.txt'), readFileSync(at('in/a.txt'), 'utf8').replace('k', 'j')),
  ],
  ['an input changed', ({ at }) => writeFileSync(at('in/c.txt'), 'new\t1\n')],
  ['a side input changed', ({ at }) => writeFileSync(at('extra.txt'), 'two\n')],
  [
    "the job's code changed",
    ({ at }) => writeFileSync(at('job.mjs'), readFileSync(at('job.mjs'), 'utf8').replace('values.length', '7')),
  ],
  ["the job's parameters changed", ({ options }) => Object.assign(options, { params: { tag: 'b' } })],
  ['an option changed', ({ options }) => Object.assign(options, { reducers: 2 })],
  ['an option changed', ({ options }) => Object.assign(options, { outputFormat: 'jsonl' })],
  [DAMAGED, ({ tmpDir }) => rmSync(join(tmpDir, readdirSync(tmpDir)[0]), { recursive: true })],
  [DAMAGED, (place) => truncateSync(join(stagingIn(place), 'checkpoint'), 100)],
  [DAMAGED, (place) => truncateSync(join(stagingIn(place), 'parts/part-r-00000'), 100)],
  [DAMAGED, ({ at }) => rmSync(at('rejects'))],
])('it says so and starts over when %s (%#)', async (reason, change) => {
  const place = prepare(WITH_SIDE, { params: { tag: 'a' } }, { 'extra.txt': 'one\n' });
  place.options.sideInputs = { extra: place.at('extra.txt') };
  await place.cutOff(1, isCommit);
  change(place);
  const stats = await place.run();
  expect(place.notices).toEqual([
    `starting over, because ${reason}${reason === DAMAGED ? '' : ' since the work was kept'}`,
  ]);
  expect([stats.counters.resumedTasks, place.leftovers()]).toEqual([0, []]);
  expect(place.takeResult(stats)).toEqual(place.takeResult(await place.run({ resume: false })));
});

test("it starts over when mrstream's version changed", async () => {
  const { run, cutOff, notices } = prepare(TOTALS);
  await cutOff(1, isCommit);
  const onCall = (_, path, carryOut) => (path.endsWith('package.json') ? '{"version":"99.0.0"}' : carryOut());
  await watchingFiles(['file:'], onCall, run);
  expect(notices).toEqual(["starting over, because mrstream's version changed since the work was kept"]);
});

test('the limit on bad records can be raised for a resumed run, and a lower one still holds', async () => {
  const { run, cutOff } = prepare(TOTALS);
  await cutOff(1, isCommit);
  await expect(run({ maxBadRecords: 9 })).rejects.toThrow(/more than 9 bad records/);
  const { counters } = await run({ maxBadRecords: 10 });
  expect([counters.badRecords, counters.resumedTasks > 0]).toEqual([10, true]);
});

test('records whose columns differ fail a resumed run too', async () => {
  const job = `defineJob({ reducers: 0, map: (line, emit, { offset }) => emit(offset < Number(globalThis.edge) ? { a: 1 } : { b: 1 }) })`;
  const { run, cutOff } = prepare(job, { outputFormat: 'csv' });
  globalThis.edge = Infinity;
  await cutOff(2, isCheckpoint);
  globalThis.edge = 0;
  await expect(run()).rejects.toThrow(/columns/);
});

test('kept runs that are corrupted fail once, and are not kept again', async () => {
  const { run, cutOff, tmpDir, leftovers } = prepare(TOTALS);
  await cutOff(2, isCheckpoint);
  const kept = join(tmpDir, readdirSync(tmpDir)[0]);
  for (const name of readdirSync(kept).filter((file) => file !== 'output'))
    writeFileSync(join(kept, name), readFileSync(join(kept, name)).fill(7, 20, 30));
  await expect(run()).rejects.toThrow(/cut short or corrupted/);
  expect(leftovers()).toEqual([]);
});

test('an abort keeps the work, and a run without resume removes it', async () => {
  const { run, leftovers } = prepare(TOTALS);
  const stopper = new AbortController();
  const onProgress = ({ phase }) => phase === 'reduce' && stopper.abort();
  await expect(run({ signal: stopper.signal, onProgress })).rejects.toThrow(/aborted/);
  expect(leftovers()).toHaveLength(2);
  expect((await run({ resume: false })).counters.resumedTasks).toBe(0);
  expect(leftovers()).toEqual([]);
});

test('resume is refused where it cannot work', async () => {
  const { run, options } = prepare(TOTALS);
  await expect(run({ output: new PassThrough() })).rejects.toThrow('`resume` needs `output`');
  await expect(run({ inputs: '/dev/null' })).rejects.toThrow('`resume` needs inputs that are files, not pipes');
  await expect(runJob(defineJob({ map() {} }), options)).rejects.toThrow(
    /resume needs a job that is given by its file/,
  );
});
