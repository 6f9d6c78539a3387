import type { Argv, Options } from 'yargs';
import { show, UsageError } from '../support/errors.js';
import { type CommandName, FLAG_GROUPS, FLAGS, type Flag, type FlagValues, isFlagOf } from './flags.js';

const SUBCOMMANDS = ['group', 'sort', 'check'];
const HOW_TO_START: Record<CommandName, string> = {
  job: '--job',
  mapper: '--mapper',
  group: 'mrstream group',
  sort: 'mrstream sort',
  check: 'mrstream check',
};

export interface Invocation {
  /** Undefined when the arguments name none. */
  command: CommandName | undefined;
  flags: FlagValues;
  inputs: string[];
  wantsHelp: boolean;
  wantsVersion: boolean;
}

function optionOf(name: string, { takes, does, alias }: Flag, group: string): Options {
  const takesValue = takes !== 'switch' && name !== 'combiner';
  return {
    type: takes === 'switch' ? 'boolean' : 'string',
    describe: does,
    group: `${group}:`,
    ...(takesValue && { nargs: 1 }),
    ...(alias && { alias }),
  };
}

/** A parser that knows the flags that `isWanted` picks. */
export async function parserFor(isWanted: (flag: Flag) => boolean): Promise<Argv> {
  // Only here, so that neither workers nor the library set it up.
  const { default: yargs } = await import('yargs');
  const options = Object.entries(FLAG_GROUPS).flatMap(([group, flags]) =>
    Object.entries<Flag>(flags).flatMap(([name, flag]) =>
      isWanted(flag) ? [[name, optionOf(name, flag, group)]] : [],
    ),
  );
  return yargs()
    .locale('en')
    .scriptName('mrstream')
    .parserConfiguration({
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'camel-case-expansion': false,
      'dot-notation': false,
    })
    .help(false)
    .version(false)
    .options(Object.fromEntries(options))
    .options({
      help: { type: 'boolean', alias: 'h', describe: 'Show this' },
      version: { type: 'boolean', describe: 'Show the version' },
    })
    .strictOptions()
    .fail((message) => {
      throw new UsageError(
        message
          .replace(/^Unknown argument(s?): /, 'unknown flag$1: ')
          .replace(/^Not enough arguments following: (.*)/, '--$1 needs a value'),
      );
    });
}

const ALIASES = new Map(Object.entries(FLAGS).flatMap(([name, { alias }]) => (alias ? [[alias, name]] : [])));
const TRUTHS = new Map(
  Object.entries({ true: true, yes: true, on: true, 1: true, false: false, no: false, off: false, 0: false }),
);

/** The flag that an argument starts with, and any value in the same argument: `--name=VALUE` or `-nVALUE`. */
function splitFlag(argument: string): { name: string; value: string | undefined } | undefined {
  const [, long, longValue, short = '', shortValue] = /^--([^=]+)(?:=(.*))?$|^-(\w)(?:=?(.+))?$/s.exec(argument) ?? [];
  const name = ALIASES.get(long ?? short) ?? long;
  return name !== undefined && Object.hasOwn(FLAGS, name) ? { name, value: longValue ?? shortValue } : undefined;
}

/** yargs takes a value that starts with a dash for flags, and strips quotes from others. It gets each value's index instead. */
function withValuesAside(args: readonly string[]): { words: string[]; values: string[] } {
  const [words, values]: [string[], string[]] = [[], []];
  for (let at = 0; at < args.length; at++) {
    if (args[at] === '--') return { words: [...words, ...args.slice(at)], values };
    const flag = splitFlag(args[at]!);
    if (flag && FLAGS[flag.name]!.takes !== 'switch') {
      const next = args[at + 1];
      const takesNext =
        flag.value === undefined &&
        next !== undefined &&
        !/^--(?:$|[a-z])/.test(next) &&
        !(next[0] === '-' && ALIASES.has(next.slice(1)));
      const value = takesNext ? args[++at] : flag.value;
      words.push(`--${flag.name}`, ...(value === undefined ? [] : [String(values.push(value) - 1)]));
    } else if (flag?.value !== undefined) {
      const isOn = TRUTHS.get(flag.value.toLowerCase());
      if (isOn === undefined) throw new UsageError(`--${flag.name}: expected yes or no, got ${show(flag.value)}`);
      words.push(`--${flag.name}=${isOn}`);
    } else words.push(args[at]!);
  }
  return { words, values };
}

function checkedValue(name: string, { takes }: Flag, given: unknown, values: readonly string[]): unknown {
  const all = [given].flat().map((each) => (typeof each === 'string' && each !== '' ? values[Number(each)] : each));
  const value = all.at(-1);
  if (takes === 'switch') return value;
  if (name === 'combiner') return value === '' ? true : value;
  if (all.some((each) => typeof each !== 'string' || each === '')) throw new UsageError(`--${name} needs a value`);
  if (takes !== 'number') return takes === 'list' ? all : value;
  if (!/^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i.test(value as string))
    throw new UsageError(`--${name}: expected a number, got ${show(value)}`);
  return Number(value);
}

/** After --job or --mapper, a word such as `sort` is the name of an input. */
function commandOf(args: readonly string[], words: readonly string[], flags: FlagValues): CommandName | undefined {
  const byFlag = flags.mapper !== undefined ? 'mapper' : flags.job !== undefined ? 'job' : undefined;
  return SUBCOMMANDS.includes(words[0]!) && (!byFlag || args[0] === words[0]) ? (words[0] as CommandName) : byFlag;
}

export async function parseArguments(args: string[]): Promise<Invocation> {
  const aside = withValuesAside(args);
  const parsed = (await parserFor(() => true)).parseSync(aside.words);
  const given = Object.entries(FLAGS).filter(([name]) => parsed[name] !== undefined);
  const flags: FlagValues = Object.fromEntries(
    given.map(([name, flag]) => [name, checkedValue(name, flag, parsed[name], aside.values)]),
  );
  const words = parsed._.map(String);
  const command = commandOf(args, words, flags);
  const stray = command && given.find(([, flag]) => !isFlagOf(flag, command));
  if (stray)
    throw new UsageError(
      `--${stray[0]} does not go with ${HOW_TO_START[command]}; it is for ${stray[1].of!.map((name) => HOW_TO_START[name]).join(', ')}`,
    );
  if (typeof flags.combiner === 'string' && command !== 'mapper')
    throw new UsageError('--combiner CMD goes with --mapper');
  return {
    command,
    flags,
    inputs: SUBCOMMANDS.includes(command!) ? words.slice(1) : words,
    wantsHelp: parsed.help === true,
    wantsVersion: parsed.version === true,
  };
}
