import { isUtf8 } from 'node:buffer';
import { CR, LF, QUOTE, SPACE, TAB } from '../../bytes/ascii.js';
import { Heap, HeapPlan } from '../../bytes/heap.js';
import { Page, WORDS_ROOM } from '../../bytes/page.js';
import { formatSize, KB, MB } from '../../bytes/size.js';
import { IRREGULAR_ROW, SCAN_ROOM } from '../../kernels/layouts.js';
import { BadValue, DataError, MisreadValue } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import type { Separators } from './block.js';
import { WHITESPACE } from './lines/line-fields.js';

export const LINES_ONLY: Separators = { delimiter: '\n', quote: false, fields: 1 };

/** What the scanner looks for in an input with this table, or with none. */
export function separatorsOf(table: (Separators & { pattern?: RegExp | undefined }) | undefined): Separators {
  return !table || table.pattern || table.delimiter === WHITESPACE ? LINES_ONLY : table;
}

export function notUtf8(): string {
  return `the bytes are not UTF-8; name the encoding with ${option('encoding')}, such as windows-1252 or utf-16le`;
}

/** Text is scanned in slices that fit the cache along with their index. */
const SLICE = 128 * KB;
/** Past this size, counting separators first beats reserving room for the worst case. */
const COUNTED_FROM = 8 * MB;
const SCAN_STEP = 64;
const WORD = 4;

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

/** Where an IndexedText keeps things in its heap. */
export interface TextPlaces {
  /** The most rows of a window. */
  windowSize: number;
  rowStarts: number;
  rowFlags: number;
  wordEdges: number;
  scanRoom: number;
  text: number;
  /** The longest text that fits. */
  textSize: number;
  fields: number;
  rows: number;
  faults: number;
}

/** Room for any text of up to `size` bytes or, where it is given, for `only` that one. */
export function claimText(
  plan: HeapPlan,
  windowSize: number,
  size: number,
  only?: { text: Uint8Array; separators: Separators },
): TextPlaces {
  const marks = only ? mostMarks(only.text, only.separators.delimiter.charCodeAt(0)) : size;
  const indexSize = WORD * (marks + SCAN_STEP);
  return {
    windowSize,
    rowStarts: plan.claim(WORD * (windowSize + 1)),
    rowFlags: plan.claim(windowSize),
    wordEdges: plan.claim(WORDS_ROOM),
    scanRoom: plan.claim(SCAN_ROOM),
    text: plan.claimMidPage(size),
    textSize: size,
    fields: plan.claim(indexSize),
    rows: plan.claim(indexSize) + WORD,
    faults: plan.claim(indexSize),
  };
}

/** A cursor over the rows of a text in a heap. It indexes the text a slice at a time, and a slice's rows a window at a time. */
export class IndexedText {
  readonly page: Page;
  readonly bytes: Buffer;
  readonly words: Int32Array;
  /** The current row, among those of the window. */
  index = -1;
  windowLength = 0;
  /** Counts the windows, so that their readers can tell when there is a new one. */
  windowNumber = 0;
  /** Of the slices so far. */
  lineCount = 0;
  private readonly textEnd: number;
  private readonly delimiter: number;
  /** Where in `words` the window's first row and the slice's end are, in the index of rows. */
  private firstRow = 0;
  private rowsEnd = 0;
  /** Where the row after the window starts. */
  private nextStart: number;
  private isAllUtf8 = true;
  /** Whether the slice is all ASCII, with no CR. */
  private isBare = false;
  private nextFault = 0;
  private countedTo: number;
  private counted = 0;

  /** The text must be at `places.text` already. */
  constructor(
    readonly heap: Heap,
    readonly places: TextPlaces,
    length: number,
    private readonly separators: Separators,
    private readonly maxRecordSize: number,
  ) {
    const { bytes, kernels, words } = heap;
    this.bytes = bytes;
    this.words = words;
    this.page = new Page(bytes, kernels);
    this.page.wordEdges = words.subarray(places.wordEdges / WORD);
    this.page.wordEdgesAt = places.wordEdges;
    this.delimiter = separators.delimiter.charCodeAt(0);
    let end = places.text + length;
    if (length > 0 && bytes[end - 1] !== LF && bytes[end - 1] !== CR) bytes[end++] = LF;
    bytes.fill(0, end, end + SCAN_STEP);
    kernels.fillOffsetsTable(places.scanRoom);
    this.textEnd = end;
    this.nextStart = places.text;
    this.countedTo = places.text;
  }

  /** A copy of some text in a heap of its own, which the caller must release. */
  static of(text: Uint8Array, separators: Separators, maxRecordSize: number): IndexedText {
    const plan = new HeapPlan();
    const places = claimText(plan, 256, text.length, { text, separators });
    const heap = Heap.lease('rows', Math.ceil(plan.end / MB) * MB);
    heap.bytes.set(text, places.text);
    return new IndexedText(heap, places, text.length, separators, maxRecordSize);
  }

  /** The current row, without its line break. After the last row, `start` is where that ends. */
  get start(): number {
    return this.index < this.windowLength ? this.startOf(this.index) : this.nextStart;
  }

  get end(): number {
    return this.endOf(this.index);
  }

