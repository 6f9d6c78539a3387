import { recycle, takeCopy, viewOf } from '../bytes/pool.js';
import type { Writer } from '../bytes/writer.js';
import { recordEnd } from '../sort/record.js';
import { UsageError } from '../support/errors.js';
import { Loan } from '../support/loan.js';

/** Encoded pairs on their way between two stages. It is opaque, and only one stage can take it. */
export class Batch {
  private records: Buffer | undefined;
  /** @internal Zero from the merge, after which nothing needs it. */
  readonly count: number;
  /** @internal The input block that the pairs came from. */
  readonly block: number;
  /** @internal Past the combiner, or sorted. Its values may be a fold's states. */
  isCombined = false;
  /** @internal */
  isPartitioned = false;
  /** @internal */
  isGrouped = false;
  /** @internal Set where the merge has marked every group but the first: where the last one starts. */
  lastGroup: number | undefined = undefined;
  /** @internal Set where the records are still in their maker's heap. That stage waits until the batch is released. */
  readonly loan: Loan<Buffer> | undefined;

  /** @internal `records` is pooled, unless it is a loan. */
  constructor(records: Buffer | Loan<Buffer>, count: number, block: number) {
    this.loan = records instanceof Loan ? records : undefined;
    this.records = records instanceof Loan ? records.value : records;
    this.count = count;
    this.block = block;
  }

  /** @internal */
  get bytes(): Buffer {
    if (this.records) return this.records;
    throw new UsageError('a batch was given to two stages; use toPairs to share its pairs');
  }

  /** @internal */
  release(): void {
    if (this.loan) this.loan.giveBack();
    else recycle(this.bytes.buffer);
    this.records = undefined;
  }
}

/** Empties a writer that holds `count` records into batches of about `size` bytes. */
export function takeBatches(out: Writer, count: number, size: number, block: number): Generator<Batch> {
  const surrendered = out.surrender();
  if (surrendered) return batchesEndingIn(surrendered, count, size, block);
  const records = out.bytes.subarray(out.start, out.at);
  out.at = out.start;
  return batchesOf(records, count, size, block);
}

/** The last record, which may be large, stays in `bytes` and is a batch of its own. */
function* batchesEndingIn(bytes: Buffer, count: number, size: number, block: number): Generator<Batch> {
  const view = viewOf(bytes);
  let last = 0;
  for (let passed = 1; passed < count; passed++) last = recordEnd(view, last);
  yield* batchesOf(bytes.subarray(0, last), count - 1, size, block);
  yield new Batch(bytes.subarray(last), 1, block);
}

/** Each batch is a copy. */
export function* batchesOf(bytes: Buffer, count: number, size: number, block: number): Generator<Batch> {
  const [view, end] = [viewOf(bytes), bytes.length];
  let [start, rest] = [0, count];
  while (end - start > 2 * size) {
    let [cut, taken] = [start, 0];
    for (; cut - start < size; taken++) cut = recordEnd(view, cut);
    yield new Batch(takeCopy(bytes, start, cut), taken, block);
    [start, rest] = [cut, rest - taken];
  }
  if (rest > 0) yield new Batch(takeCopy(bytes, start, end), rest, block);
}
