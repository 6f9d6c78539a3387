// A side input that is read by key. Its rows are stored once, as bytes in memory that all threads share.
// A row is the address of the next with its key, then the key, the number of its shape, and its other fields.

import { randomBytes } from 'node:crypto';
import { asBuffer } from '../bytes/pool.js';
import { Reader } from '../bytes/reader.js';
import { KB } from '../bytes/size.js';
import type { Slice } from '../bytes/slice.js';
import { detach } from '../bytes/slice.js';
import { Writer } from '../bytes/writer.js';
import type { Format } from '../formats/format.js';
import { listedNames } from '../formats/input/column-names.js';
import { BadValue, DataError, RunError, show, UsageError } from '../support/errors.js';
import { CompositeType } from '../types/composite.js';
import { generate, numbered, propertyName } from '../types/generate.js';
import { readInteger, writeSafeInteger } from '../types/integer-codec.js';
import type { Untyped } from '../types/t.js';
import { t, typedColumns } from '../types/t.js';
import type { AnyType } from '../types/type.js';
import type { Detached } from './definition.js';
import type { Step } from './job.js';

const CHUNK_BITS = 22;
const CHUNK_SIZE = 2 ** CHUNK_BITS;
const MOST_CHUNKS = 2 ** (32 - CHUNK_BITS);
const FIRST_CHUNK = 64 * KB;
const LINK = 4;
const LEAST_SLOTS_PER_ROW = 1.3;

export interface Lookup<Key, Row> {
  /** How many rows it has. */
  readonly size: number;
  /** The first row with this key, as a new object. */
  get(key: Key): Row | undefined;
  /** Every row with this key, in input order. */
  getAll(key: Key): Row[];
  has(key: Key): boolean;
}

/** Plain data, because it travels to workers. */
export interface LookupData {
  chunks: Uint8Array[];
  /** A hash table of the address of each key's first row. No row is at 0. */
  slots: Uint32Array;
  seed: number;
  /** The names of a row's fields. Without declared columns, rows may differ in them. */
  shapes: string[][];
  size: number;
}

/** Each side input's rows, or its lookup. */
export type SideData = Record<string, readonly unknown[] | LookupData>;

type KeyOf<Row, By> = By extends keyof Row
  ? Row[By] | Detached<Row[By]> | (Row[By] extends string ? Slice : never) | null | undefined
  : { readonly [I in keyof By]: KeyOf<Row, By[I]> };

/** A side input whose rows are found by one column, or by an array of several. */
export function lookup<Row, const By extends keyof Row | readonly (keyof Row)[]>(
  format: Format<Row>,
  options: { by: By },
): Format<Lookup<KeyOf<Row, By>, Detached<Row>>> {
  const names = [options?.by].flat();
  if (!format?.options || format.name === 'lines')
    throw new UsageError(
      `lookup: expected a format with columns, such as csv({ … }), got ${show(format?.name ?? format)}`,
    );
  if (names.length === 0 || names.some((name) => typeof name !== 'string'))
    throw new UsageError(`lookup: expected { by: COLUMN }, got ${show(options)}`);
  const declared = format.columns && typedColumns(format.columns).map(([name]) => name);
  const absent = names.find((name) => declared && !declared.includes(name as string));
  if (absent !== undefined)
    throw new UsageError(`lookup: there is no column ${show(absent)}; the columns are ${listedNames(declared!)}`);
  return { ...format, lookupBy: options.by } as Format<Untyped>;
}

