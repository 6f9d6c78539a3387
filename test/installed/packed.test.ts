// The package as its users get it: packed, installed outside the checkout, and run on each supported Node.

import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { shell } from '../support/cli.js';
import { ROOT } from '../support/files.js';
import { fromConda, fromNpm } from '../support/programs.mjs';
import { env, INSTALL } from './npm.js';

const TOTALS = '10\t8750\n20\t10875\n30\t9400\n';
const NODES = {
  '20.19.0': () => fromNpm(`node-${process.platform}-${process.arch}@20.19.0`, 'bin/node'),
  22: () => fromConda('node22', ['nodejs=22'], 'node'),
  24: () => fromConda('node24', ['nodejs=24'], 'node'),
};
const FILES = {
  'package.json': '{ "type": "module" }',
  'threads.ts': `import { threadId } from 'node:worker_threads';
    import { count, defineJob } from 'mrstream';
    export default defineJob({ map: (_line: string, emit) => emit(threadId > 0, 1), reduce: count });`,
  'throws.ts': "export default {\n  map() { throw new Error('oops'); },\n};",
  // It leaves V8's compiler much to do, while a large new memory calls for a collection.
  'compiling.js': `const optimise = new Function('f', '%OptimizeFunctionOnNextCall(f, "concurrent")');
    const body = 's = (s * 31 + a.x) | 0; if (s & 1) s ^= a.y.length;'.repeat(30);
    const functions = Array.from({ length: 200 }, (_, s) => new Function('a', \`let s = \${s}; \${body} return s\`));
    const callAll = () => functions.map((f) => f({ x: 1, y: 'abc' }));
    export default {
      reducers: 0,
      map: (line, emit) => emit(line),
      setup() {
        for (let round = 0; round < 20; round++) callAll();
        if (process.env.STAYS_OPEN) setInterval(() => {}, 1000);
      },
      cleanup() {
        globalThis.memory = new WebAssembly.Memory({ initial: 4000 });
        functions.forEach(optimise);
        callAll();
      },
    };`,
  'app.js': `import { pipeline } from 'node:stream/promises';
    import { defineJob, mapReduce, sum } from 'mrstream';
    const own = defineJob({ map: (line, emit) => emit(line, 1), reduce: sum });
    const options = { partitionFile: 'points.txt' };
    pipeline(['b\\na\\nb\\n'], mapReduce(process.argv[2] ?? own, options), async (records) => {
      for await (const record of records) console.log(record.join(' '));
    }).catch((error) => console.log(error.message));`,
  'points.txt': '',
  'typed.ts': `import { createReadStream } from 'node:fs';
    import { pipeline } from 'node:stream/promises';
    import * as mr from 'mrstream';
    import { cell, table } from 'mrstream/table';
    import { runInMemory } from 'mrstream/testing';
    table({ n: ['amount', cell.number] });
    const job = mr.defineJob({ key: mr.t.text, value: mr.t.int, map: (line, emit) => emit(line, 1), reduce: mr.sum });
    await pipeline(createReadStream('a'), mr.mapReduce(job), async (records) => {
      for await (const record of records) {
        const typed: [string, number] = record;
        // @ts-expect-error the key is text
        const wrong: number = record[0];
      }
    });
    await pipeline(createReadStream('a'), mr.splitStage(job), mr.mapStage(job), mr.partSink(job, { output: 'out' }));
    const all: [string, number][] = await runInMemory(job, 'a');`,
};

const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'installed-')));
const run = (script, more = {}) => shell(`unset -f mrstream; ${script}`, { cwd, env: { ...env, ROOT, ...more } });

beforeAll(async () => {
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
  const install = await run(`npm pack --silent "$ROOT" && ${INSTALL} ./mrstream-*.tgz @types/node@20 &&
    cp -r node_modules/mrstream/samples . && seq 100000 > numbers.txt`);
  expect(install.code, install.stderr).toBe(0);
});
afterAll(() => rmSync(cwd, { recursive: true, force: true }));

