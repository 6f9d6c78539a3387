import { isDeepStrictEqual } from 'node:util';
import { show } from '../../support/errors.js';

export interface Finding {
  kind: 'combiner' | 'comparator' | 'field' | 'grouping' | 'partitioner' | 'state';
  /** What is wrong, with an example from the sample, and what to do. */
  message: string;
}

/** The first place where two lists differ, as a message shows it. */
export function firstDifference(one: readonly unknown[], other: readonly unknown[]): [string, string] | undefined {
  const shown = (items: readonly unknown[], index: number): string =>
    index < items.length ? show(items[index]) : 'nothing';
  for (let index = 0; index < Math.max(one.length, other.length); index++) {
    if (!isDeepStrictEqual(one[index], other[index])) return [shown(one, index), shown(other, index)];
  }
  return undefined;
}
