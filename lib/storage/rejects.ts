import { closeSync, fstatSync, fsyncSync, ftruncateSync, openSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { KB } from '../bytes/size.js';
import { type DataError, fileFailure } from '../support/errors.js';
import { readFully, withDescriptor, writeFully } from '../support/files.js';
import type { Scope } from '../support/scope.js';

const BUFFERED = 64 * KB;
const LONGEST_WAIT_MS = 50;

/** The front of the file, as a checkpoint knew it. */
export interface KeptRejects {
  size: number;
  crc: number;
}

export const NO_REJECTS: KeptRejects = { size: 0, crc: 0 };

/** Another run may have written the file since. */
export function stillHolds(path: string, kept: KeptRejects): boolean {
  return withDescriptor(openSync(path, 'r'), (descriptor) => {
    const buffer = Buffer.allocUnsafe(BUFFERED);
    let crc = 0;
    for (let at = 0; at < kept.size; at += BUFFERED) {
      const part = buffer.subarray(0, kept.size - at);
      if (!readFully(descriptor, part, at)) return false;
      crc = crc32(part, crc);
    }
    return crc === kept.crc;
  });
}

/** Keeps bad records, each as a line of JSON. What was kept stays even if the run fails. */
export class Rejects {
  private readonly descriptor: number;
  private readonly isFile: boolean;
  private pending = '';
  private isOpen = true;
  private syncedSize = 0;
  /** Of a write that a timer began. */
  private failure: unknown;

  /** What is `written` already stays, for a resumed run. */
  constructor(
    private readonly path: string,
    private written: KeptRejects,
    scope: Scope,
  ) {
    this.descriptor = this.writing(() => openSync(path, 'a'));
    scope.defer(() => this.close());
    this.isFile = this.writing(() => fstatSync(this.descriptor).isFile());
    if (this.isFile) this.writing(() => ftruncateSync(this.descriptor, written.size));
  }

  add({ file, line, column, reason, text }: DataError): void {
    // A run on a live pipe may go on for days, and its bad records are wanted now.
    if (this.pending === '') setTimeout(() => this.flushQuietly(), LONGEST_WAIT_MS).unref();
    this.pending += `${JSON.stringify({ file: file ?? '-', line, column, reason, text })}\n`;
    if (this.pending.length >= BUFFERED) this.flush();
  }

  /** Has it all reach the disk, and gives what a resumed run must find. */
  sync(): KeptRejects {
    this.flush();
    if (!this.isFile) return NO_REJECTS;
    if (this.isOpen && this.written.size > this.syncedSize) this.writing(() => fsyncSync(this.descriptor));
    this.syncedSize = this.written.size;
    return this.written;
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
    if (bytes.length > 0)
      this.written = { size: this.written.size + bytes.length, crc: crc32(bytes, this.written.crc) };
  }

  private writing<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw fileFailure(`write ${this.path}`, error);
    }
  }
}
