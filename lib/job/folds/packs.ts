// A fold that needs all of a key's values cannot combine them. If their order does not matter and they are numbers,
// they travel in packs, which are read here.

import type { Reader } from '../../bytes/reader.js';
import { DynamicType } from '../../types/any.js';
import { DecimalType, IntType } from '../../types/exact.js';
import type { Field } from '../../types/fields.js';
import { fieldsOf, isSpread } from '../../types/fields.js';
import { FloatType } from '../../types/float.js';
import { NumeralType } from '../../types/numeral-type.js';
import type { AnyType } from '../../types/type.js';
import type { Folding } from './fold.js';
import { Pack } from './pack.js';
import type { FoldSource } from './source.js';
import { decodedSource, fieldIndex } from './source.js';

/** The types that read a stored number back as the number in its cell. */
const PLAIN_NUMBERS = [IntType, DecimalType, FloatType, NumeralType, DynamicType];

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
  const fields = fieldsOf(valueType).map(({ type }, column): FoldSource => {
    const value = (from: Reader): number | null => {
      const number = (from as Pack).numbers[from.at + column]!;
      return Number.isNaN(number) ? null : number;
    };
    return { ...decodedSource(type.base, value), column };
  });
  if (!isSpread(valueType)) return fields[0]!;
  const { names } = valueType;
  const whole = (from: Reader): unknown =>
    names
      ? Object.fromEntries(names.map((name, index) => [name, fields[index]!.value(from)]))
      : fields.map((field) => field.value(from));
  return { ...decodedSource(valueType, whole), field: (name) => fields[fieldIndex(valueType, name)]! };
}

/** A fold with no loop of its own takes the rows one at a time. */
export function stepThroughPack({ step, stepPack }: Folding): (state: unknown, pack: Pack) => unknown {
  return (
    stepPack ??
    ((before, pack) => {
      let state = before;
      for (let row = 0; row < pack.end; row += pack.width) state = step(state, pack.span(row, pack.end));
      return state;
    })
  );
}

/** `bind` binds the fold once more. A state depends only on the value's type, so both bindings can work on one. */
export function packStepOf(valueType: AnyType, bind: (source: FoldSource) => Folding): PackStep {
  const step = stepThroughPack(bind(packedSource(valueType)));
  const pack = new Pack(fieldsOf(valueType).length);
  return (state, view, start, end) => step(state, pack.load(view, start, end));
}
