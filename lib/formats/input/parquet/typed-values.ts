// A Parquet value as JSON would spell it, and as each type of a job reads it.

import { isUtf8 } from 'node:buffer';
import { asBuffer } from '../../../bytes/pool.js';
import { BadValue } from '../../../support/errors.js';
import { DynamicType, JsonValueType } from '../../../types/any.js';
import { BinaryType } from '../../../types/binary.js';
import type { CellStyle } from '../../../types/cell-style.js';
import { FloatType } from '../../../types/float.js';
import { JsonText } from '../../../types/json.js';
import { TextualType } from '../../../types/text.js';
import type { AnyType } from '../../../types/type.js';
import { isPlainObject } from '../../output/record-shape.js';
import { withNullAdvice } from '../null-advice.js';

/** JSON has no NaN or Infinity, so there each is text. */
export class NonFinite extends JsonText {
  static orNumber(value: number): number | NonFinite {
    return Number.isFinite(value) ? value : new NonFinite(`"${value}"`);
  }

  get number(): number {
    return Number(this.text.slice(1, -1));
  }
}

export function textOf(bytes: Uint8Array): string {
  if (!isUtf8(bytes)) throw new BadValue('the text is not UTF-8');
  return asBuffer(bytes).toString();
}

/** A copy, so that what a job does to its row does not change the row's text. `change` gets the leaves that are objects. */
function withLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof BadValue) throw new BadValue(value.reason);
  if (Array.isArray(value)) return value.map((item) => withLeaves(item, change));
  if (!isPlainObject(value)) return change(value);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, withLeaves(item, change)]));
}

/** `isText` says what the bytes of a flat column are. A list or a struct is not looked into. */
function spelled(value: unknown, isText: boolean): unknown {
  if (value instanceof BadValue) throw new BadValue(value.reason);
  if (value instanceof Uint8Array) return isText ? textOf(value) : asBuffer(value).toString('base64');
  return typeof value === 'number' ? NonFinite.orNumber(value) : value;
}

export function asJson(value: unknown, isText: boolean): unknown {
  return withLeaves(spelled(value, isText), (leaf) => leaf);
}

/** A number where one holds every digit. Otherwise an integer is a bigint, and a decimal its text. */
function plainLeaf(leaf: unknown): unknown {
  if (!(leaf instanceof JsonText)) return leaf;
  if (leaf instanceof NonFinite) return leaf.number;
  const [digits, number] = [leaf.text.replace(/\.0*$|(\.\d*?)0+$/, '$1'), Number(leaf.text)];
  if (!/[.e]/i.test(digits)) return Number.isSafeInteger(number) ? number : BigInt(digits);
  return String(number) === digits || digits.replace(/^[-0.]+|\./g, '').length <= 15 ? number : leaf.text;
}

function readAsText(type: AnyType, text: string, style: CellStyle): unknown {
  try {
    return type.accept(text, style);
  } catch (error) {
    throw error instanceof BadValue ? withNullAdvice(error, type, text) : error;
  }
}

export function readValue(type: AnyType, stored: unknown, isText: boolean, style: CellStyle): unknown {
  const { base } = type;
  const isTextual = base instanceof TextualType;
  // Old writers stored text as plain bytes.
  const value = spelled(stored, isText || isTextual);
  if (value === null || value === undefined) return type.empty();
  const scalar = value instanceof NonFinite ? value.number : value;
  if (typeof scalar !== 'object' && style.nulls?.includes(String(scalar))) return type.empty();
  if (value instanceof NonFinite)
    return base instanceof FloatType || (base instanceof DynamicType && !(base instanceof JsonValueType))
      ? value.number
      : readAsText(type, String(value.number), style);
  if (base instanceof JsonValueType) return type.accept(asJson(value, isText), style);
  if (value === '' && base instanceof BinaryType) return new Uint8Array(0);
  if (typeof value === 'string')
    return value === '' && (isTextual || base instanceof DynamicType)
      ? base.parseText('')
      : readAsText(type, value, style);
  const isNumber = typeof value === 'number' || value instanceof JsonText;
  if (isNumber && !(base instanceof DynamicType)) return base.parseText(String(value), { ...style, decimal: '.' });
  return type.accept(withLeaves(value, plainLeaf), style);
}
