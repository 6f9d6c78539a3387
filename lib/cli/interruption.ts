// How SIGINT and SIGTERM end the command.

import { constants } from 'node:os';
import { cleanUpOnExit } from '../support/exit-guard.js';
import type { Scope } from '../support/scope.js';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
const stopper = new AbortController();
let waitsForCleanup = false;

/** Aborts, with the exit code as its reason, where a signal has to wait for the job's `cleanup`. */
export const interruption: AbortSignal = stopper.signal;

/** `exit` is called at once, unless there is a cleanup to wait for. A second signal does not wait. */
export function listenForSignals(exit: (code: number) => void): void {
  for (const signal of SIGNALS.filter((each) => process.listenerCount(each) === 0)) {
    const code = 128 + constants.signals[signal];
    process.on(signal, () => (waitsForCleanup && !interruption.aborted ? stopper.abort(code) : exit(code)));
  }
}

/** From now on, a signal lets the run's scope close first. */
export function cleanUpBeforeExit(scope: Scope): void {
  waitsForCleanup = true;
  cleanUpOnExit(scope, () => {})();
}
