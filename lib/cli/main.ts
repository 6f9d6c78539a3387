import { constants } from 'node:os';
import { stuckJob } from '../engine/tasks/messages.js';
import { isJobFile } from '../loader/load-job.js';
import { ownVersion } from '../loader/own-files.js';
import { JobError, messageOf, UsageError } from '../support/errors.js';
import { exitNow, exitSoon } from '../support/exit.js';
import { onExitCleanup } from '../support/exit-guard.js';
import { useOptionNames } from '../support/option-names.js';
import { type Scope, scoped } from '../support/scope.js';
import { explain } from './failure.js';
import type { CommandName } from './flags.js';
import { helpText } from './help.js';
import { interruption, listenForSignals } from './interruption.js';
import { jobCommand } from './job-command.js';
import { type Invocation, parseArguments, SUBCOMMANDS } from './parse.js';
import { FLAG_NAMES } from './run-options.js';
import { stdoutWriter } from './stdout.js';
import { say } from './wording.js';

type Command = (invocation: Invocation, scope: Scope) => Promise<void>;

const tableCommand: Command = async (...parts) => (await import('./table/table-command.js')).tableCommand(...parts);

/** Each loads only its own code. */
const COMMANDS: Record<CommandName, Command> = {
  job: jobCommand,
  cat: tableCommand,
  group: tableCommand,
  sort: tableCommand,
  join: tableCommand,
  describe: async (...parts) => (await import('./table/describe-command.js')).describeCommand(...parts),
  mapper: async (...parts) => (await import('./mapper-command.js')).mapperCommand(...parts),
  check: async (...parts) => (await import('./check-command.js')).checkCommand(...parts),
};

let isEnding = false;

/** Whatever is guarded cleans up on the way out. */
function end(code: number, exit: (code: number) => void = exitNow): void {
  isEnding = true;
  exit(code);
}

function endOnSignals(): void {
  listenForSignals(end);
}

/** A job that runs in this thread can end the process, which must not pass for success. */
function watchForEarlyExit(): void {
  process.on(
    'uncaughtException',
    (error) =>
      isEnding || end(explain(new JobError(`the job failed outside its calls: ${messageOf(error)}`, { cause: error }))),
  );
  process.on('beforeExit', () => isEnding || end(explain(stuckJob())));
  process.on('exit', (code) => {
    if (isEnding) return;
    say(`the job exited with code ${code} before its work was done`);
    process.exitCode = 1;
  });
}

async function run(args: string[], scope: Scope): Promise<unknown> {
  const invocation = parseArguments(args);
  const { command, flags, wantsHelp, wantsVersion } = invocation;
  const print = (text: string): unknown => stdoutWriter(scope)(Buffer.from(text));
  if (wantsHelp) return print(await helpText(command));
  if (wantsVersion) return print(`${ownVersion()}\n`);
  if (!command)
    throw new UsageError(
      `say what to run, as in \`mrstream --job salary emp.csv\`; --job also takes a job file, and the commands are ${SUBCOMMANDS.join(', ')}`,
    );
  // Listening would leave a job that loops for ever deaf to Ctrl-C.
  if (flags.job !== undefined && isJobFile(flags.job)) onExitCleanup(endOnSignals);
  else endOnSignals();
  return COMMANDS[command](invocation, scope);
}

export function main(args: string[]): void {
  useOptionNames(FLAG_NAMES);
  // A file past `ulimit -f` is to fail its write. With no listener here, signal-exit would let the signal kill.
  if ('SIGXFSZ' in constants.signals) process.on('SIGXFSZ', () => {});
  watchForEarlyExit();
  // The job may have left a timer or a connection open.
  scoped(interruption, (scope) => run(args, scope))
    .then(
      () => 0,
      (error) => (interruption.aborted ? interruption.reason : explain(error)),
    )
    .then((code) => end(code, exitSoon));
}
