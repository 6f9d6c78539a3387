// `emit` appends to vectors. A pair that cannot go there is written as a record instead, and so are all that follow it
// until the next `take`: one that is very long or of the wrong type, the overflow of one row, and any that needs a draw.

import { TAB } from '../../bytes/ascii.js';
import type { Heap } from '../../bytes/heap.js';
import type { Page } from '../../bytes/page.js';
import { recycle } from '../../bytes/pool.js';
import { Slice } from '../../bytes/slice.js';
import { Writer } from '../../bytes/writer.js';
import type { Block, Tally } from '../../formats/input/block.js';
import type { OpenBlock } from '../../formats/input/block-reader.js';
import { RecentCells } from '../../formats/input/recent-cells.js';
import { lateEmit } from '../../job/emit-rules.js';
import { CELL, IS_LAST, IS_OPTIONAL, LONGEST_SPAN, NULL_CELL, OTHER_CELL, TEXT_CELL } from '../../kernels/layouts.js';
import type { Vector } from '../../types/fields.js';
import { isNullable, isSpread } from '../../types/fields.js';
import { generate, literal, numbered } from '../../types/generate.js';
import type { AnyType } from '../../types/type.js';
import { type Batch, batchesOf } from '../batch.js';
import type { PairVectors } from '../pair-vectors.js';
import { PairWriter } from '../pair-writer.js';
import type { StepContext } from '../step-context.js';
import type { Workspace } from '../workspace.js';
import { Draws } from './draws.js';
import type { Emitter } from './emitter.js';
import { fieldStore, takesText } from './field-stores.js';
import { storeWithMembers } from './member-stores.js';
import { Overflow } from './overflow.js';

/** A string of this many UTF-16 units fits a span, whatever they are. */
const LONGEST_STRING = Math.floor(LONGEST_SPAN / 3);

/** Where a shortcut makes it cheap, pairs are handed on at this many, while they and their text are still in the cache. */
const CACHED_PAIRS = 16384;

/** Asked only of what is no plain object, because V8 has to make any object that `typeof` might look at. */
function isObject(value: unknown): boolean {
  return typeof value === 'object' && value !== null;
}

/** Source for each field of a key or a value, and for the test that it has those fields. */
function spread(name: string, type: AnyType): { hasShape?: string; items: string[] } {
  if (!isSpread(type)) return { items: [name] };
  if (type.names)
    return {
      hasShape: `(${name}?.constructor === Object || isObject(${name}))`,
      items: type.names.map((field) => `${name}[${literal(field)}]`),
    };
  return {
    hasShape: `isArray(${name}) && ${name}.length === ${type.fields.length}`,
    items: type.fields.map((_, index) => `${name}[${index}]`),
  };
}

export class PairEmitter implements Emitter {
  readonly emit: (key: unknown, value?: unknown) => void;
  /** The vectors take no pair from this count on. It is 0 while they take none. */
  capacity = 0;
  /** Slices of this page stay where they are. */
  page: Page | undefined = undefined;
  private readonly vectors: PairVectors;
  private readonly recent: RecentCells;
  /** It is full when the vectors have so many pairs. That is 0 once anything else has filled. */
  private fullCount = 0;
  private readonly arena = new Writer();
  private readonly records: PairWriter;
  private readonly draws: Draws;
  /** Each piece's note is its count of records. */
  private readonly overflow: Overflow<number>;
  private isOpen = false;
  private writesRecords = false;
  /** What there was before the current row: pairs in the vectors or else among the records, bytes of those, and candidates. */
  private rowCount = 0;
  private rowStart = 0;
  private rowCandidates = 0;
  /** The pieces of the overflow before the current row, and how many of the row's own pairs are there. */
  private rowPieces = 0;
  private rowOverflowed = 0;

  constructor(
    private readonly stepContext: StepContext,
    private readonly workspace: Workspace,
    /** Whether the pairs go to the step's own combiner, and nowhere else. */
    private readonly feedsCombiner: boolean,
  ) {
    const { step, budget } = stepContext;
    this.vectors = workspace.pairs;
    const { fields } = this.vectors;
    const scales = fields.flatMap(({ scale }) => scale ?? []);
    this.recent = new RecentCells(fields.some(takesText), scales.length > 0 ? Math.min(...scales) : -1);
    this.fullCount = this.vectors.places.fullCount;
    this.records = new PairWriter(step.key, step.value, budget.batch);
    this.draws = new Draws(stepContext);
    this.overflow = new Overflow(stepContext);
    this.emit = this.generateEmit();
  }

