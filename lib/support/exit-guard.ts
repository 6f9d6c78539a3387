import { onExit } from 'signal-exit';
import type { Scope } from './scope.js';

let beforeListening: () => void = () => {};

/** Has `listener` called whenever something starts to need cleaning up. */
export function onExitCleanup(listener: () => void): void {
  beforeListening = listener;
}

/** signal-exit sets the exit code to 0, and Node would then not report a top-level `await` that never settled. */
function unsetExitCode(code: number): void {
  if (code === 0) process.exitCode = undefined;
}

let guards = 0;

function guard(cleanup: () => void): () => void {
  const remove = onExit(() => cleanup());
  if (guards++ === 0) process.prependListener('exit', unsetExitCode);
  return () => {
    remove();
    if (--guards === 0) process.off('exit', unsetExitCode);
  };
}

/**
 * Cleans up if the process ends before the scope does. Listening for signals makes them wait for a busy thread, and
 * for ever if a job loops, so this is put off until there is something to clean up.
 */
export function cleanUpOnExit(scope: Scope, cleanup: () => void): () => void {
  let remove: (() => void) | undefined;
  scope.defer(() => {
    try {
      cleanup();
    } finally {
      remove?.();
    }
  });
  return () => {
    scope.check();
    if (remove) return;
    beforeListening();
    remove = guard(cleanup);
  };
}
