import { Reader } from '../../bytes/reader.js';
import { CELL } from '../../kernels/layouts.js';

/** Many values of one key, each a row of `width` numbers with NaN for null. `at` and `end` are places in `numbers`. */
export class Pack extends Reader {
  numbers: Float64Array = new Float64Array(0);

  constructor(readonly width: number) {
    super();
  }

  /** It takes a copy, because a record's value is not aligned. */
  load(view: DataView, start: number, end: number): this {
    const count = (end - start) / CELL;
    if (count > this.numbers.length) this.numbers = new Float64Array(2 * count);
    const { numbers } = this;
    for (let index = 0; index < count; index++) numbers[index] = view.getFloat64(start + index * CELL, true);
    return this.span(0, count);
  }
}
