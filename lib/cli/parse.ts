import { Parser } from 'yargs/helpers';
import { show, UsageError } from '../support/errors.js';
import { type CommandName, FLAGS, type Flag, type FlagValues, isFlagOf } from './flags.js';

export const SUBCOMMANDS: readonly string[] = ['cat', 'group', 'sort', 'join', 'describe', 'check'];

function howToStart(command: CommandName): string {
  return SUBCOMMANDS.includes(command) ? `mrstream ${command}` : `--${command}`;
}

export interface Invocation {
  /** Undefined when the arguments name none. */
  command: CommandName | undefined;
  flags: FlagValues;
  inputs: string[];
  wantsHelp: boolean;
  wantsVersion: boolean;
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

/** By yargs' own parser. All the rest of yargs takes longer to load than a small run takes, so only the help loads it. */
function parseWords(words: string[]): Record<string, unknown> & { _: (string | number)[] } {
  const named = (isSwitch: boolean): string[] =>
    Object.keys(FLAGS).filter((name) => (FLAGS[name]!.takes === 'switch') === isSwitch);
  const parsed = Parser(words, {
    boolean: [...named(true), 'help', 'version'],
    string: named(false),
    alias: { help: 'h' },
    configuration: {
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'camel-case-expansion': false,
      'dot-notation': false,
    },
  });
  const unknown = Object.keys(parsed).filter(
    (name) => !Object.hasOwn(FLAGS, name) && !['_', 'help', 'h', 'version'].includes(name),
  );
  if (unknown.length > 0) throw new UsageError(`unknown flag${unknown.length > 1 ? 's' : ''}: ${unknown.join(', ')}`);
  return parsed;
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

export function parseArguments(args: string[]): Invocation {
  const aside = withValuesAside(args);
  const parsed = parseWords(aside.words);
  const given = Object.entries(FLAGS).filter(([name]) => parsed[name] !== undefined);
  const flags: FlagValues = Object.fromEntries(
    given.map(([name, flag]) => [name, checkedValue(name, flag, parsed[name], aside.values)]),
  );
  const words = parsed._.map(String);
  const command = commandOf(args, words, flags);
  const stray = command && given.find(([, flag]) => !isFlagOf(flag, command));
  if (stray)
    throw new UsageError(
      `--${stray[0]} does not go with ${howToStart(command)}; it is for ${stray[1].of!.map(howToStart).join(', ')}`,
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
