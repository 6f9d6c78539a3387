import type { OutputSpec } from '../formats/output-spec.js';
import { inColumnOrder } from '../formats/record-shape.js';
import { ByteSink, ObjectSink, type Printer, type Sink } from '../formats/sinks.js';
import type { Step } from '../job/job.js';
import { CompositeType } from '../types/composite.js';
import { generate, literal } from '../types/generate.js';
import { typedColumns } from '../types/t.js';
import type { StepKit } from './kit.js';

/** Where a key's fields and the results of `folds` are just the output's columns, their types show how to line them up. */
function flattenerOf(kit: StepKit, columns: readonly string[]): Printer | undefined {
  const { key, reduce } = kit.step;
  const member = (of: string, names: readonly string[]): string[] =>
    inColumnOrder(names, columns).map((name) => `${of}[${literal(name)}]`);
  const keyItems = !(key instanceof CompositeType)
    ? ['key']
    : key.names
      ? member('key', key.names)
      : key.fields.map((_, i) => `key[${i}]`);
  const names = kit.folding(reduce)?.names;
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
function printerOf(kit: StepKit): Printer | undefined {
  const { key, value, reduce, reducers } = kit.step;
  if (reducers === 0 || /Generator/.test(reduce?.constructor.name ?? '')) return undefined;
  const columns = outputNames(kit.step);
  if (columns) return flattenerOf(kit, columns);
  const printKey = key.printer(false);
  const printResult = reduce ? kit.folding(reduce)?.print : value.printer(false);
  if (!printKey && !printResult) return undefined;
  return (record: never[]) => {
    if (!isPair(record)) return record;
    return [printKey ? printKey(record[0]!) : record[0], printResult ? printResult(record[1]!) : record[1]];
  };
}

/** All of a step's tasks share one, and with it V8's work on it. */
const printers = new WeakMap<StepKit, Printer | undefined>();

/** With no spec, records stay objects. */
export function sinkOf(kit: StepKit, spec: OutputSpec | undefined): Sink {
  // With the record that fills it, it should still fit a pooled buffer of a batch's size.
  const limit = (kit.budget.batch * 15) / 16;
  if (!spec) return new ObjectSink(limit / 4);
  if (!printers.has(kit)) printers.set(kit, printerOf(kit));
  return new ByteSink(limit, spec, kit.step.output?.columns, printers.get(kit));
}

export function outputNames({ output }: Step): string[] | undefined {
  return output?.columns && typedColumns(output.columns).map(([name]) => name);
}
