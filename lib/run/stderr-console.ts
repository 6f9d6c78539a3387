import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { writeFully } from '../sort/scratch.js';

/** Sends this thread's `console` straight to stderr, so that a job's logging neither mixes with results nor gets lost. */
export function logToStderr(): void {
  const stderr = new Writable({
    write(chunk: Buffer, _encoding, done) {
      try {
        writeFully(2, chunk);
      } catch {
        // There is nowhere left to say so.
      }
      done();
    },
  });
  globalThis.console = new Console(stderr);
}
