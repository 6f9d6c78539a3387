// Cuts a merge into key ranges that can run side by side, by merging the runs' indexes.

import { HEADER, PARTITION } from '../kernels/layouts.js';
import { wholeRun } from './cursor.js';
import { merge, type Range, type SortTools } from './merge.js';
import { keyEnd, recordEnd } from './record.js';
import type { Run } from './run-store.js';
import { ENTRY_ID, ENTRY_POSITION, ENTRY_WEIGHT, type HeapRange } from './run-writer.js';

/** Where the part of a key that makes its group ends. */
export type GroupEnd = (bytes: Buffer, keyStart: number, keyEnd: number) => number;

export function wholeRange(runs: readonly Run[]): Range {
  return { parts: runs.map(wholeRun) };
}

/** Yields ranges of about `size` bytes, in order. No group is divided. Keys must sort as their bytes do. */
export function* planRanges(
  runs: readonly Run[],
  size: number,
  groupEnd: GroupEnd,
  tools: SortTools,
): Generator<Range> {
  const indexes = runs.map((run) => ({ run, start: run.recordsEnd, end: run.end, likelyEnd: run.end }));
  /** For each run, its last indexed frame that starts below the key in hand. */
  const positions = new Map(runs.map((run) => [run.id, 0]));
  let starts = new Map(positions);
  let from: Buffer | undefined;
  const rangeTo = (to: Buffer | undefined): Range => ({
    from,
    to,
    parts: runs.map((run) => ({
      run,
      start: starts.get(run.id)!,
      end: run.recordsEnd,
      likelyEnd: to ? positions.get(run.id)! : run.recordsEnd,
    })),
  });

  let weight = 0;
  /** Set once the range is full. It ends at the first entry of another group. */
  let lastGroup: Buffer | undefined;
  // An index has no long entries.
  for (const { heap, start, end } of merge(
    { parts: indexes },
    tools.budget.frame,
    tools,
    'index',
  ) as Iterable<HeapRange>) {
    const { bytes, view } = heap;
    const groupAt = (entry: number): Buffer =>
      bytes.subarray(entry + PARTITION, groupEnd(bytes, entry + HEADER, keyEnd(view, entry)));
    for (let entry = start; entry < end; entry = recordEnd(view, entry)) {
      if (lastGroup && !lastGroup.equals(groupAt(entry))) {
        const to = Buffer.from(new Uint8Array(groupAt(entry)).buffer);
        yield rangeTo(to);
        [from, starts, weight, lastGroup] = [to, new Map(positions), 0, undefined];
      }
      const value = keyEnd(view, entry);
      positions.set(view.getFloat64(value + ENTRY_ID, true), view.getFloat64(value + ENTRY_POSITION, true));
      weight += view.getFloat64(value + ENTRY_WEIGHT, true);
      if (weight >= size) lastGroup ??= Buffer.from(groupAt(entry));
    }
  }
  yield rangeTo(undefined);
}
