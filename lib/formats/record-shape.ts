// Fits records to the output's columns, whether declared or taken from the first object.

import { Writer } from '../bytes/writer.js';
import { BadValue, mismatch, show } from '../errors.js';
import { DynamicType } from '../types/any.js';
import { toJson } from '../types/json.js';
import { type Columns, typedColumns } from '../types/t.js';
import type { AnyType } from '../types/type.js';
import { valueAt } from './object-rows.js';
import type { OutputSpec } from './output-spec.js';

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

function cellPrinter(name: string, type: AnyType): (value: unknown) => unknown {
  if (type.base instanceof DynamicType) return (value) => value ?? null;
  const print = type.printer(true);
  const scratch = new Writer();
  return (value) => {
    try {
      const filled = value ?? type.empty();
      // Storing a value is what checks its type.
      scratch.at = 0;
      type.write(scratch, filled, true);
      return print ? print(filled as never) : filled;
    } catch (error) {
      throw error instanceof BadValue ? new BadValue(`output column ${show(name)}: ${error.reason}`) : error;
    }
  };
}

export class RecordShape {
  /** The columns' names, once known. */
  names: string[] | undefined;
  private readonly printers: ((value: unknown) => unknown)[] | undefined;
  private readonly isJson: boolean;
  private readonly isTable: boolean;

  constructor(columns: Columns | undefined, { format }: OutputSpec) {
    const typed = columns && typedColumns(columns);
    this.names = typed?.map(([name]) => name);
    this.printers = typed?.map(([name, type]) => cellPrinter(name, type));
    this.isJson = format === 'json' || format === 'jsonl';
    this.isTable = !this.isJson && format !== 'text' && format !== 'verbatim';
  }

  /** Whether `fit` would change any record. */
  get matters(): boolean {
    return this.printers !== undefined || this.isTable;
  }

  /** Gives an object for the JSON formats, and cells for the others. */
  fit(record: unknown): unknown {
    const { printers, names } = this;
    if (!printers || !names) return isPlainObject(record) ? this.cellsOfObject(record) : record;
    const given = isPlainObject(record) ? names.map((name) => valueAt(record, name)) : this.spread(record, names.length);
    const cells = printers.map((print, index) => print(given[index]));
    if (this.isJson) return Object.fromEntries(names.map((name, index) => [name, cells[index]]));
    return cells.some(Array.isArray) ? cells.map(asOneCell) : cells;
  }

  /** Opens up arrays, and then objects, until there is an item for each column. */
  private spread(record: unknown, count: number): unknown[] {
    let items = Array.isArray(record) ? record : [record];
    while (items.length < count && items.some(Array.isArray)) items = items.flat();
    if (items.length < count) items = items.flatMap((item) => (isPlainObject(item) ? Object.values(item) : [item]));
    if (items.length !== count) throw mismatch(`a record with ${count} output columns`, record);
    return count === 1 && Array.isArray(items[0]) && items[0].length === 1 ? items[0] : items;
  }

  private cellsOfObject(record: Record<string, unknown>): unknown[] {
    const names = Object.keys(record);
    this.names ??= names;
    if (names.length !== this.names.length || names.some((name, index) => name !== this.names![index])) {
      throw new BadValue(differentColumns(this.names, names));
    }
    return Object.values(record).map(asOneCell);
  }
}

function asOneCell(value: unknown): unknown {
  return Array.isArray(value) ? toJson(value) : value;
}

export function differentColumns(first: readonly string[], other: readonly string[]): string {
  return `one record has the fields ${first.join(', ')} and another ${other.join(', ')}; declare the job's output columns`;
}
