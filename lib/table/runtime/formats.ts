import { BACKSLASH, COLON, SPACE } from '../../bytes/ascii.js';
import type { Slice } from '../../bytes/slice.js';
import type { Format, FormatOptions } from '../../formats/format.js';
import { csv, verbatim } from '../../formats/format.js';
import { unusedName } from '../../formats/input/column-names.js';
import { inOrder } from '../../support/ordered-object.js';
import { ExtendedJson, JsonText, namesAsTyped, parseJsonAsTyped, toJson } from '../../types/json.js';
import type { Untyped } from '../../types/t.js';
import type { AnyType } from '../../types/type.js';

/** A type, for the column of the same name. Or a column's name and a type, and whether no record need have that field. */
export type TableColumn = AnyType | readonly [name: string, type: AnyType, need?: 'optional'];

export interface TableOptions extends FormatOptions {
  /** The names that the header is found by. By default, all that are declared. */
  headerHas?: readonly string[] | undefined;
}

/** Reads columns by name from any table or JSON. A cell that cannot be read is a bad record only if `map` uses it. */
export function table(
  columns?: Record<string, TableColumn>,
  { headerHas, ...options }: TableOptions = {},
): Format<Untyped> {
  const declared = Object.entries(columns ?? {}).map(([member, column]) => [
    member,
    ...(Array.isArray(column) ? column : [member, column]),
  ]);
  return {
    ...csv(columns && (inOrder(declared.map(([member, , type]) => [member, type])) as Untyped), {
      ...options,
      requireNames: true,
    }),
    lenient: {
      sources: new Map(declared.map(([member, name]) => [member, name])),
      optional: new Set(
        declared.map(([, name]) => name).filter((name) => declared.every((other) => other[1] !== name || other[3])),
      ),
      headerNames: headerHas,
    },
  };
}

/** For `output`: each record is a line as it was typed, below any header. */
export function asTyped(header?: string): Format<never> {
  return { ...verbatim(), title: header };
}

function endsWith(bytes: Buffer, end: number, name: Buffer): boolean {
  for (let back = 1; back <= name.length; back++) if (bytes[end - back] !== name[name.length - back]) return false;
  return true;
}

/** One byte that stands for the three before `end - 1`, which is where a name has its closing quote. */
function endingOf(bytes: Buffer, end: number): number {
  return (bytes[end - 2]! + 7 * bytes[end - 3]! + 31 * bytes[end - 4]!) & 0xff;
}

/** Makes a test of whether a JSON object has fields, and surely none with these quoted names. An escape could spell any. */
function lacking(names: readonly Buffer[]): (object: Slice) => boolean {
  // Most names are ruled out by how they end. One of less than two letters has no ending of its own.
  const isEnding = new Uint8Array(256).fill(Number(names.some((name) => name.length < 4)));
  for (const name of names) isEnding[endingOf(name, name.length)] = 1;
  return ({ page, start, end }) => {
    const { bytes } = page;
    let colon = page.find(start, end, COLON);
    if (colon === end || page.find(start, end, BACKSLASH) < end) return false;
    for (; colon < end; colon = page.find(colon + 1, end, COLON)) {
      let nameEnd = colon;
      while (bytes[nameEnd - 1]! <= SPACE) nameEnd--;
      if (isEnding[endingOf(bytes, nameEnd)] === 0) continue;
      for (let index = 0; index < names.length; index++) if (endsWith(bytes, nameEnd, names[index]!)) return false;
    }
    return true;
  };
}

/**
 * Makes a function that adds fields to the text of a JSON row. A field that the row has already is replaced if it is
 * among `replaced`, and otherwise the new one gets `_2`.
 */
export function jsonRows(
  added: readonly string[] = [],
  replaced: readonly string[] = [],
): (row: Slice, ...values: unknown[]) => unknown {
  const names = added.map((name) => Buffer.from(JSON.stringify(name)));
  const labels = names.map((name) => Buffer.from(`,${name}:`));
  const lacksNames = lacking(names);
  const rewritten = (json: string, values: unknown[]): string => {
    const row = parseJsonAsTyped(json) as Record<string, unknown>;
    const fields = new Map(namesAsTyped(json, row).map((name) => [name, row[name]]));
    for (const [index, name] of added.entries())
      fields.set(
        replaced.includes(name) ? name : unusedName(name, (other) => fields.has(other)),
        values[index] ?? null,
      );
    return toJson(inOrder([...fields]));
  };
  return (row, ...values) => {
    if (added.length === 0) return new JsonText(String(row));
    return lacksNames(row) ? new ExtendedJson(row, labels, values) : new JsonText(rewritten(String(row), values));
  };
}
