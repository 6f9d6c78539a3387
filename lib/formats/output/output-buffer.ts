// Where a task puts its output records: formatted into bytes, or kept as objects.

import { LF } from '../../bytes/ascii.js';
import type { Heap } from '../../bytes/heap.js';
import { weigh } from '../../bytes/size.js';
import { Writer } from '../../bytes/writer.js';
import { mismatch } from '../../support/errors.js';
import { reordered } from '../../support/ordered-object.js';
import { ExtendedJson, JsonText, parseJsonAsTyped } from '../../types/json.js';
import type { Columns } from '../../types/t.js';
import { folderOf } from './folders.js';
import type { OutputSpec } from './output-spec.js';
import { isPlainObject, RecordShape } from './record-shape.js';
import { type RecordWriter, recordWriter } from './record-writers.js';

/** A stretch of output that goes into one file. It starts where the one before it ends. */
export interface Span {
  partition: number;
  folder: string;
  end: number;
  records: number;
}

/** Some output records: `bytes` (pooled) or `objects`, which the spans divide. */
export interface Output {
  spans: Span[];
  bytes?: Uint8Array | undefined;
  objects?: unknown[] | undefined;
  /** The columns' names. */
  names?: string[] | undefined;
  /** Where each record ends, for a job with a limit. */
  ends?: number[] | undefined;
  /** About how much memory it holds. */
  weight: number;
}

export function recordsIn({ spans }: Output): number {
  return spans.reduce((total, { records }) => total + records, 0);
}

/** The first `count` of its records, which is at least one. */
function frontOf(output: Output, count: number, end = output.ends![count - 1]!): Output {
  const spans: Span[] = [];
  for (let left = count; left > 0; left -= spans.at(-1)!.records) {
    const span = output.spans[spans.length]!;
    spans.push(span.records < left ? span : { ...span, records: left, end });
  }
  return { ...output, spans, bytes: output.bytes?.subarray(0, end), objects: output.objects?.slice(0, end) };
}

/** The output's first `limit` records, or undefined when that leaves none. */
export function atMost(output: Output, limit: number): Output | undefined {
  const records = recordsIn(output);
  if (records === 0 || limit <= 0) return undefined;
  return limit < records ? frontOf(output, limit) : output;
}

export type Printer = (record: never) => unknown;

export abstract class OutputBuffer {
  /** How many records were written in all. */
  count = 0;
  /** Set it to have each output say where its records end. */
  ends: number[] | undefined = undefined;
  private spans: Span[] = [];
  private spanned = 0;
  private partition = 0;
  private folder = '';
  protected readonly marked = { count: 0, position: 0, spans: 0, spanned: 0, folder: '' };

  constructor(readonly limit: number) {}

  /** Whether it is time to `take`. */
  abstract get isFull(): boolean;
  /** The bytes since the mark. Objects count as none, since they cannot be put on disk. */
  abstract get rowSize(): number;
  abstract write(record: unknown): void;
  /** Writes what a generator gave. It is not a key and a result, so their types do not say how it prints. */
  abstract writeYielded(record: unknown): void;
  /** Lets an empty sink work in `heap[start, end)`, where slices of that heap copy fastest. */
  abstract moveTo(heap: Heap, start: number, end: number): void;
  protected abstract get position(): number;
  protected abstract truncate(position: number): void;
  protected abstract takeContents(): Omit<Output, 'spans'>;

  /** Writes text that has `count` records between its line breaks. Gives false if each needs to be written apart. */
  writeLines(_text: Buffer, _count: number): boolean {
    return false;
  }

  /** Directs the records that follow. */
  aim(partition: number, folder: string = this.folder): void {
    if (partition === this.partition && folder === this.folder) return;
    this.endSpan();
    this.partition = partition;
    this.folder = folder;
  }

  /** Remembers the place that `rewind` goes back to. Nothing may be taken in between. */
  mark(): void {
    const { marked } = this;
    marked.count = this.count;
    marked.position = this.position;
    marked.spans = this.spans.length;
    marked.spanned = this.spanned;
    marked.folder = this.folder;
  }

  rewind(): void {
    const { marked, ends } = this;
    if (ends) ends.length -= this.count - marked.count;
    this.count = marked.count;
    this.truncate(marked.position);
    this.spans.length = marked.spans;
    this.spanned = marked.spanned;
    this.folder = marked.folder;
  }

  take(): Output | undefined {
    this.endSpan();
    const { spans } = this;
    if (spans.length === 0) return undefined;
    this.spans = [];
    return { spans, ends: this.ends?.splice(0), ...this.takeContents() };
  }

  /** Takes all that it holds, and marks afresh. `beforeMark` is what `rewind` would have left. */
  takePastMark(): { output: Output; beforeMark: Output | undefined } {
    const { count, position } = this.marked;
    const sinceMark = this.count - count;
    const output = this.take()!;
    const kept = recordsIn(output) - sinceMark;
    this.mark();
    return { output, beforeMark: kept > 0 ? frontOf(output, kept, position) : undefined };
  }

