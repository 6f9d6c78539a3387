import { LF, OPEN_BRACE, QUOTE } from '../../../bytes/ascii.js';
import { ESCAPED_NAME, JSON_SLOT, NESTED_TOO_DEEP } from '../../../kernels/layouts.js';
import { BadValue, mismatch } from '../../../support/errors.js';
import { DynamicType } from '../../../types/any.js';
import { type CellStyle, PLAIN_STYLE } from '../../../types/cell-style.js';
import { parseJson, TOO_DEEP } from '../../../types/json.js';
import { MultiType } from '../../../types/multi-type.js';
import { EXACT_DIGITS, parseShortNumber } from '../../../types/short-number.js';
import { TextualType } from '../../../types/text.js';
import type { AnyType } from '../../../types/type.js';
import type { ColumnVectors } from '../column-vectors.js';
import { rowOf } from '../column-vectors.js';
import type { IndexedText } from '../indexed-text.js';
import { TextRows } from '../text-rows.js';
import type { JsonFields, JsonPlaces } from './json-fields.js';

const NINE = 0x39;
const LITERALS = new Map([null, true, false].map((value) => [String(value).charCodeAt(0), value]));
const STRINGS = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

export interface JsonOptions {
  fields: JsonFields;
  places: JsonPlaces;
  /** Room for a copy of any line. */
  spare: number;
  style: CellStyle;
}

export class JsonRows extends TextRows {
  private readonly style: CellStyle;
  /** Whether the current row's slots are those of the general reader. */
  private isRereading = false;

  constructor(
    text: IndexedText,
    columns: ColumnVectors | undefined,
    private readonly options: JsonOptions,
  ) {
    super(text, columns, columns?.kernelColumns(PLAIN_STYLE) ?? []);
    this.style = options.style;
  }

  next(): boolean {
    const { text } = this;
    while (text.next()) if (!text.isBlank()) return true;
    return false;
  }

  read(): unknown {
    const { text, columns } = this;
    text.check();
    if (!this.scanOne(text.start)) this.recover();
    if (columns === undefined) return parseJson(text.raw());
    if (text.bytes[text.start] !== OPEN_BRACE) this.checkIsObject();
    this.isRereading = true;
    try {
      return rowOf(columns.columns, (column) => this.cell(column));
    } finally {
      this.isRereading = false;
    }
  }

  protected fillWindow(): void {
    const { text } = this;
    const { kernels } = text.heap;
    const { root, labels, slots } = this.options.places;
    const { stride } = this.options.fields;
    for (let row = 0; row < text.windowLength; row++) {
      const stopped = kernels.scanJson(
        text.startOf(row),
        root,
        labels,
        slots + row * stride,
        slots + text.windowLength * stride,
        stride,
        1,
      );
      row = (stopped - slots) / stride;
      if (row < text.windowLength) text.flagIrregular(row);
    }
    for (const { position, takesText, points, emptyTag, cells, tags } of this.kernelColumns)
      kernels.readJsonColumn(slots + position * JSON_SLOT, stride, takesText, points, emptyTag, cells, tags);
  }

  protected cell(column: number): unknown {
    const { text } = this;
    const { places, fields } = this.options;
    const slot =
      ((this.isRereading ? places.generalSlots : places.slots + text.index * fields.stride) + column * JSON_SLOT) >> 2;
    return this.valueAt(
      this.columns!.columns[column]![1],
      text.words[slot]!,
      text.words[slot + 1]!,
      text.words[slot + 2]!,
    );
  }

  private valueAt(type: AnyType, start: number, end: number, escapes: number): unknown {
    if (start === 0) return type.empty();
    if (type instanceof MultiType) return type.fields.map((each) => this.valueAt(each, start, end, escapes));
    const { page } = this.text;
    const first = page.bytes[start]!;
    if (first === QUOTE && escapes === 0 && end - start > 2)
      return type.base.parse(page, start + 1, end - 1, this.style) ?? type.empty();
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

  /** Says whether the line is plain JSON. */
  private scanOne(start: number): boolean {
    const { root, labels, generalSlots: slots } = this.options.places;
    return (
      this.text.heap.kernels.scanJson(start, root, labels, slots, slots + 1, this.options.fields.stride, 0) > slots
    );
  }

  private checkIsObject(): void {
    const line = this.raw().trimStart();
    const takesArrays = this.options.fields.paths.some((path) => /^\d/.test(path));
    if (line[0] !== '{' && !(takesArrays && line[0] === '[')) throw mismatch('a JSON object', parseJson(line));
  }

  private recover(): void {
    const status = this.text.heap.kernels.jsonFailure();
    if (status === NESTED_TOO_DEEP) throw new BadValue(TOO_DEEP);
    if (status !== ESCAPED_NAME) throw mismatch('a JSON value on one line', this.raw());
    // A name such as "caf\u00e9" has many spellings. Scan a copy that uses the one the fields are laid out in.
    const { bytes } = this.text;
    const respelled = this.raw().replace(STRINGS, (string) => JSON.stringify(JSON.parse(string)));
    const start = this.options.spare;
    const end = start + bytes.write(respelled, start);
    bytes[end] = LF;
    this.scanOne(start);
    this.text.page.isAscii = false;
    this.text.page.forgetText();
  }
}
