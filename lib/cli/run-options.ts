import type { RunOptions } from '../engine/options.js';
import type { Settings } from '../engine/settings.js';
import { checkSettings } from '../engine/settings.js';
import { unquotedName } from '../formats/input/column-names.js';
import { show, UsageError } from '../support/errors.js';
import type { OptionNames } from '../support/option-names.js';
import type { FlagValues } from './flags.js';
import { FLAGS } from './flags.js';

/** The flags that are options of the library under the same name, in camel case. */
// biome-ignore format: a line for each kind
const SAME_NAMED = [
  'input-format', 'delimiter', 'header', 'quote', 'decimal', 'date-order', 'encoding', 'max-record-size',
  'null', 'escape', 'comment', 'skip-lines', 'epoch', 'json-path', 'pattern',
  'skip-bad-records', 'rejects', 'max-bad-records',
  'overwrite', 'output-file', 'output-format', 'output-delimiter', 'output-decimal', 'gzip',
  'reducers', 'partitioner', 'partition-file', 'save-partition-file',
  'sampler', 'sample-rate', 'samples', 'sample-splits', 'seed',
  'memory', 'workers', 'tmp-dir', 'compress-spills', 'resume',
] as const;

function optionOf(flag: string): string {
  return flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
}

/** The flag that messages name in place of each of the library's options. */
export const FLAG_NAMES: OptionNames = {
  ...Object.fromEntries(Object.keys(FLAGS).map((flag) => [optionOf(flag), `--${flag}`])),
  inputs: '--input',
  sideInputs: '--input',
};

export function assignments(
  given: readonly string[] | undefined,
  flag: string,
  shape: string,
): [name: string, value: string][] {
  return (given ?? []).map((assignment) => {
    const at = assignment.indexOf('=');
    if (at < 1) throw new UsageError(`${flag}: expected ${shape}, got ${show(assignment)}`);
    return [assignment.slice(0, at), assignment.slice(at + 1)];
  });
}

/** A comma inside double quotes is part of a name. */
export function commaList(given: readonly string[] | undefined): string[] {
  return (given ?? []).flatMap((list) =>
    [...`${list},`.matchAll(/((?:(?<=^|[,:=]\s*)"(?:[^"]|"")*"|[^,])*),/g)].map(([, item]) => item!.trim()),
  );
}

/** A name may be given several times. */
export function namedInputs(flags: FlagValues): Record<string, string[]> {
  const named = new Map<string, string[]>();
  for (const [name, path] of assignments(flags.input, '--input', 'NAME=PATH'))
    named.set(name, [...(named.get(name) ?? []), path]);
  return Object.fromEntries(named);
}

export function settingsOf(flags: FlagValues, more: RunOptions = {}): Settings {
  const options = {
    ...Object.fromEntries(SAME_NAMED.map((name) => [optionOf(name), flags[name]])),
    params: Object.fromEntries(assignments(flags.set, '--set', 'NAME=VALUE')),
    combiner: flags.combiner !== false,
    outputBy: commaList(flags['output-by']).map(unquotedName),
  };
  return checkSettings({ ...options, ...more }, 'runJob');
}
