import { parseSize } from '../bytes/size.js';
import { inputsAt } from '../engine/bind-inputs.js';
import type { KeyFieldRequest } from '../jobs/key-fields.js';
import { parseKeySpec } from '../jobs/key-spec.js';
import { loadOwnJob } from '../loader/load-job.js';
import { CommandExtension } from '../runners/streaming/commands.js';
import { hadoopSettings } from '../runners/streaming/hadoop-names.js';
import { STDIN } from '../storage/file-source.js';
import { checkWhole } from '../support/checks.js';
import { UsageError } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import { execute, openDisplay } from './execute.js';
import type { FlagValues } from './flags.js';
import type { Invocation } from './parse.js';
import { assignments, settingsOf } from './run-options.js';
import { say } from './wording.js';

function keyFieldRequest(flags: FlagValues): KeyFieldRequest {
  const specsOf = (name: 'partition-keys' | 'sort-keys'): KeyFieldRequest['sortKeys'] =>
    (flags[name] ?? []).flatMap((given) => given.trim().split(/\s+/)).map((spec) => parseKeySpec(spec, `--${name}`));
  const { asked, wantsTotalOrder } = settingsOf(flags);
  const isHashed = !wantsTotalOrder && (asked.partitioner ?? 'hash') === 'hash';
  if (!isHashed && flags['partition-keys']) throw new UsageError('--partition-keys goes with the hash partitioner');
  if (asked.partitioner === 'letter-range' && flags['sort-keys'])
    throw new UsageError('letter-range does not go with --sort-keys');
  if (asked.partitioner === 'random' && flags.reducer)
    throw new UsageError('--partitioner random would split the groups of --reducer');
  if (asked.reducers === 0 && (flags.reducer || flags['sort-keys']))
    throw new UsageError('with --reducers 0 nothing is sorted or reduced');
  return {
    keyFields: checkWhole(flags['key-fields'], 1, 10_000, '--key-fields') ?? 1,
    partitionKeys: specsOf('partition-keys'),
    sortKeys: specsOf('sort-keys'),
    reducers: isHashed ? (asked.reducers ?? 1) : undefined,
  };
}

/** A flag of our own overrules Hadoop's setting. */
function withHadoopSettings(flags: FlagValues): FlagValues {
  const hadoop = hadoopSettings(Object.fromEntries(assignments(flags.set, '--set', 'NAME=VALUE')));
  for (const name of hadoop.unheeded) say(`${name} has no effect here, so the result may differ from Hadoop's`);
  const reducers = flags.reducers ?? hadoop.reducers;
  // Hadoop runs no reducer, and sorts nothing, when it is told to have none.
  const isMapOnly = flags.reducers === undefined && reducers === 0;
  return {
    ...flags,
    reducers,
    reducer: isMapOnly ? undefined : flags.reducer,
    'key-fields': flags['key-fields'] ?? hadoop.keyFields,
    'sort-keys': flags['sort-keys'] ?? (reducers === 0 ? undefined : hadoop.sortKeys),
    'partition-keys':
      flags['partition-keys'] ?? ((flags.partitioner ?? 'hash') === 'hash' ? hadoop.partitionKeys : undefined),
    gzip: flags.gzip ?? hadoop.gzip,
  };
}

export async function mapperCommand({ flags: given, inputs }: Invocation, scope: Scope): Promise<void> {
  const flags = withHadoopSettings(given);
  if (flags.combiner === true) throw new UsageError('--combiner needs a command');
  const request = keyFieldRequest(flags);
  const display = openDisplay(flags, scope);
  const commands = {
    mapper: flags.mapper!,
    combiner: (request.reducers !== 0 && flags.combiner) || undefined,
    reducer: flags.reducer,
    keyFields: request.keyFields,
    splitSize:
      flags['split-size'] === undefined ? Infinity : Math.max(parseSize(flags['split-size'], '--split-size'), 1),
    onStatus(status: string): void {
      if (display) display.status = status;
      else if (flags.verbose) say(`status: ${status}`);
    },
    onLog(line: string): void {
      display?.clear();
      console.error('%s', line);
    },
  };
  const work = {
    loaded: await loadOwnJob({ keyFields: request }),
    inputs: inputsAt([inputs.length > 0 ? inputs : [STDIN]]),
    extension: new CommandExtension(commands, scope),
    // The job does its own hashing, and lines stay lines whatever a file is named.
    options: { outputFormat: 'text' as const, ...(flags.partitioner === 'hash' && { partitioner: undefined }) },
  };
  await execute(work, flags, scope, display);
}
