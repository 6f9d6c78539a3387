// Fills the column vectors from a stretch of a row group. As with text, any cell that is not plain is left to a general reader.

import type { Heap } from '../../../bytes/heap.js';
import { Page } from '../../../bytes/page.js';
import { Slice } from '../../../bytes/slice.js';
import { ANY_ROW_FLAG, NULL_CELL, OTHER_CELL } from '../../../kernels/layouts.js';
import { BadValue, DataError, MisreadValue } from '../../../support/errors.js';
import type { CellStyle } from '../../../types/cell-style.js';
import { toJson } from '../../../types/json.js';
import type { ColumnDescription, Rows, RowTarget, Stretch, ValueRun } from '../block.js';
import { InputFault } from '../byte-source.js';
import type { ColumnVectors, RowWindow } from '../column-vectors.js';
import { folderCell } from '../folder-columns.js';
import { VectorRows } from '../vector-rows.js';
import { type Fill, numbersFill, spanOfTexts, textParser, textsFill, valueIn } from './page-vectors.js';
import { asJson, readValue } from './typed-values.js';

export interface ParquetPlaces {
  rowFlags: number;
  windowSize: number;
  /** Room for the texts of a stretch. Those that do not fit go to the general reader. */
  text: number;
  textSize: number;
}

/** Undefined for a column that only the general reader can read. */
type Fills = (Fill | undefined)[];

class StretchWindow implements RowWindow {
  readonly page: Page;
  index = -1;
  windowLength = 0;
  windowNumber = 0;
  /** Of the window's first row, in the row group. */
  first: number;

  constructor(
    readonly heap: Heap,
    readonly places: ParquetPlaces,
    private readonly stretch: Stretch,
  ) {
    this.page = new Page(heap.bytes, heap.kernels);
    this.page.isAscii = true;
    this.first = stretch.start;
  }

  hasNext(): boolean {
    if (this.index + 1 < this.windowLength) return true;
    const next = this.first + this.windowLength;
    if (next === this.stretch.end) return false;
    [this.first, this.index, this.windowLength] = [next, -1, Math.min(this.stretch.end - next, this.places.windowSize)];
    this.windowNumber++;
    return true;
  }

  skipAll(): void {
    this.first = this.stretch.end;
  }
}

export class ParquetRows extends VectorRows<StretchWindow> implements Rows {
  private readonly runs: ValueRun[];
  private fills: Fills | undefined = undefined;
  private readonly parsers: ReturnType<typeof textParser>[];

  constructor(
    heap: Heap,
    places: ParquetPlaces,
    private readonly stretch: Stretch,
    private readonly vectors: ColumnVectors,
    private readonly styles: readonly CellStyle[],
    private readonly described: readonly ColumnDescription[],
  ) {
    super(new StretchWindow(heap, places, stretch), vectors);
    const { source, start, end } = stretch;
    this.runs = start === end ? [] : vectors.columns.map(([name]) => source.runAt(name, start));
    this.parsers = this.runs.map((run, column) => textParser(run, vectors.columns[column]![1], styles[column]!));
  }

  get page(): Page {
    return this.text.page;
  }

  override mapPlainRows(target: RowTarget): unknown {
    if (!this.fills) {
      const { start, end } = this.stretch;
      const isTaken = target.takeTally && this.takeTally(target.takeTally);
      if (isTaken) this.text.skipAll();
      this.fills = isTaken ? [] : this.fillsOf(this.runs, start, end);
    }
    return super.mapPlainRows(target);
  }

  next(): boolean {
    if (!this.text.hasNext()) return false;
    this.text.index++;
    return true;
  }

  read(): unknown {
    return this.vectors.rowOf((column) => this.cell(column));
  }

