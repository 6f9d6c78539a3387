// The order of stored bytes, for values that are already decoded.

import { mismatch } from '../support/errors.js';
import { Digits } from './numerals.js';
import { Scaled } from './scaled.js';

const FIRST_SURROGATE = 0xd800;
const PAST_SURROGATES = 0xe000;

/** Surrogates stand for code points above every other unit. */
function unitRank(unit: number): number {
  return unit >= FIRST_SURROGATE && unit < PAST_SURROGATES ? unit + 0x10000 : unit;
}

/** The order of the UTF-8 bytes. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return unitRank(a.charCodeAt(i)) - unitRank(b.charCodeAt(i));
  }
  return a.length - b.length;
}

function kindRank(value: unknown): number {
  if (typeof value === 'boolean') return 0;
  if (typeof value === 'number' || typeof value === 'bigint' || value instanceof Digits) return 1;
  if (typeof value === 'string') return 2;
  if (value === null) return 4;
  if (Array.isArray(value) || value instanceof Uint8Array || Object.getPrototypeOf(value ?? 0) === Object.prototype)
    return 3;
  throw mismatch('a value that can be ordered', value);
}

function compareNumbers(a: number, b: number): number {
  if (a < b) return -1;
  return a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

/** Booleans, numbers, text, then arrays and objects field by field, then null. */
export function compareValues(a: unknown, b: unknown): number {
  if (typeof a === 'number' && typeof b === 'number') return compareNumbers(a, b);
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  const difference = kindRank(a) - kindRank(b);
  if (difference !== 0 || a === null) return difference;
  // Rounding to floats can make two numbers equal, but cannot swap them.
  if (a instanceof Digits || b instanceof Digits)
    return Math.sign(Number(String(a)) - Number(String(b))) || new Scaled().add(a).add(b, -1).sign;
  if (typeof a !== 'object') return compareNumbers(a as number, b as number);
  const [first, second] = [Object.values(a), Object.values(b as object)];
  for (let i = 0; i < first.length && i < second.length; i++) {
    const order = compareValues(first[i], second[i]);
    if (order !== 0) return order;
  }
  return first.length - second.length;
}
