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

export function memberColumns(names: ReadonlySet<string>): ReadColumn[] {
  return [...names].map((name) => [name, new MemberType(), name]);
}
