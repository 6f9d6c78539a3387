import type { Framing } from '../formats/framing.js';
import type { Output } from '../formats/sinks.js';

/** Where a run's formatted records go. */
export interface Destination {
  /** The output's memory is reused once this has returned, or resolved. */
  write(output: Output): unknown;
  /** Has what was written so far reach the disk, before a checkpoint relies on it. */
  sync?(): void;
  /** Called only if the run has succeeded. `parts` is the number of partitions. */
  finish(parts: number, checkpoint?: () => void): Promise<void>;
}

/** Makes what surrounds one file's records. It is not called before the first input's head has been read. */
export type NewFraming = () => Framing;
