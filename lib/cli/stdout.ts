import { fstatSync, writeFile } from 'node:fs';
import { promisify } from 'node:util';
import { KB } from '../bytes/size.js';
import { type ByteWriter, streamWriter } from '../storage/stream-output.js';
import { codeOf, fileFailure } from '../support/errors.js';
import { writeFully } from '../support/files.js';
import type { Scope } from '../support/scope.js';
import { commandThreads } from './early-workers.js';
import { isTerminal } from './terminal.js';

/** Whoever read the results wants no more, which is no failure. */
export class ReaderLeft extends Error {}

/** What goes into a pipe may well end on the terminal too. */
export function mayStdoutBeSeen(): boolean {
  const stats = fstatSync(1);
  return isTerminal(1) || stats.isFIFO() || stats.isSocket();
}

/** From this size on, a write is worth the trip to Node's thread pool, which leaves this thread free to deal tasks. */
const LARGE_WRITE = 128 * KB;

/** A thread that is busy with tasks of its own would hear late that a write has ended. */
function writeToFile(bytes: Buffer): unknown {
  return bytes.length < LARGE_WRITE || commandThreads().takesTasks
    ? writeFully(1, bytes)
    : promisify(writeFile)(1, bytes);
}

/** For a file, process.stdout would drop the rest of a write that a full disk cuts short. */
export function stdoutWriter(scope: Scope): ByteWriter {
  // Each worker's own stdout is piped into this one.
  const write: ByteWriter = mayStdoutBeSeen() ? streamWriter(process.stdout.setMaxListeners(0), scope) : writeToFile;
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
