// What every command that runs a job does around the run: progress, stdout, stats and closing words.

import { writeFileSync } from 'node:fs';
import { openRun } from '../engine/open-run.js';
import type { RunOptions } from '../engine/options.js';
import type { RunOutput, RunRequest } from '../engine/request.js';
import type { Stats } from '../engine/stats.js';
import { STDIN } from '../storage/file-source.js';
import type { ByteWriter } from '../storage/stream-output.js';
import { fileFailure, UsageError } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import { commandThreads } from './early-workers.js';
import type { FlagValues } from './flags.js';
import { canRedraw, ProgressDisplay } from './progress.js';
import { settingsOf } from './run-options.js';
import { logLines } from './stderr-console.js';
import { mayStdoutBeSeen, stdoutWriter } from './stdout.js';
import { summary } from './summary.js';
import { isTerminal } from './terminal.js';
import { counted, escapeControls, grouped, say } from './wording.js';

export type Work = Pick<RunRequest, 'loaded' | 'inputs' | 'extension' | 'beginsAlone'> & { options?: RunOptions };

export function openDisplay({ progress }: FlagValues, scope: Scope): ProgressDisplay | undefined {
  const isWanted = progress ?? canRedraw();
  const display = isWanted ? new ProgressDisplay(progress === true) : undefined;
  const stop = (): void => display?.stop();
  process.once('exit', stop);
  scope.defer(stop);
  return display;
}

export function report(stats: Stats, flags: FlagValues): void {
  const { badRecords } = stats.counters;
  if (flags.verbose) logLines(`${escapeControls(summary(stats))}\n`);
  for (const [message, times] of Object.entries(stats.warnings))
    say(times > 1 ? `${message} (${grouped(times)} times)` : message);
  if (badRecords > 0)
    say(
      `skipped ${counted(badRecords, 'bad record')}${flags.rejects === undefined ? '' : `, kept in ${flags.rejects}`}`,
    );
  try {
    if (flags.stats !== undefined) writeFileSync(flags.stats, `${JSON.stringify(stats, null, 2)}\n`);
  } catch (error) {
    throw fileFailure(
      `write ${flags.stats}`,
      error,
      (flags.output ?? flags['output-file']) ? 'The output was committed all the same' : '',
    );
  }
}

function resultsWriter(display: ProgressDisplay | undefined, scope: Scope): ByteWriter {
  const writeBytes = stdoutWriter(scope);
  if (!display || !mayStdoutBeSeen()) return writeBytes;
  return (bytes) => {
    display.makeWay();
    return writeBytes(bytes);
  };
}

export function outputOf({ output: directory, 'output-file': file }: FlagValues): RunOutput | undefined {
  if (file !== undefined && directory !== undefined) throw new UsageError('--output-file does not go with --output');
  if (directory !== undefined && /\.(?:csv|tsv|jsonl?|ndjson|txt|gz|parquet)$/i.test(directory))
    say(`--output makes ${directory} a directory of parts; for one file, use --output-file`);
  return file !== undefined ? { file } : directory !== undefined ? { directory } : undefined;
}

export async function execute(
  work: Work,
  flags: FlagValues,
  scope: Scope,
  display = openDisplay(flags, scope),
): Promise<void> {
  if (flags['spark-conf'] || flags['dry-run']) throw new UsageError('--spark-conf and --dry-run go with --spark');
  process.prependListener('uncaughtException', work.loaded.applySourceMap);
  // It would rub out what is being typed.
  if (work.inputs.files.some(({ path }) => path === STDIN) && isTerminal(0)) display?.makeWay();
  const settings = settingsOf(flags, { ...work.options, onProgress: display?.update, onNotice: say });
  const output = outputOf(flags) ?? { write: resultsWriter(display, scope) };
  // Progress is heard at every change, so that its line is right when a pipe falls silent.
  const ofCommand = {
    statsFile: flags.stats,
    streamName: 'stdin',
    progressInterval: 0,
    ...commandThreads(),
  };
  const stats = await (await openRun({ ...work, ...ofCommand, settings, output }, scope)).execute();
  display?.stop();
  report(stats, flags);
}
