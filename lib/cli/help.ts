import { BUILT_IN_JOBS } from '../jobs/built-in.js';
import { type CommandName, isFlagOf } from './flags.js';
import { parserFor } from './parse.js';

const WIDTH = 110;
const USAGES = {
  job: 'mrstream --job NAME|FILE [INPUT…]',
  group: 'mrstream group [--by COLUMNS] --agg AGGREGATES [INPUT…]',
  sort: 'mrstream sort --by COLUMNS [INPUT…]',
  mapper: 'mrstream --mapper CMD [--combiner CMD] [--reducer CMD] [INPUT…]',
  check: 'mrstream check --job FILE [INPUT…]',
};
const EXAMPLES: [CommandName, string][] = [
  ['job', 'cat emp.csv | mrstream --job salary'],
  ['job', 'mrstream --job ./job.ts logs/ --reducers 4 --output out'],
  ['job', 'mrstream --job sort huge.tsv --memory 1G --output sorted --resume'],
  ['group', 'mrstream group --by deptno,job --agg count,sum:sal,mean:sal emp.csv'],
  ['sort', 'mrstream sort --by deptno:n,sal:nr,ename emp.csv'],
  ['mapper', "mrstream --mapper 'python3 map.py' --reducer 'python3 reduce.py' book.txt"],
  ['check', 'mrstream check --job ./job.ts sample.csv'],
];

function section(title: string, lines: string[]): string {
  return `${title}:\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

/** For one subcommand, or for everything. */
export async function helpText(command: CommandName | undefined): Promise<string> {
  const only = command === 'job' || command === 'mapper' ? undefined : command;
  const jobs = [...BUILT_IN_JOBS].map(([name, { does }]) => `${name.padEnd(16)}${does}`);
  const flags = await (await parserFor((flag) => !only || isFlagOf(flag, only))).wrap(WIDTH + 10).getHelp();
  return [
    section('Usage', only ? [USAGES[only]] : Object.values(USAGES)),
    'An INPUT is a file, a directory or -. With none, stdin is read. Results go to stdout, and all else to stderr.\n',
    section(
      'Examples',
      EXAMPLES.filter(([of]) => !only || of === only).map(([, example]) => example),
    ),
    ...(only ? [] : [section('Built-in jobs', jobs)]),
    `${flags.replace(/^mrstream\s*/, '').replace(/\s*\[(?:string|boolean)\]/g, '')}\n`,
    'Exit codes: 0 done, 1 the job or its data failed, 2 wrong usage, 130 and 143 interrupted.\n',
  ].join('\n');
}
