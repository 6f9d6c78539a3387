import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { mrstream } from '../support/cli.js';
import { folder } from '../support/files.js';
import { asLines, failureOf, ON_WORKERS, recordsOf, run, times } from '../support/jobs.js';

const TEXT = asLines(times(9000, (i) => i));
const HOME = 'my jobs #1 (100%) é';
const THREADS = [
  ['inline', { workers: 0 }],
  ['on workers', ON_WORKERS],
];
const IMPORT = "import { defineJob, sum } from 'mrstream';";
const REQUIRE = "const { defineJob, sum } = require('mrstream');";
const counting = (key) => `defineJob({ map: (line, emit) => emit(${key}, 1), reduce: sum })`;
const esm = (key, preamble = '') => `${IMPORT}\n${preamble}\nexport default ${counting(key)};`;

/** A directory of these files, with no install of mrstream. The first is the job. */
function project(files) {
  const home = join(
    folder(Object.fromEntries(Object.entries(files).map(([name, text]) => [join(HOME, name), text]))),
    HOME,
  );
  return { home, job: join(home, Object.keys(files)[0]) };
}

const PACKAGES = {
  'node_modules/old/package.json': '{ "main": "main.js" }',
  'node_modules/old/main.js': "exports.name = require('fs').readFileSync(__dirname + '/name.txt', 'utf8');",
  'node_modules/old/name.txt': 'k',
  'node_modules/@new/kit/package.json': '{ "type": "module", "exports": { "./name": { "import": "./name.js" } } }',
  'node_modules/@new/kit/name.js': "export default 'k';",
};

/** Each counts its lines under the key k. */
const PROJECTS = {
  TypeScript: { 'job.ts': esm('Key.K satisfies string', "enum Key { K = 'k' }") },
  '.js as a module': { 'job.js': esm("'k'") },
  '.mjs with a shebang and a top-level await': {
    'job.mjs': `#!/usr/bin/env node\n${esm('key', "const key = await 'k';")}`,
  },
  CommonJS: { 'job.cjs': `${REQUIRE} module.exports = ${counting("require('./key.json')")};`, 'key.json': '"k"' },
  'CommonJS compiled from a module': {
    'job.js': `${REQUIRE} exports.__esModule = true; exports.default = ${counting("'k'")};`,
  },
  'a bare definition': {
    'job.js': "export default { map: (l, emit) => emit('k', 1), reduce: (k, all) => all.length };",
  },
  'a package.json that says CommonJS': { 'job.ts': esm("'k'"), 'package.json': '{ "type": "commonjs" }' },
  'local imports': {
    'job.ts': esm(
      'a + b + c',
      "import { a } from './lib/a.js'; import { b } from './lib/b'; import c from './c.json';",
    ),
    'lib/a.ts': "export const a: string = 'k';",
    'lib/b.ts': "export const b = (await import('./empty.mjs')).default;",
    'lib/empty.mjs': "export default '';",
    'c.json': '""',
  },
  'tsconfig paths': {
    'job.ts': esm('key', "import { key } from '@/key';"),
    'tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
    'src/key.ts': "export const key = 'k';",
  },
  'a CommonJS package': { 'job.ts': esm('name', "import { name } from 'old';"), ...PACKAGES },
  'an ES package': { 'job.ts': esm('name', "import name from '@new/kit/name';"), ...PACKAGES },
  'a required package': { 'job.cjs': `${REQUIRE} module.exports = ${counting("require('old').name")};`, ...PACKAGES },
  'a package that imports mrstream': {
    'job.ts': "export { default } from 'jobs';",
    'node_modules/jobs/package.json': '{ "type": "module", "peerDependencies": { "mrstream": "*" } }',
    'node_modules/jobs/index.js': esm("'k'"),
  },
  'another install of mrstream': { 'job.ts': esm("'k'"), 'node_modules/mrstream/index.js': 'throw new Error();' },
  'import.meta.url in an imported file': {
    'job.ts': esm('key', "import { key } from './data/read.ts';"),
    'data/read.ts':
      "import fs from 'node:fs'; export const key = fs.readFileSync(new URL('key', import.meta.url), 'utf8');",
    'data/key': 'k',
  },
  __dirname: { 'job.js': esm('key', "const key = require('fs').readFileSync(__dirname + '/key', 'utf8');"), key: 'k' },
  'its own require and __dirname': {
    'job.mjs': esm(
      "require(__dirname + '/key.json')",
      `import { createRequire } from 'node:module';
      const require = createRequire(import.meta.url);
      const __dirname = import.meta.dirname;`,
    ),
    'key.json': '"k"',
  },
};

