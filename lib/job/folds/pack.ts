import { Reader } from '../../bytes/reader.js';
import { CELL } from '../../kernels/layouts.js';

/** Many values of one key, each a row of `width` numbers with NaN for null. `at` and `end` are places in `numbers`. */
export class Pack extends Reader {
  numbers: Float64Array = new Float64Array(0);
  private numberBytes: Buffer = Buffer.alloc(0);

  constructor(readonly width: number) {
    super();
  }

  /** It takes a copy, because a record's value is not aligned. */
  load(bytes: Buffer, start: number, end: number): this {
    if (end - start > this.numberBytes.length) {
      this.numbers = new Float64Array((2 * (end - start)) / CELL);
      this.numberBytes = Buffer.from(this.numbers.buffer);
    }
    return this.span(0, bytes.copy(this.numberBytes, 0, start, end) / CELL);
  }
}
