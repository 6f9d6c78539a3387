// Which columns the kernels can read, and how their plain values are stored.

import type { SchemaElement } from 'hyparquet';
import {
  BIG_ENDIAN_SIZE,
  LENGTH_SIZE,
  PLAIN_BIG_ENDIAN,
  PLAIN_DOUBLE,
  PLAIN_FLOAT,
  PLAIN_INT32,
  PLAIN_INT64,
  PLAIN_INT96,
  PLAIN_TEXT,
  PLAIN_UINT32,
  PLAIN_UINT64,
} from '../../../kernels/parquet-layouts.js';
import { POWERS_OF_TEN } from '../../../types/short-number.js';
import { type ColumnType, UNIT_DIGITS } from '../../column-type.js';
import type { PageVector } from '../block.js';
import { leafType } from './schema.js';

/** A value's form, its size in bytes, and what the vector then holds. For a timestamp, `scale` is that of its seconds. */
export interface Plain extends Pick<PageVector, 'kind' | 'scale'> {
  form: number;
  size: number;
  /** For a date or a timestamp: the length of the text that it becomes. */
  printed?: number;
}

function plainTime({ type }: SchemaElement, leaf: ColumnType): Plain | undefined {
  if (leaf.kind === 'date' && type === 'INT32')
    return { kind: 'text', scale: 0, form: PLAIN_INT32, size: 4, printed: '1970-01-01'.length };
  if (leaf.kind !== 'timestamp' || !(type === 'INT64' || leaf.isLegacy)) return undefined;
  const scale = UNIT_DIGITS[leaf.unit];
  const printed = '1970-01-01T00:00:00.'.length + scale + Number(!!leaf.isUtc);
  return {
    kind: 'text',
    scale,
    printed,
    ...(leaf.isLegacy ? { form: PLAIN_INT96, size: 12 } : { form: PLAIN_INT64, size: 8 }),
  };
}

export function plainOf(element: SchemaElement): Plain | undefined {
  const { type, type_length: length = 0 } = element;
  const leaf = leafType(element);
  const { kind } = leaf;
  if (kind === 'text')
    return type === 'BYTE_ARRAY' ? { kind, scale: 0, form: PLAIN_TEXT, size: LENGTH_SIZE } : undefined;
  if (kind === 'float' && type === 'FLOAT') return { kind, scale: 0, form: PLAIN_FLOAT, size: 4 };
  if (kind === 'date' || kind === 'timestamp') return plainTime(element, leaf);
  if (kind === 'double') return { kind: 'float', scale: 0, form: PLAIN_DOUBLE, size: 8 };
  if (kind !== 'integer' && !(kind === 'decimal' && leaf.scale in POWERS_OF_TEN)) return undefined;
  const [scale, isSigned] = kind === 'decimal' ? [leaf.scale, true] : [0, leaf.isSigned];
  if (type === 'INT32') return { kind, scale, form: isSigned ? PLAIN_INT32 : PLAIN_UINT32, size: 4 };
  if (type === 'INT64') return { kind, scale, form: isSigned ? PLAIN_INT64 : PLAIN_UINT64, size: 8 };
  return kind === 'decimal' && type === 'FIXED_LEN_BYTE_ARRAY' && length > 0 && length <= BIG_ENDIAN_SIZE
    ? { kind, scale, form: PLAIN_BIG_ENDIAN, size: length }
    : undefined;
}
