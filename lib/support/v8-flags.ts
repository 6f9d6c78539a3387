// Node 20 has no compiler between its baseline and its best, and gives that best one every function that has run a few
// thousand times. With all cores busy, that took a fifth of the CPU of a two-second run. Later versions wait longer.

import { setFlagsFromString } from 'node:v8';

/** Seven times the default. Loops over rows still reach it within their first block. */
const PATIENT = '--interrupt-budget=500000';
/** Next to nothing outlives a row, so threads that help to collect garbage would only take cores from other workers. */
const NO_HELPERS = '--no-parallel-scavenge';
/** With no core to spare, a loop that ran on slowly while it was being optimised would only hold that up. */
const WAITS_FOR_LOOPS = '--no-concurrent-osr';

let isSet = false;

/**
 * The flags are the whole process's, so only the command and Spark's tasks set them. They change no code, so running
 * threads are safe. They are set once workers have started, because Node's own modules load slowly under any flag that has changed.
 */
export function tuneV8(): void {
  if (isSet || !process.versions.v8.startsWith('11.')) return;
  isSet = true;
  setFlagsFromString(`${PATIENT} ${NO_HELPERS} ${WAITS_FOR_LOOPS}`);
}
