// What `map` has emitted, as a vector for each field of the key and the value. Text stays where it is in the input.

import type { Heap, HeapPlan } from '../bytes/heap.js';
import { takeCopy } from '../bytes/pool.js';
import { KB } from '../bytes/size.js';
import type { Step } from '../job/job.js';
import { CELL, CHUNK, FIELD, HEADER, LONGEST_SPAN, PAIRS_AT_ONCE } from '../kernels/layouts.js';
import type { Budget } from '../sort/budget.js';
import { originOf } from '../sort/record.js';
import { Loan } from '../support/loan.js';
import type { Field, Vector } from '../types/fields.js';
import { claimVector, describeFields, fieldsOf, memberField } from '../types/fields.js';
import { Batch } from './batch.js';

const SCRATCH = 256 * KB;
/** A stored field is no longer than twice its span, with its escapes, and a few bytes more. */
const LONGEST_FIELD = 2 * LONGEST_SPAN + 32;

/** Where the kernels store fields, and where they should stop. There is room for one more pair. */
export interface FieldsRoom {
  start: number;
  end: number;
}

export function claimFieldsRoom(plan: HeapPlan, batch: number, longestPair: number): FieldsRoom {
  const size = 2 * PAIRS_AT_ONCE * CELL + Math.min(4 * batch, SCRATCH);
  const start = plan.claim(size + longestPair);
  return { start, end: start + size };
}

/** Members of an untyped value, which have vectors of their own after the value's. */
export interface Members {
  names: readonly string[];
  /** Whether nothing else of the value is needed. Otherwise the members are no part of a record. */
  replaceValue: boolean;
}

export interface PairPlaces {
  keyFields: Field[];
  /** With those of the members. */
  valueFields: Field[];
  members: Members;
  /** The stored start of an object that has just the members. */
  membersHead: number;
  /** The key's, and then the value's. */
  vectors: Vector[];
  descriptors: number;
  /** How many pairs make the vectors full. They have room for twice as many. */
  fullCount: number;
  /** For the text of strings, and for values that are stored at once. */
  arena: number;
  /** The size at which the arena, and the room for records, are full. Each has room for one more pair. */
  size: number;
  longestPair: number;
  records: number;
  scratch: FieldsRoom;
}

export function claimPairs(plan: HeapPlan, { key, value }: Step, { batch }: Budget, members: Members): PairPlaces {
  const [keyFields, valueFields] = [fieldsOf(key), [...fieldsOf(value), ...members.names.map(memberField)]];
  const width = keyFields.length + valueFields.length;
  const fullCount = Math.ceil(batch / (CELL * Math.max(width, 1)));
  const longestPair = HEADER + width * LONGEST_FIELD;
  return {
    scratch: claimFieldsRoom(plan, batch, longestPair),
    keyFields,
    valueFields,
    members,
    membersHead: plan.claim(LONGEST_SPAN),
    vectors: Array.from({ length: width }, () => claimVector(plan, 2 * fullCount)),
    descriptors: plan.claim(width * FIELD),
    fullCount,
    arena: plan.claim(2 * batch + longestPair),
    // With the record that fills it, a batch should still fit a pooled buffer of that size.
    size: (batch * 15) / 16,
    longestPair,
    records: plan.claim(batch + longestPair),
  };
}

export class PairVectors {
  count = 0;
  /** The input block that the pairs came from. */
  block = 0;
  /** How many equal pairs each stands for. Only a combiner of totals is given such pairs. */
  weights: Int32Array | undefined = undefined;
  /** How many of the first pairs `shortcut` has taken already. */
  taken = 0;
  /** Set while a combiner can take the pairs in one call, with no trip through the streams. If it gives false, they must make that trip. */
  shortcut: (() => boolean) | undefined = undefined;
  readonly fields: Field[];
  /** The addresses of the fields' descriptors: the key's first, the value's first, and the end of those in a record. */
  readonly keyFields: number;
  readonly valueFields: number;
  readonly fieldsEnd: number;

  constructor(
    readonly heap: Heap,
    readonly places: PairPlaces,
  ) {
    this.fields = [...places.keyFields, ...places.valueFields];
    this.keyFields = places.descriptors;
    this.valueFields = this.keyFields + places.keyFields.length * FIELD;
    const { names, replaceValue } = places.members;
    this.fieldsEnd = this.keyFields + (this.fields.length - (replaceValue ? 0 : names.length)) * FIELD;
    describeFields(heap, this.keyFields, this.fields, places.vectors);
  }

  /** Stores the fields between two descriptors for up to a chunk of pairs, and writes their spans. Gives the first pair left. */
  storeFields(fields: number, fieldsEnd: number, first: number, spans: number, room: FieldsRoom): number {
    const end = Math.min(first + CHUNK, this.count);
    return this.heap.kernels.encodeKeys(fields, fieldsEnd, first, end, spans, room.start, room.end);
  }

  /** Moves the listed pairs, which count from `first`, together at `to`. That must not be past `first`. */
  keep(first: number, list: number, count: number, to: number): void {
    this.heap.kernels.keepPairs(this.keyFields, this.fieldsEnd, first, list, count, to);
  }

  /** Gives some of the pairs as records. Each stretch of them is valid until the next is asked for. */
  *records(first: number, end: number): Generator<{ bytes: Buffer; count: number }> {
    const { kernels, bytes } = this.heap;
    const { records, size, scratch } = this.places;
    for (let pair = first; pair < end; ) {
      const next = kernels.encodePairs(
        this.keyFields,
        this.valueFields,
        this.fieldsEnd,
        pair,
        end,
        originOf(this.block),
        scratch.start,
        scratch.end,
        records,
        records + size,
      );
      yield { bytes: bytes.subarray(records, kernels.writtenEnd()), count: next - pair };
      pair = next;
    }
  }

  *batches(): Generator<Batch> {
    for (const { bytes, count } of this.records(0, this.count))
      yield new Batch(takeCopy(bytes, 0, bytes.length), count, this.block);
  }

  /** With no copy. Each has to be released before the next is asked for. */
  *lentBatches(): Generator<Batch> {
    for (const { bytes, count } of this.records(0, this.count)) yield new Batch(new Loan(bytes), count, this.block);
  }
}
