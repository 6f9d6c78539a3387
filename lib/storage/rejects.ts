import { closeSync, fstatSync, fsyncSync, ftruncateSync, openSync } from 'node:fs';
import { KB } from '../bytes/size.js';
import { type DataError, fileFailure } from '../support/errors.js';
import { writeFully } from '../support/files.js';
import type { Scope } from '../support/scope.js';

const BUFFERED = 64 * KB;
const LONGEST_WAIT_MS = 50;

/** Keeps bad records, each as a line of JSON. What was kept stays even if the run fails. */
export class Rejects {
  private readonly descriptor: number;
  private readonly isFile: boolean;
  private pending = '';
  private isOpen = true;
  private syncedSize = 0;
  /** Of a write that a timer began. */
  private failure: unknown;

  /** The first `size` bytes of the file stay, for a resumed run. */
  constructor(
    private readonly path: string,
    private size: number,
    scope: Scope,
  ) {
    this.descriptor = this.writing(() => openSync(path, 'a'));
    scope.defer(() => this.close());
    this.isFile = this.writing(() => fstatSync(this.descriptor).isFile());
    if (this.isFile) this.writing(() => ftruncateSync(this.descriptor, size));
  }

  add({ file, line, column, reason, text }: DataError): void {
    // A run on a live pipe may go on for days, and its bad records are wanted now.
    if (this.pending === '') setTimeout(() => this.flushQuietly(), LONGEST_WAIT_MS).unref();
    this.pending += `${JSON.stringify({ file: file ?? '-', line, column, reason, text })}\n`;
    if (this.pending.length >= BUFFERED) this.flush();
  }

  /** Has it all reach the disk, and gives the size that a resumed run must find. */
  sync(): number {
    this.flush();
    if (!this.isFile) return 0;
    if (this.isOpen && this.size > this.syncedSize) this.writing(() => fsyncSync(this.descriptor));
    this.syncedSize = this.size;
    return this.size;
  }

  close(): void {
    if (!this.isOpen) return;
    try {
      this.flush();
    } finally {
      this.isOpen = false;
      this.writing(() => closeSync(this.descriptor));
    }
  }

  private flushQuietly(): void {
    try {
      this.flush();
    } catch (error) {
      this.failure = error;
    }
  }

  private flush(): void {
    if (this.failure) throw this.failure;
    // A run that was aborted may yet get here, when the descriptor is some other file's.
    const bytes = Buffer.from(this.isOpen ? this.pending : '');
    this.pending = '';
    this.writing(() => writeFully(this.descriptor, bytes));
    this.size += bytes.length;
  }

  private writing<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw fileFailure(`write ${this.path}`, error);
    }
  }
}
