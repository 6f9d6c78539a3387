import { LF, QUOTE } from '../bytes/ascii.js';
import type { Page } from '../bytes/page.js';
import { BadValue, mismatch } from '../errors.js';
import { DynamicType } from '../types/any.js';
import { type CellStyle, PLAIN_STYLE } from '../types/cell-style.js';
import { parseJson, TOO_DEEP } from '../types/json.js';
import { Readings } from '../types/readings.js';
import { TextualType } from '../types/text.js';
import type { AnyType } from '../types/type.js';
import type { IndexedText } from './indexed-text.js';
import { JsonFields, SLOT_WORDS } from './json-fields.js';
import { rowBuilder, type TypedColumns } from './row-builder.js';
import { TextRows } from './text-rows.js';

// What the scanJson kernel returns.
const VALID = 0;
const NESTED_TOO_DEEP = 2;
const ESCAPED_NAME = 3;

const OPEN_BRACE = 0x7b;
const NINE = 0x39;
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
    const take = `start = words[${slot}]; end = words[${slot} + 1]; words[${slot}] = 0;`;
    const slowly = `value = rows.cell(type${i}, start, end)`;
    if (columns[i]![1] instanceof Readings) return `${take} ${slowly}`;
    if (columns[i]![1].base instanceof DynamicType) {
      return `${take}
        if (start !== 0 && page.bytes[start] === ${QUOTE} && words[${slot} + 2] === 0) value = page.text(start + 1, end - 1);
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
  private readonly root: number;
  private readonly slots: number;

  constructor(
    text: IndexedText,
    private readonly plan: JsonPlan,
    private readonly style: CellStyle,
  ) {
    super(text);
    this.root = plan.fields.layOut(text.heap, text.spareStart);
    this.slots = text.spareStart >> 2;
    this.clearSlots();
  }

  next(): boolean {
    const { text } = this;
    while (text.next()) if (!text.isBlank()) return true;
    return false;
  }

  read(): unknown {
    const { text, plan } = this;
    try {
      text.check();
      const status = text.heap.kernels.scanJson(text.start, text.end, this.root);
      if (status !== VALID) this.recover(status);
      if (plan.build === undefined) return parseJson(text.raw());
      if (text.bytes[text.start] !== OPEN_BRACE) this.checkIsObject();
      return plan.build(this, text.page, text.words, this.slots, PLAIN_STYLE, this.style);
    } catch (error) {
      this.clearSlots();
      throw error;
    }
  }

  cell(type: AnyType, start: number, end: number): unknown {
    if (start === 0) return type.empty();
    if (type instanceof Readings) return type.fields.map((each) => this.cell(each, start, end));
    const { page } = this.text;
    // A number goes to its type as digits, which parsing it as JSON could round.
    if (page.bytes[start] !== QUOTE && page.bytes[start]! <= NINE && !(type.base instanceof DynamicType)) {
      return type.base.parse(page, start, end, PLAIN_STYLE);
    }
    const value = parseJson(page.text(start, end));
    // JSON can tell empty text from none.
    if (value === '' && type.base instanceof TextualType) return type.base.parseText('');
    return type.accept(value, this.style);
  }

  private clearSlots(): void {
    this.text.words.fill(0, this.slots, this.slots + SLOT_WORDS * this.plan.fields.paths.length);
  }

  private checkIsObject(): void {
    const line = this.raw().trimStart();
    const takesArrays = this.plan.fields.paths.some((path) => /^\d/.test(path));
    if (line[0] !== '{' && !(takesArrays && line[0] === '[')) throw mismatch('a JSON object', parseJson(line));
  }

  private recover(status: number): void {
    if (status === NESTED_TOO_DEEP) throw new BadValue(TOO_DEEP);
    if (status !== ESCAPED_NAME) throw mismatch('a JSON value on one line', this.raw());
    // A name such as "caf\u00e9" has many spellings. Scan a copy that uses the one the fields are laid out in.
    const { bytes, heap, spareStart } = this.text;
    const respelled = this.raw().replace(STRINGS, (string) => JSON.stringify(JSON.parse(string)));
    const start = spareStart + this.plan.fields.size;
    const end = start + bytes.write(respelled, start);
    bytes[end] = LF;
    this.clearSlots();
    heap.kernels.scanJson(start, end, this.root);
    this.text.page.forgetText();
  }
}
