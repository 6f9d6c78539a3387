// A fold that needs all of a key's values cannot combine them. If their order does not matter and they are numbers,
// they travel in packs, which are read here.

import { Reader } from '../../bytes/reader.js';
import { CELL } from '../../kernels/layouts.js';
import { DynamicType } from '../../types/any.js';
import { DecimalType, IntType } from '../../types/exact.js';
import type { Field } from '../../types/fields.js';
import { fieldsOf, isSpread } from '../../types/fields.js';
import { FloatType } from '../../types/float.js';
import { NumeralType } from '../../types/numeral-type.js';
import type { AnyType } from '../../types/type.js';
import type { Folding } from './fold.js';
import type { FoldSource } from './source.js';
import { decodedSource, fieldIndex } from './source.js';

/** The types that read a stored number back as the number in its cell. */
const PLAIN_NUMBERS = [IntType, DecimalType, FloatType, NumeralType, DynamicType];

class PackReader extends Reader {
  view: DataView = new DataView(new ArrayBuffer(0));
}

/** Adds the values of the pack in `view[start, end)` to a state. */
export type PackStep = (state: unknown, view: DataView, start: number, end: number) => unknown;

export function ignoresOrder({ isUnordered, partials }: Folding): boolean {
  return isUnordered ?? partials?.anyOrder ?? false;
}

export function canBePacked(valueType: AnyType): boolean {
  const isPlain = ({ type, fill }: Field): boolean =>
    fill === undefined && PLAIN_NUMBERS.some((kind) => type.base.read === kind.prototype.read);
  const fields = fieldsOf(valueType);
  return fields.length > 0 && fields.every(isPlain);
}

function packedSource(valueType: AnyType): FoldSource {
  const fields = fieldsOf(valueType).map(({ type }, index) =>
    decodedSource(type.base, (from) => {
      const number = (from as PackReader).view.getFloat64(from.at + index * CELL, true);
      return Number.isNaN(number) ? null : number;
    }),
  );
  if (!isSpread(valueType)) return fields[0]!;
  const { names } = valueType;
  const whole = (from: Reader): unknown =>
    names
      ? Object.fromEntries(names.map((name, index) => [name, fields[index]!.value(from)]))
      : fields.map((field) => field.value(from));
  return { ...decodedSource(valueType, whole), field: (name) => fields[fieldIndex(valueType, name)]! };
}

/** `bind` binds the fold once more. A state depends only on the value's type, so both bindings can work on one. */
export function packStepOf(valueType: AnyType, bind: (source: FoldSource) => Folding): PackStep {
  const { step } = bind(packedSource(valueType));
  const rowSize = fieldsOf(valueType).length * CELL;
  const reader = new PackReader();
  return (before, view, start, end) => {
    let state = before;
    reader.view = view;
    for (let row = start; row < end; row += rowSize) {
      reader.at = row;
      state = step(state, reader);
    }
    return state;
  };
}
