import { show, UsageError } from '../errors.js';
import type { BatchRequest } from '../run/batch-run.js';
import type { FlagValues } from './flags.js';

/** The flags that are options of the library under the same name, in camel case. */
const SAME_NAMED = [
  ...([
    'reducers',
    'input-format',
    'delimiter',
    'header',
    'quote',
    'decimal',
    'date-order',
    'encoding',
    'max-record-size',
  ] as const),
  ...([
    'skip-bad-records',
    'rejects',
    'max-bad-records',
    'overwrite',
    'output-format',
    'output-delimiter',
    'output-decimal',
  ] as const),
  ...(['gzip', 'partitioner', 'sampler', 'sample-rate', 'samples', 'sample-splits', 'seed', 'partition-file'] as const),
  ...(['save-partition-file', 'memory', 'workers', 'tmp-dir', 'compress-spills', 'resume'] as const),
];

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
