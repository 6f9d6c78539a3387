// Counts, sums and extremes of exact numbers need no object for each key: the addTotals kernel keeps them in cells.

import { BoolType } from '../../types/bool.js';
import { CompositeType } from '../../types/composite.js';
import { ExactType } from '../../types/exact.js';
import { FloatType } from '../../types/float.js';
import { NumeralType } from '../../types/numeral-type.js';
import { TextualType } from '../../types/text.js';
import { DateType, TimestampType } from '../../types/time.js';
import { type AnyType, Filled, Optional } from '../../types/type.js';

const MEASURES = ['count', 'total', 'fraction', 'least', 'leastFraction', 'greatest', 'greatestFraction'] as const;
const INSTRUCTION_WORDS = 14;
const CELL = 8;
const [INTEGER, NUMERAL, TEXT] = [-1, -2, -3];

/** A numeral is measured as its floor and its fraction, which is in units of this many decimals. */
export const FRACTION_SCALE = 8;
/** The field that stands for a tuple or record as a whole. */
export const WHOLE_VALUE = -1;

/** Gives the index, among a key's cells, of a measure of one stored field. */
export type CellOf = (field: number, measure: (typeof MEASURES)[number]) => number;
/** Makes a fold's state from the key's cells, which start at `at`. */
export type FromCells<S> = (cells: Float64Array, at: number) => S;

export interface TotalsPlan {
  instructions: number[];
  /** How many cells a key has. */
  width: number;
  stateOf: FromCells<unknown>;
}

/** Undefined for a field that the kernel cannot read. */
function kindOf(type: AnyType): [kind: number, isOptional: number] | undefined {
  if (type instanceof Filled) return kindOf(type.inner);
  if (type instanceof Optional) {
    const inner = kindOf(type.inner);
    return inner?.[1] === 0 ? [inner[0], 1] : undefined;
  }
  if ([ExactType, DateType, TimestampType].some((kind) => type instanceof kind)) return [INTEGER, 0];
  if (type instanceof NumeralType) return [NUMERAL, 0];
  if (type instanceof TextualType) return [TEXT, 0];
  return type instanceof FloatType ? [8, 0] : type instanceof BoolType ? [1, 0] : undefined;
}

export function planTotals(
  valueType: AnyType,
  askForCells: (cellOf: CellOf) => FromCells<unknown>,
): TotalsPlan | undefined {
  const cells = new Map<string, number>();
  let lastField = WHOLE_VALUE;
  const cellOf: CellOf = (field, measure) => {
    lastField = Math.max(lastField, field);
    for (const name of [`${field} count`, `${field} ${measure}`]) if (!cells.has(name)) cells.set(name, cells.size);
    return cells.get(`${field} ${measure}`)!;
  };
  const stateOf = askForCells(cellOf);
  const isComposite = valueType instanceof CompositeType;
  if (!isComposite && valueType.base instanceof CompositeType) return undefined;
  const fields = (isComposite ? valueType.fields : [valueType]).slice(0, lastField + 1);
  const kinds = [
    ...fields.map(kindOf).entries(),
    ...(cells.has(`${WHOLE_VALUE} count`) ? [[WHOLE_VALUE, [0, 0]] as const] : []),
  ];
  if (kinds.some(([, kind]) => !kind)) return undefined;
  const instructions = kinds.flatMap(([field, kind]) => {
    const offsets = MEASURES.map((measure) => CELL * (cells.get(`${field} ${measure}`) ?? -1));
    return [...kind!, ...offsets, ...Array(INSTRUCTION_WORDS - 2 - MEASURES.length).fill(0)];
  });
  return { instructions, width: cells.size, stateOf };
}
