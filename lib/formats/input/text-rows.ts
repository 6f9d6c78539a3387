import { Slice } from '../../bytes/slice.js';
import { IRREGULAR_ROW, NEEDS_MAP, OTHER_CELL } from '../../kernels/layouts.js';
import { BadValue } from '../../support/errors.js';
import type { CellStyle } from '../../types/cell-style.js';
import type { AnyType } from '../../types/type.js';
import type { Rows } from './block.js';
import type { ColumnVectors, KernelColumn } from './column-vectors.js';
import { folderCell } from './folder-columns.js';
import type { IndexedText } from './indexed-text.js';
import { withNullAdvice } from './null-advice.js';
import { VectorRows } from './vector-rows.js';

/** What every format of text has in common: an index finds the rows, and kernels read a window of them into vectors. */
export abstract class TextRows extends VectorRows<IndexedText> implements Rows {
  constructor(
    text: IndexedText,
    columns: ColumnVectors | undefined,
    protected readonly styles: readonly CellStyle[],
    protected readonly kernelColumns: readonly KernelColumn[],
  ) {
    super(text, columns);
  }

  abstract next(): boolean;
  abstract read(): unknown;
  /** Fills the vectors, and flags the rows that need the general reader. */
  protected abstract fillWindow(): void;
  /** The general reader of one of the current row's cells. */
  protected abstract parseCell(column: number, type: AnyType, style: CellStyle): unknown;
  /** Its text, without quotes or padding. */
  protected abstract cellText(column: number): string;

  protected prepareWindow(): void {
    const { styles } = this;
    this.fillWindow();
    if (styles[0]?.nulls) this.leaveNulls(styles[0].nulls);
    for (let column = 0; column < styles.length; column++) {
      if (styles[column]!.folderValue !== undefined) this.leaveColumn(column);
      else if (this.columns!.readings[column]!.isoCells) this.readTimes(column);
    }
  }

  /** For a column that is named by a folder too: its value there, unless the row has its own. */
  protected folderCell(_column: number, type: AnyType, style: CellStyle): unknown {
    return folderCell(type, style, false);
  }

  protected cell(column: number): unknown {
    const type = this.columns!.columns[column]![1];
    const style = this.styles[column]!;
    if (style.folderValue !== undefined) return this.folderCell(column, type, style);
    if (style.nulls?.includes(this.cellText(column))) return type.empty();
    try {
      return this.parseCell(column, type, style);
    } catch (error) {
      throw error instanceof BadValue ? withNullAdvice(error, type, this.cellText(column)) : error;
    }
  }

  private leaveColumn(column: number): void {
    const { bytes, places, windowLength } = this.text;
    const { tags } = this.kernelColumns[column]!;
    bytes.fill(OTHER_CELL, tags, tags + windowLength);
    for (let row = 0; row < windowLength; row++) bytes[places.rowFlags + row]! |= NEEDS_MAP;
  }

  private readTimes(column: number): void {
    const { cells, tags } = this.kernelColumns[column]!;
    const { base } = this.columns!.columns[column]![1];
    if (this.text.heap.kernels.readTimes(Number(base.isoCells === 'instants'), cells, tags))
      base.seeTime?.(this.styles[column]!);
  }

  /** Leaves the cells that the user has named as empty to the general reader. */
  private leaveNulls(nulls: readonly string[]): void {
    const { text, kernelColumns } = this;
    const { index, bytes, places } = text;
    for (let row = index + 1; row < text.windowLength; row++) {
      text.index = row;
      for (
        let column = 0;
        column < kernelColumns.length && !(bytes[places.rowFlags + row]! & IRREGULAR_ROW);
        column++
      ) {
        if (!nulls.includes(this.cellText(column))) continue;
        bytes[kernelColumns[column]!.tags + row] = OTHER_CELL;
        bytes[places.rowFlags + row]! |= NEEDS_MAP;
      }
    }
    text.index = index;
  }

  /** For formats in which a cell is a field of the index. */
  protected readColumns(wrapping: number): void {
    const { kernels } = this.text.heap;
    for (let column = 0; column < this.kernelColumns.length; column++) {
      const { position, emptyTag, points, commas, cells, tags } = this.kernelColumns[column]!;
      kernels.readColumn(position, wrapping, emptyTag, points, commas, cells, tags);
    }
  }

  raw(): string {
    return this.text.raw();
  }

  rawBytes(): Slice {
    const { page, start, end } = this.text;
    return new Slice(page, start, end);
  }

  offset(): number {
    return this.text.offset();
  }

  line(): number {
    return this.text.line();
  }

  lineCount(): number {
    return this.text.lineCount;
  }
}
