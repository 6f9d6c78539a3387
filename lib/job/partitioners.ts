import type { Reader } from '../bytes/reader.js';
import { Slice } from '../bytes/slice.js';
import { mismatch, show, UsageError } from '../support/errors.js';
import { option, optionName } from '../support/option-names.js';
import type { Context } from './context.js';
import type { PartitionerName } from './definition.js';
import type { Step } from './job.js';

/** How one step's records are dealt to its reducers. */
export interface Partitioning {
  /** 0 for a map-only step. */
  reducers: number;
  partitioner: PartitionerName | 'custom';
}

/** `key` spans a stored key. */
export type Partitioner = (key: Reader) => number;

const LETTERS = 26;
const A = 0x61;

/** A fraction in [0, 1) that depends only on the arguments. `position` may pass 2^32. */
export function randomAt(seed: number, input: number, position: number, ordinal: number): number {
  const stir = (state: number, word: number): number => {
    const once = Math.imul(state ^ word ^ ((state ^ word) >>> 16), 0x7feb352d);
    const twice = Math.imul(once ^ (once >>> 15), 0x846ca68b);
    return twice ^ (twice >>> 16);
  };
  const place = stir(stir(seed + 0x9e3779b9, input), Math.floor(position / 2 ** 32) + Math.imul(ordinal, 0x10001));
  return (stir(stir(place, position | 0), place) >>> 0) / 2 ** 32;
}

export function letterIndex(text: string, indexes: number): number {
  const letter = (at: number): number => (at < text.length ? text.charCodeAt(at) - A : -1);
  if (letter(0) < 0) return 0;
  if (letter(0) >= LETTERS) return indexes - 1;
  return indexes === LETTERS ? letter(0) : letter(0) * LETTERS + Math.min(Math.max(letter(1), 0), LETTERS - 1);
}

/** Deals indexes in ranges that differ by at most one, the longer ones first. */
export function rangeOfIndex(index: number, indexes: number, reducers: number): number {
  const short = Math.floor(indexes / reducers);
  const longRanges = indexes % reducers;
  const inLongRanges = longRanges * (short + 1);
  return index < inLongRanges
    ? Math.floor(index / (short + 1))
    : longRanges + Math.floor((index - inLongRanges) / short);
}

function letterIndexes(params: Context['params'], reducers: number): number {
  const spelled = params['key.indexrange'] ?? '676';
  if (spelled !== '26' && spelled !== '676')
    throw new UsageError(`key.indexrange: expected 26 or 676, got ${show(spelled)}`);
  if (reducers > Number(spelled))
    throw new UsageError(`letter-range has ${spelled} indexes, too few for ${reducers} reducers`);
  return Number(spelled);
}

function leadingText(key: unknown): string {
  if (typeof key === 'string' || key instanceof Slice) return String(key);
  if (typeof key === 'object' && key !== null && Object.keys(key).length > 0) return leadingText(Object.values(key)[0]);
  throw mismatch(`a text key for ${option('partitioner', 'letter-range')}`, key);
}

/** Settles a step's partitioning, given what the run asks for. */
export function choosePartitioning(step: Step, asked: Partial<Partitioning>, params: Context['params']): Partitioning {
  if (step.reducers === 0) {
    if (asked.reducers || asked.partitioner)
      throw new UsageError('this job only maps, so it has no reducers to partition for');
    return { reducers: 0, partitioner: 'hash' };
  }
  const reducers = asked.reducers ?? step.reducers ?? 1;
  const partitioner = asked.partitioner ?? (step.partition ? 'custom' : step.partitioner) ?? 'hash';
  if (reducers === 0)
    throw new UsageError(
      `${optionName('reducers')}: this job needs at least 1; only a job with reducers: 0 is map-only`,
    );
  if (partitioner === 'random' && (step.reduce || step.combine || step.groupKey || step.sameGroup)) {
    throw new UsageError(
      `${option('partitioner', 'random')} would split the groups of this job; it is for jobs with no reduce`,
    );
  }
  if (step.sameGroup && reducers > 1 && partitioner !== 'custom') {
    throw new UsageError(
      "sameGroup with several reducers needs the job's own partition function, so that no group is split",
    );
  }
  if (partitioner === 'letter-range') letterIndexes(params, reducers);
  return { reducers, partitioner };
}

/** Undefined where the key alone decides nothing: one reducer, a random deal, or a total order, which is cut later. */
export function keyPartitioner(
  step: Step,
  { reducers, partitioner }: Partitioning,
  context: Context,
): Partitioner | undefined {
  const type = step.groupKey ?? step.key;
  const isWholeKey = step.groupKey === undefined;
  if (partitioner === 'custom') {
    return (key) => {
      const partition = step.partition!(type.read(key, isWholeKey), reducers, context);
      if (Number.isInteger(partition) && partition >= 0 && partition < reducers) return partition;
      throw mismatch(`a partition from 0 to ${reducers - 1}`, partition);
    };
  }
  if (reducers === 1) return undefined;
  if (partitioner === 'hash') return (key) => (type.hash(key, isWholeKey) & 0x7fffffff) % reducers;
  if (partitioner !== 'letter-range') return undefined;
  const indexes = letterIndexes(context.params, reducers);
  return (key) => rangeOfIndex(letterIndex(leadingText(type.read(key, isWholeKey)), indexes), indexes, reducers);
}
