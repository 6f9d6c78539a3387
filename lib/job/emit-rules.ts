// How `emit` can be misused, whether its records go to the output or straight into the next step.

export function lateEmit(): TypeError {
  return new TypeError('emit was called after map had returned; make map async, and await the work that emits');
}

export function pairForRecord(): TypeError {
  return new TypeError('in a job with reducers: 0, emit takes one record, not a key and a value');
}

export const YIELDING_MAP = 'call emit(key, value) instead of yielding';

export const RETURNING_MAP =
  'map returned values and never called emit; what it returns is ignored, so emit them instead';

/** In Hadoop, `reduce` emits. One that is written so takes the context for `emit`, and calls it. */
export function withAdviceOnEmit(error: unknown): unknown {
  if (error instanceof TypeError && /^emit\d* is not a function$/.test(error.message))
    error.message += '; reduce has no emit, so return its result, or make it a generator and yield records';
  return error;
}
