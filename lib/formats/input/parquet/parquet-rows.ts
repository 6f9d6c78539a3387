// Fills the column vectors from a stretch of a row group. As with text, any cell that is not plain is left to a general reader.

import type { Heap } from '../../../bytes/heap.js';
import { Page } from '../../../bytes/page.js';
import { Slice } from '../../../bytes/slice.js';
import { NULL_CELL, OTHER_CELL } from '../../../kernels/layouts.js';
import { BadValue, DataError, MisreadValue } from '../../../support/errors.js';
import type { CellStyle } from '../../../types/cell-style.js';
import { toJson } from '../../../types/json.js';
import type { ColumnDescription, Rows, Stretch, ValueRun } from '../block.js';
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
}

export class ParquetRows extends VectorRows<StretchWindow> implements Rows {
  private readonly runs: ValueRun[];
  /** Undefined for a column that only the general reader can read. */
  private readonly fills: (Fill | undefined)[];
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
    let free = places.text;
    this.fills = this.runs.map((run, column) => {
      const [{ text, decimals }, vector, page] = [vectors.readings[column]!, vectors.vectors[column]!, run.vector];
      if (styles[column]!.nulls) return undefined;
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

  get page(): Page {
    return this.text.page;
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
    if (parse) return parse(this.row) ?? type.empty();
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
    const { heap, places, first, windowLength } = this.text;
    const { vectors, readings } = this.vectors;
    heap.kernels.openRows(windowLength, places.rowFlags);
    for (let column = 0; column < this.fills.length; column++) {
      const fill = this.fills[column];
      const { tags } = vectors[column]!;
      if (fill) fill(first - this.runs[column]!.start, windowLength);
      else heap.bytes.fill(OTHER_CELL, tags, tags + windowLength);
      const nullTag = readings[column]!.emptyTag === NULL_CELL ? NULL_CELL : OTHER_CELL;
      heap.kernels.flagOtherCells(tags, windowLength, nullTag, places.rowFlags);
    }
  }
}
