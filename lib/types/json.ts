import { Slice } from '../bytes/slice.js';
import { MAX_NESTING } from '../kernels/layouts.js';
import { BadValue, messageOf } from '../support/errors.js';
import { Digits } from './numerals.js';

export const TOO_DEEP = 'values are nested more than 1,000 deep';

/** JSON that is written as it was typed. */
export class JsonText extends Digits {}

const LONG_DIGITS = /\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Parses JSON in which an integer too large for a number becomes a bigint, and so keeps its digits. */
export function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new BadValue(`invalid JSON: ${messageOf(error)}`);
  }
  if (!LONG_DIGITS.test(text)) return value;
  const mark = `bigint ${Math.random()} `;
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
  );
  if (marked.length === text.length) return value;
  return JSON.parse(marked, (_, item) =>
    typeof item === 'string' && item.startsWith(mark) ? BigInt(item.slice(mark.length)) : item,
  );
}

/** As JSON.stringify, but long numbers keep their digits, and what JSON cannot hold is refused, not dropped. */
export function toJson(value: unknown, depth = 0): string {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'string' || value instanceof Slice || value instanceof Date) return JSON.stringify(value);
  if (typeof value === 'bigint' || typeof value === 'boolean' || value instanceof Digits) return String(value);
  if (typeof value === 'number' && Number.isFinite(value)) return String(value);
  if (typeof value !== 'object' || value instanceof Map || value instanceof Set || value instanceof Promise) {
    throw new BadValue(`JSON cannot hold ${typeof value === 'number' ? value : `a ${Object(value).constructor.name}`}`);
  }
  if (depth >= MAX_NESTING) throw new BadValue(TOO_DEEP);
  if (Array.isArray(value)) return `[${Array.from(value, (item) => toJson(item, depth + 1)).join(',')}]`;
  if ('toJSON' in value && typeof value.toJSON === 'function') return toJson(value.toJSON(), depth + 1);
  const members = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${members.map(([name, item]) => `${JSON.stringify(name)}:${toJson(item, depth + 1)}`).join(',')}}`;
}
