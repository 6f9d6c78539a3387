// With no declared columns, a row is its line parsed whole. But a `map` that only reads some members cannot tell that from
// a row of those alone, which the kernels can fill. They can also fill whole rows that have the members of the first ones.

import { DynamicType } from '../../../types/any.js';
import type { ReadColumn } from '../../format.js';

/** Fewer rows than this show too little, and wider ones are parsed faster whole. */
const [FEWEST_UNIFORM_ROWS, MOST_UNIFORM_NAMES] = [16, 64];
/** A nested member is parsed by itself, which costs more than a share of its line would. */
const NAMES_PER_NESTED = 4;

/** Whether these lines of objects are likely to be followed by more of the same members. `first` is the first of them. */
export function areUniform(lines: readonly string[], namesOfRows: readonly string[][], first: object): boolean {
  const [names = []] = namesOfRows;
  if (lines.length < FEWEST_UNIFORM_ROWS || names.length === 0 || names.length > MOST_UNIFORM_NAMES) return false;
  const nested = Object.values(first).filter((member) => typeof member === 'object' && member !== null);
  // The kernels find no name that is spelled with an escape.
  const isFound = (name: string): boolean => !/["\\]/.test(name) && lines[0]!.includes(`"${name}"`);
  return (
    nested.length * NAMES_PER_NESTED <= names.length &&
    names.every(isFound) &&
    namesOfRows.every((others) => others.length === names.length && others.every((name, at) => name === names[at]))
  );
}

/** As `t.any`, but a member that is missing stays undefined. */
class MemberType extends DynamicType {
  override accept(value: unknown): unknown {
    return value;
  }

  override empty(): undefined {
    return undefined;
  }
}

/** Undefined if a name has a dot, which in a column's name would lead into a nested object. */
export function memberColumns(names: ReadonlySet<string>): ReadColumn[] | undefined {
  const columns = [...names].map((name): ReadColumn => [name, new MemberType(), name]);
  return columns.some(([name]) => name.includes('.')) ? undefined : columns;
}
