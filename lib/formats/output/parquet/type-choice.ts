// Chooses a column's type: the first that is proposed and holds every value exactly, or else one that the values suggest.

import { BinaryType } from '../../../types/binary.js';
import { BoolType } from '../../../types/bool.js';
import { CompositeType } from '../../../types/composite.js';
import { BigIntType, DecimalType, IntType } from '../../../types/exact.js';
import { FloatType } from '../../../types/float.js';
import { ListType } from '../../../types/list.js';
import { NumeralType } from '../../../types/numeral-type.js';
import { toNumeral } from '../../../types/numerals.js';
import { POWERS_OF_TEN } from '../../../types/short-number.js';
import { TextualType } from '../../../types/text.js';
import { DateType, NanosecondsType, TimestampType } from '../../../types/time.js';
import type { AnyType } from '../../../types/type.js';
import type { ColumnType, NamedType, TimeUnit } from '../../column-type.js';
import { isPlainObject } from '../record-shape.js';
import { isLong, isNumber, isShort, keyValue, physicalOf, unitsOf } from './physical.js';
import type { KnownCells } from './staged-window.js';

const INT64: ColumnType = { kind: 'integer', bits: 64, isSigned: true };
const DOUBLE: ColumnType = { kind: 'double' };
const MOST_DIGITS = 38;
/** An object with more names than this is data, not a struct. */
const MOST_FIELDS = 10_000;

function timestamp(unit: TimeUnit): ColumnType {
  return { kind: 'timestamp', unit, isUtc: true };
}

/** The Parquet type that holds every value of a declared type, where there is one. */
export function fixedType({ base }: AnyType): ColumnType | undefined {
  if (base instanceof TextualType) return { kind: 'text' };
  if (base instanceof IntType) return INT64;
  if (base instanceof DecimalType) return { kind: 'decimal', precision: MOST_DIGITS, scale: base.scale };
  if (base instanceof FloatType) return DOUBLE;
  if (base instanceof BoolType) return { kind: 'boolean' };
  if (base instanceof DateType) return { kind: 'date' };
  if (base instanceof TimestampType) return timestamp('MILLIS');
  return base instanceof BinaryType ? { kind: 'binary' } : undefined;
}

function holds(type: ColumnType, value: unknown): boolean {
  if (value === null || value === undefined) return true;
  if (type.kind === 'list') return Array.isArray(value) && value.every((item) => holds(type.item, item));
  if (type.kind !== 'map' && type.kind !== 'struct') return physicalOf(type, value) !== undefined;
  if (!isPlainObject(value)) return false;
  return Object.entries(value).every(([name, item]) => {
    const field = type.kind === 'map' ? type.item : type.fields.find(([known]) => known === name)?.[1];
    return field && holds(field, item) && (type.kind !== 'map' || holds(type.key, keyValue(type.key, name)));
  });
}

function isWritable(type: ColumnType): boolean {
  if (type.kind === 'struct') return type.fields.every(([, field]) => isWritable(field));
  return type.kind === 'list' || type.kind === 'map'
    ? isWritable(type.item)
    : type.kind !== 'null' && type.kind !== 'other';
}

/** Spark reads no nanoseconds, so those are used only where some value needs them, or the input's column had them. */
function proposals({ base }: Partial<AnyType>, inherited: ColumnType | undefined): ColumnType[] {
  const fixed = base && fixedType(base);
  const times = [timestamp('MICROS'), timestamp('NANOS')];
  if (fixed) return [fixed];
  if (base instanceof BigIntType) return [INT64];
  if (base instanceof NanosecondsType) return times;
  if (base?.adoptTimes) return [{ kind: 'date' }, ...times];
  if (!inherited || !isWritable(inherited) || base instanceof ListType || base instanceof CompositeType) return [];
  return inherited.kind === 'timestamp' && inherited.isLegacy ? times : [inherited];
}

type Kind = 'boolean' | 'number' | 'text' | 'list' | 'struct' | 'json';

function kindOf(value: unknown): Kind {
  if (isNumber(value)) return 'number';
  if (typeof value === 'object') return Array.isArray(value) ? 'list' : 'struct';
  return typeof value === 'string' ? 'text' : 'boolean';
}

export class TypeChoice {
  private proposed: ColumnType[];
  /** It is `json` once the values are of several kinds. */
  private kind: Kind | undefined;
  private readonly numbers = { areIntegers: true, areFloats: true, wholeDigits: 0, scale: 0 };
  private item: TypeChoice | undefined;
  private readonly fields = new Map<string, TypeChoice>();

  /** `inherited` is the type of the input's column of the same name. */
  constructor(
    private readonly declared?: AnyType,
    private readonly inherited?: ColumnType,
    isRow = false,
  ) {
    const base = declared?.base;
    this.proposed = isRow ? [] : proposals({ base }, inherited);
    if (base instanceof ListType) [this.kind, this.item] = ['list', new TypeChoice(base.item)];
    if (!(base instanceof CompositeType && base.names)) return;
    this.kind = 'struct';
    for (const [index, name] of base.names.entries()) this.fields.set(name, new TypeChoice(base.fields[index]));
  }

