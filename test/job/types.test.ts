import { expect, test } from 'vitest';
import { start } from '../support/cli.js';
import { ROOT } from '../support/files.js';

test('types flow through a job, and what is wrong does not compile', async () => {
  const args = ['node_modules/typescript/bin/tsc', '--project', 'test/fixtures/types'];
  expect(await start(process.execPath, args, { cwd: ROOT }).done).toMatchObject({ code: 0, stdout: '' });
});
