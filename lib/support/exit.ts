// From Node 24 on, `process.exit` can hang. It waits for V8's compiler, which may be waiting for this thread to collect
// garbage. Earlier versions have a like fault where a process ends by itself.

import { collectGarbage } from './garbage.js';

const EXIT_MAY_HANG = Number.parseInt(process.versions.node, 10) >= 24;

export function exitNow(code: number): never {
  if (EXIT_MAY_HANG) collectGarbage();
  process.exit(code);
}

/** Saves the time of a collection, if nothing keeps the process alive. */
export function exitSoon(code: number): void {
  if (!EXIT_MAY_HANG) exitNow(code);
  process.exitCode = code;
  setImmediate(exitNow, code).unref();
}
