import type { Scope } from '../support/scope.js';
import type { StageShape } from './stage.js';
import { Stage } from './stage.js';
import { StepContext } from './step-context.js';

/** What a stage runs in: a task of the engine, whose step is ready, or a pipeline that a user has composed. */
export type StageHost = StepContext | OpeningHost;

export interface OpeningHost {
  /** Called once, when the stage starts. */
  open(scope: Scope): Promise<StepContext>;
  /** Called when the stage has given all its output. */
  onEnd?(step: StepContext): void;
  shape?: StageShape;
  /** Between what a user writes or reads and what the stage takes or gives. */
  adaptInput?(written: AsyncIterable<never>): AsyncIterable<unknown>;
  adaptOutput?(output: never): unknown;
}

export function hostedStage<In, Out>(
  host: StageHost,
  work: (step: StepContext, input: AsyncIterable<In>) => AsyncIterable<Out | undefined>,
): Stage {
  if (host instanceof StepContext) return new Stage((input) => work(host, input as AsyncIterable<In>));
  return new Stage(async function* (written, scope) {
    const step = await host.open(scope);
    for await (const output of work(
      step,
      (host.adaptInput?.(written as AsyncIterable<never>) ?? written) as AsyncIterable<In>,
    ))
      yield output && host.adaptOutput ? host.adaptOutput(output as never) : output;
    host.onEnd?.(step);
  }, host.shape);
}
