// Columns with small dictionaries can make only a few different rows. Counting those by their indexes is far less work
// than looking up every cell. A row's code is a number whose digits are its indexes.

import { aligned, SLACK } from '../../../bytes/heap.js';
import { CELL, NULL_CELL, NUMBER_CELL, TEXT_CELL } from '../../../kernels/layouts.js';
import { INDEX_SIZE } from '../../../kernels/parquet-layouts.js';
import type { PageIndexes, Region, Tally, ValueRun } from '../block.js';
import { addressIn, type PageMemory } from './page-memory.js';

/** There must be so many rows for each code that they could have. */
const ROWS_PER_CODE = 8;

function radixOf({ nullIndex, hasNulls }: PageIndexes): number {
  return nullIndex + Number(hasNulls);
}

/** The column's values for these codes, whose last digit is the column's. That digit is taken off them. */
function takeColumn({ vector, isText }: ValueRun, codes: number[]): ValueRun {
  const { kind, scale, texts, indexes } = vector!;
  const { entries, nullIndex } = indexes!;
  const [{ words }, first, radix] = [entries.heap, entries.start / 4, radixOf(indexes!)];
  const [spans, tags] = [new Int32Array(2 * codes.length), new Uint8Array(codes.length)];
  for (let row = 0; row < codes.length; row++) {
    const index = codes[row]! % radix;
    codes[row] = (codes[row]! - index) / radix;
    spans[2 * row] = words[first + (index * CELL) / 4]!;
    spans[2 * row + 1] = words[first + (index * CELL) / 4 + 1]!;
    tags[row] = index === nullIndex ? NULL_CELL : texts ? TEXT_CELL : NUMBER_CELL;
  }
  const numbers = new Float64Array(spans.buffer);
  const taken = { kind, scale, numbers, spans, tags, texts, isLookedUp: true, indexes: undefined };
  return { values: undefined, vector: taken, start: 0, end: codes.length, isText };
}

export class Tallier {
  private room: Region | undefined;

  constructor(private readonly memory: PageMemory) {}

  /** As `ColumnSource.tally`. */
  tally(runs: readonly ValueRun[], start: number, end: number, most: number): Tally | undefined {
    if (runs.length === 0 || !runs.every(({ vector }) => vector?.indexes)) return undefined;
    const possible = runs.reduce((product, { vector }) => product * radixOf(vector!.indexes!), 1);
    if (possible > Math.min(most, (end - start) / ROWS_PER_CODE)) return undefined;
    const counts = this.count(runs, start, end - start, possible);
    const codes: number[] = [];
    for (let code = 0; code < possible; code++) if (counts[code]! > 0) counts[codes.push(code) - 1] = counts[code]!;
    const taken = runs.toReversed().map((run) => takeColumn(run, codes));
    return { runs: taken.reverse(), weights: counts.slice(0, codes.length) };
  }

  /** How many of the rows have each code. */
  private count(runs: readonly ValueRun[], first: number, rows: number, possible: number): Int32Array {
    const size = rows * INDEX_SIZE;
    const part = aligned(size) + SLACK;
    // Room is never given back, so it at least doubles.
    if (!this.room || this.room.size < 3 * part)
      this.room = this.memory.claim(Math.max(3 * part, 2 * (this.room?.size ?? 0)));
    const { heap, start: extended } = this.room;
    const [spare, counts] = [extended + part, extended + 2 * part];
    let codes: number | undefined;
    for (const { vector, start } of runs) {
      const indexes = vector!.indexes!;
      const region = { heap: indexes.heap, start: indexes.start + (first - start) * INDEX_SIZE, size };
      const at = addressIn(heap, region, codes === undefined ? extended : spare);
      if (codes !== undefined) heap.kernels.extendCodes(codes, rows, radixOf(indexes), at, extended);
      codes = codes === undefined ? at : extended;
    }
    const counted = heap.words.subarray(counts / 4, counts / 4 + possible).fill(0);
    heap.kernels.countCodes(codes!, rows, counts);
    return counted;
  }
}
