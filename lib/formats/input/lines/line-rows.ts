import type { CellStyle } from '../../../types/cell-style.js';
import type { AnyType } from '../../../types/type.js';
import type { IndexedText } from '../indexed-text.js';
import { TextRows } from '../text-rows.js';

export class LineRows extends TextRows {
  private readonly parser: AnyType;

  constructor(
    text: IndexedText,
    private readonly type: AnyType,
    private readonly style: CellStyle,
  ) {
    super(text);
    this.parser = type.base;
  }

  next(): boolean {
    return this.text.next();
  }

  read(): unknown {
    const { text } = this;
    text.check();
    return this.parser.parse(text.page, text.start, text.end, this.style) ?? this.type.empty();
  }
}
