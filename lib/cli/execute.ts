// What every command that runs a job does around the run: progress, stdout, stats and closing words.

import { writeFileSync } from 'node:fs';
import { isatty } from 'node:tty';
import { fileFailure } from '../errors.js';
import { type BatchRequest, runBatch } from '../run/batch-run.js';
import { STDIN } from '../run/file-source.js';
import type { Stats } from '../run/stats.js';
import { logLines } from '../run/stderr-console.js';
import type { Outlet } from '../run/stream-output.js';
import type { Scope } from '../stages/scope.js';
import type { FlagValues } from './flags.js';
import { canRedraw, ProgressDisplay } from './progress.js';
import { runOptions } from './run-options.js';
import { mayStdoutBeSeen, stdoutOutlet } from './stdout.js';
import { summary } from './summary.js';
import { counted, grouped, harmless, say } from './wording.js';

export type Work = Pick<BatchRequest, 'loaded' | 'files' | 'sidePaths' | 'title' | 'wrapping'> & {
  options?: BatchRequest['options'];
};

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
  if (flags.verbose) logLines(`${harmless(summary(stats))}\n`);
  for (const [message, times] of Object.entries(stats.warnings))
    say(times > 1 ? `${message} (${grouped(times)} times)` : message);
  if (badRecords > 0)
    say(
      `skipped ${counted(badRecords, 'bad record')}${flags.rejects === undefined ? '' : `, kept in ${flags.rejects}`}`,
    );
  try {
    if (flags.stats !== undefined) writeFileSync(flags.stats, `${JSON.stringify(stats, null, 2)}\n`);
  } catch (error) {
    throw fileFailure(`write ${flags.stats}`, error);
  }
}

function resultsOutlet(display: ProgressDisplay | undefined, scope: Scope): Outlet {
  const outlet = stdoutOutlet(scope);
  if (!display || !mayStdoutBeSeen()) return outlet;
  return (bytes) => {
    display.makeWay();
    return outlet(bytes);
  };
}

export async function execute(
  work: Work,
  flags: FlagValues,
  scope: Scope,
  display = openDisplay(flags, scope),
): Promise<void> {
  process.prependListener('uncaughtException', work.loaded.retrace);
  // It would rub out what is being typed.
  if (work.files.some(({ path }) => path === STDIN) && isatty(0)) display?.makeWay();
  const options = { ...runOptions(flags), ...work.options, onProgress: display?.update, onNotice: say };
  const output = flags.output ?? resultsOutlet(display, scope);
  const stats = await runBatch({ ...work, options, output, statsFile: flags.stats, isCommand: true }, scope);
  display?.stop();
  report(stats, flags);
}
