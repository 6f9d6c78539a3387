// What the group and sort commands share: columns that are named on the command line.

import { csv, type Format, t } from '../job/api.js';
import { generate, literal } from '../types/generate.js';
import { Readings } from '../types/readings.js';
import type { AnyType } from '../types/type.js';

/** `cell` is text in a table, and any value in JSON. `word` is text that must not look like a number. */
export type Reading = 'cell' | 'text' | 'word' | 'number' | 'date' | 'instant';

export interface ColumnUse {
  name: string;
  reading: Reading;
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

export function typeOf({ reading }: ColumnUse, table: TableKind): AnyType {
  if (reading === 'cell' && isJson(table)) return t.any;
  return { cell: t.bytes, text: t.bytes, word: t.text, number: t.numeral, date: t.date, instant: t.timestamp }[reading];
}

/** Empty cells sort last, but for empty text, which is the least text. */
export function keyTypeOf(use: ColumnUse, table: TableKind): AnyType {
  const type = typeOf(use, table);
  const directed = use.isReversed ? type.desc() : type;
  return type === t.bytes ? directed : directed.optional();
}

/** An object whose names stay in order even where they are numbers. */
export function inOrder<T>(entries: [string, T][]): Record<string, T> {
  return new Proxy(Object.fromEntries(entries), { ownKeys: () => entries.map(([name]) => name) });
}

/** A format that reads each wanted column as its type, and for each the source of an expression for it in `row`. */
export function readingAll(wanted: [name: string, type: AnyType][]): { input: Format; cells: string[] } {
  const types = new Map<string, AnyType[]>();
  for (const [name, type] of wanted) types.set(name, [...new Set([...(types.get(name) ?? []), type])]);
  const columns = [...types].map(([name, all]): [string, AnyType] => [
    name,
    all.length > 1 ? new Readings(all) : all[0]!,
  ]);
  const cells = wanted.map(
    ([name, type]) =>
      `row[${literal(name)}]${types.get(name)!.length > 1 ? `[${types.get(name)!.indexOf(type)}]` : ''}`,
  );
  return { input: csv(inOrder(columns), { requireNames: true }), cells };
}

/** A map function that emits two expressions, which can see `row`, `context` and the names in `scope`. */
export function mapFunction(key: string, value: string, scope: Record<string, unknown> = {}): never {
  return generate(scope, `(row, emit, context) => emit(${key}, ${value})`);
}
