import { isDeepStrictEqual } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { detach } from '../../bytes/slice.js';
import { UsageError } from '../../support/errors.js';
import { checkedType, t, type Untyped } from '../../types/t.js';
import type { Type } from '../../types/type.js';
import { Fold, type Folding } from './fold.js';

export interface FoldDefinition<Value, State, Result> {
  /** The state before any value, or a function that makes it. */
  init: State | (() => State);
  /** Returns the new state. It may change and return the old one. */
  step(state: State, value: Value): State;
  /** Makes the fold its own combiner. It must be associative. */
  merge?(earlier: State, later: State): State;
  finish?(state: State): Result;
  /** How a state is stored between the combiner and the reducer. `t.any` by default. */
  state?: Type<NoInfer<State>, unknown>;
  /** Says that `merge` may get its arguments in any order, which lets the combiner save more. */
  commutative?: boolean;
}

function returned<State>(state: State, name: string): State {
  if (state === undefined) throw new TypeError(`the fold's ${name} must return the state`);
  if (state instanceof Promise) throw new TypeError(`the fold's ${name} cannot be async`);
  return state;
}

/** `t.any` would give an instance of a class back without its methods and private fields. */
function survivesStoring(fresh: () => unknown): boolean {
  try {
    const state = fresh();
    return typeof state !== 'object' || isDeepStrictEqual(deserialize(serialize(state)), state);
  } catch {
    return false;
  }
}

export function fold<State, Value = Untyped, Result = State>(
  definition: FoldDefinition<Value, State, Result>,
): Fold<Value, Result> {
  const { init, step, finish, commutative = false } = definition;
  if (init === undefined || typeof step !== 'function') throw new UsageError('fold: expected init and a step function');
  const type = checkedType(definition.state ?? t.any, 'fold: state');
  const fresh =
    typeof init === 'function'
      ? (init as () => State)
      : () => (typeof init === 'object' ? structuredClone(init) : init);
  const merge = definition.merge && (definition.state || survivesStoring(fresh)) ? definition.merge : undefined;
  return new Fold(
    (source): Folding<State> => ({
      init: fresh,
      step(state, from) {
        const value = source.value(from);
        return value === null ? state : returned(step(state, value as Value), 'step');
      },
      finish: finish ?? ((state) => state),
      print: finish ? undefined : type.printer(false),
      partials: merge && {
        merge: (earlier, later) => returned(merge(earlier, later), 'merge'),
        write: (out, state) => type.write(out, state, false),
        read: (from) => (type.holdsSlices ? detach(type.read(from, false)) : type.read(from, false)) as State,
        anyOrder: commutative,
        weight: typeof init === 'number' ? 16 : 96,
        givesValue: false,
      },
    }),
  );
}
