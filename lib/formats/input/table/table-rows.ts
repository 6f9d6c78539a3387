import { QUOTE, SPACE } from '../../../bytes/ascii.js';
import type { Page } from '../../../bytes/page.js';
import { BadValue, DataError, show } from '../../../support/errors.js';
import type { CellStyle } from '../../../types/cell-style.js';
import type { AnyType } from '../../../types/type.js';
import { NOT_A_ROW, type TableLayout } from '../block.js';
import type { IndexedText } from '../indexed-text.js';
import { rowBuilder, type TypedColumns } from '../row-builder.js';
import { TextRows } from '../text-rows.js';

export type TableRowBuilder = (
  rows: TableRows,
  page: Page,
  ends: Int32Array,
  first: number,
  rowStart: number,
  style: CellStyle,
) => unknown;

export function tableRowBuilder(columns: TypedColumns, { positions, padded }: TableLayout): TableRowBuilder {
  // A quote or a space is the only start that a type cannot be left to read.
  const isBare = padded ? 'false' : `(page.bytes[start] | 2) !== ${QUOTE}`;
  return rowBuilder(columns, 'rows, page, ends, first, rowStart, style', (i) => {
    const position = positions[i]!;
    return `
      start = ${position === 0 ? 'rowStart' : `ends[first + ${position - 1}] + 1`};
      end = ends[first + ${position}];
      value = (${isBare} ? base${i}.parse(page, start, end, style) : rows.wrappedCell(base${i}, start, end)) ?? type${i}.empty()`;
  });
}

function isVisible(byte: number): boolean {
  return byte > SPACE && byte < 0x7f;
}

const HEADER_AS_ROW =
  'a line that repeats the header was read as a row; if files were joined with cat, name them as inputs instead';

/** What the rows of one input's blocks share. */
export interface TableReading {
  table: TableLayout;
  style: CellStyle;
  build: TableRowBuilder;
  warn(message: string): void;
}

export class TableRows extends TextRows {
  private readonly table: TableLayout;
  private readonly style: CellStyle;
  private readonly build: TableRowBuilder;
  /** The header's last bytes, which rule out nearly every row at once, and how far to shift a row's last four to match. */
  private readonly headerTail: number;
  private readonly tailShift: number;

  constructor(
    text: IndexedText,
    private readonly reading: TableReading,
    private readonly startsFile: boolean,
  ) {
    super(text);
    this.table = reading.table;
    this.style = reading.style;
    this.build = reading.build;
    const tail = Buffer.from(this.table.header || '\n').subarray(-3);
    this.headerTail = tail.readUIntLE(0, tail.length);
    this.tailShift = 8 * (4 - tail.length);
  }

  next(): boolean {
    const { text } = this;
    while (text.next()) if (!text.isBlank()) return true;
    if (text.endsInQuote) throw new DataError('a quote opens in this record and is never closed');
    return false;
  }

  read(): unknown {
    const { text, table } = this;
    try {
      text.check();
      if (text.fieldCount !== table.fields || table.fields !== table.names.length) this.checkWidth();
      const row = this.build(this, text.page, text.words, text.firstField, text.start, this.style);
      const tail = text.heap.view.getInt32(text.end - 4, true) >>> this.tailShift;
      return tail === this.headerTail ? this.unlessHeader(row) : row;
    } catch (error) {
      return this.explain(error);
    }
  }

  /** A cell with padding or quotes. It is decoded only if it has doubled quotes, or what may be other padding. */
  wrappedCell(type: AnyType, start: number, end: number): unknown {
    const { text, table } = this;
    const { bytes, page } = text;
    let from = start;
    let to = end;
    while (table.padded && from < to && bytes[from] === SPACE) from++;
    while (table.padded && from < to && bytes[to - 1] === SPACE) to--;
    if (from === to) return type.parse(page, from, to, this.style);
    if (table.quote && bytes[from] === QUOTE) {
      if (page.find(from + 1, to, QUOTE) === to - 1) return type.parse(page, from + 1, to - 1, this.style);
    } else if (isVisible(bytes[from]!) && isVisible(bytes[to - 1]!)) return type.parse(page, from, to, this.style);
    return type.parseString(text.cell(start, end, table.padded), this.style);
  }

  /** A file whose rows end with a separator may have some that do not, but only if no field can be missing. */
  private checkWidth(): void {
    const { text, table } = this;
    const width = table.names.length;
    const isEmpty = (index: number): boolean => text.cell(text.fieldStart(index), text.fieldEnd(index), true) === '';
    let count = text.fieldCount;
    if (count === table.fields) while (count > width && isEmpty(count - 1)) count--;
    else if (count === width && isEmpty(width - 1)) count--;
    if (count !== width) throw new BadValue(`expected ${width} field${width === 1 ? '' : 's'}, got ${count}`);
  }

  /** Files joined by `cat` repeat their header. */
  private repeatsHeader(): boolean {
    return this.raw().replace(/^\uFEFF/, '') === this.table.header;
  }

  private unlessHeader(row: unknown): unknown {
    if (!this.repeatsHeader()) return row;
    if (this.table.isHeaderDistinct) return NOT_A_ROW;
    this.reading.warn(HEADER_AS_ROW);
    return row;
  }

  private explain(error: unknown): unknown {
    const { table } = this;
    if (!(error instanceof BadValue)) throw error;
    if (this.repeatsHeader()) return NOT_A_ROW;
    if (table.missing.length === 0 || !this.startsFile || this.offset() !== 0) throw error;
    const hint = `columns are bound by position, because no header names ${table.missing.map(show).join(', ')}`;
    throw new BadValue(`${error.reason} (${hint})`, error.column);
  }
}
