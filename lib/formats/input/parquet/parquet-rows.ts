// Fills the column vectors from a stretch of a row group. As with text, any cell that is not plain is left to a general reader.

import type { Heap } from '../../../bytes/heap.js';
import { Page } from '../../../bytes/page.js';
import { Slice } from '../../../bytes/slice.js';
import { LONGEST_SPAN, NEEDS_MAP, NULL_CELL, NUMBER_CELL, OTHER_CELL, TEXT_CELL } from '../../../kernels/layouts.js';
import { BadValue, DataError, MisreadValue } from '../../../support/errors.js';
import type { CellStyle } from '../../../types/cell-style.js';
import { fieldsOf } from '../../../types/fields.js';
import { toJson } from '../../../types/json.js';
import type { ColumnDescription, Rows, Stretch, Texts, ValueRun } from '../block.js';
import { NO_TEXT } from '../block.js';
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

function valueIn({ values, texts, start }: ValueRun, row: number): unknown {
  const value = values![row - start];
  if (!texts) return value;
  const at = value as number;
  return at === NO_TEXT ? null : texts.bytes.subarray(at, at + texts.view.getUint32(at - 4, true));
}

/** The part of a page that holds these texts. */
function spanOfTexts(starts: Int32Array, { view }: Texts): [from: number, to: number] {
  let least = 2 ** 31 - 1;
  let greatest = NO_TEXT;
  for (let row = 0; row < starts.length; row++) {
    const start = starts[row]!;
    if (start > greatest) greatest = start;
    if (start < least && start !== NO_TEXT) least = start;
  }
  return greatest === NO_TEXT ? [0, 0] : [least, greatest + view.getUint32(greatest - 4, true)];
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
  /** For each column whose texts are in the heap, what to add to their places in their page. */
  private readonly shifts: (number | undefined)[];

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
    let free = places.text;
    this.shifts = this.runs.map(({ values, texts, start: first }, column) => {
      if (!texts?.isUtf8 || !vectors.readings[column]!.text || styles[column]!.nulls) return undefined;
      const [from, to] = spanOfTexts((values as Int32Array).subarray(start - first, end - first), texts);
      if (free + to - from > places.text + places.textSize) return undefined;
      heap.bytes.set(texts.bytes.subarray(from, to), free);
      this.page.isAscii &&= texts.isAscii;
      free += to - from;
      return free - to;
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
    if (run.values) return readValue(type, valueIn(run, this.row), run.isText, style);
    if (style.folderValue !== undefined) return folderCell(type, style, true);
    try {
      return type.empty();
    } catch (error) {
      const advice = this.described.find((each) => each.name === name)?.advice ?? '';
      throw error instanceof BadValue ? new MisreadValue(`the file has no such column${advice}`) : error;
    }
  }

  protected prepareWindow(): void {
    const { heap, places, windowLength } = this.text;
    heap.kernels.openRows(windowLength, places.rowFlags);
    for (const [column, { values, texts }] of this.runs.entries()) {
      const { tags } = this.vectors.vectors[column]!;
      heap.bytes.fill(OTHER_CELL, tags, tags + windowLength);
      if (this.shifts[column] !== undefined) this.fillTexts(column);
      else if (values && !texts && !this.styles[column]!.nulls) this.fillNumbers(column);
      const tagged = heap.bytes.subarray(tags, tags + windowLength);
      for (let row = tagged.indexOf(OTHER_CELL); row >= 0 && row < windowLength; row++)
        if (tagged[row] === OTHER_CELL) heap.bytes[places.rowFlags + row] = NEEDS_MAP;
    }
  }

  private nullTagOf(column: number): number {
    return this.vectors.readings[column]!.emptyTag === NULL_CELL ? NULL_CELL : OTHER_CELL;
  }

  private fillTexts(column: number): void {
    const { heap, windowLength, first } = this.text;
    const { bytes, words } = heap;
    const { values, texts, start } = this.runs[column]!;
    const { cells, tags } = this.vectors.vectors[column]!;
    const starts = (values as Int32Array).subarray(first - start);
    const [{ view }, shift, nullTag] = [texts!, this.shifts[column]!, this.nullTagOf(column)];
    for (let row = 0; row < windowLength; row++) {
      const at = starts[row]!;
      const length = at === NO_TEXT ? 0 : view.getInt32(at - 4, true);
      words[(cells >> 2) + 2 * row] = at + shift;
      words[(cells >> 2) + 2 * row + 1] = at + shift + length;
      bytes[tags + row] = at === NO_TEXT ? nullTag : length <= LONGEST_SPAN ? TEXT_CELL : OTHER_CELL;
    }
  }

  private fillNumbers(column: number): void {
    const { heap, windowLength, first } = this.text;
    const { bytes, floats } = heap;
    const { values, start } = this.runs[column]!;
    const { cells, tags } = this.vectors.vectors[column]!;
    if (this.vectors.readings[column]!.decimals === undefined) return;
    const { asNumber } = fieldsOf(this.vectors.columns[column]![1].base)[0]!;
    const [takesSmall, nullTag] = [asNumber(2 ** 31) === 2 ** 31, this.nullTagOf(column)];
    for (let row = 0; row < windowLength; row++) {
      const value = values![first - start + row];
      if (typeof value !== 'number') {
        if (value === null) bytes[tags + row] = nullTag;
      } else if (
        (takesSmall && (value | 0) === value) ||
        (asNumber(value) === value && Math.abs(value) <= Number.MAX_SAFE_INTEGER)
      ) {
        floats[(cells >> 3) + row] = value;
        bytes[tags + row] = NUMBER_CELL;
      }
    }
  }
}
