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
    if (!this.hasColumns) this.otherCell(asObject(record));
    else this.cells(record as unknown[]);
    this.closeLength(start);
  }

  private cells(values: unknown[]): void {
    const { out } = this;
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      if (typeof value === 'number') {
        out.reserve(1 + NUMBER_SIZE);
        const { view, at } = out;
        view.setUint8(at, STAGED_NUMBER);
        view.setFloat64(at + 1, value, true);
        out.at = at + 1 + NUMBER_SIZE;
      } else if (value instanceof Slice) {
        out.reserve(1 + LENGTH_SIZE);
        const { view, at } = out;
        view.setUint8(at, STAGED_TEXT);
        view.setUint32(at + 1, value.end - value.start, true);
        out.at = at + 1 + LENGTH_SIZE;
        out.plainSlice(value);
      } else this.otherCell(value);
    }
  }

  private otherCell(value: unknown): void {
    const { out } = this;
    if (value === null || value === undefined) out.byte(STAGED_NULL);
    else {
      out.byte(typeof value === 'string' ? STAGED_TEXT : STAGED_JSON);
      const start = this.openLength();
      out.string(typeof value === 'string' ? value : toJson(value));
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