  get isFull(): boolean {
    return this.vectors.count >= this.fullCount;
  }

  recentCellsIn(heap: Heap): RecentCells | undefined {
    return heap === this.vectors.heap ? this.recent : undefined;
  }

  open(): void {
    const { heap, places } = this.vectors;
    const { output } = this.workspace;
    this.arena.moveTo(heap, places.arena, places.arena + 2 * places.size + places.longestPair);
    this.records.out.moveTo(heap, output.start, output.end);
    this.isOpen = true;
    this.writesRecords = this.draws.areNeeded;
    this.capacity = this.writesRecords ? 0 : 2 * places.fullCount;
    if (this.vectors.shortcut) this.fullCount = Math.min(places.fullCount, CACHED_PAIRS);
  }

  makeRoom(): boolean {
    const { vectors } = this;
    if (this.writesRecords || vectors.weights || vectors.count === 0 || !vectors.shortcut?.()) return false;
    this.stepContext.context.record('mapOutputRecords', vectors.count);
    vectors.count = 0;
    vectors.taken = 0;
    this.open();
    return true;
  }

  close(): void {
    this.isOpen = false;
    this.capacity = 0;
  }

  beginBlock(block: Block, opened: OpenBlock, threshold: number): void {
    this.draws.beginBlock(block, opened, threshold);
    this.recent.forget();
    this.vectors.block = block.number;
    this.records.block = block.number;
    this.page = opened.page?.bytes === this.vectors.heap.bytes ? opened.page : undefined;
  }

  beginRow(): void {
    // A bare test would have V8 rule out every other value that counts as true.
    if (this.writesRecords === true) this.markRecords();
    else this.rowCount = this.vectors.count;
  }

  undoRow(): void {
    if (this.writesRecords) this.overflow.pieces.length = this.rowPieces;
    if (!this.writesRecords) this.vectors.count = this.rowCount;
    else
      [this.records.count, this.records.out.at, this.draws.candidates.at] = [
        this.rowCount,
        this.rowStart,
        this.rowCandidates,
      ];
  }

  takeCandidates(): Uint8Array | undefined {
    return this.draws.takeCandidates();
  }

  /** Copies rows of an input's columns, one for each field, as pairs. Gives how many it took. */
  copyColumns(page: Page, columns: readonly Vector[], start: number, end: number): number {
    const { vectors } = this;
    const { bytes } = vectors.heap;
    const count = page === this.page ? Math.min(end - start, this.capacity - vectors.count) : 0;
    if (count <= 0) return 0;
    for (const [index, to] of vectors.places.vectors.entries()) {
      const from = columns[index]!;
      bytes.copyWithin(to.cells + vectors.count * CELL, from.cells + start * CELL, from.cells + (start + count) * CELL);
      bytes.copyWithin(to.tags + vectors.count, from.tags + start, from.tags + start + count);
    }
    vectors.count += count;
    return count;
  }

  /** The same for a block's only pairs, each of which stands for as many as its weight. Says whether it took them. */
  copyTally(page: Page, columns: readonly Vector[], { weights, rows }: Tally): boolean {
    const { vectors } = this;
    if (vectors.count > 0 || weights.length > this.capacity || !this.copyColumns(page, columns, 0, weights.length))
      return false;
    vectors.weights = weights;
    this.stepContext.context.record('mapOutputRecords', rows - weights.length);
    return true;
  }

  copyLines(page: Page, lines: Vector, start: number, end: number, keyFields: number): number {
    const { heap, places, count: first } = this.vectors;
    const count = this.copyColumns(page, [lines, lines], start, end);
    const [keys, values] = places.vectors.map(({ cells }) => cells + first * CELL);
    heap.kernels.cutAtNth(keys!, count, TAB, keyFields, values!);
    return count;
  }

  *take(): Generator<PairVectors | Batch> {
    const { vectors, records } = this;
    const overflowed = this.overflow.pieces.reduce((total, { note }) => total + note, 0);
    this.stepContext.context.record('mapOutputRecords', vectors.count + overflowed + records.count);
    if (vectors.count > 0) yield vectors;
    vectors.count = 0;
    vectors.taken = 0;
    vectors.weights = undefined;
    this.fullCount = vectors.places.fullCount;
    const dealt = { isPartitioned: this.draws.dealsRandomly };
    for (const [bytes, count] of this.overflow.take()) {
      for (const batch of batchesOf(bytes, count, this.stepContext.budget.batch, records.block))
        yield Object.assign(batch, dealt);
      recycle(bytes.buffer);
    }
    for (const batch of records.take()) yield Object.assign(batch, dealt);
  }

