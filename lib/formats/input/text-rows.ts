import { Slice } from '../../bytes/slice.js';
import { IRREGULAR_ROW, NEEDS_MAP, OTHER_CELL } from '../../kernels/layouts.js';
import { BadValue, MisreadValue, show } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import type { CellStyle } from '../../types/cell-style.js';
import type { AnyType } from '../../types/type.js';
import { Filled, Optional } from '../../types/type.js';
import type { Rows, RowTarget } from './block.js';
import type { CellReader, ColumnVectors, KernelColumn } from './column-vectors.js';
import { UNREADABLE } from './column-vectors.js';
import type { IndexedText } from './indexed-text.js';

/** Fewer plain rows than this in a row are not worth copying as vectors. */
const SHORTEST_COPY = 32;

const LIKE_A_NULL = /^(?:#?n[/.]?a\.?|nan|nat|none|nil|\(?null\)?|missing|unknown|undefined|[-–—?.]+)$/i;

/** Naming a null helps only where the column may be empty. */
function withNullAdvice(error: BadValue, type: AnyType, cell: string): BadValue {
  if (!LIKE_A_NULL.test(cell) || !(type instanceof Optional || type instanceof Filled)) return error;
  return new MisreadValue(
    `expected ${type.expected.replace(/ \(.*/, '')}, got ${show(cell)}; if that means an empty cell, say so with ${option('null', cell)}`,
  );
}

/** What every format of text has in common: an index finds the rows, and kernels read a window of them into vectors. */
export abstract class TextRows implements Rows, CellReader {
  private filledWindow = 0;

  /** With no `columns`, every row goes to the general reader. */
  constructor(
    protected readonly text: IndexedText,
    protected readonly columns: ColumnVectors | undefined,
    protected readonly styles: readonly CellStyle[],
    protected readonly kernelColumns: readonly KernelColumn[],
  ) {}

  abstract next(): boolean;
  abstract read(): unknown;
  /** Fills the vectors, and flags the rows that need the general reader. */
  protected abstract fillWindow(): void;
  /** The general reader of one of the current row's cells. */
  protected abstract parseCell(column: number, type: AnyType, style: CellStyle): unknown;
  /** Its text, without quotes or padding. */
  protected abstract cellText(column: number): string;

  mapPlainRows(target: RowTarget): unknown {
    const { text, columns } = this;
    const takeColumns = columns?.holdValues ? target.takeColumns : undefined;
    while (columns && !target.mustPause() && text.hasNext()) {
      if (this.filledWindow !== text.windowNumber) {
        this.filledWindow = text.windowNumber;
        this.fillWindow();
        if (this.styles[0]?.nulls) this.leaveNulls(this.styles[0].nulls);
        columns.numberTexts(text);
      }
      const start = text.index + 1;
      const plainEnd = takeColumns ? text.heap.kernels.nextFlaggedRow(start) : start;
      const taken = plainEnd - start >= SHORTEST_COPY ? takeColumns!(text.page, columns.vectors, start, plainEnd) : 0;
      text.index += taken;
      if (taken > 0) continue;
      const end = takeColumns ? Math.min(start + SHORTEST_COPY, text.windowLength) : text.windowLength;
      const result = columns.mapRows(text, this, target, end);
      if (result !== undefined || text.index + 1 < end) return result;
    }
    return undefined;
  }

  protected cell(column: number): unknown {
    const type = this.columns!.columns[column]![1];
    const style = this.styles[column]!;
    if (style.nulls?.includes(this.cellText(column))) return type.empty();
    try {
      return this.parseCell(column, type, style);
    } catch (error) {
      throw error instanceof BadValue ? withNullAdvice(error, type, this.cellText(column)) : error;
    }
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

  cellOrUnreadable(column: number): unknown {
    try {
      return this.cell(column);
    } catch (error) {
      if (error instanceof BadValue) return UNREADABLE;
      throw error;
    }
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
