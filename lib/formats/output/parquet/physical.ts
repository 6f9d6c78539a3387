// How each type is stored in Parquet: its place in the schema, and its values as plain bytes.

import type { SchemaElement } from 'hyparquet';
import { EXACT_LIMIT } from '../../../kernels/layouts.js';
import {
  BIG_ENDIAN_SIZE,
  PLAIN_BIG_ENDIAN,
  PLAIN_DOUBLE,
  PLAIN_INT64,
  PLAIN_TEXT,
} from '../../../kernels/parquet-layouts.js';
import { JsonText, toJson } from '../../../types/json.js';
import { bigPowerOfTen, rescale, toNumeral } from '../../../types/numerals.js';
import { POWERS_OF_TEN } from '../../../types/short-number.js';
import { type ColumnType, DAY_MS, UNIT_DIGITS } from '../../column-type.js';
import type { PlainForm } from './staged-window.js';

export type Physical = boolean | number | bigint | Uint8Array;

const DATE = /^(?:\d{4}|[+-]\d{6})-\d\d-\d\d$/;
const TIMESTAMP = /^((?:\d{4}|[+-]\d{6})-\d\d-\d\d)(?:T(\d\d:\d\d:\d\d)\.(\d{3,9})Z?)?$/;
const TIME = /^()(\d\d:\d\d:\d\d)\.(\d{3,9})$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
const NON_FINITE = /^(?:NaN|-?Infinity)$/;
/** Longer exponents are past any decimal. */
const NUMERAL = /^-?[\d.]+(?:e[+-]?\d\d?)?$/i;

function decimalSize(precision: number): number {
  return precision <= 38 ? 16 : 32;
}

/** Undefined for a list, a map or a struct. */
export function leafElement(type: ColumnType): Omit<SchemaElement, 'name'> | undefined {
  switch (type.kind) {
    case 'boolean':
      return { type: 'BOOLEAN' };
    case 'float':
      return { type: 'FLOAT' };
    case 'double':
      return { type: 'DOUBLE' };
    case 'binary':
      return { type: 'BYTE_ARRAY' };
    case 'text':
      return { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } };
    case 'json':
      return { type: 'BYTE_ARRAY', converted_type: 'JSON', logical_type: { type: 'JSON' } };
    case 'uuid':
      return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, logical_type: { type: 'UUID' } };
    case 'date':
      return { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } };
    case 'integer': {
      // The library writes this logical type in a form that others refuse, and the converted type says as much.
      const converted = `${type.isSigned ? '' : 'U'}INT_${type.bits}` as 'INT_8';
      return { type: type.bits > 32 ? 'INT64' : 'INT32', converted_type: converted };
    }
    case 'decimal': {
      const { precision, scale } = type;
      const storage =
        precision <= 18
          ? { type: 'INT64' as const }
          : { type: 'FIXED_LEN_BYTE_ARRAY' as const, type_length: decimalSize(precision) };
      return {
        ...storage,
        precision,
        scale,
        converted_type: 'DECIMAL',
        logical_type: { type: 'DECIMAL', precision, scale },
      };
    }
    case 'time':
    case 'timestamp': {
      const { kind, unit, isUtc } = type;
      const name = kind === 'time' ? 'TIME' : 'TIMESTAMP';
      return {
        type: kind === 'time' && unit === 'MILLIS' ? 'INT32' : 'INT64',
        ...(isUtc && unit !== 'NANOS' && { converted_type: `${name}_${unit}` }),
        logical_type: { type: name, unit, isAdjustedToUTC: isUtc },
      };
    }
    default:
      return undefined;
  }
}

export function isNumber(value: unknown): value is number | JsonText {
  return typeof value === 'number' || value instanceof JsonText;
}

/** Undefined unless the value is a number with no more decimals than `scale`. */
export function unitsOf(value: unknown, scale: number): bigint | undefined {
  if (!isNumber(value) || !NUMERAL.test(String(value))) return undefined;
  const { units, exact } = rescale(toNumeral(String(value)), scale);
  return exact ? units : undefined;
}

/** Whether a number is a whole number of few digits when it is multiplied by `factor`. */
export function isShort(value: number, factor: number): boolean {
  const units = Math.round(value * factor);
  return Math.abs(units) < EXACT_LIMIT && units / factor === value;
}

export function isLong(type: ColumnType): boolean {
  return type.kind === 'integer' && type.bits === 64 && type.isSigned;
}

