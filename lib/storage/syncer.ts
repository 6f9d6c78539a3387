// Has written files reach the disk.

import { fsyncSync, openSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { MB } from '../bytes/size.js';
import { codeOf, DamageError, fileFailure } from '../support/errors.js';
import { withDescriptor } from '../support/files.js';

/** A sync cannot be interrupted, so no file is left to gather more than a disk writes in a moment. */
const MOST_UNSYNCED = 64 * MB;

/** Windows syncs only what is open for writing. */
export function syncPath(path: string): void {
  withDescriptor(openSync(path, 'r+'), fsyncSync);
}

/** Windows cannot open a directory so, and has no need to. */
export function syncDirectory(path: string): void {
  if (process.platform !== 'win32') withDescriptor(openSync(path, 'r'), fsyncSync);
}

/** A checkpoint may have been taken meanwhile, so after a failure no kept work can be trusted. */
async function syncAside(path: string): Promise<void> {
  try {
    const file = await open(path, 'r+');
    await file.sync().finally(() => file.close());
  } catch (error) {
    const { message } = fileFailure(`write ${path}`, error);
    throw Object.assign(new DamageError(message, { cause: error }), { code: codeOf(error) });
  }
}

export class Syncer {
  /** For each file that may not be on the disk whole, what it got since a sync last began. */
  private readonly unsynced = new Map<string, number>();
  /** The sync that is going on beside the run. */
  pending: Promise<void> = Promise.resolve();
  private failure: unknown;

  /** Files go by their names within `directory`, because 100,000 whole paths would take much memory. */
  constructor(private readonly directory: string) {}

  /** Waits only while the disk is behind. */
  async wrote(name: string, bytes: number): Promise<void> {
    const total = (this.unsynced.get(name) ?? 0) + bytes;
    this.unsynced.set(name, total < MOST_UNSYNCED ? total : 0);
    if (total < MOST_UNSYNCED) return;
    await this.pending;
    this.pending = syncAside(join(this.directory, name));
    this.pending.catch((error) => {
      this.failure = error;
    });
  }

  syncAll(): void {
    // The system reports a lost write once, so another sync would seem to succeed.
    if (this.failure) throw this.failure;
    for (const name of this.unsynced.keys()) syncPath(join(this.directory, name));
    this.unsynced.clear();
  }
}