  /**
   * V8 inlines only short functions, and only with `emit` inlined can it do without a tuple's array. So `emit` itself
   * just takes the pair apart, and each field has a function of its own.
   */
  private generateEmit(): (key: unknown, value?: unknown) => void {
    const { vectors, arena, recent } = this;
    const { key, value } = this.stepContext.step;
    const halves = [spread('key', key), spread('value', value)];
    const items = halves.flatMap((half) => half.items);
    const conditions = [
      'pair < emitter.capacity',
      ...halves.flatMap(({ hasShape }) => hasShape ?? []),
      ...items.map((item, index) => `store${index}(pair, ${item})`),
    ];
    const stores = vectors.fields.map((_, index) => fieldStore(index, { emitter: this, vectors, arena, recent }));
    if (stores.length > items.length)
      stores.push(storeWithMembers(vectors, stores.splice(items.length - 1), this.feedsCombiner));
    return generate(
      { emitter: this, vectors, isArray: Array.isArray, isObject, ...numbered('store', stores) },
      `(key, value) => {
        const pair = vectors.count;
        if (!(${conditions.join(' && ')})) return emitter.writeRecord(key, value);
        vectors.count = pair + 1;
      }`,
    );
  }

  /** For the generated `emit`: stores any other value of a field. Gives false if the vectors cannot take it. */
  storeField(index: number, pair: number, given: unknown): boolean {
    const { arena, vectors } = this;
    const { bytes, words } = vectors.heap;
    const field = vectors.fields[index]!;
    const { cells, tags } = vectors.places.vectors[index]!;
    const value = given ?? field.fill ?? given;
    if (value === null ? isNullable(field) : value === undefined && field.flags & IS_OPTIONAL) {
      bytes[tags + pair] = NULL_CELL;
      return true;
    }
    const start = arena.at;
    let tag = TEXT_CELL;
    try {
      if (takesText(field) && typeof value === 'string') {
        if (value.length > LONGEST_STRING) return false;
        arena.string(value);
      } else if (takesText(field) && value instanceof Slice) arena.plainSlice(value);
      else {
        tag = OTHER_CELL;
        field.type.write(arena, value, (field.flags & IS_LAST) !== 0);
      }
    } catch {
      // Writing it as a record fails too, with the right message.
      return false;
    }
    if (!arena.isIn(vectors.heap) || arena.at - start > LONGEST_SPAN) return false;
    words[(cells >> 2) + 2 * pair] = start;
    words[(cells >> 2) + 2 * pair + 1] = arena.at;
    bytes[tags + pair] = tag;
    if (arena.length >= vectors.places.size) this.fullCount = 0;
    return true;
  }

  /** For the generated `emit`. */
  writeRecord(key: unknown, value: unknown): void {
    if (!this.isOpen) throw lateEmit();
    const { records } = this;
    if (!this.writesRecords) this.turnToRecords();
    const record = records.out.at;
    records.write(key, value);
    if (this.draws.areNeeded) this.draws.draw(records.out, record, this.rowOverflowed + records.count - this.rowCount);
    this.fullCount = records.isFull || this.rowOverflowed > 0 ? 0 : this.vectors.places.fullCount;
    if (record - this.rowStart >= this.overflow.limit) this.putAside();
  }

  private putAside(): void {
    const { records, overflow, rowCount, rowStart } = this;
    const { bytes, start, at } = records.out;
    if (rowCount > 0) {
      overflow.add(bytes.subarray(start, rowStart), rowCount);
      this.rowPieces++;
    }
    overflow.add(bytes.subarray(rowStart, at), records.count - rowCount);
    this.rowOverflowed += records.count - rowCount;
    [records.count, records.out.at, this.rowCount, this.rowStart] = [0, start, 0, start];
  }

  private markRecords(): void {
    this.rowPieces = this.overflow.pieces.length;
    this.rowOverflowed = 0;
    this.rowCount = this.records.count;
    this.rowStart = this.records.out.at;
    this.rowCandidates = this.draws.candidates.at;
  }

  private turnToRecords(): void {
    const { vectors, records, rowCount } = this;
    for (const { bytes, count } of vectors.records(0, rowCount)) records.append(bytes, count);
    this.markRecords();
    for (const { bytes, count } of vectors.records(rowCount, vectors.count)) records.append(bytes, count);
    [vectors.count, this.capacity, this.writesRecords] = [0, 0, true];
  }
}
