// Tasks write the records of a Parquet output as staged rows. Those become row groups at the commit, when the
// columns' types are known. A row is its length and then its cells, and a cell is a tag and what that announces.

import { Slice } from '../../../bytes/slice.js';
import type { Writer } from '../../../bytes/writer.js';
import { JsonText, parseJsonAsTyped, toJson } from '../../../types/json.js';
import { isPlainObject } from '../record-shape.js';

export const NO_CELL = 0;
/** A float. */
export const NUMBER_CELL = 1;
/** A length and UTF-8, which is how Parquet stores text too. */
export const TEXT_CELL = 2;
/** Likewise, for the JSON of any other value. */
const JSON_CELL = 3;
export const LENGTH_SIZE = 4;
const NUMBER_SIZE = 8;

/** Items that have no names are numbered from 1. */
function asObject(record: unknown): unknown {
  const value = record instanceof JsonText ? parseJsonAsTyped(record.text) : record;
  if (isPlainObject(value)) return record;
  return Object.fromEntries([value].flat(Infinity).map((item, index) => [index + 1, item]));
}

export class StagedRowWriter {
  /** Unless it `hasColumns`, a row has one cell, which is an object. */
  constructor(
    private readonly out: Writer,
    private readonly hasColumns: boolean,
  ) {}

  write(record: unknown): void {
    const start = this.openLength();
    if (!this.hasColumns) this.cell(asObject(record));
    else for (const cell of record as unknown[]) this.cell(cell);
    this.closeLength(start);
  }

  private cell(value: unknown): void {
    const { out } = this;
    if (value === null || value === undefined) out.byte(NO_CELL);
    else if (typeof value === 'number') {
      out.byte(NUMBER_CELL);
      out.reserve(NUMBER_SIZE);
      out.view.setFloat64(out.at, value, true);
      out.at += NUMBER_SIZE;
    } else {
      out.byte(value instanceof Slice || typeof value === 'string' ? TEXT_CELL : JSON_CELL);
      const start = this.openLength();
      if (value instanceof Slice) out.plainSlice(value);
      else out.string(typeof value === 'string' ? value : toJson(value));
      this.closeLength(start);
    }
  }

  private openLength(): number {
    this.out.reserve(LENGTH_SIZE);
    this.out.at += LENGTH_SIZE;
    return this.out.at;
  }

  private closeLength(start: number): void {
    this.out.view.setUint32(start - LENGTH_SIZE, this.out.at - start, true);
  }
}

/** Whole rows. */
export interface StagedRows {
  bytes: Buffer;
  view: DataView;
}

export function cellEnd({ bytes, view }: StagedRows, at: number): number {
  const tag = bytes[at];
  return (
    at + 1 + (tag === NO_CELL ? 0 : tag === NUMBER_CELL ? NUMBER_SIZE : LENGTH_SIZE + view.getUint32(at + 1, true))
  );
}

export function cellValue(rows: StagedRows, at: number): unknown {
  const tag = rows.bytes[at];
  if (tag === NO_CELL || tag === NUMBER_CELL) return tag === NO_CELL ? null : rows.view.getFloat64(at + 1, true);
  const text = rows.bytes.toString(undefined, at + 1 + LENGTH_SIZE, cellEnd(rows, at));
  return tag === TEXT_CELL ? text : parseJsonAsTyped(text);
}

/** How many of these bytes are whole rows. */
export function wholeRowsIn(bytes: Buffer): number {
  let end = 0;
  while (end + LENGTH_SIZE <= bytes.length) {
    const next = end + LENGTH_SIZE + bytes.readUInt32LE(end);
    if (next > bytes.length) break;
    end = next;
  }
  return end;
}