describe.each(Object.keys(NODES))('on Node %s', (version) => {
  let PATH = '';
  const printed = async (script) => (await run(`exec 2>&1; ${script}`, { PATH })).stdout;
  beforeAll(async () => {
    PATH = [dirname(NODES[version]()), join(cwd, 'node_modules/.bin'), process.env.PATH].join(':');
    expect(await printed('node --version')).toContain(`v${version}`);
  });

  test('the salary job runs in a pipe, built in and as a file', async () => {
    const script = 'cat samples/emp.csv | mrstream --job salary; mrstream --job samples/salary.ts samples/emp.csv';
    expect(await printed(script)).toBe(TOTALS + TOTALS);
  });

  test('a job runs on workers', async () => {
    expect(await printed('mrstream --job threads.ts --workers 2 numbers.txt')).toBe('true\t100000\n');
  });

  test('the command ends while V8 is still compiling, whether or not the job has left something open', async () => {
    const run = 'timeout -s KILL 20 node --allow-natives-syntax node_modules/.bin/mrstream --job compiling.js';
    const script = `for open in '' '' '' '' 1 1 1 1; do echo a | STAYS_OPEN=$open ${run} || echo hung; done`;
    expect(await printed(script)).toBe('a\n'.repeat(8));
  });

  test('a table command prints a job that gives the same, and a pool runs rounds of a job', async () => {
    const command =
      "mrstream join --on origin=code --where 'delay > 50' --select city samples/flights.csv samples/airports.csv";
    const asJob = 'mrstream --job job.js --input left=samples/flights.csv --input right=samples/airports.csv';
    expect(await printed(`${command}; ${command} --print-job > job.js; ${asJob}`)).toBe('city\nOslo\n'.repeat(2));
    expect(await printed('node samples/pagerank.mjs samples/links.csv')).toMatch(
      /^about\t0.1500\n(?:\w+\t[\d.]+\n){4}$/,
    );
  });

  test("an error is one line, with only the job's own frames", async () => {
    expect(await printed('mrstream group nosuch.csv')).toBe(
      'mrstream: cannot read nosuch.csv: no such file or directory (ENOENT)\n',
    );
    expect(await printed('mrstream --job throws.ts --workers 2 numbers.txt')).toBe(
      `mrstream: numbers.txt:1: map failed on "1": oops\n    at map (${cwd}/throws.ts:2:17)\n`,
    );
  });

  test('an uncaught error of the library comes with little of its source', async () => {
    const output = await printed(`node --input-type=module -e "import { defineJob } from 'mrstream'; defineJob({})"`);
    expect(output).toContain('UsageError');
    expect(output.length).toBeLessThan(3000);
  });

  test.each([
    ['esm', 'mjs'],
    ['cjs', 'cjs'],
  ])('an app that is bundled as %s works, or says what to mark external', async (format, extension) => {
    const bundled = (flags) =>
      `esbuild app.js --bundle --platform=node --format=${format} --log-level=error ${flags} --outfile=built/app.${extension} && node built/app.${extension}`;
    expect(await printed(bundled(''))).toBe('a 1\nb 2\n');
    expect(await printed(`${bundled('')} wordcount`)).toBe('a 1\nb 2\n');
    expect(await printed(`${bundled('')} ./threads.ts`)).toMatch(/^.*mark 'mrstream' as external.*\n$/);
    expect(await printed(`${bundled('--external:mrstream')} ./threads.ts`)).toBe('false 3\n');
  });
});

test.each([
  ['5.9', () => fromNpm('typescript@5.9', 'bin/tsc')],
  ['7', () => join(ROOT, 'node_modules/typescript/bin/tsc')],
])('a typed consumer compiles under TypeScript %s, declarations and all', async (_, tsc) => {
  const flags = '--strict --noEmit --module nodenext --target es2023 --lib es2023 --types node';
  expect(await run(`node "$TSC" ${flags} typed.ts`, { TSC: tsc() })).toMatchObject({ stdout: '', code: 0 });
});
