import { BACKSLASH, LF, LOWER_CASE, OPEN_BRACE, QUOTE } from '../../../bytes/ascii.js';
import { Page } from '../../../bytes/page.js';
import { Slice, snapshot } from '../../../bytes/slice.js';
import { ESCAPED_NAME, JSON_SLOT, NESTED_TOO_DEEP } from '../../../kernels/layouts.js';
import { BadValue, MisreadValue, mismatch } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import { DynamicType, JsonValueType } from '../../../types/any.js';
import type { CellStyle } from '../../../types/cell-style.js';
import { checkSurrogates, parseJson, parseJsonAsTyped, STRINGS, TOO_DEEP, tryJson } from '../../../types/json.js';
import { TextualType } from '../../../types/text.js';
import type { AnyType } from '../../../types/type.js';
import type { ColumnDescription, RowTarget } from '../block.js';
import type { ColumnVectors } from '../column-vectors.js';
import { folderCell } from '../folder-columns.js';
import type { IndexedText } from '../indexed-text.js';
import { TextRows } from '../text-rows.js';
import type { JsonFields, JsonPlaces } from './json-fields.js';
import { valueEnds } from './json-paths.js';

const NINE = 0x39;
const [LETTER_D, LETTER_U] = [0x64, 0x75];
const LITERALS = new Map([null, true, false].map((value) => [String(value).charCodeAt(0), value]));

/** Whether so many spare bytes are too few for a member. */
function isPadding(size: number): boolean {
  return size >= 0 && size < ',"":0'.length;
}

/** The values of a line that holds several, as `cat` leaves them when a file has no last line break. Otherwise none. */
function splitValues(line: string): string[] {
  const ends = valueEnds(line);
  const values = ends.map((end, index) => line.slice(ends[index - 1] ?? 0, end).trim());
  const isWhole = line.slice(ends.at(-1)).trim() === '' && values.every((value) => tryJson(value) !== undefined);
  return ends.length > 1 && isWhole ? values : [];
}

function notJson(line: string): BadValue {
  const error = mismatch('a JSON value on one line', line);
  if (/[:,[]\s*-?(?:NaN|Infinity)\s*[,\]}]/.test(line.replace(STRINGS, '')))
    return new BadValue(`${error.reason}; NaN and Infinity, which Python writes, are not JSON`);
  return /^(?:#|\/\/)/.test(line)
    ? new MisreadValue(`${error.reason}; if such lines are comments, say so with ${option('comment', line[0]!)}`)
    : error;
}

export interface JsonOptions {
  fields: JsonFields;
  places: JsonPlaces;
  /** Room for a copy of any line. */
  spare: number;
  /** Whether no columns are declared. Any that there are then stand for the members that `map` reads. */
  parsesWhole: boolean;
  /** Whether `map` takes whole rows. The columns then stand only for a row that has just those members, in that order. */
  needsAllMembers: boolean;
  /** The declared fields that no record has had yet, and what hears of the first that has one. */
  unseen: ReadonlySet<string>;
  see(field: string): void;
  /** What the first rows showed of each declared field. */
  described: readonly ColumnDescription[];
}

export class JsonRows extends TextRows {
  /** For numbers that are not in quotes. */
  private readonly numberStyles: CellStyle[];
  /** While the general reader has a row in its own slots, the page that those point into. */
  private rereading: Page | undefined;
  /** On a line that holds several values: the current one, and those after it. */
  private values: string[] = [];

  constructor(
    text: IndexedText,
    columns: ColumnVectors | undefined,
    styles: readonly CellStyle[],
    private readonly options: JsonOptions,
  ) {
    super(
      text,
      columns,
      styles,
      columns?.kernelColumns(
        [],
        columns.columns.map(([name]) => options.fields.paths.indexOf(name)),
      ) ?? [],
    );
    this.numberStyles = styles.map((style) => ({ ...style, decimal: '.' }));
  }

