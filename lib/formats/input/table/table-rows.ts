import { QUOTE, SPACE } from '../../../bytes/ascii.js';
import { IN_TABLE, IS_PADDED, MAY_BE_QUOTED } from '../../../kernels/layouts.js';
import { BadValue, DataError, MisreadValue, show } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import type { CellStyle } from '../../../types/cell-style.js';
import type { AnyType } from '../../../types/type.js';
import { NOT_A_ROW, type TableLayout } from '../block.js';
import type { ColumnVectors } from '../column-vectors.js';
import type { IndexedText } from '../indexed-text.js';
import { TextRows } from '../text-rows.js';

function isVisible(byte: number): boolean {
  return byte > SPACE && byte < 0x7f;
}

const HEADER_AS_ROW =
  'a line that repeats the header was read as a row; if files were joined with cat, name them as inputs instead';

/** The option that might read a row that is not well formed, as the end of a sentence. */
function dialectAdvice(row: string): string {
  if (row.startsWith('#')) return `; if such lines are comments, say so with ${option('comment', '#')}`;
  return /\\[",;|\t]/.test(row)
    ? `; if a backslash escapes the next character, say so with ${option('escape', '\\')}`
    : '';
}

/** No row is this long. */
const NO_HEADER = 2 ** 30;
const HASH = 0x23;

export interface TableReading {
  table: TableLayout;
  /** Whether a row gets a spare column that it fills, as it does where no columns are declared. */
  addsSpares: boolean;
  startsFile: boolean;
  warn(message: string): void;
}

export class TableRows extends TextRows {
  private readonly table: TableLayout;
  /** In bytes, and its last two. */
  private readonly headerLength: number;
  private readonly headerTail: number;

  constructor(
    text: IndexedText,
    columns: ColumnVectors,
    styles: readonly CellStyle[],
    private readonly options: TableReading,
  ) {
    super(text, columns, styles, columns.kernelColumns(styles, options.table.positions));
    this.table = options.table;
    const header = Buffer.from(`\0\0${this.table.header ?? ''}`);
    this.headerLength = header.length - 2 || NO_HEADER;
    this.headerTail = header.readUInt16LE(header.length - 2);
  }

  next(): boolean {
    const { text } = this;
    while (text.next()) if (!text.isBlank()) return true;
    if (text.endsInQuote)
      throw new DataError(`a quote opens in this record and is never closed${dialectAdvice(text.rest())}`);
    return false;
  }

  read(): unknown {
    const { text, table } = this;
    try {
      text.check();
      if (text.fieldCount !== table.fields || table.fields !== table.names.length) this.checkWidth();
      // A cell that cannot be read may be what shows a line to be a header or a comment.
      const mayDefer = !this.repeatsHeader() && text.bytes[text.start] !== HASH;
      return this.unlessHeader(this.withSpares(this.columns!.rowOf((column) => this.cell(column), mayDefer)));
    } catch (error) {
      return this.explain(error);
    }
  }

  protected fillWindow(): void {
    const { fields, names, delimiter, quote, padded } = this.table;
    this.text.heap.kernels.checkTableRows(
      fields,
      names.length,
      delimiter.charCodeAt(0),
      this.headerLength,
      this.headerTail,
    );
    this.readColumns(IN_TABLE | (quote ? MAY_BE_QUOTED : 0) | (padded ? IS_PADDED : 0));
  }

  protected parseCell(column: number, type: AnyType, style: CellStyle): unknown {
    const { text, table } = this;
    const position = table.positions[column]!;
    if (position < 0 || position >= text.fieldCount) return type.empty();
    const start = text.fieldStart(position);
    const end = text.fieldEnd(position);
    const { base } = type;
    // A quote or a space is the only start that a type cannot be left to read.
    const isBare = !table.padded && text.bytes[start] !== QUOTE && text.bytes[start] !== SPACE;
    return (
      (isBare ? base.parse(text.page, start, end, style) : this.wrappedCell(base, start, end, style)) ?? type.empty()
    );
  }

  protected cellText(column: number): string {
    return this.fieldText(this.table.positions[column]!);
  }

  private fieldText(position: number): string {
    const { text } = this;
    return position < 0 || position >= text.fieldCount
      ? ''
      : text.cell(text.fieldStart(position), text.fieldEnd(position), true);
  }

  private withSpares(row: unknown): unknown {
    const { names, spareNames } = this.table;
    for (const [index, name] of this.options.addsSpares ? spareNames.entries() : []) {
      const cell = this.fieldText(names.length + index);
      if (cell !== '') (row as Record<string, string>)[name] = cell;
    }
    return row;
  }

  /** A cell with padding or quotes. It is decoded only if it has doubled quotes, or what may be other padding. */
  private wrappedCell(type: AnyType, start: number, end: number, style: CellStyle): unknown {
    const { text, table } = this;
    const { bytes, page } = text;
    let from = start;
    let to = end;
    while (table.padded && from < to && bytes[from] === SPACE) from++;
    while (table.padded && from < to && bytes[to - 1] === SPACE) to--;
    if (from === to) return type.parse(page, from, to, style);
    if (table.quote && bytes[from] === QUOTE) {
      if (page.find(from + 1, to, QUOTE) === to - 1) return type.parse(page, from + 1, to - 1, style);
    } else if (isVisible(bytes[from]!) && isVisible(bytes[to - 1]!)) return type.parse(page, from, to, style);
    return type.parseString(text.cell(start, end, table.padded), style);
  }

  /** A file whose rows end with a separator may have some that do not, but only if no field can be missing. */
  private checkWidth(): void {
    const { text, table } = this;
    const width = table.names.length;
    if (text.fieldCount === width + table.spareNames.length) return;
    const isEmpty = (index: number): boolean => this.fieldText(index) === '';
    let count = text.fieldCount;
    if (count === table.fields) while (count > width && isEmpty(count - 1)) count--;
    else if (count === width && isEmpty(width - 1)) count--;
    if (count !== width) throw new BadValue(`expected ${width} field${width === 1 ? '' : 's'}, got ${count}`);
  }

  /** Files joined by `cat` repeat their header. */
  private repeatsHeader(): boolean {
    return this.raw() === this.table.header;
  }

  private unlessHeader(row: unknown): unknown {
    if (!this.repeatsHeader()) return row;
    if (this.table.isHeaderDistinct) return NOT_A_ROW;
    this.options.warn(HEADER_AS_ROW);
    return row;
  }

  private explain(error: unknown): unknown {
    const { table } = this;
    if (!(error instanceof BadValue)) throw error;
    if (this.repeatsHeader()) return NOT_A_ROW;
    const advice = error.column === undefined || this.raw().startsWith('#') ? dialectAdvice(this.raw()) : '';
    if (advice) throw new MisreadValue(error.reason + advice, error.column);
    if (error instanceof MisreadValue || table.missing.length === 0 || !this.options.startsFile || this.offset() !== 0)
      throw error;
    const hint = `columns are bound by position, because no header names ${table.missing.map(show).join(', ')}`;
    throw new BadValue(`${error.reason} (${hint})`, error.column);
  }
}
