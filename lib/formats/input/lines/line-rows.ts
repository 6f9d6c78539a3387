import type { CellStyle } from '../../../types/cell-style.js';
import type { AnyType } from '../../../types/type.js';
import type { ColumnVectors } from '../column-vectors.js';
import type { IndexedText } from '../indexed-text.js';
import { TextRows } from '../text-rows.js';

export class LineRows extends TextRows {
  private readonly type: AnyType;

  constructor(
    text: IndexedText,
    columns: ColumnVectors,
    private readonly style: CellStyle,
  ) {
    super(text, columns, columns.kernelColumns(style));
    this.type = columns.columns[0]![1];
  }

  next(): boolean {
    return this.text.next();
  }

  read(): unknown {
    this.text.check();
    return this.cell();
  }

  protected fillWindow(): void {
    this.readColumns(0);
  }

  protected cell(): unknown {
    const { text, type } = this;
    return type.base.parse(text.page, text.start, text.end, this.style) ?? type.empty();
  }
}
