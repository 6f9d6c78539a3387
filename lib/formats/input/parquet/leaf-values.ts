// From the physical values of a page to the values of their column's type, with every digit kept.

import type { SchemaElement } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import { asBuffer } from '../../../bytes/pool.js';
import { BadValue } from '../../../support/errors.js';
import { JsonText, parseJsonAsTyped } from '../../../types/json.js';
import { bigPowerOfTen, formatUnits } from '../../../types/numerals.js';
import { type ColumnType, DAY_MS, UNIT_DIGITS } from '../../column-type.js';
import type { PageValues } from '../block.js';
import { leafType } from './schema.js';
import { NonFinite, textOf } from './typed-values.js';

type Convert = (value: never) => unknown;

function signed(bytes: Uint8Array): bigint {
  return bytes.length === 0 ? 0n : BigInt.asIntN(8 * bytes.length, BigInt(`0x${asBuffer(bytes).toString('hex')}`));
}

function integer(value: bigint): number | JsonText {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : new JsonText(String(value));
}

function iso(milliseconds: number): string {
  const date = new Date(milliseconds);
  if (Number.isNaN(date.getTime())) throw new BadValue('a date is more than 270,000 years from 1970');
  return date.toISOString();
}

/** All of a column's times have as many decimals, so that they sort as text. */
function timeText({ kind, unit, isUtc }: Extract<ColumnType, { unit: unknown }>): Convert {
  const digits = UNIT_DIGITS[unit];
  const perSecond = bigPowerOfTen(digits);
  return (value: number | bigint) => {
    const fraction = ((BigInt(value) % perSecond) + perSecond) % perSecond;
    const whole = iso(Number((BigInt(value) - fraction) / perSecond) * 1000).slice(kind === 'time' ? 11 : 0, -4);
    return `${whole}${String(fraction).padStart(digits, '0')}${isUtc && kind === 'timestamp' ? 'Z' : ''}`;
  };
}

function converterOf(element: SchemaElement): Convert | undefined {
  const type = leafType(element);
  switch (type.kind) {
    case 'integer':
      if (element.type === 'INT32') return type.isSigned ? undefined : (value: number) => value >>> 0;
      return type.isSigned ? integer : (value: bigint) => integer(BigInt.asUintN(64, value));
    case 'decimal':
      return (value: number | bigint | Uint8Array) =>
        new JsonText(formatUnits(value instanceof Uint8Array ? signed(value) : value, type.scale, true));
    case 'date':
      return (days: number) => iso(days * DAY_MS).split('T')[0];
    case 'time':
    case 'timestamp':
      return timeText(type);
    case 'uuid':
      return (bytes: Uint8Array) =>
        asBuffer(bytes)
          .toString('hex')
          .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
    case 'json':
      return (bytes: Uint8Array) => parseJsonAsTyped(textOf(bytes));
    case 'float':
      return element.type === 'FLOAT' ? undefined : parseFloat16;
    default:
      return undefined;
  }
}

/** Within a list or a struct, nothing is left for the reader of cells to finish. */
function finisherOf(element: SchemaElement): Convert | undefined {
  const { kind } = leafType(element);
  if (kind === 'text') return textOf;
  if (kind === 'binary') return (bytes: Uint8Array) => asBuffer(bytes).toString('base64');
  if (kind === 'float' || kind === 'double') return (value: number) => NonFinite.orNumber(value);
  return undefined;
}

/** Most 64-bit integers are small, and their two halves give them without a bigint. Undefined if one is not. */
function smallIntegers(values: BigInt64Array, isSigned: boolean): Float64Array | undefined {
  const halves = new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
  const numbers = new Float64Array(values.length);
  const least = isSigned ? -(2 ** 20) : 0;
  for (let index = 0; index < numbers.length; index++) {
    const high = halves[2 * index + 1]!;
    if (high < least || high >= 2 ** 20) return undefined;
    numbers[index] = high * 2 ** 32 + (halves[2 * index]! >>> 0);
  }
  return numbers;
}

/** Leaves null as it is. A value that cannot be read becomes its BadValue. */
function guarded(convert: Convert): (value: unknown) => unknown {
  return (value) => {
    try {
      return value === null || value === undefined ? value : convert(value as never);
    } catch (error) {
      if (error instanceof BadValue) return error;
      throw error;
    }
  };
}

function mapped(values: ArrayLike<unknown>, convert: ((value: unknown) => unknown) | undefined): ArrayLike<unknown> {
  if (!convert) return values;
  const results = new Array<unknown>(values.length);
  for (let index = 0; index < values.length; index++) results[index] = convert(values[index]);
  return results;
}

/** In a flat column, text and bytes stay bytes. */
export class LeafValues {
  private readonly type: ColumnType;
  private readonly convert: PageValues['convert'];
  private readonly finish: PageValues['convert'];

  constructor(element: SchemaElement, isFlat: boolean) {
    this.type = leafType(element);
    const steps = [converterOf(element), isFlat ? undefined : finisherOf(element)];
    [this.convert, this.finish] = steps.map((step) => step && guarded(step));
  }

  all(values: ArrayLike<unknown>): ArrayLike<unknown> {
    return this.asSmallIntegers(values) ?? mapped(mapped(values, this.convert), this.finish);
  }

  /** For a flat column. What becomes an object is left until its row is read, so that it dies young. */
  lazily(values: ArrayLike<unknown>): Pick<PageValues, 'values' | 'convert'> {
    const { kind } = this.type;
    if (kind === 'float' || (kind === 'integer' && !(values instanceof BigInt64Array)))
      return { values: this.all(values) };
    const numbers = this.asSmallIntegers(values);
    return numbers ? { values: numbers } : { values, convert: this.convert };
  }

  /** For a flat column, given what reads a physical value. */
  after(read: (place: unknown) => unknown): (place: unknown) => unknown {
    const { convert } = this;
    return convert ? (place) => convert(read(place)) : read;
  }

  private asSmallIntegers(values: ArrayLike<unknown>): Float64Array | undefined {
    const { type } = this;
    return type.kind === 'integer' && values instanceof BigInt64Array
      ? smallIntegers(values, type.isSigned)
      : undefined;
  }
}
