// A k-way merge of runs. Among equal keys the earlier input block wins, and then the earlier run.

import { Heap, HeapPlan } from '../bytes/heap.js';
import { KB } from '../bytes/size.js';
import { MERGE_BYTES_PER_CURSOR, PARTITION } from '../kernels/layouts.js';
import type { Budget } from './budget.js';
import { Cursor, leastWindow, type RunPart, wholeRun } from './cursor.js';
import { LongRecord } from './long-record.js';
import type { CustomOrder } from './record.js';
import { type Run, type RunStore, sizeOf } from './run-store.js';
import { type HeapRange, RunWriter } from './run-writer.js';
import { CustomTournament, KernelTournament, type Tournament } from './tournament.js';

/** Each read of a spilled run opens its file, so a window holds several frames. */
const BEST_WINDOW = 256 * KB;
const MAX_FAN_IN = 512;
/** A merge holds its input and its output on disk at once, so it takes few runs. */
const MAX_PASS_FAN_IN = 64;

/** What sorting and merging need. */
export interface SortTools {
  store: RunStore;
  budget: Budget;
  order?: CustomOrder | undefined;
}

/** The records of some runs with sort keys from `from` up to but not including `to`. Plain data. */
export interface Range {
  parts: RunPart[];
  /** A partition's two bytes and a key. Undefined is no bound. */
  from?: Uint8Array | undefined;
  to?: Uint8Array | undefined;
}

function sharedPrefix({ from, to }: Range): number {
  let length = 0;
  if (from && to) while (length < from.length && from[length] === to[length]) length++;
  return length;
}

/**
 * Yields the range's records in order, about `size` bytes at a time. Each item is valid until the next.
 * A merge of indexes goes on beside those of records, so it leaves the heap for sorting to them.
 */
export function* merge(
  range: Range,
  size: number,
  { store, budget, order }: SortTools,
  purpose: 'sort' | 'index' = 'sort',
): Generator<HeapRange | LongRecord> {
  const { parts } = range;
  if (parts.length === 0) return;
  const plan = new HeapPlan();
  const output = plan.claim(size + Math.max(...parts.map(({ run }) => run.largestFrame)));
  const state = plan.claim(parts.length * MERGE_BYTES_PER_CURSOR);
  const [from = 0, to = 0] = [range.from, range.to].map((key) => (key ? plan.claim(PARTITION + key.length) : 0));
  const evenWindow = Math.min(Math.floor(budget.sort / 2 / parts.length), BEST_WINDOW);
  const windows = parts.map(({ run }) => {
    const windowSize = Math.max(leastWindow(run), evenWindow);
    return { start: plan.claim(windowSize), size: windowSize };
  });
  const spareSize = Math.max(...windows.map((window) => window.size));
  const spare = [0, 1].map(() => ({ start: plan.claim(spareSize), size: spareSize }));

  const heap = Heap.lease(purpose, Math.max(plan.end, purpose === 'sort' ? budget.sort : 0));
  try {
    for (const [record, key] of [
      [from, range.from],
      [to, range.to],
    ] as const) {
      if (!key) continue;
      heap.view.setInt32(record, key.length - 2, true);
      heap.bytes.set(key, record + PARTITION);
    }
    const cursors = parts.map((part, index) => new Cursor(store, part, heap, windows[index]!));
    const tournament: Tournament = order
      ? new CustomTournament(heap, cursors, order)
      : new KernelTournament(heap, cursors, state, { from, to, shared: sharedPrefix(range) }, spare);
    while (true) {
      const end = tournament.play(output, output + size);
      if (end > output) yield { heap, start: output, end };
      if (tournament.longRecord) yield tournament.longRecord;
      else if (end === output) return;
    }
  } finally {
    heap.release();
  }
}

/** Merges runs that are neighbours in their list into one. It pauses often, so that the caller can let other work run. */
export function* mergeIntoRun(runs: readonly Run[], tools: SortTools): Generator<undefined, Run> {
  const size = sizeOf(runs);
  const writer = new RunWriter(tools.store, size, tools.budget.frame);
  for (const item of merge({ parts: runs.map(wholeRun) }, tools.budget.frame, tools)) {
    if (item instanceof LongRecord) writer.addLongRecord(item.fragments());
    else writer.addFrame(item);
    yield;
  }
  return writer.finish();
}

/**
 * Divides runs into neighbouring groups, of which those with several runs are to be merged in one pass.
 * Undefined when the runs can all be merged at once. `ways` is how many merges can run side by side.
 */
export function planPass(runs: readonly Run[], budget: Budget, ways: number): Run[][] | undefined {
  const room = budget.sort / 2;
  const cost = (run: Run): number => Math.max(leastWindow(run), room / MAX_FAN_IN);
  let excess = runs.reduce((total, run) => total + cost(run), 0) - room;
  if (excess <= 0 || runs.length <= 2) return undefined;
  const share = excess / ways;
  const groups: Run[][] = [];
  for (let next = 0; next < runs.length; ) {
    const group = [runs[next++]!];
    let [total, saved] = [cost(group[0]!), 0];
    while (next < runs.length && excess > 0 && saved < share && group.length < MAX_PASS_FAN_IN) {
      const added = cost(runs[next]!);
      if (group.length >= 2 && total + added > room) break;
      group.push(runs[next++]!);
      [total, saved, excess] = [total + added, saved + added, excess - added];
    }
    groups.push(group);
  }
  return groups;
}
