import { isDeepStrictEqual } from 'node:util';
import { detach } from '../bytes/slice.js';
import { objectCheck } from '../formats/input/object-rows.js';
import { show, UsageError } from '../support/errors.js';
import { Gate } from '../support/gate.js';
import { PLAIN_STYLE } from '../types/cell-style.js';
import type { Untyped } from '../types/t.js';
import { lateEmit, pairForRecord } from './emit-rules.js';
import type { StepInput } from './job.js';
import { asJob, Job, type Mapping, type Step } from './job.js';
import type { Hooks } from './job-states.js';

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}

function composed(first: Mapping, second: Mapping, check: (record: unknown) => unknown): Mapping {
  return (row, emit, context) => {
    const records: unknown[] = [];
    let isOpen = true;
    const collect = (record: unknown, extra: unknown): void => {
      if (!isOpen) throw lateEmit();
      if (extra !== undefined) throw pairForRecord();
      if (record === undefined || record === null) throw new TypeError(`expected a record, got ${record}`);
      records.push(detach(record));
    };
    const passOn = (from: number): unknown => {
      isOpen = false;
      for (let index = from; index < records.length; index++) {
        const pending = second(check(records[index]), emit, context);
        if (isThenable(pending)) return pending.then(() => passOn(index + 1));
      }
      return undefined;
    };
    const pending = first(row, collect, context);
    return isThenable(pending) ? pending.then(() => passOn(0)) : passOn(0);
  };
}

/** The same function, with the state of its own job. */
function withStateOf(hooks: Hooks, map: Mapping): Mapping {
  return (row, emit, context) => {
    const state = context.stateOf(hooks);
    return map(row, emit, state === context.state ? context : Object.create(context, { state: { value: state } }));
  };
}

/** Lets no more than `most` calls be pending at once in each run. */
function throttled(map: Mapping, most: number): Mapping {
  const runs = new WeakMap<object, { pending: number; gate: Gate }>();
  const call: Mapping = (row, emit, context) => {
    const run =
      runs.get(context.stateOf) ?? runs.set(context.stateOf, { pending: 0, gate: new Gate() }).get(context.stateOf)!;
    if (run.pending === most) return run.gate.next().then(() => call(row, emit, context));
    const result = map(row, emit, context);
    if (!isThenable(result)) return result;
    run.pending++;
    return Promise.resolve(result).finally(() => {
      run.pending--;
      run.gate.open();
    });
  };
  return call;
}

/** A map-only step needs no phase of its own: it becomes part of the next step's map. */
function fuse(mapOnly: Step, next: Step): Step {
  const [second] = next.inputs as [StepInput];
  const { format } = second;
  const concurrency = Math.max(mapOnly.inputs[0]!.concurrency, second.concurrency);
  const limited = (input: StepInput): Mapping =>
    input.concurrency < concurrency ? throttled(input.map, input.concurrency) : input.map;
  const check = objectCheck(format, () => PLAIN_STYLE);
  for (const [name, side] of Object.entries(mapOnly.sideInputs)) {
    if (Object.hasOwn(next.sideInputs, name) && !isDeepStrictEqual(side, next.sideInputs[name])) {
      throw new UsageError(
        `steps: a map-only job shares its side inputs with the next, so give ${show(name)} the same format in both`,
      );
    }
  }
  return {
    ...next,
    inputs: mapOnly.inputs.map((input) => ({
      ...input,
      concurrency,
      map: composed(withStateOf(mapOnly.hooks.at(-1)!, limited(input)), limited(second), check),
    })),
    hooks: [...mapOnly.hooks, ...next.hooks],
    sideInputs: { ...mapOnly.sideInputs, ...next.sideInputs },
  };
}

/** A job that runs these in turn. Each record of one is a row of the next. */
export function steps<A, B, C>(first: Job<A, B>, second: Job<NoInfer<B>, C>): Job<A, C>;
export function steps<A, B, C, D>(first: Job<A, B>, second: Job<NoInfer<B>, C>, third: Job<NoInfer<C>, D>): Job<A, D>;
export function steps<A>(...jobs: [Job<A>] | [Job<A>, Job, Job, Job, ...Job[]]): Job<A, Untyped>;
/** No call fits this one. The compiler reports the last overload, so it holds the explanation. */
export function steps(
  first: Job,
  ...later: [next: "the rows that a step's map takes must fit the records of the step before it", ...never[]]
): never;
export function steps(...jobs: unknown[]): Job {
  if (jobs.length === 0) throw new UsageError('steps: expected at least one job');
  const all: Step[] = [];
  for (const step of jobs.flatMap((job) => asJob(job).steps)) {
    const previous = all.at(-1);
    if (previous && (previous.limit !== undefined || previous.recordForNothing !== undefined))
      throw new UsageError('steps: only the last job can have a limit, or a record for no input');
    if (previous && step.inputs[0]!.name !== undefined)
      throw new UsageError('steps: only the first job can have named inputs');
    all.push(previous?.reducers === 0 ? fuse(all.pop()!, step) : step);
  }
  return new Job(all);
}
