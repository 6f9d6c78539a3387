import { closeSync, fstatSync, ftruncateSync, openSync } from 'node:fs';
import { KB } from '../bytes/size.js';
import { type DataError, fileFailure } from '../errors.js';
import { writeFully } from '../sort/scratch.js';
import type { Scope } from '../stages/scope.js';

const BUFFERED = 64 * KB;

/** Keeps bad records, each as a line of JSON. What was kept stays even if the run fails. */
export class Rejects {
  private readonly descriptor: number;
  private pending = '';

  /** The first `size` bytes of the file stay, for a resumed run. */
  constructor(
    private readonly path: string,
    private size: number,
    scope: Scope,
  ) {
    this.descriptor = this.writing(() => openSync(path, 'a'));
    scope.defer(() => this.writing(() => closeSync(this.descriptor)));
    scope.defer(() => this.flush());
    this.writing(() => fstatSync(this.descriptor).isFile() && ftruncateSync(this.descriptor, size));
  }

  add({ file, line, column, reason, text }: DataError): void {
    this.pending += `${JSON.stringify({ file: file ?? '-', line, column, reason, text })}\n`;
    if (this.pending.length >= BUFFERED) this.flush();
  }

  /** Gives the file's size. */
  flush(): number {
    const bytes = Buffer.from(this.pending);
    this.pending = '';
    this.writing(() => writeFully(this.descriptor, bytes));
    this.size += bytes.length;
    return this.size;
  }

  private writing<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw fileFailure(`write ${this.path}`, error);
    }
  }
}
