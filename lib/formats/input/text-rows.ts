import { Slice } from '../../bytes/slice.js';
import type { Rows } from './block.js';
import type { IndexedText } from './indexed-text.js';

/** What every format of text has in common: rows are found by an index. */
export abstract class TextRows implements Rows {
  constructor(protected readonly text: IndexedText) {}

  abstract next(): boolean;
  abstract read(): unknown;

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
