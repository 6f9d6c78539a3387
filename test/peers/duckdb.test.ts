import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mrstream, start } from '../support/cli.js';
import { folder } from '../support/files.js';
import { fromConda } from '../support/programs.mjs';
import { comparable, randomCommands } from '../table/model.js';

const duckdb = fromConda('duckdb', ['duckdb-cli'], 'duckdb');
const VIEWS = ['l', 'r']
  .map(
    (name) =>
      `CREATE VIEW ${name} AS FROM read_csv('${name}.csv', header=true, all_varchar=true, delim=',', quote='"');`,
  )
  .join(' ');

test.concurrent.for(randomCommands(5, 120, 300).map((each) => [each.args.join(' '), each]))(
  '%s',
  async ([, { args, files, sql }], { onTestFinished }) => {
    const cwd = folder(files, onTestFinished);
    const theirs = await start(duckdb, ['-c', `${VIEWS} COPY (${sql}) TO 'out.csv' (HEADER);`], { cwd }).done;
    const ours = await mrstream(args, { cwd });
    expect([ours.stderr, theirs.stderr]).toEqual(['', '']);
    expect(comparable(ours.stdout)).toBe(comparable(readFileSync(join(cwd, 'out.csv'), 'utf8')));
  },
);
