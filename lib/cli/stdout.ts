import { fstatSync } from 'node:fs';
import { codeOf, fileFailure } from '../errors.js';
import { type Outlet, streamOutlet } from '../run/stream-output.js';
import { writeFully } from '../sort/scratch.js';
import type { Scope } from '../stages/scope.js';

/** Whoever read the results wants no more, which is no failure. */
export class ReaderLeft extends Error {}

export function isStdoutAFile(): boolean {
  return fstatSync(1).isFile();
}

/** For a file, process.stdout would drop the rest of a write that a full disk cuts short. */
export function stdoutOutlet(scope: Scope): Outlet {
  const write: Outlet = isStdoutAFile() ? (bytes) => writeFully(1, bytes) : streamOutlet(process.stdout, scope);
  return async (bytes) => {
    try {
      await write(bytes);
    } catch (error) {
      throw codeOf(error) === 'EPIPE' || codeOf(error) === 'ECONNRESET'
        ? new ReaderLeft()
        : fileFailure('write to stdout', error);
    }
  };
}
