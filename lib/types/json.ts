import { Slice } from '../bytes/slice.js';
import { MAX_NESTING } from '../kernels/layouts.js';
import { BadValue, messageOf } from '../support/errors.js';
import { isIndex } from '../support/ordered-object.js';
import { Digits } from './numerals.js';

export const TOO_DEEP = 'values are nested more than 1,000 deep';

/** JSON that is written as it was typed. */
export class JsonText extends Digits {}

/** The text of a JSON object that has fields, and more to follow them. Each label is a comma, a name and a colon. */
export class ExtendedJson {
  constructor(
    readonly object: Slice,
    readonly labels: readonly Buffer[],
    readonly values: readonly unknown[],
  ) {}

  /** A copy that outlives its slices. */
  toJsonText(): JsonText {
    const json = this.object.toString();
    const added = this.labels.map((label, index) => label + toJson(this.values[index]));
    return new JsonText(`${json.slice(0, json.lastIndexOf('}'))}${added.join('')}}`);
  }
}

/** Spelled out, this is searched for several times faster than `\d{16}`. */
const LONG_DIGITS = new RegExp('\\d'.repeat(16));
const LONE_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
// Up to the first quote that is not escaped. A repeat for each escape would overflow the stack on a long value.
export const STRINGS = /".*?(?<!\\)(?:\\\\)*"/gs;
const STRING_OR_NUMBER = new RegExp(`${STRINGS.source}|-?\\d[\\d.eE+-]*`, STRINGS.flags);

const SURROGATE_ESCAPE = /\\ud[89a-f]/i;

/** UTF-8 cannot hold half of a pair, so two different ones would become the same text. */
export function checkSurrogates(json: string): void {
  if (!SURROGATE_ESCAPE.test(json)) return;
  const broken = json.match(STRING_OR_NUMBER)?.find((token) => token[0] === '"' && !JSON.parse(token).isWellFormed());
  if (broken) throw new BadValue(`${broken.slice(0, 80)} holds half of a surrogate pair, which is no character`);
}

/** Undefined if the text is no JSON. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Parses JSON, and makes each number that `isKept` picks from its text instead. */
function parseKeeping(
  text: string,
  mayKeep: RegExp,
  isKept: (number: string) => boolean,
  make: (number: string) => unknown,
): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new BadValue(`invalid JSON: ${messageOf(error)}`);
  }
  if (!mayKeep.test(text)) return value;
  const mark = `number ${Math.random()} `;
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    token[0] !== '"' && isKept(token) ? `"${mark}${token}"` : token,
  );
  if (marked.length === text.length) return value;
  return JSON.parse(marked, (_, item) =>
    typeof item === 'string' && item.startsWith(mark) ? make(item.slice(mark.length)) : item,
  );
}

/** Parses JSON in which an integer too large for a number becomes a bigint, and so keeps its digits. */
export function parseJson(text: string): unknown {
  return parseKeeping(
    text,
    LONG_DIGITS,
    (number) => /^-?\d+$/.test(number) && !Number.isSafeInteger(Number(number)),
    BigInt,
  );
}

/** Parses JSON in which any number that would not print as it was typed stays its text. */
export function parseJsonAsTyped(text: string): unknown {
  if (LONE_NUMBER.test(text)) return String(Number(text)) === text ? Number(text) : new JsonText(text);
  return parseKeeping(
    text,
    /\d{16}|\d[.eE]|-0/,
    (number) => String(Number(number)) !== number,
    (number) => new JsonText(number),
  );
}

/** The same JSON, with each number as a string of what was typed. */
export function quoteNumbers(json: string): string {
  return json.replace(STRING_OR_NUMBER, (token) => (token[0] === '"' ? token : `"${token}"`));
}

/** The names of a JSON object in the order that they were typed. Parsing it would put those that are numbers first. */
export function namesAsTyped(json: string, object: object): string[] {
  const names = Object.keys(object);
  if (!names.some(isIndex)) return names;
  return Object.keys(JSON.parse(json.replace(STRINGS, (string) => `" ${string.slice(1)}`))).map((name) =>
    name.slice(1),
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
