import { isDeepStrictEqual } from 'node:util';
import { detach } from '../bytes/slice.js';
import { objectCheck } from '../formats/input/object-rows.js';
import { show, UsageError } from '../support/errors.js';
import { PLAIN_STYLE } from '../types/cell-style.js';
import type { Untyped } from '../types/t.js';
import { lateEmit, pairForRecord } from './emit-rules.js';
import { asJob, Job, type Mapping, type Step } from './job.js';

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

/** A map-only step needs no phase of its own: it becomes part of the next step's map. */
function fuse(mapOnly: Step, next: Step): Step {
  const { format, map } = next.inputs[0]!;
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
    inputs: mapOnly.inputs.map((input) => ({ ...input, map: composed(input.map, map, check) })),
    sideInputs: { ...mapOnly.sideInputs, ...next.sideInputs },
  };
}

/** A job that runs these in turn. Each record of one is a row of the next. */
export function steps<A, B, C>(first: Job<A, B>, second: Job<NoInfer<B>, C>): Job<A, C>;
export function steps<A, B, C, D>(first: Job<A, B>, second: Job<NoInfer<B>, C>, third: Job<NoInfer<C>, D>): Job<A, D>;
export function steps<A>(...jobs: [Job<A>] | [Job<A>, Job, Job, Job, ...Job[]]): Job<A, Untyped>;
export function steps(...jobs: Job[]): Job {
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
