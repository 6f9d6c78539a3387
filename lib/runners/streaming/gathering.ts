// A script writes a few KB at a time. Waking for each of those, and passing each on, would cost more than sorting them.

import { getDefaultHighWaterMark, setDefaultHighWaterMark } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { discard, takeJoined } from '../../bytes/pool.js';
import { KB } from '../../bytes/size.js';
import { clock } from '../../support/clock.js';
import { orLate } from '../../support/gate.js';

const WORTH_PASSING = 512 * KB;
const LONGEST_WAIT_MS = 100;
/** The most that Node reads at once. A shorter chunk was all that there was. */
const WHOLE_READ = 64 * KB;
/** Half of what Linux holds for a script before it makes that wait. */
const WORTH_WAKING = 96 * KB;
const LONGEST_NAP_MS = 64;

/** Streams that `open` makes read only when they are asked to. */
export function withoutReadAhead<Opened>(open: () => Opened): Opened {
  const usual = getDefaultHighWaterMark(false);
  setDefaultHighWaterMark(false, 0);
  try {
    return open();
  } finally {
    setDefaultHighWaterMark(false, usual);
  }
}

/** How long to leave a script's output with the system, after `size` bytes came of the last nap. */
function nextNap(last: number, size: number): number {
  if (size > 1.5 * WORTH_WAKING) return 0;
  return Math.min(Math.max(last, 0.5) * Math.min(WORTH_WAKING / size, 2), LONGEST_NAP_MS);
}

function joined(chunks: Buffer[]): Buffer {
  const all = takeJoined(chunks);
  for (const chunk of chunks) if (chunk.length === chunk.buffer.byteLength) discard(chunk.buffer);
  return all;
}

/**
 * Joins the chunks that come in quick succession. It takes no nap once the script has `exited`. The caller must return
 * each piece to the pool.
 */
export async function* gathered(output: AsyncIterable<Buffer>, exited?: AbortSignal): AsyncGenerator<Buffer> {
  const chunks = output[Symbol.asyncIterator]();
  const held: Buffer[] = [];
  let [size, deadline, nap, sinceNap] = [0, 0, 0, 0];
  for (let coming = chunks.next(); ; ) {
    const next = held.length === 0 ? await coming : await orLate(coming, deadline - clock(), true);
    if (next?.done) break;
    if (next) {
      if (held.push(next.value) === 1) [size, deadline] = [0, clock() + LONGEST_WAIT_MS];
      size += next.value.length;
      sinceNap += next.value.length;
    }
    const isDrained = next && next.value.length < WHOLE_READ;
    if (!next || size >= WORTH_PASSING || clock() >= deadline) yield joined(held.splice(0));
    if (isDrained) [nap, sinceNap] = [nextNap(nap, sinceNap), 0];
    if (isDrained && nap >= 1) await setTimeout(nap, undefined, { signal: exited }).catch(() => {});
    if (next) coming = chunks.next();
  }
  if (held.length > 0) yield joined(held);
}
