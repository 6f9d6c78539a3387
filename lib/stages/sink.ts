import { Writable } from 'node:stream';
import { callbackify } from 'node:util';
import type { Framing } from '../formats/output/framing.js';
import type { Output } from '../formats/output/output-buffer.js';
import type { Loan } from '../support/loan.js';

/** Where a run's formatted records go. */
export interface Destination {
  /** The output's memory is reused once this has returned, or resolved. */
  write(output: Output): unknown;
  /** Has what was written so far reach the disk, before a checkpoint relies on it. */
  sync?(): void;
  /** Called only if the run has succeeded. */
  finish(): Promise<void>;
}

/** Makes what surrounds one file's records. It is not called before the first input's head has been read. */
export type NewFraming = () => Framing;

/** The Writable that ends a run. It takes loans of output, and has finished once the destination has. */
export function sinkStage(destination: Destination): Writable {
  return new Writable({
    objectMode: true,
    write: callbackify(async (loan: Loan<Output>, _encoding: string) => {
      await destination.write(loan.value);
      loan.giveBack();
    }),
    final: callbackify(() => destination.finish()),
  });
}