  override mapPlainRows(target: RowTarget): unknown {
    if (this.values.length > 1) return undefined;
    this.values.length = 0;
    return super.mapPlainRows(target);
  }

  next(): boolean {
    const { text, values } = this;
    if (values.shift() && values.length > 0) return true;
    while (text.next()) if (!text.isBlank()) return true;
    return false;
  }

  read(): unknown {
    const { text, columns } = this;
    text.check();
    const page = this.values.length === 0 && this.scanOne(text.start) ? text.page : this.recover();
    if (this.options.parsesWhole) {
      checkSurrogates(this.raw());
      return parseJson(this.raw());
    }
    if (this.values.length > 0 || text.bytes[text.start] !== OPEN_BRACE) this.checkIsObject();
    this.rereading = page;
    try {
      this.noteFields(this.options.places.generalSlots);
      // The next copy of a row will take the place of this one.
      return columns!.rowOf((column) => (page === text.page ? this.cell(column) : snapshot(this.cell(column))));
    } catch (error) {
      throw this.withAdvice(error);
    } finally {
      this.rereading = undefined;
    }
  }

  override raw(): string {
    return this.values[0] ?? super.raw();
  }

  override rawBytes(): Slice {
    return this.values.length > 0 ? Slice.of(this.raw()) : super.rawBytes();
  }

  protected fillWindow(): void {
    const { text } = this;
    const { kernels } = text.heap;
    const { root, labels, slots } = this.options.places;
    const { stride } = this.options.fields;
    for (let row = 0; row < text.windowLength; row++) {
      const stopped = kernels.scanJson(
        text.places.rowStarts + 4 * row,
        root,
        labels,
        slots + row * stride,
        slots + text.windowLength * stride,
        stride,
        1,
      );
      for (; this.options.unseen.size > 0 && slots + row * stride < stopped; row++)
        this.noteFields(slots + row * stride);
      row = (stopped - slots) / stride;
      if (row < text.windowLength) text.flagIrregular(row);
    }
    if (this.options.parsesWhole) this.flagSurrogates();
    if (this.options.needsAllMembers) this.flagOtherShapes();
    for (const { position, takesText, points, emptyTag, cells, tags } of this.kernelColumns)
      kernels.readJsonColumn(slots + position * JSON_SLOT, stride, takesText, points, emptyTag, cells, tags);
  }

  protected parseCell(column: number, type: AnyType, style: CellStyle): unknown {
    const { words } = this.text;
    const slot = this.slotOf(column);
    const [start, end] = [words[slot]!, words[slot + 1]!];
    if (start === 0) return type.empty();

    const page = this.rereading ?? this.text.page;
    const first = page.bytes[start]!;
    const { base } = type;
    if (first === QUOTE && words[slot + 2] === 0 && end - start > 2)
      return base.parse(page, start + 1, end - 1, style) ?? type.empty();
    // A number goes to its type as digits, which parsing it as JSON could round.
    if (first !== QUOTE && first <= NINE && !(base instanceof DynamicType))
      return base.parse(page, start, end, this.numberStyles[column]!);
    if (LITERALS.has(first)) return type.accept(LITERALS.get(first), style);
    const json = page.text(start, end);
    checkSurrogates(json);
    const value = base instanceof JsonValueType ? parseJsonAsTyped(json) : parseJson(json);
    // JSON can tell empty text from none.
    return value === '' && base instanceof TextualType ? base.parseText('') : type.accept(value, style);
  }

  protected override folderCell(column: number, type: AnyType, style: CellStyle): unknown {
    return this.text.words[this.slotOf(column)] === 0
      ? folderCell(type, style, true)
      : this.parseCell(column, type, style);
  }

  protected cellText(column: number): string {
    const { words, page } = this.text;
    const slot = this.slotOf(column);
    const json = words[slot] === 0 ? '' : (this.rereading ?? page).text(words[slot]!, words[slot + 1]!);
    return json[0] !== '"' ? json : words[slot + 2] === 0 ? json.slice(1, -1) : JSON.parse(json);
  }

