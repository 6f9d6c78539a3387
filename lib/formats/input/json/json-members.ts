// With no declared columns, a row is its line parsed whole. But a `map` that only reads some members cannot tell that from
// a row of those alone, which the kernels can fill.

import { DynamicType } from '../../../types/any.js';
import type { ReadColumn } from '../../format.js';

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