  /** The row as JSON. Only this reads the columns that the job has not declared. */
  raw(): string {
    const { source } = this.stretch;
    const fields = source.names.flatMap((name) => {
      try {
        const run = source.runAt(name, this.row);
        return `${JSON.stringify(name)}:${toJson(asJson(valueIn(run, this.row), run.isText))}`;
      } catch (error) {
        // A row is shown because it is bad, and what makes it so cannot be shown.
        if (error instanceof BadValue) return [];
        throw error instanceof InputFault ? new DataError(error.message, { file: source.file }) : error;
      }
    });
    return `{${fields}}`;
  }

  rawBytes(): Slice {
    return Slice.of(this.raw());
  }

  offset(): number {
    return this.line();
  }

  line(): number {
    return this.row - this.stretch.start;
  }

  lineCount(): number {
    return this.stretch.end - this.stretch.start;
  }

  private get row(): number {
    return this.text.first + this.text.index;
  }

  protected cell(column: number): unknown {
    const [name, type] = this.vectors.columns[column]!;
    const run = this.runs[column]!;
    const style = this.styles[column]!;
    const parse = this.parsers[column];
    if (parse) {
      run.vector?.indexes?.lookUp();
      return parse(this.row) ?? type.empty();
    }
    if (run.values || run.vector) return readValue(type, valueIn(run, this.row), run.isText, style);
    if (style.folderValue !== undefined) return folderCell(type, style, true);
    try {
      return type.empty();
    } catch (error) {
      const advice = this.described.find((each) => each.name === name)?.advice ?? '';
      throw error instanceof BadValue ? new MisreadValue(`the file has no such column${advice}`) : error;
    }
  }

  protected prepareWindow(): void {
    this.fillWindow(this.fills!, this.runs, this.text.first, this.text.windowLength);
  }

  /** Hands over the distinct rows, if they are few and all plain. A bad row has to be found in its place. */
  private takeTally(take: NonNullable<RowTarget['takeTally']>): boolean {
    const { source, start, end } = this.stretch;
    const { heap, page, places } = this.text;
    const tally = this.vectors.holdValues && source.tally(this.runs, start, end, places.windowSize);
    if (!tally) return false;
    const { runs, weights } = tally;
    this.fillWindow(this.fillsOf(runs, 0, weights.length), runs, 0, weights.length);
    return heap.kernels.nextFlaggedRow(0, ANY_ROW_FLAG) >= weights.length && take(page, this.vectors.vectors, tally);
  }

  /** Brings the texts of these rows into the heap, in place of any that were there. */
  private fillsOf(runs: readonly ValueRun[], start: number, end: number): Fills {
    const { vectors, styles } = this;
    const { heap, places } = this.text;
    let free = places.text;
    return runs.map((run, column) => {
      const [{ text, decimals }, vector, page] = [vectors.readings[column]!, vectors.vectors[column]!, run.vector];
      if (styles[column]!.nulls) return undefined;
      page?.indexes?.lookUp();
      if (!page?.texts)
        return decimals === undefined
          ? undefined
          : numbersFill(heap, vector, run, vectors.columns[column]![1], decimals);
      if (!page.texts.isUtf8 || !text) return undefined;
      const [from, to] = spanOfTexts(page, start - run.start, end - run.start);
      if (free + to - from > places.text + places.textSize) return undefined;
      heap.bytes.set(page.texts.bytes.subarray(from, to), free);
      this.page.isAscii &&= page.texts.isAscii;
      free += to - from;
      return textsFill(heap, vector, page, free - to);
    });
  }

  private fillWindow(fills: Fills, runs: readonly ValueRun[], first: number, count: number): void {
    const { heap, places } = this.text;
    const { vectors, readings } = this.vectors;
    heap.kernels.openRows(count, places.rowFlags);
    for (let column = 0; column < fills.length; column++) {
      const fill = fills[column];
      const { tags } = vectors[column]!;
      if (fill) fill(first - runs[column]!.start, count);
      else heap.bytes.fill(OTHER_CELL, tags, tags + count);
      const nullTag = readings[column]!.emptyTag === NULL_CELL ? NULL_CELL : OTHER_CELL;
      heap.kernels.flagOtherCells(tags, count, nullTag, places.rowFlags);
    }
  }
}
