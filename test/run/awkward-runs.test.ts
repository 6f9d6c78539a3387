import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runJob } from 'mrstream';
import { describe, expect, test } from 'vitest';
import { shell } from '../support/cli.js';
import { folder } from '../support/files.js';
import { asLines, failureOf, jobFile, MODES, printed, times } from '../support/jobs.js';

describe.each(MODES)('one call of map that emits more than is held, %s', (_, mode) => {
  const input = asLines(['a 2', 'b 90000', 'c 3', 'bad 90000', 'd 1', 'bad 1']);
  const map = (emit) => `map(line, emit, { reject }) {
    const [name, count] = line.split(' ');
    for (let n = 0; n < count; n++) ${emit};
    if (name === 'bad') reject('no');
  }`;
  const expected = asLines(
    Object.entries({ a: 2, b: 90_000, c: 3, d: 1 }).flatMap(([name, count]) =>
      times(count, (n) => `${name}\t${'x'.repeat(30)}${n}`),
    ),
  );

  test.each([
    ['pairs', `{ ${map("emit(name, 'x'.repeat(30) + n)")} }`],
    ['records', `{ reducers: 0, ${map("emit([name, 'x'.repeat(30) + n])")} }`],
  ])('keeps its %s in order, and loses all of them if the row is bad', async (_, job) => {
    const output = await printed(jobFile(job), input, { ...mode, skipBadRecords: true });
    expect([output.length, output === expected]).toEqual([expected.length, true]);
  });
});

test.runIf(process.platform === 'linux')(
  'the command works under ulimit -v, and the library names the cure',
  async () => {
    const script = `ulimit -v 16000000; echo a b a | mrstream --job wordcount
    "$NODE" --input-type=module -e "(await import('mrstream')).runJob('wordcount', { inputs: 'LICENSE', output: process.stdout }).catch((error) => console.log(error.message))"`;
    const { stdout } = await shell(script, { cwd: join(import.meta.dirname, '../..') });
    expect(stdout).toMatch(/^a\t2\nb\t1\n.*NODE_OPTIONS=--disable-wasm-trap-handler/);
  },
);

test.runIf(process.platform === 'linux')('a file whose name is in Latin-1 is read', async () => {
  const cwd = folder({ 'in/a.csv': 'n\n1\n' });
  writeFileSync(Buffer.from(join(cwd, 'in/caf\xe9.csv'), 'latin1'), `n\n${'1\n'.repeat(200_000)}`);
  const { stdout } = await shell("mrstream group --let 'f=$file' --by f -m 1M in; rm in/caf*", { cwd });
  expect(stdout).toBe('f,count\nin/a.csv,1\nin/caf\uFFFD.csv,200000\n');
});

test('a resumed run starts over if another has written its rejects', async () => {
  const cwd = folder({ in: asLines(times(40_000, (row) => row)) });
  const job = jobFile(`{ map(line, emit, { reject }) {
    if (line === '39000' && process.env.TEST_CUT_OFF) throw new Error('cut off');
    if (line % 1000 === 0) reject('round'); else emit(line, 1);
  } }`);
  const notices = [];
  const rejects = join(cwd, 'bad');
  const options = {
    inputs: join(cwd, 'in'),
    output: join(cwd, 'out'),
    rejects,
    tmpDir: cwd,
    resume: true,
    memory: '64K',
    workers: 0,
  };
  process.env.TEST_CUT_OFF = '1';
  await failureOf(runJob(job, options)).finally(() => delete process.env.TEST_CUT_OFF);
  writeFileSync(rejects, 'x'.repeat(100_000));
  await runJob(job, { ...options, onNotice: (notice) => notices.push(notice) });
  const lines = readFileSync(rejects, 'utf8').trim().split('\n');
  expect(lines.map((line) => JSON.parse(line).line)).toEqual(times(40, (row) => 1000 * row + 1));
  expect(notices).toEqual([expect.stringContaining('starting over')]);
});
