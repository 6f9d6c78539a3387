import { type BadValue, MisreadValue, show } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { type AnyType, Filled, Optional } from '../../types/type.js';

const LIKE_A_NULL = /^(?:#?n[/.]?a\.?|nan|nat|none|nil|\(?null\)?|missing|unknown|undefined|[-–—?.]+)$/i;

/** Naming a null helps only where the column may be empty. */
export function withNullAdvice(error: BadValue, type: AnyType, cell: string): BadValue {
  if (!LIKE_A_NULL.test(cell) || !(type instanceof Optional || type instanceof Filled)) return error;
  return new MisreadValue(
    `expected ${type.expected.replace(/ \(.*/, '')}, got ${show(cell)}; if that means an empty cell, say so with ${option('null', cell)}`,
  );
}
