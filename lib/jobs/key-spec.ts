// Hadoop's key specifications, `F[.C][n][r][,F[.C][n][r]]`. Fields end at tabs, and characters are bytes.

import { show, UsageError } from '../support/errors.js';

export interface KeySpec {
  firstField: number;
  firstCharacter: number;
  /** 0 is the end of the key, and the end of the field. */
  lastField: number;
  lastCharacter: number;
  isNumeric: boolean;
  isReversed: boolean;
}

const SPEC = /^(?:-k ?)?([1-9]\d*)(?:\.([1-9]\d*))?[nr]*(?:,([1-9]\d*)(?:\.(\d+))?[nr]*)?$/;

export function parseKeySpec(spelled: string, flag: string): KeySpec {
  const match = SPEC.exec(spelled);
  if (!match) throw new UsageError(`${flag}: expected a key such as 1,1 or 2,2nr, got ${show(spelled)}`);
  const [firstField = 1, firstCharacter = 1, lastField = 0, lastCharacter = 0] = match
    .slice(1)
    .map((digits) => (digits ? Number(digits) : undefined));
  return {
    firstField,
    firstCharacter,
    lastField,
    lastCharacter,
    isNumeric: spelled.includes('n'),
    isReversed: spelled.includes('r'),
  };
}

/** Where a field starts, or -1. */
export function fieldStart(key: string, field: number): number {
  let start = 0;
  for (let passed = 1; passed < field; passed++) {
    start = key.indexOf('\t', start) + 1;
    if (start === 0) return -1;
  }
  return start;
}

/** The part of a key that the specification selects, or undefined if the key ends before it. The key is in latin1. */
export function selected(
  key: string,
  { firstField, firstCharacter, lastField, lastCharacter }: KeySpec,
): string | undefined {
  const first = fieldStart(key, firstField);
  if (first < 0 || first + firstCharacter > key.length) return undefined;
  const last = lastField === 0 ? -1 : fieldStart(key, lastField);
  const end = last < 0 ? -1 : lastCharacter > 0 ? last + lastCharacter : key.indexOf('\t', last);
  return key.slice(first + firstCharacter - 1, end < 0 ? key.length : end);
}