  /** Half of a surrogate pair makes a bad record, even in a member that is not read. */
  private flagSurrogates(): void {
    const { text } = this;
    const { bytes, page } = text;
    const end = text.startOf(text.windowLength);
    for (let [at, row] = [text.startOf(0), 0]; ; at++) {
      at = page.find(at, end, BACKSLASH);
      if (at === end) return;
      while (text.startOf(row + 1) <= at) row++;
      if (bytes[at + 1] === LETTER_U && (bytes[at + 2]! | LOWER_CASE) === LETTER_D) text.flagIrregular(row);
    }
  }

  /** A row has no other member if there is no room for one before any of its values, or after the last. */
  private flagOtherShapes(): void {
    const { text } = this;
    const { words } = text;
    const { fields, places } = this.options;
    // Each name has its quotes, a colon, and a comma or a brace.
    const labels = fields.paths.map((name) => Buffer.byteLength(name) + 4);
    for (let row = 0; row < text.windowLength; row++) {
      let [at, slot, column] = [text.startOf(row), (places.slots + row * fields.stride) >> 2, 0];
      for (; column < labels.length && isPadding(words[slot]! - at - labels[column]!); column++, slot += JSON_SLOT >> 2)
        at = words[slot + 1]!;
      if (column < labels.length || !isPadding(text.startOf(row + 1) - at - '}\n'.length)) text.flagIrregular(row);
    }
  }

  /** A field that no record has had may be misspelt, or lie deeper. Skipping every row would be no help. */
  private withAdvice(error: unknown): unknown {
    const { unseen, described } = this.options;
    if (!(error instanceof BadValue) || !unseen.has(error.column!)) return error;
    const advice = described.find(({ name }) => name === error.column)?.advice;
    return advice ? new MisreadValue(error.reason + advice, error.column) : error;
  }

  /** Where in `words` the slot of one of the current row's fields is. */
  private slotOf(column: number): number {
    const { places, fields } = this.options;
    return (
      ((this.rereading ? places.generalSlots : places.slots + this.text.index * fields.stride) +
        this.kernelColumns[column]!.position * JSON_SLOT) >>
      2
    );
  }

  private noteFields(slots: number): void {
    const { fields, see } = this.options;
    for (let column = 0; column < fields.paths.length; column++)
      if (this.text.words[(slots + column * JSON_SLOT) >> 2] !== 0) see(fields.paths[column]!);
  }

  /** Says whether the line is plain JSON. */
  private scanOne(start: number): boolean {
    const { root, labels, generalStart, generalSlots: slots } = this.options.places;
    const { words, kernels } = this.text.heap;
    words[generalStart >> 2] = start;
    return kernels.scanJson(generalStart, root, labels, slots, slots + 1, this.options.fields.stride, 0) > slots;
  }

  private checkIsObject(): void {
    const line = this.raw().trimStart();
    const takesArrays = this.options.fields.paths.some((path) => /^\d/.test(path));
    if (line[0] !== '{' && !(takesArrays && line[0] === '[')) throw mismatch('a JSON object', parseJson(line));
  }

  /** Scans a copy of the row that the scanner can take, and gives the page of that copy. */
  private recover(): Page {
    const { bytes, heap } = this.text;
    const { spare } = this.options;
    if (this.values.length === 0) this.values = splitValues(this.raw());
    const scanCopy = (json: string): boolean => {
      bytes[spare + bytes.write(json, spare)] = LF;
      return this.scanOne(spare);
    };
    if (!scanCopy(this.raw())) {
      const failure = heap.kernels.jsonFailure();
      if (failure === NESTED_TOO_DEEP) throw new BadValue(TOO_DEEP);
      if (failure !== ESCAPED_NAME) throw notJson(this.raw());
      // A name such as "caf\u00e9" has many spellings, and the fields are laid out in one of them.
      scanCopy(this.raw().replace(STRINGS, (string) => JSON.stringify(JSON.parse(string))));
    }
    return new Page(bytes);
  }
}