describe.each(THREADS)('%s', (_, options) => {
  test.each(Object.keys(PROJECTS))('a job file may be, or have, %s', async (name) => {
    expect(await recordsOf(project(PROJECTS[name]).job, TEXT, options)).toEqual([['k', 9000]]);
  });

  test('the job runs in the threads that were asked for', async () => {
    const { job } = project({ 'job.ts': esm('threadId', "import { threadId } from 'node:worker_threads';") });
    expect(await recordsOf(pathToFileURL(job), TEXT, options)).toHaveLength(options.workers || 1);
  });

  test.each(['', 'export const here = import.meta.url;'])("an error has the job's own frames %s", async (more) => {
    const { job, home } = project({
      'job.ts': esm('check(line)', "import { check } from './sub 5%d %41/check.ts';\ninterface Erased {\n}"),
      'sub 5%d %41/check.ts': `${more}\nexport function check(line: string) {\n  if (line === '8000') throw new Error('oops');\n  return 1;\n}`,
    });
    const { message, cause } = await failureOf(run(job, TEXT, options));
    expect(message).toBe('line 8001: map failed on "8000": oops');
    expect(cause.stack).toContain(`at check (${join(home, 'sub 5%d %41/check.ts')}:3:30)`);
    expect(cause.stack).toContain(`${job}:5:`);
  });

  test('the command line shows the frame and the key, and none of its own', async () => {
    const { home, job } = project({
      'job.ts': `${IMPORT}\nexport default defineJob({\n  map: (line, emit) => emit(line, 1),\n  reduce: (key) => (key === '77' ? key.no.way : 1),\n});`,
    });
    const flags = ['--workers', String(options.workers), '--output', 'out'];
    const { code, stderr } = await mrstream(['--job', './job.ts', ...flags], { cwd: home, input: TEXT });
    expect(code).toBe(1);
    expect(stderr.trimEnd().split('\n')).toEqual([
      expect.stringContaining('reduce failed on key "77": Cannot read properties of undefined'),
      expect.stringContaining(`${job}:4:`),
    ]);
  });
});

test.each(['TypeScript', 'CommonJS'])('the command line runs %s from any directory, in silence', async (name) => {
  const result = await mrstream(['--job', project(PROJECTS[name]).job], { cwd: folder(), input: 'a\n' });
  expect(result).toMatchObject({ code: 0, stdout: 'k\t1\n', stderr: '' });
});

test('a job that was edited is compiled again', async () => {
  const { job } = project({ 'job.ts': esm("'before'") });
  expect(await recordsOf(job, 'a')).toEqual([['before', 1]]);
  writeFileSync(job, esm("'after'"));
  expect(await recordsOf(job, 'a')).toEqual([['after', 1]]);
});

test.each([
  ['a syntax error', 'const a = 1;\nconst = 2;', /é\/job\.ts:2:7: Expected identifier but found "="$/],
  ['a syntax error beside import.meta', 'import.meta.url;\nconst = 2;', /é\/job\.ts:2:7: Expected identifier/],
  ['a missing import', "import 'nowhere';", /é\/job\.ts:1:8: Could not resolve "nowhere"$/],
  [
    'a misspelt name',
    "import { summ } from 'mrstream'; summ;",
    /job\.ts: .*'mrstream' does not provide an export named 'summ'$/,
  ],
  ['no default export', 'export const job = 1;', /job\.ts: it has no default export/],
  ['an export that is no job', 'export default 1;', /job\.ts: expected a job made by defineJob, got 1$/],
  ['a wrong definition', `${IMPORT} export default defineJob({});`, /job\.ts: map: expected a function/],
  ['a throw', "throw new Error('oops');", /job\.ts: oops$/],
])('%s is a usage error that names the file', async (_, source, message) => {
  const error = await failureOf(run(project({ 'job.ts': source }).job, ''));
  expect(error).toMatchObject({ name: 'UsageError', message: expect.stringMatching(message) });
});

test('a job that does not exist is named', async () => {
  await expect(run('./nowhere.ts', '')).rejects.toThrow('there is no job file "./nowhere.ts"');
  await expect(run('salry', '')).rejects.toThrow(/"salry".*salary/);
});
