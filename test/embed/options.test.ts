// Every way in makes the same checks, and names options as its user gave them.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { csv, defineJob, externalSort, mapReduce, mapStage, runJob } from 'mrstream';
import { expect, test } from 'vitest';
import { mrstream, start } from '../support/cli.js';
import { folder, ROOT } from '../support/files.js';
import { run } from '../support/jobs.js';
import { collect } from '../support/streams.js';

const copy = defineJob({ map: (line, emit) => emit(line, 1) });

test.each(['rejects', 'savePartitionFile'])('%s may not name a side input, in mapReduce as in runJob', async (name) => {
  const home = folder({ 'rates.csv': 'a\n1\n', in: 'x\n' });
  const rates = join(home, 'rates.csv');
  const job = defineJob({ sideInputs: { rates: csv() }, map: (line, emit) => emit(line, 1) });
  const options = { sideInputs: { rates }, [name]: rates };
  const message = `${name}: ${rates} is an input of this run`;
  await expect(run(job, 'x\n', options)).rejects.toThrow(message);
  await expect(runJob(job, { ...options, inputs: join(home, 'in'), output: join(home, 'out') })).rejects.toThrow(
    message,
  );
  expect(readFileSync(rates, 'utf8')).toBe('a\n1\n');
});

test.each([
  [() => mapReduce(copy, { objectMode: true, memroy: '1K' }), 'mapReduce has no option "memroy"; did you mean memory?'],
  [() => mapReduce(copy, { objectMode: true, gzip: true }), 'mapReduce has no option "gzip"'],
  [() => externalSort({ reverse: true }), 'externalSort has no option "reverse"'],
  [() => mapStage(copy, { rejects: 'bad.jsonl' }), 'a stage has no option "rejects"'],
  [() => mapStage(defineJob({ map: (_row, _emit, { warn }) => warn('odd') })), 'odd'],
])('a warning is kept (%#)', async (open, warning) => {
  const stream = open();
  await collect(['a'], stream);
  expect((stream.stats ?? stream).warnings).toEqual({ [warning]: 1 });
});

test('an option that does nothing is also a process warning, once', async () => {
  const script = "import { mapReduce } from 'mrstream'; for (const _ of [1, 2]) mapReduce('sort', { memroy: 1 });";
  const { stderr } = await start(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT }).done;
  expect(stderr.match(/"memroy"; did you mean memory/g)).toHaveLength(1);
});

test.each([0, 2])('a message names the option or the flag, with %i workers', async (workers) => {
  const input = `sal,deptno\n${'1,1\n'.repeat(20_000)}"1,250",1\n`;
  await expect(run('salary', input, { workers })).rejects.toThrow("with `decimal: '.'` or `decimal: ','`");
  const { stderr } = await mrstream(['--job', 'salary', '--workers', String(workers)], { input });
  expect(stderr).toContain('with --decimal . or --decimal ,');
});
