import { isUtf8 } from 'node:buffer';
import { CR, LF, QUOTE, SPACE, TAB } from '../../bytes/ascii.js';
import { aligned, Heap, SLACK } from '../../bytes/heap.js';
import { Page } from '../../bytes/page.js';
import { formatSize, MB } from '../../bytes/size.js';
import { BadValue, DataError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import type { Separators } from './block.js';

export const LINES_ONLY: Separators = { delimiter: '\n', quote: false };

export function notUtf8(): string {
  return `the bytes are not UTF-8; name the encoding with ${option('encoding')}, such as windows-1252 or utf-16le`;
}

/** Past this size, counting separators first beats reserving room for the worst case. */
const COUNTED_FROM = 8 * MB;

export function tooLong(limit: number, mayBeQuote: boolean): string {
  const cause = mayBeQuote ? 'a quote may be left open; if not, ' : '';
  return `the record is longer than ${formatSize(limit)}; ${cause}raise ${option('maxRecordSize')}`;
}

function mostMarks(bytes: Uint8Array, delimiter: number): number {
  if (bytes.length < COUNTED_FROM) return bytes.length;
  let count = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === delimiter || byte === LF || byte === CR || byte === QUOTE) count++;
  }
  return count;
}

/**
 * Text copied into a heap, with the end of every field indexed, and a cursor over its rows.
 * The heap holds, in order: `reserved` bytes for the caller, the text, `spare` bytes for the caller, the index.
 */
export class IndexedText {
  readonly heap: Heap;
  readonly page: Page;
  readonly bytes: Buffer;
  readonly words: Int32Array;
  readonly spareStart: number;
  readonly lineCount: number;
  /** The current row, without its line break. */
  start = 0;
  end = 0;
  /** Where in `words` the ends of the current row's fields are. */
  firstField = 0;
  lastField: number;

  private readonly textStart: number;
  private readonly textEnd: number;
  private readonly fieldsIndex: number;
  private readonly rowsEnd: number;
  private readonly isAllUtf8: boolean;
  private readonly delimiter: number;
  private nextRow: number;
  private nextStart: number;
  private nextFault: number;
  private countedTo: number;
  private counted = 0;

  constructor(
    text: Uint8Array,
    private readonly separators: Separators,
    private readonly maxRecordSize: number,
    room: { reserved: number; spare: number } = { reserved: 0, spare: 0 },
  ) {
    this.delimiter = separators.delimiter.charCodeAt(0);
    const indexSize = aligned(4 * mostMarks(text, this.delimiter) + SLACK);
    this.textStart = aligned(room.reserved + SLACK);
    this.spareStart = aligned(this.textStart + text.length + SLACK);
    const fields = aligned(this.spareStart + room.spare + SLACK);
    const [rows, faults] = [fields + indexSize, fields + 2 * indexSize];
    // Rounded up, so that blocks of about one size share a heap.
    this.heap = Heap.lease('rows', Math.ceil((faults + indexSize) / (4 * MB)) * 4 * MB);
    const { bytes, kernels, words } = this.heap;
    this.bytes = bytes;
    this.words = words;
    this.page = new Page(bytes, kernels);
    this.isAllUtf8 = isUtf8(text);

    bytes.set(text, this.textStart);
    let end = this.textStart + text.length;
    if (text.length > 0 && bytes[end - 1] !== LF && bytes[end - 1] !== CR) bytes[end++] = LF;
    bytes.fill(0, end, end + 64);
    const rowCount = kernels.scanTable(this.textStart, end, this.delimiter, +separators.quote, fields, rows, faults);
    this.lineCount = kernels.scannedLines();
    this.textEnd = end;
    this.fieldsIndex = fields >> 2;
    this.lastField = this.fieldsIndex - 1;
    this.nextRow = rows >> 2;
    this.rowsEnd = this.nextRow + rowCount;
    this.nextFault = faults >> 2;
    this.nextStart = this.textStart;
    this.countedTo = this.textStart;
  }

  next(): boolean {
    const { bytes, words } = this;
    this.start = this.nextStart;
    if (this.nextRow === this.rowsEnd) return false;
    this.firstField = this.lastField + 1;
    this.lastField = this.fieldsIndex + words[this.nextRow++]!;
    const end = words[this.lastField]!;
    this.end = end;
    this.nextStart = bytes[end] === CR && bytes[end + 1] === LF ? end + 2 : end + 1;
    if (end - this.start > this.maxRecordSize) throw new DataError(tooLong(this.maxRecordSize, this.separators.quote));
    return true;
  }

  /** After the last row: whether text is left over, which only an open quote causes. */
  get endsInQuote(): boolean {
    return this.nextStart < this.textEnd;
  }

  get fieldCount(): number {
    return this.lastField - this.firstField + 1;
  }

  fieldStart(index: number): number {
    return index === 0 ? this.start : this.words[this.firstField + index - 1]! + 1;
  }

  fieldEnd(index: number): number {
    return this.words[this.firstField + index]!;
  }

  /** Throws if the row is not UTF-8, or has text after a closing quote. */
  check(): void {
    if (!this.isAllUtf8 || this.words[this.nextFault]! < this.end) this.checkClosely();
  }

  /** Whether the row holds only separators, padding and empty quoted fields. A lone `""` is a value. */
  isBlank(): boolean {
    const { bytes, end, delimiter } = this;
    for (let at = this.start; at < end; at++) {
      const byte = bytes[at];
      if (byte === delimiter || byte === SPACE || byte === TAB) continue;
      const isEmptyQuotes = byte === QUOTE && bytes[at + 1] === QUOTE && bytes[at + 2] !== QUOTE;
      if (!isEmptyQuotes || this.fieldCount === 1) return false;
      at++;
    }
    return true;
  }

  /** A field's text, without its quotes. */
  cell(start: number, end: number, trim: boolean): string {
    const text = this.page.text(start, end);
    if (this.separators.quote && /^ *"/.test(text)) return text.trim().slice(1, -1).replaceAll('""', '"');
    return trim ? text.trim() : text;
  }

  raw(): string {
    return this.page.text(this.start, this.end);
  }

  offset(): number {
    return this.start - this.textStart;
  }

  /** Counted on demand, because only a bad record needs it. */
  line(): number {
    const { bytes } = this;
    for (; this.countedTo < this.start; this.countedTo++) {
      const byte = bytes[this.countedTo];
      if (byte === LF || (byte === CR && bytes[this.countedTo + 1] !== LF)) this.counted++;
    }
    return this.counted;
  }

  close(): void {
    this.page.live = false;
    this.heap.release();
  }

  private checkClosely(): void {
    if (!this.isAllUtf8 && !isUtf8(this.bytes.subarray(this.start, this.end))) throw new BadValue(notUtf8());
    while (this.words[this.nextFault]! < this.start) this.nextFault++;
    if (this.words[this.nextFault]! < this.end) {
      throw new BadValue('text follows a closing quote; a quote may be left open, or one inside a field not doubled');
    }
  }
}
