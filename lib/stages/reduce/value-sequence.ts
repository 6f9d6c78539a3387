import type { Sequence } from '../../job/definition.js';
import { show } from '../../support/errors.js';
import type { Untyped } from '../../types/t.js';

/** Node 20 has no iterator helpers of its own. */
export abstract class ValueSequence implements Sequence<Untyped> {
  abstract [Symbol.iterator](): Iterator<unknown>;

  map(change: (value: Untyped, index: number) => unknown): DerivedValues {
    return new DerivedValues(this, function* (values) {
      let index = 0;
      for (const value of values) yield change(value, index++);
    });
  }

  filter(test: (value: Untyped, index: number) => unknown): DerivedValues {
    return new DerivedValues(this, function* (values) {
      let index = 0;
      for (const value of values) if (test(value, index++)) yield value;
    });
  }

  take(count: number): DerivedValues {
    if (!(count >= 0)) throw new RangeError(`take: expected a number that is not negative, got ${show(count)}`);
    return new DerivedValues(this, function* (values) {
      let left = Math.trunc(count);
      for (const value of left > 0 ? values : []) {
        yield value;
        if (--left === 0) return;
      }
    });
  }

  reduce(step: (state: Untyped, value: Untyped, index: number) => unknown, ...first: unknown[]): Untyped {
    let [[state], index] = [first, 0];
    for (const value of this) {
      state = index === 0 && first.length === 0 ? value : step(state, value, index);
      index++;
    }
    if (index + first.length === 0) throw new TypeError('reduce: there are no values, and no first state');
    return state;
  }

  toArray(): Untyped[] {
    return [...this];
  }

  toJSON(): unknown[] {
    return [...this];
  }
}

class DerivedValues extends ValueSequence implements IterableIterator<Untyped> {
  private readonly iterator: Iterator<unknown>;

  constructor(values: Iterable<unknown>, derive: (values: Iterable<unknown>) => Iterator<unknown>) {
    super();
    this.iterator = derive(values);
  }

  next(): IteratorResult<Untyped> {
    return this.iterator.next();
  }

  [Symbol.iterator](): this {
    return this;
  }
}
