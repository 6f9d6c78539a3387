// Tasks write the records of a Parquet output as staged rows. Those become row groups at the commit, when the
// columns' types are known. A row is its length and then its cells, and a cell is a tag and what that announces.

import { Slice } from '../../../bytes/slice.js';
import type { Writer } from '../../../bytes/writer.js';
import { LENGTH_SIZE, STAGED_JSON, STAGED_NULL, STAGED_NUMBER, STAGED_TEXT } from '../../../kernels/parquet-layouts.js';
import { JsonText, parseJsonAsTyped, toJson } from '../../../types/json.js';
import { isPlainObject } from '../record-shape.js';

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
    if (value === null || value === undefined) out.byte(STAGED_NULL);
    else if (typeof value === 'number') {
      out.byte(STAGED_NUMBER);
      out.reserve(NUMBER_SIZE);
      out.view.setFloat64(out.at, value, true);
      out.at += NUMBER_SIZE;
    } else {
      out.byte(value instanceof Slice || typeof value === 'string' ? STAGED_TEXT : STAGED_JSON);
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
