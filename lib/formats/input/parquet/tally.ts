// Columns with small dictionaries can make only a few different rows. Counting those by their indexes is far less work
// than looking up every cell. A row's code is a number whose digits are its indexes.

import { aligned, type Heap, SLACK } from '../../../bytes/heap.js';
import { CELL, NUMBER_CELL, TEXT_CELL } from '../../../kernels/layouts.js';
import { INDEX_SIZE } from '../../../kernels/parquet-layouts.js';
import type { PageIndexes, Region, Tally, ValueRun } from '../block.js';
import { addressIn, type PageMemory } from './page-memory.js';

/** There must be so many rows for each code that they could have. */
const ROWS_PER_CODE = 8;

/** Each part has room for an index for every row, and so for a few cells for every code. */
interface Places {
  heap: Heap;
  codes: number;
  counts: number;
  /** For what lies in another heap. */
  spare: number;
}

function radixOf({ nullIndex, hasNulls }: PageIndexes): number {
  return nullIndex + Number(hasNulls);
}

function countRows(
  { heap, codes, counts, spare }: Places,
  runs: readonly ValueRun[],
  first: number,
  rows: number,
): void {
  let latest: number | undefined;
  for (const { vector, start } of runs) {
    const indexes = vector!.indexes!;
    const region = { heap: indexes.heap, start: indexes.start + (first - start) * INDEX_SIZE, size: rows * INDEX_SIZE };
    const at = addressIn(heap, region, latest === undefined ? codes : spare);
    if (latest !== undefined) heap.kernels.extendCodes(latest, rows, radixOf(indexes), at, codes);
    latest = latest === undefined ? at : codes;
  }
  heap.kernels.countCodes(latest!, rows, counts);
}

/** The column's values for the listed codes, whose last digit is the column's. That digit is taken off them. */
function takeColumn({ heap, codes, spare }: Places, { vector, isText }: ValueRun, count: number): ValueRun {
  const { kind, scale, texts, indexes } = vector!;
  const cellsAt = aligned(codes + count * INDEX_SIZE);
  const tagsAt = cellsAt + count * CELL;
  const entries = addressIn(heap, indexes!.entries, spare);
  const tag = texts ? TEXT_CELL : NUMBER_CELL;
  heap.kernels.takeDigits(codes, count, radixOf(indexes!), entries, indexes!.nullIndex, tag, cellsAt, tagsAt);
  const copy = heap.bytes.buffer.slice(cellsAt, tagsAt + count);
  const [numbers, spans] = [new Float64Array(copy, 0, count), new Int32Array(copy, 0, 2 * count)];
  const tags = new Uint8Array(copy, count * CELL);
  const taken = { kind, scale, numbers, spans, tags, texts, isLookedUp: true, indexes: undefined };
  return { values: undefined, vector: taken, start: 0, end: count, isText };
}

export class Tallier {
  private room: Region | undefined;

  constructor(private readonly memory: PageMemory) {}

  /** As `ColumnSource.tally`. */
  tally(runs: readonly ValueRun[], start: number, end: number, most: number): Tally | undefined {
    if (runs.length === 0 || !runs.every(({ vector }) => vector?.indexes)) return undefined;
    const rows = end - start;
    const possible = runs.reduce((product, { vector }) => product * radixOf(vector!.indexes!), 1);
    if (possible > Math.min(most, rows / ROWS_PER_CODE)) return undefined;
    const places = this.placesFor(rows);
    const { words, kernels } = places.heap;
    const counts = words.subarray(places.counts / 4, places.counts / 4 + possible).fill(0);
    countRows(places, runs, start, rows);
    const count = kernels.listCodes(places.counts, possible, places.codes);
    const taken = runs.toReversed().map((run) => takeColumn(places, run, count));
    return { runs: taken.reverse(), weights: counts.slice(0, count), rows };
  }

  private placesFor(rows: number): Places {
    const part = aligned(rows * INDEX_SIZE) + SLACK;
    // Room is never given back, so it at least doubles.
    if (!this.room || this.room.size < 3 * part)
      this.room = this.memory.claim(Math.max(3 * part, 2 * (this.room?.size ?? 0)));
    const { heap, start } = this.room;
    return { heap, codes: start, counts: start + part, spare: start + 2 * part };
  }
}
