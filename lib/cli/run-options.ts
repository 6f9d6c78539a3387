import { show, UsageError } from '../errors.js';
import type { BatchRequest } from '../run/batch-run.js';
import type { FlagValues } from './flags.js';

/** The flags that are options of the library under the same name, in camel case. */
// biome-ignore format: a line for each kind
const SAME_NAMED = [
  'input-format', 'delimiter', 'header', 'quote', 'decimal', 'date-order', 'encoding', 'max-record-size',
  'skip-bad-records', 'rejects', 'max-bad-records',
  'overwrite', 'output-format', 'output-delimiter', 'output-decimal', 'gzip',
  'reducers', 'partitioner', 'partition-file', 'save-partition-file',
  'sampler', 'sample-rate', 'samples', 'sample-splits', 'seed',
  'memory', 'workers', 'tmp-dir', 'compress-spills', 'resume',
] as const;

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

export function commaList(given: readonly string[] | undefined): string[] {
  return (given ?? []).flatMap((list) => list.split(',')).map((item) => item.trim());
}

/** A name may be given several times. */
export function namedInputs(flags: FlagValues): Record<string, string[]> {
  const named = new Map<string, string[]>();
  for (const [name, path] of assignments(flags.input, '--input', 'NAME=PATH'))
    named.set(name, [...(named.get(name) ?? []), path]);
  return Object.fromEntries(named);
}

/** The library checks the values. */
export function runOptions(flags: FlagValues): BatchRequest['options'] {
  return {
    ...Object.fromEntries(
      SAME_NAMED.map((name) => [name.replace(/-(.)/g, (_, letter) => letter.toUpperCase()), flags[name]]),
    ),
    params: Object.fromEntries(assignments(flags.set, '--set', 'NAME=VALUE')),
    combiner: flags.combiner !== false,
    outputBy: commaList(flags['output-by']),
  };
}
