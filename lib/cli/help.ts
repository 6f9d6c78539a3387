import { BUILT_IN_JOBS } from '../jobs/built-in.js';
import type { Flag } from './flags.js';
import { type CommandName, FLAG_GROUPS, FLAGS, isFlagOf } from './flags.js';

const WIDTH = 120;
const USAGES = {
  job: 'mrstream --job NAME|FILE [INPUT…]',
  cat: 'mrstream cat [--where EXPRESSION] [--select COLUMNS] [INPUT…]',
  describe: 'mrstream describe [--all] [INPUT…]',
  join: 'mrstream join --on LEFT[=RIGHT],… [--left|--full|--semi|--anti] LEFT RIGHT',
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
  [
    'group',
    `mrstream group --let 'month=date(day).slice(0, 7)' --by month --agg n=count,p95:delay --order n:r flights.csv`,
  ],
  ['group', String.raw`mrstream group --pattern '^(?<ip>\S+) .*" (?<status>\d{3}) ' --by status access.log`],
  ['sort', 'mrstream sort --by deptno:n,sal:nr,ename emp.csv'],
  ['sort', 'mrstream sort --per country --by elevation:nr --limit 3 airports.csv'],
  ['cat', "mrstream cat --where 'delay > 0' --select origin,delay:n flights.csv --output-format jsonl"],
  ['cat', "mrstream cat --let 'total=round(price * quantity, 2)' orders.csv --output-file totals.csv"],
  ['join', 'mrstream join --on iso_country=code --left airports.csv countries.csv'],
  ['join', 'mrstream join --on id --anti today.csv yesterday.csv'],
  ['describe', 'mrstream describe flights.csv'],
  ['mapper', "mrstream --mapper 'python3 map.py' --reducer 'python3 reduce.py' book.txt"],
  ['check', 'mrstream check --job ./job.ts sample.csv'],
];

const EXPRESSIONS = `An EXPRESSION is JavaScript in which the columns are variables; $['odd name'] names any, and $file the input.
A table's cell is text until it meets a number. The helpers are num, text, date, time, round and isEmpty.\n`;

function section(title: string, lines: string[]): string {
  return `${title}:\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

async function flagsHelp(only: CommandName | undefined): Promise<string> {
  const { default: yargs } = await import('yargs');
  const options = Object.entries(FLAG_GROUPS).flatMap(([group, flags]) =>
    Object.entries<Flag>(flags)
      .filter(([, flag]) => !only || isFlagOf(flag, only))
      .map(([name, { does, alias }]) => [name, { describe: does, group: `${group}:`, ...(alias && { alias }) }]),
  );
  const own = { help: { alias: 'h', describe: 'Show this' }, version: { describe: 'Show the version' } };
  return yargs()
    .locale('en')
    .scriptName('mrstream')
    .help(false)
    .version(false)
    .options({ ...Object.fromEntries(options), ...own })
    .wrap(WIDTH)
    .getHelp();
}

/** For one subcommand, or for everything. */
export async function helpText(command: CommandName | undefined): Promise<string> {
  const only = command === 'job' || command === 'mapper' ? undefined : command;
  const jobs = [...BUILT_IN_JOBS].map(([name, { does }]) => `${name.padEnd(16)}${does}`);
  const flags = await flagsHelp(only);
  return [
    section(
      'Examples',
      EXAMPLES.filter(([of]) => !only || of === only).map(([, example]) => example),
    ),
    section('Usage', only ? [USAGES[only]] : Object.values(USAGES)),
    'An INPUT is a file, a directory or -. With none, stdin is read. Results go to stdout, and all else to stderr.\n',
    ...(isFlagOf(FLAGS.where!, only ?? 'cat') ? [EXPRESSIONS] : []),
    ...(only ? [] : [section('Built-in jobs', jobs)]),
    `${flags.replace(/^mrstream\s*/, '')}\n`,
    'Exit codes: 0 done, 1 the job or its data failed, 2 wrong usage, 130 and 143 interrupted.\n',
  ].join('\n');
}
