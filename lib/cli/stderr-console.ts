// Everything that the command line and its jobs put on stderr goes through here, from any thread.

import { Console } from 'node:console';
import { writeSync } from 'node:fs';
import { Writable } from 'node:stream';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { codeOf } from '../support/errors.js';

export const CLEAR_LINE = '\r\x1b[K';
const SHARED_NAME = 'mrstream.statusLine';
const FULL_PIPE_PAUSE_MS = 5;

/** Whether a line that is redrawn may be on the screen. Workers inherit it. */
const statusLine =
  (getEnvironmentData(SHARED_NAME) as Int32Array | undefined) ?? new Int32Array(new SharedArrayBuffer(4));

export function setStatusLineShown(isShown: boolean): void {
  Atomics.store(statusLine, 0, Number(isShown));
}

/** Returns once it is all written, so that nothing is lost when the process exits. */
export function writeStderr(text: string): void {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; ) {
    try {
      at += writeSync(2, bytes, at);
    } catch (error) {
      // After any other failure there is nowhere left to say so.
      if (codeOf(error) !== 'EAGAIN') return;
      Atomics.wait(statusLine, 0, statusLine[0]!, FULL_PIPE_PAUSE_MS);
    }
  }
}

/** Whole lines, which take the place of any status line. */
export function logLines(lines: string): void {
  writeStderr(Atomics.load(statusLine, 0) ? CLEAR_LINE + lines : lines);
}

/** Sends this thread's `console` straight to stderr, so that a job's logging neither mixes with results nor gets lost. */
export function logToStderr(): void {
  setEnvironmentData(SHARED_NAME, statusLine);
  const stderr = new Writable({
    decodeStrings: false,
    write(lines: string, _encoding, done) {
      logLines(lines);
      done();
    },
  });
  globalThis.console = new Console(stderr);
}
