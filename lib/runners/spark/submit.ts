import { spawn } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { RunError } from '../../support/errors.js';
import { cleanUpOnExit } from '../../support/exit-guard.js';
import type { Scope } from '../../support/scope.js';

const LOG_KEPT = 20_000;
/** The JVM only moves large pieces of bytes. On one machine, its optimising compiler would just take a core from the tasks. */
const QUICK_COMPILER_ONLY = '-XX:TieredStopAtLevel=1';

export const NO_SPARK =
  'there is no spark-submit on the PATH or in $SPARK_HOME/bin. Install Spark with Java 17, for example with ' +
  '`micromamba create -n spark -c conda-forge pyspark openjdk=17` or `pip install pyspark`';

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function findSparkSubmit(): string | undefined {
  const { PATH = '', SPARK_HOME } = process.env;
  const places = [...PATH.split(delimiter).filter(Boolean), ...(SPARK_HOME ? [join(SPARK_HOME, 'bin')] : [])];
  return places.map((place) => join(place, 'spark-submit')).find(isProgram);
}

/** As a shell would need it typed. */
export function quoted(command: readonly string[]): string {
  return command.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

/** Gives the exit code and the end of what Spark logged. */
export function submit(
  [program, ...args]: string[],
  isLocal: boolean,
  onLog: (text: string) => void,
  scope: Scope,
): Promise<{ code: number | string; log: string }> {
  // The site's own options come later, so they win.
  const options = isLocal ? { SPARK_SUBMIT_OPTS: `${QUICK_COMPILER_ONLY} ${process.env.SPARK_SUBMIT_OPTS ?? ''}` } : {};
  const child = spawn(program!, args, { stdio: ['ignore', 'pipe', 'pipe'], env: { ...process.env, ...options } });
  cleanUpOnExit(scope, () => child.kill())();
  let log = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      log = (log + text).slice(-LOG_KEPT);
      onLog(text);
    });
  }
  return new Promise((resolve, reject) => {
    child.on('error', (error) => reject(new RunError(`cannot start ${program}: ${error.message}`)));
    child.on('close', (code, signal) => resolve({ code: code ?? signal!, log }));
  });
}
