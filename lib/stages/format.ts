import { isGeneratorFunction } from 'node:util/types';
import { asBuffer, recycle } from '../bytes/pool.js';
import { detach } from '../bytes/slice.js';
import { Framing } from '../formats/output/framing.js';
import {
  ByteBuffer,
  ObjectBuffer,
  type Output,
  type OutputBuffer,
  type Printer,
} from '../formats/output/output-buffer.js';
import type { OutputSpec } from '../formats/output/output-spec.js';
import { inColumnOrder } from '../formats/output/record-shape.js';
import type { Step } from '../job/job.js';
import { jobFailure, show } from '../support/errors.js';
import { CompositeType } from '../types/composite.js';
import { generate, literal } from '../types/generate.js';
import { typedColumns } from '../types/t.js';
import type { StageHost } from './host.js';
import { hostedStage } from './host.js';
import type { Stage } from './stage.js';
import type { StepContext } from './step-context.js';

/** Where a key's fields and the results of `folds` are just the output's columns, their types show how to line them up. */
function flattenerOf(stepContext: StepContext, columns: readonly string[]): Printer | undefined {
  const { key, reduce } = stepContext.step;
  const member = (of: string, names: readonly string[]): string[] =>
    inColumnOrder(names, columns).map((name) => `${of}[${literal(name)}]`);
  const keyItems = !(key instanceof CompositeType)
    ? ['key']
    : key.names
      ? member('key', key.names)
      : key.fields.map((_, i) => `key[${i}]`);
  const names = stepContext.folding(reduce)?.names;
  const items = [...keyItems, ...(names ? member('result', names) : ['result'])];
  if (items.length !== columns.length) return undefined;
  return generate(
    { isPair },
    `(record) => { if (!isPair(record)) return record; const key = record[0], result = record[1]; return [${items}]; }`,
  );
}

/** A user's Transform before the format stage may have made records something else. */
function isPair(record: unknown): boolean {
  return Array.isArray(record) && record.length === 2;
}

/** Where records are `[key, result]`, their types say how they print. What a generator yields has no type. */
function printerOf(stepContext: StepContext): Printer | undefined {
  const { key, value, reduce, reducers } = stepContext.step;
  if (reducers === 0 || isGeneratorFunction(reduce)) return undefined;
  const columns = outputNames(stepContext.step);
  if (columns) return flattenerOf(stepContext, columns);
  const printKey = key.printer(false);
  const printResult = reduce ? stepContext.folding(reduce)?.print : value.printer(false);
  if (!printKey && !printResult) return undefined;
  return (record: never[]) => {
    if (!isPair(record)) return record;
    return [printKey ? printKey(record[0]!) : record[0], printResult ? printResult(record[1]!) : record[1]];
  };
}

/** For a later format stage: the arrays that were yielded by a `reduce` that is no generator function itself. */
const yieldedArrays = new WeakSet<object>();

/** All of a step's tasks share one printer, so that V8 optimises it once. */
const printers = new WeakMap<StepContext, Printer | undefined>();

/** With no spec, records stay objects. */
export function outputBufferOf(stepContext: StepContext, spec: OutputSpec | undefined): OutputBuffer {
  const buffer = newBuffer(stepContext, spec);
  if (stepContext.step.limit !== undefined) buffer.ends = [];
  return buffer;
}

function newBuffer(stepContext: StepContext, spec: OutputSpec | undefined): OutputBuffer {
  // With the record that fills it, it should still fit a pooled buffer of a batch's size.
  const limit = (stepContext.budget.batch * 15) / 16;
  if (!spec)
    return new ObjectBuffer(
      limit / 4,
      isGeneratorFunction(stepContext.step.reduce) ? undefined : yieldedArrays,
      stepContext.step.givesDecoded ? (record) => record : detach,
    );
  if (!printers.has(stepContext)) printers.set(stepContext, printerOf(stepContext));
  return new ByteBuffer(limit, spec, stepContext.step.output?.columns, printers.get(stepContext), (detail) =>
    stepContext.context.observe({ trait: 'advice', column: '', detail }),
  );
}

/** What the step gives in place of an empty result, if anything. */
export function outputForNothing(stepContext: StepContext, spec: OutputSpec | undefined): Output | undefined {
  const { recordForNothing } = stepContext.step;
  if (recordForNothing === undefined) return undefined;
  const buffer = outputBufferOf(stepContext, spec);
  buffer.writeYielded(recordForNothing);
  return buffer.take();
}

export function outputNames({ output }: Step): string[] | undefined {
  return output?.columns && typedColumns(output.columns).map(([name]) => name);
}

/** Formats a record that a user's pipeline has carried as an object. */
export function writeRecord(buffer: OutputBuffer, record: unknown): void {
  try {
    if (yieldedArrays.has(record as object)) buffer.writeYielded(record);
    else buffer.write(record);
  } catch (error) {
    throw jobFailure(`cannot write the record ${show(record)}`, error);
  }
}

/** Arrays of records in, the bytes of one file out. */
export function formatStage(host: StageHost, spec: OutputSpec): Stage {
  return hostedStage<unknown[], Buffer>(host, async function* (stepContext, arrays) {
    const [buffer, framing] = [outputBufferOf(stepContext, spec), new Framing(spec, outputNames(stepContext.step))];
    for await (const records of arrays) {
      for (const record of records) writeRecord(buffer, record);
      const { bytes, names } = buffer.take()!;
      const framed = Buffer.concat(framing.around(asBuffer(bytes!), names));
      recycle(bytes!.buffer);
      yield framed;
    }
    const closing = framing.closing();
    if (closing.length > 0) yield closing;
  });
}
