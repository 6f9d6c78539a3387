// Fills the column vectors from a stretch of a row group. As with text, any cell that is not plain is left to a general reader.

import { isUtf8 } from 'node:buffer';
import type { Heap } from '../../../bytes/heap.js';
import { Page } from '../../../bytes/page.js';
import { Slice } from '../../../bytes/slice.js';
import { LONGEST_SPAN, NEEDS_MAP, NULL_CELL, NUMBER_CELL, OTHER_CELL, TEXT_CELL } from '../../../kernels/layouts.js';
import { BadValue, DataError, MisreadValue } from '../../../support/errors.js';
import type { CellStyle } from '../../../types/cell-style.js';
import { fieldsOf } from '../../../types/fields.js';
import { toJson } from '../../../types/json.js';
import type { ColumnDescription, Rows, Stretch, ValueRun } from '../block.js';
import { InputFault } from '../byte-source.js';
import type { ColumnVectors, RowWindow } from '../column-vectors.js';
import { folderCell } from '../folder-columns.js';
import { VectorRows } from '../vector-rows.js';
import { asJson, readValue } from './typed-values.js';

export interface ParquetPlaces {
  rowFlags: number;
  windowSize: number;
  /** Room for the texts of a stretch. Those that do not fit go to the general reader. */
  text: number;
  textSize: number;
}

const SHORT_TEXT = 32;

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
  private textEnd: number;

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
    this.textEnd = places.text;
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
        const { values, start, isText } = source.runAt(name, this.row);
        return `${JSON.stringify(name)}:${toJson(asJson(values![this.row - start], isText))}`;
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
    const { values, start, isText } = this.runs[column]!;
    const style = this.styles[column]!;
    if (values) return readValue(type, values[this.row - start], isText, style);
    if (style.folderValue !== undefined) return folderCell(type, style, true);
    try {
      return type.empty();
    } catch (error) {
      const advice = this.described.find((each) => each.name === name)?.advice ?? '';
      throw error instanceof BadValue ? new MisreadValue(`the file has no such column${advice}`) : error;
    }
  }

  protected prepareWindow(): void {
    const { heap, places, windowLength, page } = this.text;
    heap.kernels.openRows(windowLength, places.rowFlags);
    page.forget();
    for (let column = 0; column < this.runs.length; column++) this.fillColumn(column);
  }

  private fillColumn(column: number): void {
    const { heap, places, windowLength, first } = this.text;
    const { bytes, floats } = heap;
    const { values, start, isText } = this.runs[column]!;
    const { cells, tags } = this.vectors.vectors[column]!;
    const { text, decimals, emptyTag } = this.vectors.readings[column]!;
    const asNumber = decimals === undefined ? undefined : fieldsOf(this.vectors.columns[column]![1].base)[0]!.asNumber;
    const isPlain = values !== undefined && !this.styles[column]!.nulls;
    for (let row = 0; row < windowLength; row++) {
      const value = isPlain ? values[first - start + row] : undefined;
      let tag = OTHER_CELL;
      if (typeof value === 'number') {
        if (asNumber?.(value) === value && Math.abs(value) <= Number.MAX_SAFE_INTEGER) {
          floats[(cells >> 3) + row] = value;
          tag = NUMBER_CELL;
        }
      } else if (value === null) tag = emptyTag === NULL_CELL ? NULL_CELL : OTHER_CELL;
      else if (text && isText && value instanceof Uint8Array && this.copyText(value, (cells >> 2) + 2 * row))
        tag = TEXT_CELL;
      bytes[tags + row] = tag;
      if (tag === OTHER_CELL) bytes[places.rowFlags + row] = NEEDS_MAP;
    }
  }

  /** Puts the text's span in two words of the heap. Gives false if it is too long or is not UTF-8. */
  private copyText(value: Uint8Array, word: number): boolean {
    const { heap, places, page } = this.text;
    const { bytes, words } = heap;
    const start = this.textEnd;
    const { length } = value;
    if (length > LONGEST_SPAN || start + length > places.text + places.textSize) return false;
    let bits = length > SHORT_TEXT ? 0x80 : 0;
    if (length > SHORT_TEXT) bytes.set(value, start);
    else
      for (let at = 0; at < length; at++) {
        bits |= value[at]!;
        bytes[start + at] = value[at]!;
      }
    if (bits > 0x7f) {
      page.isAscii = false;
      if (!isUtf8(value)) return false;
    }
    words[word] = start;
    words[word + 1] = start + length;
    this.textEnd += length;
    return true;
  }
}
