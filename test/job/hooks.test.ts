import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as mr from 'mrstream';
import { checkJob } from 'mrstream/testing';
import { describe, expect, test, vi } from 'vitest';
import { BIN, start } from '../support/cli.js';
import { folder } from '../support/files.js';
import { asLines, failureOf, jobFile, MODES, ON_WORKERS, recordsOf, times } from '../support/jobs.js';
import { collect } from '../support/streams.js';

const ROWS = asLines(times(30_000, (i) => i));

/** A job that holds its rows back, and appends them to `params.log` only in `cleanup`. */
function writer(map = '', cleanup = '') {
  return jobFile(
    `defineJob({
      setup: async ({ params }) => ({ log: params.log, rows: ['setup'] }),
      async map(line, emit, { state }) { state.rows.push(line); ${map}; emit(0, 1); },
      reduce: count,
      async cleanup({ log, rows }) { await setTimeout(20); appendFileSync(log, rows.join('\\n') + '\\n'); ${cleanup} },
    })`,
    "import { appendFileSync } from 'node:fs'; import { setTimeout } from 'node:timers/promises';",
  );
}

function place() {
  const cwd = folder({ in: ROWS, log: '' });
  const logged = () => readFileSync(join(cwd, 'log'), 'utf8').split('\n').slice(0, -1);
  return {
    cwd,
    logged,
    options: { inputs: join(cwd, 'in'), output: join(cwd, 'out'), params: { log: join(cwd, 'log') } },
  };
}

describe.each([...MODES, ['on workers of its own', ON_WORKERS]])('%s', (_, mode) => {
  test('each thread is set up once, and cleaned up before the commit', async () => {
    const { logged, options } = place();
    await mr.runJob(writer(), { ...options, ...mode });
    expect(logged().sort()).toEqual(
      [...ROWS.split('\n').slice(0, -1), ...times(mode.workers || 1, () => 'setup')].sort(),
    );
  });

  test('a failed cleanup fails the run', async () => {
    const { options } = place();
    await expect(mr.runJob(writer('', "throw new Error('disk full')"), { ...options, ...mode })).rejects.toThrow(
      'cleanup failed: disk full',
    );
    expect(existsSync(options.output)).toBe(false);
  });

  test('cleanup follows a failure, whose error stays', async () => {
    const { logged, options } = place();
    const job = writer("if (line === '20000') throw new Error('boom')", "throw new Error('second')");
    await expect(mr.runJob(job, { ...options, ...mode })).rejects.toThrow(/in:20001: .*boom/);
    expect(logged()).toContain('20000');
  });

  test('cleanup follows an abort', async () => {
    const { cwd, logged, options } = place();
    const stopper = new AbortController();
    const job = writer("if (line === '5') { appendFileSync(state.log + '.reached', ''); await setTimeout(20_000); }");
    const running = failureOf(mr.runJob(job, { ...options, ...mode, signal: stopper.signal }));
    await vi.waitUntil(() => existsSync(join(cwd, 'log.reached')), 20_000);
    stopper.abort();
    expect((await running).name).toBe('AbortError');
    expect(logged()).toContain('5');
  });

  test("a job file's top level is fresh for each run", async () => {
    const model = join(folder({ model: 'old' }), 'model');
    const job = jobFile(
      'defineJob({ map: (_, emit) => emit(model, 1), reduce: first })',
      `import { readFileSync } from 'node:fs'; const model = await readFileSync(${JSON.stringify(model)}, 'utf8');`,
    );
    expect(await recordsOf(job, ROWS, mode)).toEqual([['old', 1]]);
    writeFileSync(model, 'new');
    expect(await recordsOf(job, ROWS, mode)).toEqual([['new', 1]]);
  });
});

test('the command cleans up on SIGINT', async () => {
  const { cwd, logged } = place();
  const job = fileURLToPath(writer("console.error('mapped')"));
  const { child, done } = start(process.execPath, [BIN, '--job', job, '-D', 'log=log', '--workers', '0', '-m', '64K'], {
    cwd,
    input: ROWS.slice(0, 5000),
    keepsStdinOpen: true,
  });
  await once(child.stderr, 'data');
  child.kill('SIGINT');
  expect([(await done).code, logged().slice(0, 2)]).toEqual([130, ['setup', '0']]);
});

test('each of several steps has its own state, and they are cleaned up last first', async () => {
  const log = [];
  const hooks = (name) => ({ setup: () => name, cleanup: (state) => log.push(state) });
  const job = mr.steps(
    mr.defineJob({ ...hooks('a'), reducers: 0, map: (line, emit, { state }) => emit(line + state) }),
    mr.defineJob({
      ...hooks('b'),
      map: (text, emit, { state }) => emit(text + state, 1),
      reduce: (_key, _values, { state }) => state,
    }),
  );
  expect([await recordsOf(job, 'x\n'), log]).toEqual([[['xab', 'b']], ['b', 'a']]);
});

test('a stage sets up only if it calls the job, and check calls nothing after its cleanup', async () => {
  const states = [];
  const job = mr.defineJob({
    setup: () => states[states.push({ isOpen: true }) - 1],
    map: (line, emit, { state }) => emit(line, Number(state.isOpen)),
    reduce: mr.sum,
    cleanup: (state) => Object.assign(state, { isOpen: false }),
  });
  expect(
    await collect(['a\na\n'], ...[mr.splitStage, mr.mapStage, mr.sortStage, mr.reduceStage].map((stage) => stage(job))),
  ).toEqual([['a', 2]]);
  expect(states).toEqual([{ isOpen: false }]);
  expect([(await checkJob(job, 'a\nb\n')).findings, states.filter(({ isOpen }) => isOpen)]).toEqual([[], []]);
});
