// Fits records to the output's columns, whether declared or taken from the first object.

import { Slice } from '../bytes/slice.js';
import { Writer } from '../bytes/writer.js';
import { BadValue, mismatch, show } from '../errors.js';
import { DynamicType } from '../types/any.js';
import { generate, numbered, propertyName } from '../types/generate.js';
import { toJson } from '../types/json.js';
import { type Columns, typedColumns } from '../types/t.js';
import { TextualType } from '../types/text.js';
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
  const isText = type.base instanceof TextualType;
  return (value) => {
    try {
      const filled = value ?? type.empty();
      if (isText && (typeof filled === 'string' || filled instanceof Slice)) return filled;
      // Storing a value is what checks its type.
      scratch.at = 0;
      type.write(scratch, filled, true);
      return print ? print(filled as never) : filled;
    } catch (error) {
      throw error instanceof BadValue ? new BadValue(`output column ${show(name)}: ${error.reason}`) : error;
    }
  };
}

function rowPrinter(columns: [string, AnyType][], isJson: boolean): (items: unknown[]) => unknown {
  const printers = columns.map(([name, type]) => cellPrinter(name, type));
  const cells = columns.map(([name], i) =>
    isJson ? `${propertyName(name)}: print${i}(items[${i}])` : `asOneCell(print${i}(items[${i}]))`,
  );
  return generate(
    { ...numbered('print', printers), asOneCell },
    `(items) => (${isJson ? `{ ${cells} }` : `[${cells}]`})`,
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
  private readonly printers: ((items: unknown[]) => unknown) | undefined;
  private readonly isTable: boolean;

  constructor(columns: Columns | undefined, { format }: OutputSpec) {
    const typed = columns && typedColumns(columns);
    this.names = typed?.map(([name]) => name);
    const isJson = format === 'json' || format === 'jsonl';
    this.printers = typed && rowPrinter(typed, isJson);
    this.isTable = !isJson && format !== 'text' && format !== 'verbatim';
  }

  /** Whether `fit` would change any record. */
  get matters(): boolean {
    return this.printers !== undefined || this.isTable;
  }

  /** Gives an object for the JSON formats, and cells for the others. */
  fit(record: unknown): unknown {
    const { printers, names } = this;
    if (!printers || !names) return isPlainObject(record) ? this.cellsOfObject(record) : record;
    const isFlat = Array.isArray(record) && record.length === names.length && names.length > 1;
    return printers(
      isFlat ? record : isPlainObject(record) ? names.map((name) => valueAt(record, name)) : this.spread(record, names),
    );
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
    return Object.values(record).map(asOneCell);
  }
}

function asOneCell(value: unknown): unknown {
  return Array.isArray(value) ? toJson(value) : value;
}

export function differentColumns(first: readonly string[], other: readonly string[]): string {
  return `one record has the fields ${first.join(', ')} and another ${other.join(', ')}; declare the job's output columns`;
}
