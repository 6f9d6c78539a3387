import { LF, OPEN_BRACE, QUOTE } from '../../../bytes/ascii.js';
import type { Page } from '../../../bytes/page.js';
import { Slice } from '../../../bytes/slice.js';
import { ESCAPED_NAME, NESTED_TOO_DEEP } from '../../../kernels/layouts.js';
import { BadValue, mismatch } from '../../../support/errors.js';
import { DynamicType } from '../../../types/any.js';
import { type CellStyle, PLAIN_STYLE } from '../../../types/cell-style.js';
import { parseJson, TOO_DEEP } from '../../../types/json.js';
import { MultiType } from '../../../types/multi-type.js';
import { EXACT_DIGITS, parseShortNumber } from '../../../types/short-number.js';
import { TextualType } from '../../../types/text.js';
import type { AnyType } from '../../../types/type.js';
import type { IndexedText } from '../indexed-text.js';
import { rowBuilder, type TypedColumns } from '../row-builder.js';
import { TextRows } from '../text-rows.js';
import { JsonFields, type JsonPlaces, SLOT_WORDS } from './json-fields.js';

const NINE = 0x39;
const LITERALS = new Map([null, true, false].map((value) => [String(value).charCodeAt(0), value]));
const STRINGS = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** What reading JSON rows needs that does not change from block to block. */
export interface JsonPlan {
  fields: JsonFields;
  build?: (
    rows: JsonRows,
    page: Page,
    words: Int32Array,
    slots: number,
    numberStyle: CellStyle,
    style: CellStyle,
  ) => unknown;
}

export function jsonPlan(columns: TypedColumns | undefined): JsonPlan {
  const fields = new JsonFields(columns?.map(([name]) => name) ?? []);
  if (!columns) return { fields };
  const cell = (i: number): string => {
    const slot = `slots + ${i * SLOT_WORDS}`;
    const take = `start = words[${slot}]; end = words[${slot} + 1];`;
    const slowly = `value = rows.cell(type${i}, start, end)`;
    if (columns[i]![1] instanceof MultiType) return `${take} ${slowly}`;
    const { base } = columns[i]![1];
    if (base instanceof DynamicType) {
      return `${take}
        if (start !== 0 && page.bytes[start] === ${QUOTE} && words[${slot} + 2] === 0 && end - start > 2)
          value = rows.${base.holdsSlices ? 'slice' : 'string'}(start + 1, end - 1);
        else ${slowly}`;
    }
    return `${take}
      if (start === 0 || page.bytes[start] > ${NINE}) ${slowly};
      else if (page.bytes[start] !== ${QUOTE}) value = base${i}.parse(page, start, end, numberStyle);
      else if (words[${slot} + 2] !== 0 || end - start === 2) ${slowly};
      else value = base${i}.parse(page, start + 1, end - 1, style) ?? type${i}.empty()`;
  };
  return { fields, build: rowBuilder(columns, 'rows, page, words, slots, numberStyle, style', cell) };
}

/** Needs spare room for the plan's fields and then for a copy of any line. */
export class JsonRows extends TextRows {
  private readonly places: JsonPlaces;
  /** The current row's slots, and the end of those that have been filled. */
  private slots = 0;
  private scannedTo = 0;

  constructor(
    text: IndexedText,
    private readonly plan: JsonPlan,
    private readonly style: CellStyle,
  ) {
    super(text);
    this.places = plan.fields.layOut(text.heap, text.spareStart);
  }

  next(): boolean {
    const { text } = this;
    this.slots += this.plan.fields.stride;
    // A scan never goes past a blank line.
    if (this.slots < this.scannedTo) return text.next();
    while (text.next()) if (!text.isBlank()) return true;
    return false;
  }

  read(): unknown {
    const { text, plan } = this;
    text.check();
    if (this.slots >= this.scannedTo && !this.scan(text.start, this.places.slotsEnd)) this.recover();
    if (plan.build === undefined) return parseJson(text.raw());
    if (text.bytes[text.start] !== OPEN_BRACE) this.checkIsObject();
    return plan.build(this, text.page, text.words, this.slots >> 2, PLAIN_STYLE, this.style);
  }

  slice(start: number, end: number): Slice {
    return new Slice(this.text.page, start, end);
  }

  string(start: number, end: number): string {
    return this.text.page.text(start, end);
  }

  cell(type: AnyType, start: number, end: number): unknown {
    if (start === 0) return type.empty();
    if (type instanceof MultiType) return type.fields.map((each) => this.cell(each, start, end));
    const { page } = this.text;
    const first = page.bytes[start]!;
    if (first !== QUOTE && first <= NINE) {
      // A number goes to its type as digits, which parsing it as JSON could round.
      if (!(type.base instanceof DynamicType)) return type.base.parse(page, start, end, PLAIN_STYLE);
      const short = parseShortNumber(page.bytes, start, end, EXACT_DIGITS, PLAIN_STYLE);
      // Zero may have had a sign.
      if (short) return short;
    }
    const value = LITERALS.has(first) ? LITERALS.get(first) : parseJson(page.text(start, end));
    // JSON can tell empty text from none.
    if (value === '' && type.base instanceof TextualType) return type.base.parseText('');
    return type.accept(value, this.style);
  }

  /** Scans as many lines as there are slots for, and says whether the first was plain JSON. */
  private scan(start: number, slotsEnd: number): boolean {
    const { root, labels, slots } = this.places;
    this.slots = slots;
    this.scannedTo = this.text.heap.kernels.scanJson(start, root, labels, slots, slotsEnd, this.plan.fields.stride);
    return this.scannedTo > slots;
  }

  private checkIsObject(): void {
    const line = this.raw().trimStart();
    const takesArrays = this.plan.fields.paths.some((path) => /^\d/.test(path));
    if (line[0] !== '{' && !(takesArrays && line[0] === '[')) throw mismatch('a JSON object', parseJson(line));
  }

  private recover(): void {
    const status = this.text.heap.kernels.jsonFailure();
    if (status === NESTED_TOO_DEEP) throw new BadValue(TOO_DEEP);
    if (status !== ESCAPED_NAME) throw mismatch('a JSON value on one line', this.raw());
    // A name such as "caf\u00e9" has many spellings. Scan a copy that uses the one the fields are laid out in.
    const { bytes, spareStart } = this.text;
    const respelled = this.raw().replace(STRINGS, (string) => JSON.stringify(JSON.parse(string)));
    const start = spareStart + this.plan.fields.size;
    const end = start + bytes.write(respelled, start);
    bytes[end] = LF;
    this.scan(start, this.places.slots + 1);
    this.text.page.forgetText();
  }
}
