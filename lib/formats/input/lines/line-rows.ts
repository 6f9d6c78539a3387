import type { CellStyle } from '../../../types/cell-style.js';
import type { AnyType } from '../../../types/type.js';
import type { ColumnVectors } from '../column-vectors.js';
import type { IndexedText } from '../indexed-text.js';
import { TextRows } from '../text-rows.js';

export class LineRows extends TextRows {
  private readonly comment: number | undefined;

  /** Lines that start with `comment` are no rows. */
  constructor(text: IndexedText, columns: ColumnVectors, styles: readonly CellStyle[], comment: string | undefined) {
    super(text, columns, styles, columns.kernelColumns(styles));
    this.comment = comment?.charCodeAt(0);
  }

  next(): boolean {
    const { text } = this;
    while (text.next()) if (text.bytes[text.start] !== this.comment) return true;
    return false;
  }

  read(): unknown {
    this.text.check();
    return this.cell(0);
  }

  protected fillWindow(): void {
    const { text, comment } = this;
    for (let row = 0; comment !== undefined && row < text.windowLength; row++)
      if (text.bytes[text.startOf(row)] === comment) text.flagIrregular(row);
    this.readColumns(0);
  }

  protected parseCell(_column: number, type: AnyType, style: CellStyle): unknown {
    const { text } = this;
    return type.base.parse(text.page, text.start, text.end, style) ?? type.empty();
  }

  protected cellText(): string {
    return this.raw().trim();
  }
}
