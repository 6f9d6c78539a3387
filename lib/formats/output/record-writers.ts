// A record as a line of each output format.

import { LF, QUOTE, SPACE } from '../../bytes/ascii.js';
import { Slice } from '../../bytes/slice.js';
import type { Writer } from '../../bytes/writer.js';
import { MAX_NESTING } from '../../kernels/layouts.js';
import { BadValue } from '../../support/errors.js';
import { TOO_DEEP, toJson } from '../../types/json.js';
import { Digits } from '../../types/numerals.js';
import { JsonWriter } from './json-writer.js';
import type { OutputSpec } from './output-spec.js';
import { StagedRowWriter } from './parquet/staged-rows.js';

export interface RecordWriter {
  write(record: unknown): void;
}

const ESCAPES: Record<string, string> = { '\t': '\\t', '\r': '\\r', '\n': '\\n' };
const LIKE_A_FORMULA = /^(?:\s*[=+\-@＝＋－＠]|[\t\r])/;
/** A spreadsheet would leave it out of its sums, if it were marked as text. */
const NEGATIVE_AMOUNT = /^-\p{Sc}?\d+(?:[.,\p{Zs}]\d{3})*(?:[.,]\d+)?(?:[eE][+-]?\d+|\p{Zs}?[\p{Sc}%])?$/u;

/** The text of an item that is neither text nor a number. */
export function itemText(item: unknown): string {
  if (item === null || item === undefined) return '';
  if (item instanceof Date) return item.toISOString();
  const isPlain =
    item instanceof Slice || item instanceof Digits || (typeof item !== 'object' && typeof item !== 'function');
  return isPlain ? String(item) : toJson(item);
}

/** Writes a record's items, flattened, between delimiters. */
abstract class ItemWriter implements RecordWriter {
  protected items = 0;
  protected readonly isVerbatim: boolean;
  private readonly delimiterByte: number;
  private readonly json: JsonWriter;

  constructor(
    protected readonly out: Writer,
    protected readonly spec: OutputSpec,
  ) {
    this.json = new JsonWriter(out, false, undefined);
    this.isVerbatim = spec.format === 'verbatim';
    this.delimiterByte = Buffer.byteLength(spec.delimiter) === 1 ? spec.delimiter.charCodeAt(0) : -1;
  }

  abstract write(record: unknown): void;

  /** Changes the text from `start` on, if the format needs that. */
  protected abstract protect(start: number, hasControl: boolean, isText: boolean): void;

  protected writeItems(items: readonly unknown[], depth: number): void {
    if (depth > MAX_NESTING) throw new BadValue(TOO_DEEP);
    for (let i = 0; i < items.length; i++) {
      const item = items[i];
      if (Array.isArray(item)) this.writeItems(item, depth + 1);
      else this.writeItem(item);
    }
  }

  protected writeItem(item: unknown): void {
    const { out } = this;
    if (item === null && this.isVerbatim) return;
    if (this.items++ > 0) {
      if (this.delimiterByte >= 0) out.byte(this.delimiterByte);
      else out.string(this.spec.delimiter);
    }
    const start = out.at;
    if (item instanceof Slice) this.protect(start, out.slice(item), true);
    else if (typeof item === 'string') this.protect(start, out.string(item), true);
    else if (typeof item === 'number' && (item | 0) === item) out.digits(item);
    else if (typeof item === 'number' || item instanceof Digits) {
      this.protect(start, out.string(String(item).replace('.', this.spec.decimal)), false);
    } else if (typeof item === 'object' && item !== null && !(item instanceof Date))
      this.protect(start, this.json.item(item), true);
    else this.protect(start, out.string(itemText(item)), typeof item === 'object');
  }
}

class TextWriter extends ItemWriter {
  write(record: unknown): void {
    const { out } = this;
    this.items = 0;
    if (Array.isArray(record)) this.writeItems(record, 0);
    else if (typeof record === 'string') out.string(record);
    else if (record instanceof Slice) out.plainSlice(record);
    else this.writeItem(record);
    out.byte(LF);
  }

  protected protect(start: number, hasControl: boolean): void {
    if (!hasControl || this.isVerbatim) return;
    this.out.string(this.out.retract(start).replace(/[\t\r\n]/g, (character) => ESCAPES[character]!));
  }
}

class TableWriter extends ItemWriter {
  private readonly isExcel = this.spec.format === 'excel-csv';
  private readonly delimiter = this.spec.delimiter.charCodeAt(0);

  write(record: unknown): void {
    const { out } = this;
    const start = out.at;
    this.items = 0;
    if (Array.isArray(record)) this.writeItems(record, 0);
    else this.writeItem(record);
    // A blank line would be no row.
    if (out.at === start) out.string('""');
    if (this.isExcel) out.string('\r\n');
    else out.byte(LF);
  }

  protected protect(start: number, hasControl: boolean, isText: boolean): void {
    const { out } = this;
    if (this.isExcel && isText) {
      const text = out.retract(start);
      out.string(LIKE_A_FORMULA.test(text) && !NEGATIVE_AMOUNT.test(text) ? `'${text}` : text);
    }
    if (hasControl || this.needsQuotes(start)) out.string(`"${out.retract(start).replaceAll('"', '""')}"`);
  }

  private needsQuotes(start: number): boolean {
    const { bytes, at: end } = this.out;
    if (start === end) return false;
    const mayBeMark = bytes[start] === 0xef && bytes[start + 1] === 0xbb;
    if (bytes[start] === SPACE || bytes[end - 1] === SPACE || mayBeMark) return true;
    for (let at = start; at < end; at++) if (bytes[at] === this.delimiter || bytes[at] === QUOTE) return true;
    return false;
  }
}

/** `columns` are those that were declared. */
export function recordWriter(out: Writer, spec: OutputSpec, columns?: readonly string[]): RecordWriter {
  if (spec.format === 'text' || spec.format === 'verbatim') return new TextWriter(out, spec);
  if (spec.format === 'jsonl' || spec.format === 'json') return new JsonWriter(out, spec.format === 'json', columns);
  return spec.format === 'parquet' ? new StagedRowWriter(out, columns !== undefined) : new TableWriter(out, spec);
}
