import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import { mayLoop } from '../../lib/loader/may-loop.js';

const compiled = (source) => `// ${join('jobs', 'job.ts')}\n${transformSync(source, { loader: 'ts' }).code}`;

test.each([
  'if (row.a !== "x") emit([row.b, row.c], row.d)',
  'emit(row.a.slice(0, 7), row.b/row.c[0]/(row.d + 1)/2); row.e/=3',
  'for(const word of line.words())emit(word, 1)',
  'for (let [a, b] of row.list.map((each) => each.split(" "))) emit(a, b)',
  '/* while this is a comment */ emit(row.format, row.before) // for (;;)',
])('%s returns', (source) => expect(mayLoop(compiled(source))).toBe(false));

test.each([
  'while(row.a > 0);',
  'do row.a--; while (row.a)',
  'for(;;);',
  'for (let at = 0; at < row.n; ) emit("out of stock")',
  'for (let name = "out of stock"; ; );',
  'for (let list = [() => { for (const a of b); }]; ; );',
  'function* all() { yield* all() }',
  'const again = async () => again(await 0)',
  'const endless = { [Symbol.iterator]: () => ({ next: () => ({}) }) }',
  'emit(row.a.replace(/(a+)+$/, ""))',
  'const slow = / (a+)+ /; emit(row.a.split(slow))',
  'emit(row.a.match("(a+)+$"))',
  'emit(row.a.split(new RegExp(row.b)))',
  'pattern("(?<a>(a+)+)$")',
  'import { parse } from "library"; parse()',
  'require("library")',
  'eval(row.a)',
  'Atomics.wait(cell, 0, 0)',
])('%s may not', (source) => expect(mayLoop(compiled(source))).toBe(true));
