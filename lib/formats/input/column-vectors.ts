// A window's declared columns as vectors, and the loop that builds a row from them and calls `map`.

import { COMMA, DOT } from '../../bytes/ascii.js';
import type { Heap, HeapPlan } from '../../bytes/heap.js';
import type { Page } from '../../bytes/page.js';
import { KB } from '../../bytes/size.js';
import { Slice } from '../../bytes/slice.js';
import { Words } from '../../bytes/words.js';
import {
  CELL,
  FRACTION_DIGITS,
  IRREGULAR_ROW,
  LONG_CELL,
  LONGEST_SPAN,
  MANY_DECIMALS,
  NULL_CELL,
  NUMBER_CELL,
  OTHER_CELL,
  TAKES_FLOATS,
  TAKES_LONG_CELLS,
  TEXT_CELL,
} from '../../kernels/layouts.js';
import { BadValue } from '../../support/errors.js';
import { DynamicType, JsonValueType } from '../../types/any.js';
import { recentDayText } from '../../types/calendar.js';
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
import { Dictionary } from './dictionary.js';
import { RECENT_DECIMALS, RECENT_TEXTS, type RecentCells } from './recent-cells.js';

/** A window has as many rows as keep its vectors near this size, within the bounds below. */
const WINDOW_BYTES = 512 * KB;
const [FEWEST_ROWS, MOST_ROWS] = [16, 4096];
const MOST_DICTIONARIES = 16;
/** With many more columns, the loop over rows is too long for V8 to optimise. */
const MOST_OPTIMISED = 100;
/** A new string is noted for `emit` from this length on. A shorter one is cheap to encode again. */
const SHORTEST_NOTED = 16;

/** What the general reader gives for a cell that it cannot read. */
export const UNREADABLE = Symbol('unreadable');

/** How the kernels may read a column. */
export interface ColumnReading {
  /** How its text reaches the job, if it is text. */
  text: 'string' | 'slice' | undefined;
  /** The most decimals of a plain number, if it is a number. */
  decimals: number | undefined;
  /** Whether it takes longer numbers too, as TAKES_FLOATS and TAKES_LONG_CELLS. */
  longNumbers: number;
  /** As in `Type`. The kernels find such cells as text, and then make numbers of them. */
  isoCells?: 'days' | 'instants' | undefined;
  /** The tag for an empty cell. */
  emptyTag: number;
}

function readingOf(type: AnyType): ColumnReading {
  const { base } = type;
  const isText = base instanceof TextualType || base instanceof DynamicType;
  const isShort = base instanceof IntType || base instanceof DecimalType;
  const isNull = type instanceof Optional || (type instanceof DynamicType && type.empty() === null);
  const isFloat = base instanceof FloatType && base.parse === FloatType.prototype.parse;
  const isNumeral = base instanceof NumeralType && base.parse === NumeralType.prototype.parse;
  return {
    text: isText ? (base.holdsSlices ? 'slice' : 'string') : undefined,
    decimals: isShort ? base.scale : isFloat ? EXACT_DIGITS : isNumeral ? FRACTION_DIGITS : undefined,
    longNumbers: isNumeral ? TAKES_FLOATS | TAKES_LONG_CELLS : isFloat ? TAKES_FLOATS : 0,
    emptyTag: isNull ? NULL_CELL : type instanceof TextualType ? TEXT_CELL : OTHER_CELL,
  };
}

function hasNumbers({ decimals, isoCells }: ColumnReading): boolean {
  return decimals !== undefined || isoCells !== undefined;
}

