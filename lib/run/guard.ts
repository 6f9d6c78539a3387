import { onExit } from 'signal-exit';
import type { Scope } from '../stages/scope.js';

let beforeGuarding: () => void = () => {};

/** Has `listener` called whenever something starts to need cleaning up. */
export function onGuard(listener: () => void): void {
  beforeGuarding = listener;
}

/**
 * Cleans up if the process ends before the scope does. Listening for signals makes them wait for a busy thread, and
 * for ever if a job loops, so this is put off until there is something to clean up.
 */
export function guard(scope: Scope, cleanup: () => void): () => void {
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
    beforeGuarding();
    remove = onExit(() => cleanup());
  };
}
