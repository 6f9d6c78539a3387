// Synchronous file operations that several parts of a run need.

import { isUtf8 } from 'node:buffer';
import { closeSync, readSync, rmSync, writeSync } from 'node:fs';

const SWEEP_ATTEMPTS = 10;

/** Failing to remove what is no longer anyone's must not fail a run. */
export function sweep(path: string): void {
  // `rmSync` lists a directory once, so it fails if another thread has just added a file.
  for (let attempt = 0; attempt < SWEEP_ATTEMPTS; attempt++) {
    try {
      rmSync(path, { recursive: true, force: true });
      return;
    } catch {
      // After the last attempt, a later run tries again.
    }
  }
}

/** Undefined if the work fails, for whatever reason. */
export function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Whether a file is this user's. Where the system has no user ids, every file is. */
export function isOwn({ uid }: { uid: number }): boolean {
  return uid === (process.getuid?.() ?? uid);
}

export function writeFully(descriptor: number, bytes: Uint8Array): void {
  for (let at = 0; at < bytes.length; ) at += writeSync(descriptor, bytes, at);
}

export function withDescriptor<T>(descriptor: number, work: (descriptor: number) => T): T {
  try {
    return work(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** For a descriptor that is to stay open only if `work` succeeds. */
export function closingOnFailure<T>(descriptor: number, work: () => T): T {
  try {
    return work();
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}

/** Fills `into` from `position` on. Gives false if the file ends first. */
export function readFully(descriptor: number, into: Uint8Array, position: number): boolean {
  for (let at = 0; at < into.length; ) {
    const count = readSync(descriptor, into, at, into.length - at, position + at);
    if (count === 0) return false;
    at += count;
  }
  return true;
}

/** A name's bytes that are not UTF-8 are held as the lone surrogates U+DC80 to U+DCFF, as Python holds them. */
export function nameOf(bytes: Buffer): string {
  return isUtf8(bytes)
    ? bytes.toString()
    : Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : 0xdc00 + byte)).join('');
}

/** What to give the file system for a path that may hold such a name. */
export function nativePath(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  return Buffer.concat(
    [...path].map((character) =>
      character.isWellFormed() ? Buffer.from(character) : Buffer.of(character.charCodeAt(0) & 0xff),
    ),
  );
}
