// Fits records to the output's columns, whether declared or taken from the first object.

import { Slice } from '../../bytes/slice.js';
import { Writer } from '../../bytes/writer.js';
import { BadValue, mismatch, show } from '../../support/errors.js';
import { DynamicType } from '../../types/any.js';
import { generate, numbered } from '../../types/generate.js';
import { toJson } from '../../types/json.js';
import { type Columns, t, typedColumns } from '../../types/t.js';
import { TextualType } from '../../types/text.js';
import type { AnyType } from '../../types/type.js';
import { valueAt } from '../input/json/json-paths.js';
import type { OutputSpec } from './output-spec.js';

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

type CellsPrinter = (items: unknown[], keepsArrays: boolean) => unknown[];

/** All tasks with the same columns share one, and with it V8's work on it. */
const cellsPrinters = new WeakMap<Columns, CellsPrinter>();

function inColumn(error: unknown, name: string): unknown {
  return error instanceof BadValue ? new BadValue(`output column ${show(name)}: ${error.reason}`) : error;
}

function cellsPrinter(columns: [string, AnyType][]): CellsPrinter {
  const types = columns.map(([, type]) => type);
  const printers = types.map((type) => type.printer(true));
  const cell = (type: AnyType, i: number): string => {
    if (type.base instanceof DynamicType) return `let cell${i} = items[${i}] ?? null;`;
    // A numeral of an ordinary size prints as it is.
    const isSound =
      type.base instanceof TextualType
        ? `typeof cell${i} === 'string' || cell${i} instanceof Slice`
        : type.base === t.numeral &&
          `typeof cell${i} === 'number' && Math.abs(cell${i}) >= 1e-6 && Math.abs(cell${i}) < 1e15`;
    // Storing a value is what checks its type.
    return `column = ${i};
      let cell${i} = items[${i}] ?? type${i}.empty();
      if (!(${isSound})) {
        scratch.at = 0;
        type${i}.write(scratch, cell${i}, true);
        ${printers[i] ? `cell${i} = print${i}(cell${i});` : ''}
      }`;
  };
  const scope = { ...numbered('type', types), ...numbered('print', printers), Slice, asOneCell, inColumn };
  return generate(
    { ...scope, scratch: new Writer(), names: columns.map(([name]) => name) },
    `(items, keepsArrays) => {
      let column = 0;
      try {
        ${types.map(cell).join('\n')}
        return [${types.map((_, i) => `keepsArrays ? cell${i} : asOneCell(cell${i})`)}];
      } catch (error) {
        throw inColumn(error, names[column]);
      }
    }`,
  );
}

/** Fields that all have columns of their names go in the order of those. Others go by position. */
export function inColumnOrder(fields: readonly string[], columns: readonly string[]): readonly string[] {
  return fields.every((field) => columns.includes(field))
    ? columns.filter((column) => fields.includes(column))
    : fields;
}

export class RecordShape {
  /** The columns' names, once known. */
  names: string[] | undefined;
  private readonly printCells: CellsPrinter | undefined;
  private readonly isJson: boolean;
  private readonly isTable: boolean;

  constructor(columns: Columns | undefined, { format }: OutputSpec) {
    this.names = columns && typedColumns(columns).map(([name]) => name);
    if (columns && !cellsPrinters.has(columns)) cellsPrinters.set(columns, cellsPrinter(typedColumns(columns)));
    this.printCells = columns && cellsPrinters.get(columns);
    // Parquet holds nested values as JSON does.
    this.isJson = format === 'json' || format === 'jsonl' || format === 'parquet';
    this.isTable = !this.isJson && format !== 'text' && format !== 'verbatim';
  }

  /** Whether `fit` would change any record. */
  get matters(): boolean {
    return this.printCells !== undefined || this.isTable;
  }

  leavesObjectInCell(record: unknown): boolean {
    return this.isTable && !this.printCells && Array.isArray(record) && record.some(isPlainObject);
  }

  /** Gives a cell for each column, where there are columns. */
  fit(record: unknown): unknown {
    const { printCells, names, isJson } = this;
    if (!printCells || !names) return isPlainObject(record) ? this.cellsOfObject(record) : record;
    if (Array.isArray(record) && record.length === names.length && names.length > 1) return printCells(record, isJson);
    return printCells(isPlainObject(record) ? valuesAt(record, names) : this.spread(record, names), isJson);
  }

  /** Opens up arrays, and then objects, until there is an item for each column. */
  private spread(record: unknown, names: readonly string[]): unknown[] {
    const count = names.length;
    const valuesOf = (object: Record<string, unknown>): unknown[] =>
      inColumnOrder(Object.keys(object), names).map((name) => object[name]);
    let items = Array.isArray(record) ? record : [record];
    while (items.length < count && items.some(Array.isArray)) items = items.flat();
    if (items.length < count) items = items.flatMap((item) => (isPlainObject(item) ? valuesOf(item) : [item]));
    if (items.length !== count) throw mismatch(`a record with ${count} output columns`, record);
    return items;
  }

  private cellsOfObject(record: Record<string, unknown>): unknown[] {
    const names = Object.keys(record);
    this.names ??= names;
    if (names.length !== this.names.length || names.some((name, index) => name !== this.names![index])) {
      throw new BadValue(differentColumns(this.names, names));
    }
    return names.map((name) => asOneCell(record[name]));
  }
}

function valuesAt(record: unknown, names: readonly string[]): unknown[] {
  return names.map((name) => valueAt(record, name));
}

function asOneCell(value: unknown): unknown {
  return Array.isArray(value) ? toJson(value) : value;
}

export function differentColumns(first: readonly string[], other: readonly string[]): string {
  return `one record has the fields ${first.join(', ')} and another ${other.join(', ')}; declare the job's output columns`;
}