/** Undefined where only `physicalOf` can store the type's values. */
export function plainFormOf(type: ColumnType): PlainForm | undefined {
  if (type.kind === 'text') return { form: PLAIN_TEXT, factor: 1 };
  if (type.kind === 'double') return { form: PLAIN_DOUBLE, factor: 1 };
  if (isLong(type)) return { form: PLAIN_INT64, factor: 1 };
  if (type.kind !== 'decimal' || decimalSize(type.precision) > BIG_ENDIAN_SIZE) return undefined;
  const factor = POWERS_OF_TEN[type.scale] ?? Number.NaN;
  return { form: type.precision <= 18 ? PLAIN_INT64 : PLAIN_BIG_ENDIAN, factor };
}

/** Undefined where a float would print with other digits. */
function floatOf(value: unknown): number | undefined {
  if (typeof value === 'number') return value;
  if (!(value instanceof JsonText))
    return NON_FINITE.test(String(value)) && typeof value === 'string' ? Number(value) : undefined;
  const digits = (number: unknown): string =>
    String(number)
      .replace(/e.*|\D/gi, '')
      .replace(/^0+|0+$/g, '');
  const number = Number(value.text);
  return digits(number) === digits(value) ? number : undefined;
}

function within(value: bigint | undefined, bits: number, isSigned: boolean): bigint | undefined {
  return value !== undefined && (isSigned ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value)) === value
    ? value
    : undefined;
}

function timeOf(text: string, { kind, unit }: Extract<ColumnType, { unit: unknown }>): bigint | undefined {
  const [all, day, clock = '00:00:00', fraction = ''] = (kind === 'time' ? TIME : TIMESTAMP).exec(text) ?? [];
  const [milliseconds, digits] = [Date.parse(`${day || '1970-01-01'}T${clock}Z`), UNIT_DIGITS[unit]];
  if (!all || Number.isNaN(milliseconds) || /[1-9]/.test(fraction.slice(digits))) return undefined;
  return within(
    BigInt(milliseconds / 1000) * bigPowerOfTen(digits) + BigInt(fraction.padEnd(digits, '0').slice(0, digits)),
    64,
    true,
  );
}

function decimalOf(
  value: unknown,
  { precision, scale }: Extract<ColumnType, { kind: 'decimal' }>,
): Physical | undefined {
  const units = unitsOf(value, scale);
  if (units === undefined || (units < 0 ? -units : units) >= bigPowerOfTen(precision)) return undefined;
  const size = decimalSize(precision);
  return precision <= 18
    ? units
    : Buffer.from(
        BigInt.asUintN(8 * size, units)
          .toString(16)
          .padStart(2 * size, '0'),
        'hex',
      );
}

/** What is stored for a value that is not null. Undefined if the type cannot hold it exactly. */
export function physicalOf(type: ColumnType, value: unknown): Physical | undefined {
  if (type.kind === 'json')
    return Buffer.from(toJson(typeof value === 'number' && !Number.isFinite(value) ? String(value) : value));
  if (type.kind === 'boolean') return typeof value === 'boolean' ? value : undefined;
  if (type.kind === 'integer')
    return within(Number.isSafeInteger(value) ? BigInt(value as number) : unitsOf(value, 0), type.bits, type.isSigned);
  if (type.kind === 'decimal') return decimalOf(value, type);
  if (type.kind === 'double' || type.kind === 'float') {
    const number = floatOf(value);
    return type.kind === 'double' || Object.is(Math.fround(number!), number) ? number : undefined;
  }
  if (type.kind === 'text' && value instanceof Uint8Array) return value;
  if (typeof value !== 'string') return undefined;
  if (type.kind === 'time' || type.kind === 'timestamp') return timeOf(value, type);
  if (type.kind === 'date')
    return DATE.test(value) && !Number.isNaN(Date.parse(value)) ? Date.parse(value) / DAY_MS : undefined;
  if (type.kind === 'uuid') return UUID.test(value) ? Buffer.from(value.replaceAll('-', ''), 'hex') : undefined;
  if (type.kind !== 'binary') return type.kind === 'text' ? Buffer.from(value) : undefined;
  const bytes = Buffer.from(value, 'base64');
  return bytes.toString('base64') === value ? bytes : undefined;
}

/** A map's keys are held as text, whatever their type. */
export function keyValue(type: ColumnType, key: string): unknown {
  if (type.kind === 'boolean') return key === 'true';
  return ['integer', 'decimal', 'float', 'double'].includes(type.kind) && NUMERAL.test(key) ? new JsonText(key) : key;
}