  protected endRecord(): void {
    this.count++;
    this.ends?.push(this.position);
  }

  protected aimAtFolder(folder: string): void {
    this.aim(this.partition, folder);
  }

  private endSpan(): void {
    const { partition, folder, count, spanned } = this;
    if (count > spanned) this.spans.push({ partition, folder, end: this.position, records: count - spanned });
    this.spanned = count;
  }
}

const OBJECT_IN_CELL =
  "a result is an object, so it was written as JSON in one cell; for a column for each field, declare the job's output, as in output: csv({ key: t.text, total: t.int })";

export class ByteBuffer extends OutputBuffer {
  /** A kernel may append whole lines to it, and add them to `count`. */
  readonly out = new Writer();
  private readonly writer: RecordWriter;
  private readonly shape: RecordShape;
  private readonly isPlain: boolean;
  private readonly isJson: boolean;

  /** `print` readies a record for printing or, where columns are declared, makes it an item for each. */
  constructor(
    limit: number,
    readonly spec: OutputSpec,
    columns: Columns | undefined,
    private readonly print: Printer | undefined,
    private advise?: ((advice: string) => void) | undefined,
  ) {
    super(limit);
    this.shape = new RecordShape(columns, spec);
    this.writer = recordWriter(this.out, spec, this.shape.names);
    this.isJson = spec.format.startsWith('json');
    this.isPlain = !this.shape.matters && !this.print && spec.by.length === 0 && !spec.order;
  }

  get isFull(): boolean {
    return this.out.length >= this.limit;
  }

  get rowSize(): number {
    return this.out.length - this.marked.position;
  }

  write(record: unknown): void {
    this.append(record, this.print);
  }

  writeYielded(record: unknown): void {
    this.append(record, undefined);
  }

  override writeLines(text: Buffer, count: number): boolean {
    if (!this.isPlain || this.spec.format !== 'text' || this.ends) return false;
    this.out.append(text, 0, text.length);
    this.out.byte(LF);
    this.count += count;
    return true;
  }

  private append(record: unknown, print: Printer | undefined): void {
    if (record === undefined || record === null) throw mismatch('a record', record);
    const prepared =
      this.isPlain && (this.isJson || !(record instanceof ExtendedJson))
        ? record
        : this.prepare(print ? print(record as never) : record);
    const { out } = this;
    const start = out.at;
    try {
      this.writer.write(prepared);
    } catch (error) {
      // A map function may catch the error, and go on.
      out.at = start;
      throw error;
    }
    this.endRecord();
  }

  moveTo(heap: Heap, start: number, end: number): void {
    this.out.moveTo(heap, start, end);
  }

  protected get position(): number {
    return this.out.length;
  }

  protected truncate(position: number): void {
    this.out.at = this.out.start + position;
  }

  protected takeContents(): Omit<Output, 'spans'> {
    const bytes = this.out.take();
    return { bytes, names: this.shape.names, weight: bytes.buffer.byteLength };
  }

  private prepare(given: unknown): unknown {
    const record = given instanceof ExtendedJson ? given.toJsonText() : given;
    const { shape, spec } = this;
    const printed = spec.order && isPlainObject(record) ? reordered(record, spec.order) : record;
    const fitted = shape.matters ? shape.fit(printed) : printed;
    if (this.advise && shape.leavesObjectInCell(printed)) {
      this.advise(OBJECT_IN_CELL);
      this.advise = undefined;
    }
    if (spec.by.length > 0)
      this.aimAtFolder(
        folderOf(fitted instanceof JsonText ? parseJsonAsTyped(fitted.text) : fitted, spec.by, shape.names),
      );
    return fitted;
  }
}

export class ObjectBuffer extends OutputBuffer {
  private objects: unknown[] = [];
  private weight = 0;

  /** `yielded` collects the arrays that came from a generator. `keep` makes a record fit to outlive its call. */
  constructor(
    limit: number,
    private readonly yielded: WeakSet<object> | undefined,
    private readonly keep: (record: unknown) => unknown,
  ) {
    super(limit);
  }

  get isFull(): boolean {
    return this.weight >= this.limit;
  }

  get rowSize(): number {
    return 0;
  }

  write(record: unknown): void {
    if (record === undefined || record === null) throw mismatch('a record', record);
    const object = record instanceof ExtendedJson ? record.toJsonText() : this.keep(record);
    this.weight += weigh(object);
    this.objects.push(object);
    this.endRecord();
  }

  writeYielded(record: unknown): void {
    this.write(record);
    const object = this.objects.at(-1);
    if (this.yielded && Array.isArray(object)) this.yielded.add(object);
  }

  moveTo(): void {}

  protected get position(): number {
    return this.objects.length;
  }

  protected truncate(position: number): void {
    this.objects.length = position;
  }

  protected takeContents(): Omit<Output, 'spans'> {
    const contents = { objects: this.objects, weight: this.weight };
    this.objects = [];
    this.weight = 0;
    return contents;
  }
}
