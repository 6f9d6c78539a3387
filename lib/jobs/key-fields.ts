// The shuffle between a mapper command and a reducer command.

import { defineJob, lines, t, verbatim } from '../job/api.js';
import { Job } from '../job/job.js';
import { Digits } from '../types/numerals.js';
import type { AnyType } from '../types/type.js';
import { fieldStart, type KeySpec, selected } from './key-spec.js';

export interface KeyFieldRequest {
  keyFields: number;
  partitionKeys: KeySpec[];
  sortKeys: KeySpec[];
  /** Undefined where one of mrstream's other partitioners deals the keys. */
  reducers: number | undefined;
}

const LEADING_NUMBER = /^(-?)(\d*)\.?(\d*)/;

function hashed(start: number, latin1: string): number {
  let hash = start;
  for (let at = 0; at < latin1.length; at++) hash = (Math.imul(hash, 31) + ((latin1.charCodeAt(at) << 24) >> 24)) | 0;
  return hash;
}

function sortType({ isNumeric, isReversed }: KeySpec): AnyType {
  const type = t.tuple(t.bool, (isNumeric ? t.numeral : t.text) as AnyType);
  return isReversed ? type.desc() : type;
}

/** Whether the field is there, and its value. What does not start with a number counts as 0. */
function sortValue(key: string, spec: KeySpec): [boolean, unknown] {
  const field = selected(key, spec);
  if (!spec.isNumeric) return [field !== undefined, field ?? ''];
  const [, sign, whole, fraction] = LEADING_NUMBER.exec(field ?? '')!;
  const digits = `${sign}0${whole}.${fraction}`;
  return [field !== undefined, whole!.length + fraction!.length < 15 ? Number(digits) : new Digits(digits)];
}

function* linesOf(_key: unknown, group: Iterable<unknown>): Generator<unknown> {
  yield* group;
}

/** Tells the engine what the job's `map` does, so that plain lines need no call of it. */
function passingLines({ steps: [step] }: Job, keyFields = 0): Job {
  return new Job([{ ...step!, inputs: [{ ...step!.inputs[0]!, passedLine: { keyFields } }] }]);
}

/** Passes each line on as it is. */
export const copyLines: Job = passingLines(
  defineJob({ input: lines(t.bytes), reducers: 0, map: (line, emit) => emit(line) }),
);

/** Sorts lines by their first fields, and writes each as `key TAB value`. */
export function sortByKeyFields(keyFields: number): Job {
  const job = defineJob({
    input: lines(t.bytes),
    key: t.bytes,
    value: t.bytes,
    map(line, emit) {
      const fields = line.fields('\t', keyFields + 1);
      const value = fields.length > keyFields ? fields.pop()! : '';
      emit(fields.length === 1 ? fields[0]! : fields.join('\t'), value);
    },
    output: verbatim('\t'),
  });
  return passingLines(job, keyFields);
}

/** Under a key specification, the partition depends on more than what is sorted by, so it leads the key. */
export function keyFieldJob({ keyFields, partitionKeys, sortKeys, reducers }: KeyFieldRequest): Job {
  if (reducers === 0) return copyLines;
  if (partitionKeys.length === 0 && sortKeys.length === 0) return sortByKeyFields(keyFields);
  const hashOf = (key: string): number =>
    partitionKeys.length > 0
      ? partitionKeys.reduce((hash, spec) => hashed(hash, selected(key, spec) ?? ''), 0)
      : hashed(1, key);
  return defineJob({
    input: lines(),
    key: t.tuple(t.int as AnyType, ...(sortKeys.length > 0 ? sortKeys.map(sortType) : [t.text])),
    value: t.bytes,
    map(line, emit) {
      const latin1 = Buffer.from(line).toString('latin1');
      const value = fieldStart(latin1, keyFields + 1);
      const key = value < 0 ? latin1 : latin1.slice(0, value - 1);
      const order = sortKeys.length > 0 ? sortKeys.map((spec) => sortValue(key, spec)) : [key];
      emit([(hashOf(key) & 0x7fffffff) % (reducers ?? 1), ...order], value < 0 ? `${line}\t` : line);
    },
    partition: ([partition]) => partition as number,
    reduce: linesOf,
  });
}
