import { ANY_ROW_FLAG } from '../../kernels/layouts.js';
import { BadValue } from '../../support/errors.js';
import type { RowTarget } from './block.js';
import type { CellReader, ColumnVectors, RowWindow } from './column-vectors.js';
import { UNREADABLE } from './column-vectors.js';

/** Fewer plain rows than this in a row are not worth copying as vectors. */
const SHORTEST_COPY = 32;

/** What every format has in common: a window of rows is read into vectors, and `map` is called from those. */
export abstract class VectorRows<Window extends RowWindow> implements CellReader {
  private filledWindow = 0;
  private numberedWindow = 0;

  /** With no `columns`, every row goes to the general reader. */
  constructor(
    protected readonly text: Window,
    protected readonly columns: ColumnVectors | undefined,
  ) {}

  /** Fills the vectors, and flags the rows that need the general reader. */
  protected abstract prepareWindow(): void;
  /** The general reader of one of the current row's cells. */
  protected abstract cell(column: number): unknown;

  mapPlainRows(target: RowTarget): unknown {
    const { text, columns } = this;
    const takeColumns = columns?.holdValues ? target.takeColumns : undefined;
    while (columns && !target.mustPause() && text.hasNext()) {
      if (this.filledWindow !== text.windowNumber) {
        this.filledWindow = text.windowNumber;
        this.prepareWindow();
      }
      const start = text.index + 1;
      const plainEnd = takeColumns ? text.heap.kernels.nextFlaggedRow(start, ANY_ROW_FLAG) : start;
      const taken = plainEnd - start >= SHORTEST_COPY ? takeColumns!(text.page, columns.vectors, start, plainEnd) : 0;
      text.index += taken;
      if (taken > 0) continue;
      if (this.numberedWindow !== text.windowNumber) columns.numberTexts(text);
      this.numberedWindow = text.windowNumber;
      const end = takeColumns ? Math.min(start + SHORTEST_COPY, text.windowLength) : text.windowLength;
      try {
        const result = columns.mapRows(text, this, target, end);
        if (result !== undefined || text.index + 1 < end) return result;
      } finally {
        target.countRows(text.index + 1 - start);
      }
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
}
