// The type of a Parquet column, as plain data. A value of one is held as JSON would spell it: a time as ISO text, bytes as base64.

export type TimeUnit = 'MILLIS' | 'MICROS' | 'NANOS';

export const UNIT_DIGITS: Record<TimeUnit, number> = { MILLIS: 3, MICROS: 6, NANOS: 9 };

export const DAY_MS = 86_400_000;

export type ColumnType =
  | { kind: 'boolean' | 'text' | 'binary' | 'uuid' | 'json' | 'date' | 'float' | 'double' | 'null' | 'other' }
  | { kind: 'integer'; bits: number; isSigned: boolean }
  | { kind: 'decimal'; precision: number; scale: number }
  /** `isLegacy` marks INT96, which has nanoseconds whether or not its values do. */
  | { kind: 'timestamp' | 'time'; unit: TimeUnit; isUtc: boolean; isLegacy?: true }
  | { kind: 'list'; item: ColumnType }
  | { kind: 'map'; key: ColumnType; item: ColumnType }
  | { kind: 'struct'; fields: NamedType[] };

export type NamedType = [name: string, type: ColumnType];
