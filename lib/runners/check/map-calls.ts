// Records what a map function is given and what it emits, and then calls it again in another order.

import { detach, snapshot } from '../../bytes/slice.js';
import type { Context, MapContext } from '../../job/context.js';
import type { Mapping, Step } from '../../job/job.js';
import { DataError, show } from '../../support/errors.js';
import { type Finding, firstDifference } from './finding.js';

const REJECTED = [['a bad record']];

export interface MapCall {
  map: Mapping;
  row: unknown;
  context: MapContext;
  /** The arguments of each `emit`. */
  emitted: unknown[][];
}

/** Calls `map`, passing on to `emit` and `context` whatever it does. */
async function watch(map: Mapping, ...[row, emit, context]: Parameters<Mapping>): Promise<unknown[][]> {
  const emitted: unknown[][] = [];
  let isRejected = false;
  const reject = (reason: string): void => {
    isRejected = true;
    context.reject(reason);
  };
  const watchedEmit = (...pair: [unknown, unknown?]): void => {
    emit(...pair);
    emitted.push(detach(pair) as unknown[]);
  };
  await map(row, watchedEmit, { ...context, reject });
  return isRejected ? REJECTED : emitted;
}

/** The same step, with each call of its map functions added to `calls`. */
export function recording(step: Step, calls: MapCall[]): Step {
  const recorded =
    (map: Mapping): Mapping =>
    async (row, emit, context) => {
      const given = { map, row: snapshot(row), context: { ...context, count() {}, warn() {}, reject() {} } };
      calls.push({ ...given, emitted: await watch(map, row, emit, context) });
    };
  return {
    ...step,
    inputs: step.inputs.map((input) => ({
      ...input,
      map: recorded(input.map),
      concurrency: 1,
      passedColumns: undefined,
    })),
  };
}

export function pairsOf(calls: readonly MapCall[]): unknown[][] {
  return calls.flatMap(({ emitted }) => (emitted === REJECTED ? [] : emitted));
}

/** The states of the recorded run have been cleaned up, so the calls get those of `fresh`. */
export async function checkMapState(
  calls: readonly MapCall[],
  { state, stateOf }: Context,
): Promise<Finding | undefined> {
  for (const { map, row, context, emitted } of calls.toReversed()) {
    const again = await watch(map, row, () => {}, { ...context, state, stateOf }).catch((error) =>
      error instanceof DataError ? REJECTED : [[String(error)]],
    );
    const difference = firstDifference(emitted, again);
    if (!difference) continue;
    return {
      kind: 'state',
      message:
        `map keeps state across rows, or depends on chance or the clock: for the row ${show(context.raw)} it emitted ${difference[0]}, ` +
        `and after other rows ${difference[1]}. Each worker has its own copy of the job and sees only some rows, so do that work in reduce.`,
    };
  }
  return undefined;
}