function hashOf(bytes: Uint8Array, start: number, end: number, seed: number): number {
  let hash = seed;
  for (let at = start; at < end; at++) {
    hash = Math.imul(hash ^ bytes[at]!, 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return Math.imul(hash, 0x85ebca6b) >>> 0;
}

/** What building a lookup and reading it both know. */
abstract class StoredRows {
  protected readonly keyNames: string[];
  protected readonly keyType: CompositeType;
  protected readonly out = new Writer();
  private readonly types: Map<string, AnyType>;

  constructor(
    protected readonly format: Format,
    protected readonly data: LookupData,
  ) {
    this.types = new Map(typedColumns(format.columns ?? {}));
    this.keyNames = [format.lookupBy!].flat();
    this.keyType = new CompositeType(this.keyNames.map((name) => this.typeOf(name))).forKey();
  }

  protected typeOf(name: string): AnyType {
    const type = this.types.get(name);
    // Reading a `desc` type changes its bytes for a moment, which other threads would see.
    return type ? type.base.optional() : t.any;
  }

  /** The slot that has the key in `bytes[start, end)`, or the empty one where it would go. No stored key starts another. */
  protected slotOf(bytes: Uint8Array, start: number, end: number): number {
    const { chunks, slots, seed } = this.data;
    for (
      let slot = Math.floor((hashOf(bytes, start, end, seed) / 2 ** 32) * slots.length);
      ;
      slot = (slot + 1) % slots.length
    ) {
      const address = slots[slot]!;
      if (address === 0) return slot;
      const chunk = chunks[address >>> CHUNK_BITS]!;
      const shift = (address % CHUNK_SIZE) + LINK - start;
      let at = start;
      while (at < end && bytes[at] === chunk[at + shift]) at++;
      if (at === end) return slot;
    }
  }
}

export class LookupBuilder extends StoredRows {
  private readonly shapeNumbers = new Map<string, number>();
  private shape = -1;
  private chunk: Buffer = Buffer.alloc(0);
  private at = 0;
  /** Until the table is made, each row leads to the one before it. */
  private last = 0;

  constructor(format: Format) {
    super(format, { chunks: [], slots: new Uint32Array(0), seed: randomBytes(4).readInt32LE(), shapes: [], size: 0 });
  }

  add(row: Record<string, unknown>): void {
    const { out, keyNames, data } = this;
    const absent = keyNames.find((name) => row?.[name] === undefined);
    if (absent !== undefined) throw new DataError(`there is no column ${show(absent)} to look the row up by`);
    if (this.shape < 0 || !this.format.columns) this.shape = this.shapeOf(Object.keys(row));
    out.at = 0;
    this.keyType.write(
      out,
      keyNames.map((name) => row[name]),
      false,
    );
    writeSafeInteger(out, this.shape);
    for (const name of data.shapes[this.shape]!)
      if (!keyNames.includes(name)) this.typeOf(name).write(out, row[name], false);
    if (this.at + LINK + out.at > this.chunk.length) this.addChunk(LINK + out.at);
    const { chunk, at } = this;
    chunk.writeUInt32LE(this.last, at);
    for (let index = 0; index < out.at; index++) chunk[at + LINK + index] = out.bytes[index]!;
    this.last = (data.chunks.length - 1) * CHUNK_SIZE + at;
    this.at = at + LINK + out.at;
    data.size++;
  }

  /** From the last row to the first, so that each key's rows end up linked in input order. */
  finish(): LookupData {
    const { data } = this;
    data.slots = new Uint32Array(new SharedArrayBuffer(4 * Math.ceil(LEAST_SLOTS_PER_ROW * data.size + 1)));
    const readers = data.chunks.map((chunk) => Reader.over(asBuffer(chunk)));
    for (let address = this.last; address !== 0; ) {
      const [reader, at] = [readers[address >>> CHUNK_BITS]!, address % CHUNK_SIZE];
      this.keyType.skip(reader.span(at + LINK, reader.bytes.length), false);
      const slot = this.slotOf(reader.bytes, at + LINK, reader.at);
      const before = reader.bytes.readUInt32LE(at);
      reader.bytes.writeUInt32LE(data.slots[slot]!, at);
      data.slots[slot] = address;
      address = before;
    }
    return data;
  }

  private shapeOf(names: string[]): number {
    const id = JSON.stringify(names);
    if (!this.shapeNumbers.has(id)) this.shapeNumbers.set(id, this.data.shapes.push(names) - 1);
    return this.shapeNumbers.get(id)!;
  }

  private addChunk(needed: number): void {
    const { chunks } = this.data;
    if (chunks.length === MOST_CHUNKS) throw new RunError('a lookup cannot hold more than 4 GB; use a join');
    this.at = Number(chunks.length === 0);
    this.chunk = Buffer.from(
      new SharedArrayBuffer(Math.max(chunks.length === 0 ? FIRST_CHUNK : CHUNK_SIZE, this.at + needed)),
    );
    chunks.push(this.chunk);
  }
}

class LookupReader extends StoredRows implements Lookup<unknown, unknown> {
  private readonly readers = this.data.chunks.map((chunk) => Reader.over(asBuffer(chunk)));
  private readonly rowReaders: ((key: unknown, from: Reader) => unknown)[] = [];

  get size(): number {
    return this.data.size;
  }

  get(key: unknown): unknown {
    const address = this.find(key);
    return address === 0 ? undefined : this.rowAt(address);
  }

  getAll(key: unknown): unknown[] {
    const rows: unknown[] = [];
    for (
      let address = this.find(key);
      address !== 0;
      address = this.readers[address >>> CHUNK_BITS]!.bytes.readUInt32LE(address % CHUNK_SIZE)
    )
      rows.push(this.rowAt(address));
    return rows;
  }

  has(key: unknown): boolean {
    return this.find(key) !== 0;
  }

  private find(key: unknown): number {
    const { out } = this;
    const fields = typeof this.format.lookupBy === 'string' ? [key] : key;
    out.at = 0;
    try {
      this.keyType.write(out, fields, false);
    } catch (error) {
      if (Array.isArray(fields) && fields.includes(undefined)) return 0;
      throw error instanceof BadValue ? new TypeError(`wrong key for the lookup: ${error.reason}`) : error;
    }
    return this.data.slots[this.slotOf(out.bytes, 0, out.at)]!;
  }

  private rowAt(address: number): unknown {
    const reader = this.readers[address >>> CHUNK_BITS]!;
    const key = this.keyType.read(reader.span((address % CHUNK_SIZE) + LINK, reader.bytes.length), false);
    const shape = readInteger(reader) as number;
    this.rowReaders[shape] ??= this.rowReader(this.data.shapes[shape]!);
    return this.rowReaders[shape](key, reader);
  }

  private rowReader(names: readonly string[]): (key: unknown, from: Reader) => unknown {
    const types = names.map((name) => this.typeOf(name));
    const members = names.map((name, index) => {
      const value = this.keyNames.includes(name)
        ? `key[${this.keyNames.indexOf(name)}]`
        : `type${index}.read(from, false)`;
      return `${propertyName(name)}: ${types[index]!.holdsSlices ? `detach(${value})` : value}`;
    });
    return generate({ ...numbered('type', types), detach }, `(key, from) => ({ ${members} })`);
  }
}

/** A step's side inputs as its functions see them. */
export function openSides({ sideInputs }: Pick<Step, 'sideInputs'>, side: SideData): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(side).map(([name, data]) => [
      name,
      Array.isArray(data) ? data : new LookupReader(sideInputs[name]!, data as LookupData),
    ]),
  );
}