  startOf(row: number): number {
    return this.words[(this.places.rowStarts >> 2) + row]!;
  }

  /** Whether a row follows the current one. If that is the window's last, this opens the next window. */
  hasNext(): boolean {
    return this.index + 1 < this.windowLength || this.openWindow();
  }

  next(): boolean {
    if (!this.hasNext()) {
      this.index = this.windowLength;
      return false;
    }
    this.index++;
    if (this.end - this.start > this.maxRecordSize)
      throw new DataError(tooLong(this.maxRecordSize, this.separators.quote));
    return true;
  }

  /** Leaves one of the window's rows to the general reader. */
  flagIrregular(row: number): void {
    this.bytes[this.places.rowFlags + row]! |= IRREGULAR_ROW;
  }

  /** After the last row: whether text is left over, which only an open quote causes. */
  get endsInQuote(): boolean {
    return this.nextStart < this.textEnd;
  }

  /** The start of what is left over. */
  rest(): string {
    return this.page.text(this.nextStart, Math.min(this.nextStart + SLICE, this.textEnd));
  }

  get fieldCount(): number {
    return this.lastFieldOf(this.index) - this.lastFieldOf(this.index - 1);
  }

  fieldStart(index: number): number {
    return index === 0 ? this.start : this.fieldEnd(index - 1) + 1;
  }

  fieldEnd(index: number): number {
    return this.words[this.lastFieldOf(this.index - 1) + 1 + index]!;
  }

  /** Throws if the row is not UTF-8, or has text after a closing quote. */
  check(): void {
    const fault = this.faultOf(this.index);
    if (fault) throw fault;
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
    return this.start - this.places.text;
  }

  /** Counted on demand, because only a bad record needs it. */
  line(): number {
    const { bytes, start } = this;
    for (; this.countedTo < start; this.countedTo++) {
      const byte = bytes[this.countedTo];
      if (byte === LF || (byte === CR && bytes[this.countedTo + 1] !== LF)) this.counted++;
    }
    return this.counted;
  }

  private lastFieldOf(row: number): number {
    return (this.places.fields >> 2) + this.words[this.firstRow + row]!;
  }

  private endOf(row: number): number {
    return this.words[this.lastFieldOf(row)]!;
  }

  private faultOf(row: number): BadValue | undefined {
    const { words } = this;
    const [start, end] = [this.startOf(row), this.endOf(row)];
    if (!this.isAllUtf8 && !isUtf8(this.bytes.subarray(start, end))) return new MisreadValue(notUtf8());
    while (words[this.nextFault]! < start) this.nextFault++;
    if (words[this.nextFault]! >= end) return undefined;
    return new BadValue('text follows a closing quote; a quote may be left open, or one inside a field not doubled');
  }

  private openWindow(): boolean {
    const { places } = this;
    if (this.firstRow + this.windowLength < this.rowsEnd) this.firstRow += this.windowLength;
    else if (!this.scanSlice()) return false;
    const length = Math.min(this.rowsEnd - this.firstRow, places.windowSize);
    this.heap.kernels.openWindow(
      places.fields,
      WORD * this.firstRow,
      length,
      this.nextStart,
      this.maxRecordSize,
      Number(this.isBare),
      places.rowStarts,
      places.rowFlags,
    );
    this.index = -1;
    this.windowLength = length;
    this.windowNumber++;
    this.nextStart = this.startOf(length);
    const { nextFault } = this;
    if (this.isAllUtf8 && this.words[nextFault]! >= this.nextStart) return true;
    for (let row = 0; row < length; row++) if (this.faultOf(row)) this.flagIrregular(row);
    this.nextFault = nextFault;
    return true;
  }

  /** Indexes the whole rows of the next slice, which grows until it holds one. Gives false if none is left. */
  private scanSlice(): boolean {
    const { places, bytes, words, nextStart: start, textEnd } = this;
    const { kernels } = this.heap;
    let [count, end] = [0, start];
    for (let size = SLICE; count === 0; size *= 4) {
      if (end >= textEnd) return false;
      end = Math.min(start + size, textEnd);
      count = kernels.scanTable(
        start,
        end,
        this.delimiter,
        Number(this.separators.quote),
        this.separators.fields ?? 0,
        places.fields,
        places.rows,
        places.faults,
        places.scanRoom,
      );
    }
    this.firstRow = places.rows >> 2;
    this.rowsEnd = this.firstRow + count;
    words[this.firstRow - 1] = -1;
    this.nextFault = places.faults >> 2;
    const lastEnd = this.endOf(count - 1);
    const isAscii = kernels.scannedOnlyAscii() !== 0;
    this.page.isAscii = (this.page.isAscii || start === places.text) && isAscii;
    this.isBare = isAscii && !kernels.scannedCr();
    this.isAllUtf8 = isAscii || isUtf8(bytes.subarray(start, lastEnd));
    let lines = kernels.scannedLines();
    // Line breaks inside the quotes of a row that the slice cuts short belong to the next slice.
    for (let at = lastEnd + 1; lines > count && at < end; at++)
      if (bytes[at] === CR || (bytes[at] === LF && bytes[at - 1] !== CR)) lines--;
    this.lineCount += lines;
    return true;
  }
}
