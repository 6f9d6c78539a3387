// A reducer that only passes values on. The engine knows it, and so can print them in kernels and drop the surplus early.

import { checkWhole } from '../support/checks.js';

const MOST_PASSED = new WeakMap<object, number>();

/** A `reduce` that gives each group's values as its records, or only the first `most` of them. */
export function eachValue(most: number = Infinity): <Value>(key: unknown, values: Iterable<Value>) => Generator<Value> {
  if (most !== Infinity) checkWhole(most, 0, Number.MAX_SAFE_INTEGER, 'eachValue');
  function* reduce<Value>(_key: unknown, values: Iterable<Value>): Generator<Value> {
    let left = most;
    for (const value of values) {
      if (left-- === 0) return;
      yield value;
    }
  }
  MOST_PASSED.set(reduce, most);
  return reduce;
}

/** How many of a group's values it gives. Undefined for any other reducer. */
export function valuesPassed(reduce: object | undefined): number | undefined {
  return reduce && MOST_PASSED.get(reduce);
}
