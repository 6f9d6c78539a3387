// A window's declared columns as vectors, and the loop that builds a row from them and calls `map`.

import { COMMA, DOT } from '../../bytes/ascii.js';
import type { Heap, HeapPlan } from '../../bytes/heap.js';
import type { Page } from '../../bytes/page.js';
import { KB } from '../../bytes/size.js';
import { Slice } from '../../bytes/slice.js';
import {
  DICTIONARY_SLOTS,
  FRACTION_DIGITS,
  IRREGULAR_ROW,
  NULL_CELL,
  NUMBER_CELL,
  OTHER_CELL,
  TEXT_CELL,
} from '../../kernels/layouts.js';
import { BadValue } from '../../support/errors.js';
import { DynamicType, JsonValueType } from '../../types/any.js';
import type { CellStyle } from '../../types/cell-style.js';
import { PLAIN_STYLE } from '../../types/cell-style.js';
import { DecimalType, IntType } from '../../types/exact.js';
import type { Vector } from '../../types/fields.js';
import { claimVector } from '../../types/fields.js';
import { FloatType } from '../../types/float.js';
import { generate, propertyName } from '../../types/generate.js';
import { NumeralType } from '../../types/numeral-type.js';
import { EXACT_DIGITS, isDecimalMark } from '../../types/short-number.js';
import { TextualType } from '../../types/text.js';
import type { AnyType } from '../../types/type.js';
import { Optional } from '../../types/type.js';
import type { ReadColumn } from '../format.js';
import type { RowTarget } from './block.js';

/** A window has as many rows as keep its vectors near this size, within the bounds below. */
const WINDOW_BYTES = 256 * KB;
const [FEWEST_ROWS, MOST_ROWS] = [16, 2048];
const MOST_DICTIONARIES = 16;
const DICTIONARY_BYTES = 16 * DICTIONARY_SLOTS;
/** A dictionary is not worth clearing for a small input. */
const WINDOWS_BEFORE_DICTIONARIES = 2;
/** A column whose texts hardly repeat goes without its dictionary for this many windows. */
const IDLE_WINDOWS = 256;

/** What the general reader gives for a cell that it cannot read. */
export const UNREADABLE = Symbol('unreadable');

/** How the kernels may read a column. */
export interface ColumnReading {
  /** How its text reaches the job, if it is text. */
  text: 'string' | 'slice' | undefined;
  /** The most decimals of a plain number, if it is a number. */
  decimals: number | undefined;
  /** The tag for an empty cell. */
  emptyTag: number;
}

function readingOf(type: AnyType): ColumnReading {
  const { base } = type;
  const isText = base instanceof TextualType || base instanceof DynamicType;
  const isShort = base instanceof IntType || base instanceof DecimalType;
  const isNull = type instanceof Optional || (type === base && base instanceof DynamicType);
  return {
    text: isText ? (base.holdsSlices ? 'slice' : 'string') : undefined,
    decimals: isShort
      ? base.scale
      : base instanceof FloatType && base.parse === FloatType.prototype.parse
        ? EXACT_DIGITS
        : base instanceof NumeralType && base.parse === NumeralType.prototype.parse
          ? FRACTION_DIGITS
          : undefined,
    emptyTag: isNull ? NULL_CELL : type instanceof TextualType ? TEXT_CELL : OTHER_CELL,
  };
}

/** For the kernels: a bit for each number of decimals that may follow this mark. */
function allowedDecimals(mark: number, most: number, style: CellStyle): number {
  let bits = 1 << 31;
  for (let decimals = 1; decimals <= Math.min(most, EXACT_DIGITS); decimals++)
    if (isDecimalMark(mark, decimals, style)) bits |= 1 << decimals;
  return bits;
}

export function windowSizeFor(columns: number): number {
  return Math.min(Math.max(Math.floor(WINDOW_BYTES / (32 * columns)), FEWEST_ROWS), MOST_ROWS);
}

/** What the kernels are told about a column of one input. No `points` means that it is not read as numbers. */
export interface KernelColumn extends Vector {
  position: number;
  takesText: number;
  emptyTag: number;
  points: number;
  commas: number;
}