/** For the kernels: a bit for each number of decimals that may follow this mark. */
function allowedDecimals(mark: number, most: number, style: CellStyle): number {
  let bits = (1 << 31) | (isDecimalMark(mark, FRACTION_DIGITS + 1, style) ? MANY_DECIMALS : 0);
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
    private readonly shape: {
      windowSize: number;
      isScalar: boolean;
      isJson: boolean;
      isLenient: boolean;
      isText?: boolean;
    },
  ) {
    this.readings = columns.map(([, type]) => {
      const reading = { ...readingOf(type), isoCells: shape.isText ? type.base.isoCells : undefined };
      return shape.isJson && type.base instanceof DynamicType
        ? { ...reading, decimals: type.base instanceof JsonValueType ? 0 : EXACT_DIGITS }
        : reading;
    });
    this.holdValues = this.readings.every((reading) => reading.text !== undefined || hasNumbers(reading));
    this.vectors = columns.map(() => claimVector(plan, shape.windowSize));
    for (const [index, { text }] of this.readings.entries()) {
      if (text === 'string' && this.dictionaries.size < MOST_DICTIONARIES)
        this.dictionaries.set(index, new Dictionary(plan, shape.windowSize, this.vectors[index]!));
    }
  }

  /** To be called before the first window, and whenever something else has used the heap. */
  reset(heap: Heap): void {
    for (const dictionary of this.dictionaries.values()) dictionary.reset(heap);
  }

  kernelColumns(styles: readonly CellStyle[], positions: readonly number[] = []): KernelColumn[] {
    return this.readings.map(({ text, decimals, longNumbers, isoCells, emptyTag }, column) => {
      const [points = 0, commas = 0] =
        decimals === undefined
          ? []
          : [DOT, COMMA].map((mark) => allowedDecimals(mark, decimals, styles[column] ?? PLAIN_STYLE));
      return {
        ...this.vectors[column]!,
        position: positions[column] ?? column,
        takesText: Number(!!(text ?? isoCells)),
        emptyTag,
        points: points | longNumbers,
        commas,
      };
    });
  }

  /** To be called once for a window, before `mapRows`. */
  numberTexts({ heap, page, windowLength }: RowWindow): void {
    if (this.dictionaries.size > 0)
      for (const dictionary of this.dictionaries.values()) dictionary.number(heap, page, windowLength);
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

  /** Source that sets `value${column}` to a string. In the first few columns, one that is repeated or long is noted for `emit`. */
  private stringSource(column: number, span: string, notesRecent: boolean): string {
    const decode = `value${column} = page.text(${span});`;
    const rank = [...this.dictionaries.keys()].indexOf(column);
    if (rank < 0) return decode;
    const length = `spans${column}[(row << 1) | 1] - spans${column}[row << 1]`;
    const note = `if (number >= 0 || (${length} >= ${SHORTEST_NOTED} && ${length} <= ${LONGEST_SPAN})) {
        recent.text${rank} = value${column}; recent.cell${rank} = ${this.vectors[column]!.cells / CELL} + row;
      }`;
    return `{
      const number = numbers${column}[row];
      if (number < 0) ${decode} else value${column} = strings${column}[number];
      ${notesRecent && rank < RECENT_TEXTS ? note : ''}
    }`;
  }

  /** Source that notes the value for `emit`, in the first few columns of decimals. */
  private decimalNote(column: number, recent: RecentCells | undefined): string {
    const noted = this.columns.filter(
      ([, { base }]) => base instanceof DecimalType && base.scale <= (recent?.scale ?? -1),
    );
    const rank = noted.slice(0, RECENT_DECIMALS).indexOf(this.columns[column]!);
    return rank < 0 ? '' : `recent.decimal${rank} = value${column};`;
  }

  /** Source that sets `value${column}`, or leaves the loop before the row. */
  private cellSource(column: number, recent: RecentCells | undefined, isForWords: boolean): string {
    const reading = this.readings[column]!;
    const { text, longNumbers, isoCells, emptyTag } = reading;
    const span = `spans${column}[row << 1], spans${column}[(row << 1) | 1]`;
    const setText =
      text === 'slice'
        ? `value${column} = new ${isForWords ? 'Words' : 'Slice'}(page, ${span});`
        : this.stringSource(column, span, !!recent?.takesText);
    const number = `floats${column}[row]`;
    const setNumber = `value${column} = ${isoCells === 'days' ? `recentDayText(${number} | 0)` : number};`;
    const cases: [tag: number, source: string][] = [];
    if (text) cases.push([TEXT_CELL, setText]);
    if (hasNumbers(reading)) cases.push([NUMBER_CELL, setNumber + this.decimalNote(column, recent)]);
    if (longNumbers & TAKES_LONG_CELLS) cases.push([LONG_CELL, setNumber]);
    if (emptyTag === NULL_CELL) cases.push([NULL_CELL, `value${column} = null;`]);
    // In a row with no flag, a cell that can have only one tag has it.
    const isSure = cases.length === 1 && this.holdValues ? 'flag === 0 || ' : '';
    return `let value${column};
      ${cases.map(([tag, source]) => `if (${isSure}tags${column}[row] === ${tag}) { ${source} } else`).join(' ')}
      if ((value${column} = reader.cellOrUnreadable(${column})) === UNREADABLE) { text.index = row - 1; return; }`;
  }

  /** With a view of its own for each vector, a cell takes no arithmetic to find. */
  private viewsOf({ bytes: { buffer } }: Heap): Record<string, unknown> {
    const { windowSize } = this.shape;
    const views: Record<string, unknown> = {};
    for (const [column, { cells, tags }] of this.vectors.entries()) {
      const reading = this.readings[column]!;
      views[`tags${column}`] = new Uint8Array(buffer, tags, windowSize);
      if (reading.text) views[`spans${column}`] = new Int32Array(buffer, cells, 2 * windowSize);
      if (hasNumbers(reading)) views[`floats${column}`] = new Float64Array(buffer, cells, windowSize);
    }
    for (const [column, { numbers, strings }] of this.dictionaries) {
      views[`numbers${column}`] = new Int32Array(buffer, numbers, windowSize);
      views[`strings${column}`] = strings;
    }
    return views;
  }

  /** With `map` and `emit` as constants of one loop, V8 can inline both and do without the row. */
  private generateLoop({ heap, places }: RowWindow, target: RowTarget): RowLoop {
    const { map, emit, context } = target;
    const recent = target.recentCellsIn(heap);
    const flags = new Uint8Array(heap.bytes.buffer, places.rowFlags, this.shape.windowSize);
    const names = this.columns.map(([, , member]) => propertyName(member));
    const members = names.map((name, column) => `${name}: value${column}`);
    // Where a member has only ever held numbers, V8 would box each one, even if it does without the row.
    const rowOf = generate<(value: unknown) => object>({}, `(value) => ({ ${names.map((name) => `${name}: value`)} })`);
    [0, null].forEach(rowOf);
    const scope = {
      flags,
      target,
      map,
      emit,
      context,
      recent,
      Slice,
      Words,
      recentDayText,
      UNREADABLE,
      ...this.viewsOf(heap),
    };
    // V8 may compile a loop that is under way, and then keep that code for good. There it knows a prototype's members, but no outer variables.
    const pinned = this.columns.length <= MOST_OPTIMISED ? Object.keys(scope) : [];
    const loop = generate<RowLoop>(
      { ...scope, constants: Object.create(scope) },
      `(text, reader, end) => {
        const { page } = text;
        recent?.forget();
        for (let row = text.index + 1, last = end | 0; row < last; row++) {
          const { ${pinned} } = constants;
          const flag = flags[row];
          if (flag !== 0 && flag & ${IRREGULAR_ROW}) return;
          text.index = row;
          ${this.columns.map((_, column) => this.cellSource(column, recent, target.loopsOverWords)).join('\n')}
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
