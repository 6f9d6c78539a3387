import { Slice } from '../../bytes/slice.js';
import { BadValue } from '../../support/errors.js';
import type { Rows, RowTarget } from './block.js';
import type { CellReader, ColumnVectors, KernelColumn } from './column-vectors.js';
import { UNREADABLE } from './column-vectors.js';
import type { IndexedText } from './indexed-text.js';

/** Fewer plain rows than this in a row are not worth copying as vectors. */
const SHORTEST_COPY = 32;

/** What every format of text has in common: an index finds the rows, and kernels read a window of them into vectors. */
export abstract class TextRows implements Rows, CellReader {
  private filledWindow = 0;

  /** With no `columns`, every row goes to the general reader. */
  constructor(
    protected readonly text: IndexedText,
    protected readonly columns: ColumnVectors | undefined,
    protected readonly kernelColumns: readonly KernelColumn[],
  ) {}

  abstract next(): boolean;
  abstract read(): unknown;
  /** Fills the vectors, and flags the rows that need the general reader. */
  protected abstract fillWindow(): void;
  /** The general reader of one of the current row's cells. */
  protected abstract cell(column: number): unknown;

  mapPlainRows(target: RowTarget): unknown {
    const { text, columns } = this;
    while (columns && !target.mustPause() && text.hasNext()) {
      if (this.filledWindow !== text.windowNumber) {
        this.filledWindow = text.windowNumber;
        this.fillWindow();
        columns.numberTexts(text);
      }
      const start = text.index + 1;
      const plainEnd = target.takeColumns ? text.heap.kernels.nextFlaggedRow(start) : start;
      const taken =
        plainEnd - start >= SHORTEST_COPY ? target.takeColumns!(text.page, columns.vectors, start, plainEnd) : 0;
      text.index += taken;
      if (taken > 0) continue;
      const end = target.takeColumns ? Math.min(start + SHORTEST_COPY, text.windowLength) : text.windowLength;
      const result = columns.mapRows(text, this, target, end);
      if (result !== undefined || text.index + 1 < end) return result;
    }
    return undefined;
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