/** Makes each of a column's repeated texts a string once. */
class Dictionary {
  readonly strings: (string | undefined)[] = [];
  /** For each row of the window, its text's index in `strings`, or -1. */
  readonly numbers: number;
  private readonly slots: number;
  private idle = 0;

  constructor(
    plan: HeapPlan,
    private readonly windowSize: number,
    private readonly vector: Vector,
  ) {
    this.numbers = plan.claim(4 * windowSize);
    this.slots = plan.claim(DICTIONARY_BYTES);
  }

  /** To be called before the first window, and whenever something else has used the heap. */
  reset({ words }: Heap, idleWindows: number): void {
    words.fill(-1, this.numbers >> 2, (this.numbers >> 2) + this.windowSize);
    this.idle = idleWindows;
  }

  number(heap: Heap, rows: number): void {
    if (this.idle > 0) {
      if (--this.idle > 0) return;
      heap.bytes.fill(0, this.slots, this.slots + DICTIONARY_BYTES);
      this.strings.length = DICTIONARY_SLOTS;
      this.strings.fill(undefined);
    }
    const missed = heap.kernels.numberTexts(this.slots, this.vector.cells, this.vector.tags, this.numbers);
    if (2 * missed > rows) this.reset(heap, IDLE_WINDOWS);
  }
}

/** A cursor over a block's rows, a window at a time. */
export interface RowWindow {
  readonly heap: Heap;
  readonly page: Page;
  readonly places: { rowFlags: number };
  readonly windowNumber: number;
  readonly windowLength: number;
  /** Of the current row, in the window. */
  index: number;
  /** Opens the next window if this one has no row left. */
  hasNext(): boolean;
}

/** The general reader of one cell of the current row. */
export interface CellReader {
  cellOrUnreadable(column: number): unknown;
}

type RowLoop = (text: RowWindow, reader: CellReader, end: number) => unknown;

export class ColumnVectors {
  readonly readings: ColumnReading[];
  readonly vectors: Vector[];
  /** Whether the kernels read every column's type, so that a row with no flag is whole in the vectors. */
  readonly holdValues: boolean;
  private readonly dictionaries = new Map<number, Dictionary>();
  private loop: { target: RowTarget; heap: Heap; run: RowLoop } | undefined;

  /** With `isScalar`, a row is the value of its one column. In JSON, a `t.any` column may hold numbers too. */
  constructor(
    plan: HeapPlan,
    readonly columns: readonly ReadColumn[],
    private readonly shape: { windowSize: number; isScalar: boolean; isJson: boolean; isLenient: boolean },
  ) {
    this.readings = columns.map(([, type]) => {
      const reading = readingOf(type);
      return shape.isJson && type.base instanceof DynamicType
        ? { ...reading, decimals: type.base instanceof JsonValueType ? 0 : EXACT_DIGITS }
        : reading;
    });
    this.holdValues = this.readings.every(({ text, decimals }) => text !== undefined || decimals !== undefined);
    this.vectors = columns.map(() => claimVector(plan, shape.windowSize));
    for (const [index, { text }] of this.readings.entries()) {
      if (text === 'string' && this.dictionaries.size < MOST_DICTIONARIES)
        this.dictionaries.set(index, new Dictionary(plan, shape.windowSize, this.vectors[index]!));
    }
  }

  /** To be called before the first window, and whenever something else has used the heap. */
  reset(heap: Heap): void {
    for (const dictionary of this.dictionaries.values()) dictionary.reset(heap, WINDOWS_BEFORE_DICTIONARIES);
  }

  kernelColumns(styles: readonly CellStyle[], positions: readonly number[] = []): KernelColumn[] {
    return this.readings.map(({ text, decimals, emptyTag }, column) => {
      const [points = 0, commas = 0] =
        decimals === undefined
          ? []
          : [DOT, COMMA].map((mark) => allowedDecimals(mark, decimals, styles[column] ?? PLAIN_STYLE));
      return {
        ...this.vectors[column]!,
        position: positions[column] ?? column,
        takesText: Number(!!text),
        emptyTag,
        points,
        commas,
      };
    });
  }

