// What the group and sort commands share: columns that are named on the command line.

import type { Format } from '../formats/format.js';
import { csv } from '../formats/format.js';
import type { Observations } from '../formats/input/observations.js';
import { observed } from '../formats/input/observations.js';
import { isPlainObject } from '../formats/output/record-shape.js';
import type { Step } from '../job/job.js';
import { DataError } from '../support/errors.js';
import { inOrder } from '../support/ordered-object.js';
import { JsonValueType } from '../types/any.js';
import { isSpread } from '../types/fields.js';
import { generate, literal } from '../types/generate.js';
import { MultiType } from '../types/multi-type.js';
import { t } from '../types/t.js';
import type { AnyType } from '../types/type.js';
import { FigureType, InstantType, OpenType, WordType } from './cell-types.js';

/**
 * `cell` is text in a table, and any value in JSON. `word` and `figure` are text and a number that only the first rows
 * showed to be such, and `open` is a column that those rows left empty.
 */
export type ColumnKind = 'cell' | 'text' | 'word' | 'number' | 'figure' | 'instant' | 'open';

export interface ColumnUse {
  name: string;
  kind: ColumnKind;
  isReversed?: boolean;
}

/** What the head of the input showed. */
export interface TableKind {
  format: 'csv' | 'tsv' | 'jsonl' | 'json';
  hasHeader: boolean;
}

export function isJson({ format }: TableKind): boolean {
  return format === 'json' || format === 'jsonl';
}

function newType(kind: ColumnKind, table: TableKind): AnyType {
  if (kind === 'cell') return isJson(table) ? new JsonValueType() : t.bytes;
  if (kind === 'text' || kind === 'number') return kind === 'text' ? t.bytes : t.numeral;
  return new { word: WordType, figure: FigureType, instant: InstantType, open: OpenType }[kind]();
}

function orderable(value: unknown, column: string): unknown {
  if (Array.isArray(value)) for (const item of value) orderable(item, column);
  else if (isPlainObject(value))
    throw new DataError('expected a number, text, a boolean or an array of those, got an object', { column });
  return value;
}

/** The types of one job's columns. Those of dates print by what the whole input has shown. */
export class ColumnTypes {
  private readonly types = new Map<string, { name: string; type: AnyType; optional: AnyType }>();

  constructor(private readonly table: TableKind) {}

  of(use: ColumnUse): AnyType {
    return this.entry(use).type;
  }

  optional(use: ColumnUse): AnyType {
    return this.entry(use).optional;
  }

  /** How a cell of a key is read. Empty text is text. */
  keyCell(use: ColumnUse): AnyType {
    return this.of(use) === t.bytes ? t.bytes : this.optional(use);
  }

  /** Empty cells sort last, but for empty text, which is the least text. */
  key(use: ColumnUse): AnyType {
    const type = this.of(use);
    const directed = use.isReversed ? type.desc() : type;
    return type === t.bytes ? directed : directed.optional();
  }

  isJsonValue(use: ColumnUse): boolean {
    return this.of(use) instanceof JsonValueType;
  }

  /** The source of an expression for a cell that has to have an order. */
  ordered(cell: string, use: ColumnUse): string {
    return this.isJsonValue(use) ? `orderable(${cell}, ${literal(use.name)})` : cell;
  }

  readonly adopt = (observations: Observations): void => {
    for (const { name, type } of this.types.values()) {
      const kinds = observed(observations, 'kind').filter(({ column }) => column === name);
      const instant = type instanceof OpenType ? type.instant : type;
      if (instant instanceof InstantType) instant.hasTimes = kinds.some(({ value }) => value === 'time');
      if (type instanceof OpenType) OpenType.check(kinds);
    }
  };

  private entry({ name, kind }: ColumnUse): { type: AnyType; optional: AnyType } {
    const id = `${kind} ${name}`;
    const type = this.types.get(id)?.type ?? newType(kind, this.table);
    return this.types.get(id) ?? this.types.set(id, { name, type, optional: type.optional() }).get(id)!;
  }
}

/** Where the job's map only emits these columns, their indexes among those that it declares. */
export function passedColumns({ inputs: [input], key, value }: Step, uses: readonly ColumnUse[]): number[] | undefined {
  const declared = Object.entries(input!.format.columns!);
  const indexes = uses.map(({ name }) =>
    declared.findIndex(([column, type]) => column === name && !(type instanceof MultiType)),
  );
  return !indexes.includes(-1) && isSpread(key) && isSpread(value) ? indexes : undefined;
}

/** A format that reads each wanted column as its type, and for each the source of an expression for it in `row`. */
export function readingAll(wanted: [name: string, type: AnyType][]): { input: Format; cells: string[] } {
  const types = new Map<string, AnyType[]>();
  for (const [name, type] of wanted) types.set(name, [...new Set([...(types.get(name) ?? []), type])]);
  const columns = [...types].map(([name, all]): [string, AnyType] => [
    name,
    all.length > 1 ? new MultiType(all) : all[0]!,
  ]);
  const cells = wanted.map(
    ([name, type]) =>
      `row[${literal(name)}]${types.get(name)!.length > 1 ? `[${types.get(name)!.indexOf(type)}]` : ''}`,
  );
  return { input: tableFormat(columns), cells };
}

/** Reads these columns from a table or JSON. */
export function tableFormat(columns: [string, AnyType][]): Format {
  return { ...csv(inOrder(columns), { requireNames: true }), isLenient: true };
}

/** A map function that emits two expressions, which can see `row`, `context`, what `ordered` calls and the names in `scope`. */
export function mapFunction(key: string, value: string, scope: Record<string, unknown> = {}): never {
  return generate({ ...scope, orderable }, `(row, emit, context) => emit(${key}, ${value})`);
}
