import { Writer } from '../bytes/writer.js';
import { HEADER } from '../kernels/layouts.js';
import { originOf, writeHeader } from '../sort/record.js';
import { BadValue, messageOf } from '../support/errors.js';
import type { AnyType } from '../types/type.js';
import { type Batch, takeBatches } from './batch.js';

/** Encodes pairs as records, and hands them out in batches. */
export class PairWriter {
  readonly out = new Writer();
  /** How many records it holds. */
  count = 0;
  block = 0;

  constructor(
    private readonly keyType: AnyType,
    private readonly valueType: AnyType,
    private readonly batchSize: number,
  ) {}

  get isFull(): boolean {
    return this.out.length >= this.batchSize;
  }

  /** Writes all of the pair or none of it. The error for a wrong type has the caller's stack. */
  write(key: unknown, value: unknown): void {
    const { out } = this;
    const record = out.at;
    out.reserve(HEADER);
    out.at = record + HEADER;
    let afterKey = 0;
    try {
      this.keyType.write(out, key, true);
      afterKey = out.at;
      this.valueType.write(out, value, true);
    } catch (error) {
      out.at = record;
      throw wrongType(error, afterKey === 0 ? 'key' : 'value');
    }
    writeHeader(out.view, record, afterKey, out.at, originOf(this.block));
    this.count++;
  }

  /** Writes a record whose key is encoded already. */
  writeAfter(key: Buffer, start: number, end: number, writeValue: (out: Writer) => void, flags: number): void {
    const { out } = this;
    const record = out.at;
    out.reserve(HEADER);
    out.at = record + HEADER;
    out.append(key, start, end);
    writeValue(out);
    writeHeader(out.view, record, record + HEADER + end - start, out.at, originOf(this.block, flags));
    this.count++;
  }

  /** Adds whole records. */
  append(records: Buffer, count: number): void {
    this.out.append(records, 0, records.length);
    this.count += count;
  }

  /** Nothing may be written until all the batches are taken. */
  take(): Generator<Batch> {
    const { count } = this;
    this.count = 0;
    return takeBatches(this.out, count, this.batchSize, this.block);
  }
}

export function wrongType(error: unknown, part: string): unknown {
  return error instanceof BadValue ? new TypeError(`wrong ${part}: ${messageOf(error)}`) : error;
}