  /** To be called once for a window, before `mapRows`. */
  numberTexts({ heap, windowLength }: RowWindow): void {
    if (this.dictionaries.size > 0)
      for (const dictionary of this.dictionaries.values()) dictionary.number(heap, windowLength);
  }

  /** As `Rows.mapPlainRows`, for the rows of the window up to `end`. */
  mapRows(text: RowWindow, reader: CellReader, target: RowTarget, end: number): unknown {
    if (this.loop?.target !== target || this.loop.heap !== text.heap)
      this.loop = { target, heap: text.heap, run: this.generateLoop(text, target) };
    return this.loop.run(text, reader, end);
  }

  /**
   * Builds a row the general way, and says in which column a bad value is. In a lenient format, and if it `mayDefer`,
   * a bad value is thrown only when its member is read.
   */
  rowOf(cell: (column: number) => unknown, mayDefer = true): unknown {
    const faults: [member: string, error: unknown][] = [];
    const entries = this.columns.map(([name, , member], column) => {
      try {
        return [member, cell(column)];
      } catch (error) {
        if (!(error instanceof BadValue && mayDefer && this.shape.isLenient)) throw inColumn(error, name);
        faults.push([member, inColumn(error, name)]);
        return [member, undefined];
      }
    });
    const row = Object.fromEntries(entries);
    for (const [member, error] of faults)
      Object.defineProperty(row, member, {
        get() {
          throw error;
        },
      });
    return row;
  }

  /** Source that sets `value${column}`, or leaves the loop before the row. */
  private cellSource(column: number): string {
    const { text, decimals, emptyTag } = this.readings[column]!;
    const { cells, tags } = this.vectors[column]!;
    const span = `words[${cells >> 2} + 2 * row], words[${(cells >> 2) + 1} + 2 * row]`;
    const numbers = this.dictionaries.get(column)?.numbers;
    const string =
      numbers === undefined
        ? `page.text(${span})`
        : `(number = words[${numbers >> 2} + row]) < 0 ? page.text(${span}) : (strings${column}[number] ??= page.text(${span}))`;
    const cases = [
      text && `if (tag === ${TEXT_CELL}) value${column} = ${text === 'slice' ? `new Slice(page, ${span})` : string};`,
      decimals !== undefined && `if (tag === ${NUMBER_CELL}) value${column} = floats[${cells >> 3} + row];`,
      emptyTag === NULL_CELL && `if (tag === ${NULL_CELL}) value${column} = null;`,
      `if ((value${column} = reader.cellOrUnreadable(${column})) === UNREADABLE) { text.index = row - 1; return; }`,
    ];
    return `let value${column}; tag = bytes[${tags} + row]; ${cases.filter(Boolean).join(' else ')}`;
  }

  /** With `map` and `emit` as constants of one loop, V8 can inline both and do without the row. */
  private generateLoop({ heap, places }: RowWindow, target: RowTarget): RowLoop {
    const { bytes, words, floats } = heap;
    const { map, emit, context } = target;
    const strings = Object.fromEntries(
      [...this.dictionaries].map(([column, dictionary]) => [`strings${column}`, dictionary.strings]),
    );
    const members = this.columns.map(([, , member], column) => `${propertyName(member)}: value${column}`);
    const loop = generate<RowLoop>(
      { bytes, words, floats, target, map, emit, context, Slice, UNREADABLE, ...strings },
      `(text, reader, end) => {
        const { page } = text;
        for (let row = text.index + 1; row < end && (bytes[${places.rowFlags} + row] & ${IRREGULAR_ROW}) === 0; row++) {
          let tag, number;
          text.index = row;
          ${this.columns.map((_, column) => this.cellSource(column)).join('\n')}
          target.beginRow();
          const result = map(${this.shape.isScalar ? 'value0' : `{ ${members} }`}, emit, context);
          if (result !== undefined || target.mustPause()) return result;
        }
      }`,
    );
    // V8 inlines nothing through a proxy. Inlined into its caller, the loop would have no room left for `map`.
    return new Proxy(loop, {});
  }
}

export function inColumn(error: unknown, name: string): unknown {
  if (error instanceof BadValue) error.column = error.column === undefined ? name : `${name}.${error.column}`;
  return error;
}
