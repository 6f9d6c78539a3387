import { isGeneratorFunction } from 'node:util/types';
import { type Format, lines } from '../formats/format.js';
import { checkChoice, checkWhole } from '../support/checks.js';
import { show, UsageError } from '../support/errors.js';
import { CompositeType } from '../types/composite.js';
import { checkedType, t, type Untyped } from '../types/t.js';
import type { AnyType, Type } from '../types/type.js';
import type { Context, MapContext } from './context.js';
import type { HasMap } from './definition.js';
import {
  type Absent,
  type Accepted,
  type JobDefinition,
  PARTITIONERS,
  type PartitionerName,
  type RecordOf,
  type Values,
} from './definition.js';
import { YIELDING_MAP } from './emit-rules.js';
import { Fold } from './folds/fold.js';
import { sum } from './folds/totals.js';
import type { Hooks } from './job-states.js';

export const MAX_REDUCERS = 10_000;

export type Mapping = (row: unknown, emit: (key: unknown, value?: unknown) => void, context: MapContext) => unknown;
export type Reducing = (key: unknown, values: Values<unknown>, context: Context) => unknown;

export interface StepInput {
  /** Only the inputs of a join have names. */
  name: string | undefined;
  format: Format;
  map: Mapping;
  /** How many async calls of it may be in flight. */
  concurrency: number;
  /**
   * Set where, for a row of plain cells, `map` does nothing but emit these of the declared columns: one for each field
   * of the key and then of the value, and of the same type.
   */
  passedColumns?: readonly number[] | undefined;
  /** Set where `map` does nothing but emit its line: whole in a map-only step, and else cut after so many tabbed fields. */
  passedLine?: { keyFields: number } | undefined;
}

/** One map, shuffle and reduce: a definition that has been checked. */
export interface Step {
  inputs: StepInput[];
  sideInputs: Record<string, Format>;
  /** Its own come last. */
  hooks: Hooks[];
  /** Set where few numerals are likely to have over eight decimals. Their totals then take less room, and those few more time. */
  hasFewDecimals?: boolean | undefined;
  /** Of `reduce`. */
  concurrency: number;
  key: AnyType;
  value: AnyType;
  /** The leading fields of the key, where `groupBy` leaves some out. */
  groupKey: AnyType | undefined;
  reduce?: Fold | Reducing | undefined;
  combine?: Fold | Reducing | undefined;
  compare?: ((a: unknown, b: unknown, context: Context) => number) | undefined;
  sameGroup?: ((a: unknown, b: unknown, context: Context) => boolean) | undefined;
  partition?: ((groupKey: unknown, reducers: number, context: Context) => number) | undefined;
  partitioner?: PartitionerName | undefined;
  reducers?: number | undefined;
  output?: Format | undefined;
  /** Whether `reduce` gives only values that it has just decoded and that hold no slices, so that they need no copy. */
  givesDecoded?: boolean;
  /** The run ends once the last step has given this many records. */
  limit?: number | undefined;
  /** What the last step gives if it would give nothing. */
  recordForNothing?: unknown;
}

/** Made by `defineJob` or `steps`. It takes rows and gives records. */
export class Job<in Row = never, out Result = Untyped> {
  /** Only for inference; it has no value. */
  declare readonly types: (row: Row) => Result;
  /** @internal Only the last can be map-only. */
  readonly steps: readonly Step[];

  /** @internal */
  constructor(steps: readonly Step[]) {
    this.steps = steps;
  }
}

const FUNCTIONS = ['compare', 'sameGroup', 'partition'];
const HOOKS = ['setup', 'cleanup'];
const MAX_CONCURRENCY = 10_000;
const FIELDS = [
  ...['input', 'key', 'value', 'map', 'inputs', 'sideInputs', 'reduce', 'combine'],
  ...['groupBy', ...FUNCTIONS, 'partitioner', 'reducers', 'output'],
  ...[...HOOKS, 'concurrency'],
];

function checkFormat(format: unknown, field: string): Format {
  if (typeof format === 'object' && format !== null && 'options' in format) return format as Format;
  throw new UsageError(`${field}: expected a format such as lines() or csv({ … }), got ${show(format)}`);
}

function checkInputFormat(given: unknown, field: string): Format {
  const format = checkFormat(given, field);
  if (format.name === 'verbatim') throw new UsageError(`${field}: verbatim() is only for output`);
  return format;
}

function checkNames(object: object, known: readonly string[], owner: string): void {
  const unknown = Object.keys(object).find((field) => !known.includes(field));
  if (unknown !== undefined) throw new UsageError(`${owner} has no field ${show(unknown)}; it has ${known.join(', ')}`);
}

