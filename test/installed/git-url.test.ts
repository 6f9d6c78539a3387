import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { shell } from '../support/cli.js';
import { folder, ROOT, sample } from '../support/files.js';

import { env, INSTALL } from './npm.js';

const SOURCES = [
  '.gitignore',
  '.npmrc',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'bin',
  'lib',
  'samples',
  'scripts',
];
const TOTALS = '10\t8750\n20\t10875\n30\t9400\n';

async function expectToWork(cwd) {
  const script = `import { runInMemory } from 'mrstream/testing'; console.log(await runInMemory('wordcount', 'a a'))`;
  const run = await shell(
    `cat emp.csv | npx --no -- mrstream --job salary && npx --no -- mrstream --job ./salary.ts emp.csv && node --input-type=module -e "${script}"`,
    { cwd, env },
  );
  expect(run).toMatchObject({ code: 0, stdout: `${TOTALS}${TOTALS}[ [ 'a', 2 ] ]\n` });
  expect(readFileSync(join(cwd, 'node_modules/mrstream/dist/types/index.d.ts'), 'utf8')).toContain('mapReduce');
}

function consumer() {
  return folder({
    'package.json': '{}',
    'emp.csv': readFileSync(sample('emp.csv')),
    'salary.ts': readFileSync(sample('salary.ts')),
  });
}

test('it runs when installed from a git URL', { timeout: 300_000 }, async () => {
  const [repository, cwd] = [folder(), consumer()];
  for (const name of SOURCES) cpSync(join(ROOT, name), join(repository, name), { recursive: true });
  await shell('git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm all', {
    cwd: repository,
  });
  const install = await shell(`${INSTALL} "git+${pathToFileURL(repository)}"`, { cwd, env });
  expect(install.code, install.stderr).toBe(0);
  await expectToWork(cwd);
});
