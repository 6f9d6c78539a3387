import { join } from 'node:path';
import { expect, test } from 'vitest';
import { start } from '../support/cli.js';
import { folder, ROOT } from '../support/files.js';

const MB = 2 ** 20;

test('five million values of one key are read twice within the memory promise', async () => {
  const script = `
    import { defineJob, runJob, t } from 'mrstream';
    const total = (values) => {
      let length = 0;
      for (const value of values) length += value.length;
      return length;
    };
    const job = defineJob({
      value: t.text,
      map(line, emit) {
        for (let i = 0; i < 1000; i++) emit('k', line);
      },
      reduce: (key, values) => [values.length, total(values), total(values), process.resourceUsage().maxRSS * 1024],
    });
    await runJob(job, { inputs: process.argv[1], output: process.stdout, memory: '32M' });`;
  const input = join(folder({ input: 'ten letters\n'.repeat(5000) }), 'input');
  const { stdout } = await start(process.execPath, ['--input-type=module', '--eval', script, input], { cwd: ROOT })
    .done;
  const [, ...figures] = stdout.split('\t').map(Number);
  expect(figures.slice(0, 3)).toEqual([5_000_000, 55_000_000, 55_000_000]);
  expect(figures[3]).toBeLessThan((32 + 70) * MB);
});