function checkInput(name: string | undefined, definition: Untyped): Omit<StepInput, 'concurrency'> {
  const { input, map } = definition ?? {};
  const of = name === undefined ? '' : `inputs.${name}.`;
  if (typeof map !== 'function') throw new UsageError(`${of}map: expected a function, got ${show(map)}`);
  if (isGeneratorFunction(map)) throw new UsageError(`${of}map: ${YIELDING_MAP}`);
  if (name !== undefined) checkNames(definition, ['input', 'map'], `inputs.${name}`);
  if (input?.lookupBy) throw new UsageError(`${of}input: lookup() is only for sideInputs`);
  return { name, format: checkInputFormat(input ?? lines(), `${of}input`), map };
}

function checkInputs(definition: Untyped): Omit<StepInput, 'concurrency'>[] {
  if (definition.inputs === undefined) return [checkInput(undefined, definition)];
  const named = Object.entries(definition.inputs);
  if (definition.input || definition.map || named.length === 0) {
    throw new UsageError('inputs: expected named inputs, each with its own input and map, and none beside them');
  }
  return named.map(([name, input]) => checkInput(name, input));
}

function groupKeyOf(key: AnyType, groupBy: unknown): AnyType | undefined {
  if (groupBy === undefined) return undefined;
  if (!(key instanceof CompositeType)) throw new UsageError('groupBy: the key must be a t.tuple or a t.record');
  const count = checkWhole(groupBy, 0, key.fields.length, 'groupBy')!;
  return count < key.fields.length ? key.prefix(count) : undefined;
}

function checkFields(definition: Untyped): void {
  if (typeof definition !== 'object' || definition === null) {
    throw new UsageError(`expected a job made by defineJob, got ${show(definition)}`);
  }
  checkNames(definition, FIELDS, 'a job');
  for (const [field, value] of Object.entries(definition)) {
    if (value === undefined) continue;
    const takesFold = field === 'reduce' || field === 'combine';
    if (
      (FUNCTIONS.includes(field) || HOOKS.includes(field) || takesFold) &&
      typeof value !== 'function' &&
      !(takesFold && value instanceof Fold)
    ) {
      throw new UsageError(`${field}: expected a function${takesFold ? ' or a fold' : ''}, got ${show(value)}`);
    }
    if (definition.reducers === 0 && (takesFold || FUNCTIONS.includes(field) || field === 'groupBy')) {
      throw new UsageError(`${field}: a job with reducers: 0 only maps`);
    }
  }
  if (definition.groupBy !== undefined && definition.sameGroup)
    throw new UsageError('give groupBy or sameGroup, not both');
}

export function defineJob<
  Row = string,
  K extends AnyType = Type<Untyped>,
  V extends AnyType = Type<Untyped>,
  Side = unknown,
  Rows = unknown,
  FoldResult = Absent,
  Returned = Absent,
  Reducers extends number = number,
  Input = unknown,
  State = undefined,
>(
  definition: JobDefinition<Row, K, V, Side, Rows, FoldResult, Returned, Reducers, State> & { input?: Input } & HasMap,
): Job<Accepted<Row, Input>, RecordOf<K, V, FoldResult, Returned, Reducers>> {
  checkFields(definition);
  const {
    reduce,
    combine,
    compare,
    sameGroup,
    partition,
    sideInputs = {},
    output,
    setup,
    cleanup,
  } = definition as Untyped;
  const concurrency = checkWhole(definition.concurrency, 1, MAX_CONCURRENCY, 'concurrency') ?? 1;
  const key = checkedType(definition.key ?? t.any, 'key').forKey();
  const step: Step = {
    inputs: checkInputs(definition).map((input) => ({ ...input, concurrency })),
    hooks: [{ setup, cleanup }],
    concurrency,
    sideInputs,
    key,
    value: checkedType(definition.value ?? t.any, 'value'),
    groupKey: groupKeyOf(key, definition.groupBy),
    reduce,
    // As its own combiner, sum passes on exact states. As `combine`, it would round each partial total.
    combine: combine === sum && reduce === sum ? undefined : combine,
    compare,
    sameGroup,
    partition,
    partitioner: checkChoice(definition.partitioner, PARTITIONERS, 'partitioner'),
    reducers: checkWhole(definition.reducers, 0, MAX_REDUCERS, 'reducers'),
    output: output && checkFormat(output, 'output'),
  };
  for (const [name, format] of Object.entries(sideInputs)) {
    checkInputFormat(format, `sideInputs.${name}`);
    if (step.inputs.some((input) => input.name === name))
      throw new UsageError(`${show(name)} names both an input and a side input`);
  }
  return new Job([step]);
}

/** A job, from a job or from the bare definition that a job file may export. */
export function asJob(value: unknown): Job {
  return value instanceof Job ? value : defineJob(value as Untyped);
}
