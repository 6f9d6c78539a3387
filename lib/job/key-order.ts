import { Reader } from '../bytes/reader.js';
import { detach } from '../bytes/slice.js';
import { Writer } from '../bytes/writer.js';
import { jobFailure, mismatch, show } from '../support/errors.js';
import type { AnyType } from '../types/type.js';
import type { Context } from './context.js';
import type { Step } from './job.js';

/** A job's own order. Decoding and comparing are apart, so that a sort decodes each key once. */
export interface Comparator {
  decode(key: Reader): unknown;
  compare(a: unknown, b: unknown): number;
}

/** What the engine needs to know about one step's keys. */
export class KeyOrder {
  /** Undefined where keys sort as their bytes do. */
  readonly comparator: Comparator | undefined;
  /** A split point is a group key. Under a job's own order it is a whole key, which is what `compare` takes. */
  readonly pointType: AnyType;

  constructor(
    private readonly step: Step,
    context: Context,
  ) {
    const { compare } = step;
    this.pointType = (compare ? undefined : step.groupKey) ?? step.key;
    this.comparator = compare && {
      decode: (key) => this.decode(key),
      compare(a, b) {
        try {
          const order = compare(a, b, context);
          if (typeof order === 'number' && !Number.isNaN(order)) return order;
          throw mismatch('a number below, at or above 0', order);
        } catch (error) {
          throw jobFailure(`compare failed on ${show(a)} and ${show(b)}`, error);
        }
      },
    };
  }

  /** A key that outlives its page. Slices stay slices, over a copy. */
  decode(key: Reader): unknown {
    const { key: type } = this.step;
    return type.read(type.holdsSlices ? Reader.over(Buffer.from(key.bytes.subarray(key.at, key.end))) : key, true);
  }

  /** Moves the reader past the part of a key that makes its group. */
  skipGroupKey(key: Reader): void {
    if (this.step.groupKey) this.step.groupKey.skip(key, false);
    else key.at = key.end;
  }

  /** The split point that a key would make. It is a view of the key's bytes. */
  pointOf(key: Reader): Buffer {
    const start = key.at;
    if (!this.comparator) this.skipGroupKey(key);
    return key.bytes.subarray(start, this.comparator ? key.end : key.at);
  }

  encodePoint(value: unknown): Buffer {
    const out = new Writer();
    this.pointType.write(out, value, this.pointType === this.step.key);
    return out.bytes.subarray(0, out.at);
  }

  decodePoint(point: Buffer): unknown {
    return detach(this.pointType.read(Reader.over(point), this.pointType === this.step.key));
  }

  readonly comparePoints = (a: Buffer, b: Buffer): number => {
    const { comparator } = this;
    return comparator
      ? comparator.compare(this.decode(Reader.over(a)), this.decode(Reader.over(b)))
      : Buffer.compare(a, b);
  };
}
