// Hive-style folder names, such as `customer=X/year=2024`.

import { BadValue, show, UsageError } from '../../support/errors.js';
import { optionName } from '../../support/option-names.js';
import { NO_VALUE } from '../input/folder-columns.js';
import { valueAt } from '../input/json/json-paths.js';
import { isPlainObject } from './record-shape.js';
import { itemText } from './record-writers.js';

const LONGEST_NAME = 255;
// biome-ignore lint/suspicious/noControlCharactersInRegex: control characters are what it finds
const UNSAFE = /[\x00-\x1f\x7f-\x9f"#%'*/:<=>?[\\\]^{|}]|^\.|[. ]$/g;

function escaped(text: string): string {
  return text.replace(UNSAFE, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
}

function cellOf(record: unknown, column: string, names: readonly string[] | undefined): unknown {
  if (isPlainObject(record) && (!names || names.includes(column))) return valueAt(record, column);
  const cells = !Array.isArray(record) ? [record] : record.length === names?.length ? record : record.flat(Infinity);
  const index = names ? names.indexOf(column) : Number(column) - 1;
  if (index in cells) return cells[index];
  const known = names?.join(', ') ?? `numbered 1 to ${cells.length}`;
  throw new UsageError(`${optionName('outputBy')}: there is no column ${show(column)}; the columns are ${known}`);
}

/** The folder for a record that has been fitted to the output's columns. */
export function folderOf(record: unknown, by: readonly string[], names: readonly string[] | undefined): string {
  const folders = by.map((column) => {
    const value = itemText(cellOf(record, column, names));
    const folder = `${escaped(column)}=${escaped(value) || NO_VALUE}`;
    if (Buffer.byteLength(folder) <= LONGEST_NAME) return folder;
    throw new BadValue(`${optionName('outputBy')}: ${show(value)} is too long for the name of a folder`);
  });
  return folders.join('/');
}
