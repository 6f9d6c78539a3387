import { Page } from '../bytes/page.js';
import { Reader } from '../bytes/reader.js';
import { MB } from '../bytes/size.js';
import type { Range } from '../sort/merge.js';
import { planRanges, wholeRange } from '../sort/ranges.js';
import { type Run, sizeOf } from '../sort/run-store.js';
import type { StepContext } from '../stages/step-context.js';

/** Small work is still cut this many ways, so that every thread has some. */
const LEAST_RANGES = 8;
/** Where records are only folded or passed on, a smaller range would take longer to set up than to reduce. */
const LEAST_QUICK_RANGE = 2 * MB;
/** A range reads a frame or two too many from each run, which must stay a small part of what it reads. */
const LEAST_FRAMES_PER_RUN = 4;

function leastRange(runs: readonly Run[]): number {
  return LEAST_FRAMES_PER_RUN * runs.reduce((sum, run) => sum + run.largestFrame, 0);
}

/** Whether the runs are too small to cut. */
export function areOneRange(runs: readonly Run[]): boolean {
  return sizeOf(runs) <= leastRange(runs);
}

/** Cuts a step's reduce work into ranges of about `size` bytes. Only bytes can show where a job's groups end. */
export function rangesOf(
  { step, order, tools }: StepContext,
  runs: readonly Run[],
  size: number,
  isLast: boolean,
): Iterable<Range> {
  if (runs.length === 0) return [];
  if (size === Infinity || areOneRange(runs) || step.compare || step.sameGroup) return [wholeRange(runs)];
  const reader = new Reader();
  const groupEnd = (bytes: Buffer, start: number, end: number): number => {
    if (reader.bytes !== bytes) reader.on(new Page(bytes));
    order.skipGroupKey(reader.span(start, end));
    return reader.at;
  };
  const isQuick = isLast && typeof step.reduce !== 'function';
  const evenShare = Math.max(sizeOf(runs) / LEAST_RANGES, isQuick ? LEAST_QUICK_RANGE : 0);
  return planRanges(runs, Math.max(Math.min(size, evenShare), leastRange(runs)), groupEnd, tools);
}
