// How messages list columns, and how a command line names them. Every name that is listed can be typed as it is shown.

import { show, UsageError } from '../../support/errors.js';
import { optionOff } from '../../support/option-names.js';
import type { TableLayout } from './block.js';

const NEEDS_QUOTES = /^$|^[\s"]|\s$|,|:(?:[ndt]r?|r[ndt]?)$/;
const MOST_LISTED = 200;

export function listedNames(names: readonly string[]): string {
  const listed = names
    .slice(0, MOST_LISTED)
    .map((name) => (NEEDS_QUOTES.test(name) ? `"${name.replaceAll('"', '""')}"` : name));
  return `${listed.join(', ')}${names.length > MOST_LISTED ? ', …' : ''}`;
}

export function unquotedName(spelled: string): string {
  return /^"(?:[^"]|"")*"$/.test(spelled) ? spelled.slice(1, -1).replaceAll('""', '"') : spelled;
}

/** The name itself, or else with the first of `_2`, `_3` and so on that is free. */
export function unusedName(name: string, isTaken: (name: string) => boolean): string {
  let unused = name;
  for (let copy = 2; isTaken(unused); copy++) unused = `${name}_${copy}`;
  return unused;
}

export function isColumnNumber(name: string): boolean {
  return /^[1-9]\d*$/.test(name);
}

/** Names match in any case, padding or Unicode form. */
export function folded(name: string): string {
  return name.trim().normalize().toLowerCase();
}

/** The index of a name, or -1. An exact match beats one in another case. */
export function indexOfName(names: readonly string[], name: string): number {
  const exact = names.indexOf(name);
  return exact >= 0 ? exact : names.findIndex((known) => folded(known) === folded(name));
}

export function noSuchColumns(
  absent: readonly string[],
  { names, header }: Pick<TableLayout, 'names' | 'header'>,
): UsageError {
  const advice =
    header !== undefined && absent.every(isColumnNumber)
      ? `. If the first row is data, add ${optionOff('header')}`
      : '';
  return new UsageError(
    `there is no column ${absent.map(show).join(', ')}; the columns are ${listedNames(names)}${advice}`,
  );
}
