import { Writer } from '../../bytes/writer.js';
import { JobError } from '../../support/errors.js';
import type { OutputSpec } from './output-spec.js';
import { differentColumns } from './record-shape.js';
import { recordWriter } from './record-writers.js';

/** What surrounds the records of one file or stream: a byte order mark, a header, an array's brackets. */
export class Framing {
  private started = false;

  constructor(
    private readonly spec: OutputSpec,
    private names: readonly string[] | undefined,
  ) {}

  /** The pieces to write for some formatted records, whose columns have `names`. */
  around(records: Buffer, names: readonly string[] | undefined): Buffer[] {
    this.names ??= names;
    if (names && this.names && String(names) !== String(this.names))
      throw new JobError(differentColumns(this.names, names));
    if (this.started) return [records];
    this.started = true;
    return [this.opening(), this.spec.format === 'json' ? records.subarray(1) : records];
  }

  /** The last piece, which for an empty output includes the first. */
  closing(): Buffer {
    const end = this.spec.format === 'json' ? `${this.started ? '\n' : ''}]\n` : '';
    return Buffer.concat([this.started ? Buffer.alloc(0) : this.opening(), Buffer.from(end)]);
  }

  private opening(): Buffer {
    const { spec, names } = this;
    const out = new Writer();
    if (spec.format === 'json') out.string('[');
    if (spec.format === 'excel-csv') out.string('\uFEFF');
    if (spec.title !== undefined) out.string(`${spec.title}\n`);
    else if (spec.header && names?.length) recordWriter(out, spec).write(names);
    return out.bytes.subarray(0, out.at);
  }
}