  see(value: unknown): void {
    if (value === null || value === undefined || (typeof value === 'number' && this.isLikeEarlier(value))) return;
    if (!this.proposed.every((type) => holds(type, value)))
      this.proposed = this.proposed.filter((type) => holds(type, value));
    const kind = kindOf(value);
    this.kind = (this.kind ?? kind) === kind && this.fields.size <= MOST_FIELDS ? kind : 'json';
    if (this.kind === 'number') this.seeNumber(value);
    else if (this.kind === 'list') {
      this.item ??= new TypeChoice();
      for (const item of value as unknown[]) this.item.see(item);
    } else if (this.kind === 'struct')
      for (const [name, field] of Object.entries(value)) this.fieldNamed(name).see(field);
  }

  get type(): ColumnType {
    const { kind = 'text', proposed, item, fields } = this;
    if (proposed[0] && (this.kind || !this.declared?.base.adoptTimes)) return proposed[0];
    if (kind === 'number') return this.numberType();
    if (kind === 'list') return { kind, item: item!.type };
    if (kind !== 'struct') return { kind };
    return fields.size === 0
      ? { kind: 'json' }
      : { kind, fields: [...fields].map(([name, { type }]): NamedType => [name, type]) };
  }

  /** The cells that `see` would learn nothing from. */
  get knownCells(): KnownCells {
    const takesText = this.kind === 'text' && this.proposed.every(({ kind }) => kind === 'text');
    const factor = this.knownFactor;
    return { takesText, factor, bound: POWERS_OF_TEN[this.numbers.wholeDigits] ?? Number.NaN };
  }

  /** Numbers that are whole when multiplied by this need no more decimals. With 0 none does, and with NaN any may. */
  private get knownFactor(): number {
    const { scale, wholeDigits, areIntegers } = this.numbers;
    const proposed = this.proposed[0];
    if (this.kind !== 'number') return Number.NaN;
    if (proposed && proposed.kind !== 'double') return isLong(proposed) ? 1 : Number.NaN;
    if (scale + wholeDigits > MOST_DIGITS) return areIntegers ? Number.NaN : 0;
    return POWERS_OF_TEN[scale] ?? Number.NaN;
  }

  /** Most numbers tell nothing new, and this finds that out without a bigint. */
  private isLikeEarlier(value: number): boolean {
    const factor = this.knownFactor;
    return factor === 0 || (Math.abs(value) < POWERS_OF_TEN[this.numbers.wholeDigits]! && isShort(value, factor));
  }

  private fieldNamed(name: string): TypeChoice {
    const { fields, inherited } = this;
    if (!fields.has(name)) fields.set(name, new TypeChoice(undefined, typeAt(inherited, name)));
    return fields.get(name)!;
  }

  private seeNumber(value: unknown): void {
    const { numbers } = this;
    if (Number.isSafeInteger(value)) {
      while (Math.abs(value as number) >= 10 ** numbers.wholeDigits) numbers.wholeDigits++;
      return;
    }
    numbers.areIntegers &&= !/[.e]/i.test(String(value)) && holds(INT64, value);
    numbers.areFloats &&= holds(DOUBLE, value);
    if (numbers.scale + numbers.wholeDigits > MOST_DIGITS) return;
    if (unitsOf(value, MOST_DIGITS) === undefined) numbers.scale = Infinity;
    else {
      const { units, exponent } = toNumeral(String(value));
      numbers.scale = Math.max(numbers.scale, -exponent);
      numbers.wholeDigits = Math.max(numbers.wholeDigits, String(units < 0 ? -units : units).length + exponent);
    }
  }

  private get isExact(): boolean {
    const base = this.declared?.base;
    return base instanceof NumeralType || base instanceof BigIntType;
  }

  /** Numbers that no type of Parquet holds stay JSON, and so keep their digits. */
  private numberType(): ColumnType {
    const { areIntegers, areFloats, wholeDigits, scale } = this.numbers;
    const fitsDecimal = wholeDigits + scale <= MOST_DIGITS;
    if (areIntegers) return INT64;
    if (areFloats && !(this.isExact && fitsDecimal)) return DOUBLE;
    return fitsDecimal ? { kind: 'decimal', precision: MOST_DIGITS, scale } : { kind: 'json' };
  }
}

/** The type of a struct's field, which a dotted path may name. */
export function typeAt(type: ColumnType | undefined, path: string): ColumnType | undefined {
  for (const [name, field] of type?.kind === 'struct' ? type.fields : []) {
    if (name === path) return field;
    if (path.startsWith(`${name}.`)) return typeAt(field, path.slice(name.length + 1));
  }
  return undefined;
}
