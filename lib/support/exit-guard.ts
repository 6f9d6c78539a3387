import { onExit } from 'signal-exit';
import type { Scope } from './scope.js';

let beforeListening: () => void = () => {};

/** Has `listener` called whenever something starts to need cleaning up. */
export function onExitCleanup(listener: () => void): void {
  beforeListening = listener;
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
    remove = onExit(() => cleanup());
  };
}
