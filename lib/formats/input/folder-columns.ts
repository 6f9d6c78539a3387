// A folder named `key=value` gives the rows below it a column, as in Hive.

import { unescape as percentDecoded } from 'node:querystring';
import { DynamicType } from '../../types/any.js';
import type { CellStyle } from '../../types/cell-style.js';
import type { AnyType } from '../../types/type.js';
import { indexOfName } from './column-names.js';

export const NO_VALUE = '__HIVE_DEFAULT_PARTITION__';

/** An empty value is no value. */
export type FolderColumn = [name: string, value: string];

/** Of two folders with one key, the deeper counts. */
export function folderColumns(file = ''): FolderColumn[] {
  const folders = file.split(/[/\\]/).slice(0, -1);
  const pairs = folders.flatMap((folder): FolderColumn[] => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
    return name ? [[percentDecoded(name), value === NO_VALUE ? '' : percentDecoded(value!)]] : [];
  });
  return [...new Map(pairs)];
}

export function folderValue(columns: readonly FolderColumn[] = [], name: string): string | undefined {
  return columns[
    indexOfName(
      columns.map(([known]) => known),
      name,
    )
  ]?.[1];
}

export function isPlainInteger(value: string): boolean {
  return /^(?:0|-?[1-9]\d{0,14})$/.test(value);
}

/** Beside values that have types of their own, as in JSON, a plain integer is a number. */
export function folderCell(type: AnyType, style: CellStyle, hasTypes: boolean): unknown {
  const value = style.folderValue!;
  if (value === '' || style.nulls?.includes(value)) return type.empty();
  if (hasTypes && type.base instanceof DynamicType && isPlainInteger(value)) return Number(value);
  return type.base.parseString(value, style) ?? type.empty();
}
