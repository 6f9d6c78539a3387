import { closeSync, fchmodSync, fsyncSync, openSync, renameSync, type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Destination } from '../stages/sink.js';
import { fileFailure, UsageError } from '../support/errors.js';
import { writeFully } from '../support/files.js';
import { option, optionName } from '../support/option-names.js';
import type { Scope } from '../support/scope.js';
import { truePath } from './output-checks.js';
import { Staging } from './staging.js';
import type { ByteWriter } from './stream-output.js';
import { syncDirectory } from './syncer.js';

/** One output file, which appears whole or not at all. One that may not be written is refused at once. */
export class OutputFile {
  private readonly target: string;
  readonly staging: Staging;

  constructor(
    private readonly shown: string,
    private readonly overwrite: boolean,
    private readonly scope: Scope,
  ) {
    this.target = truePath(shown);
    this.oldFile();
    this.staging = this.writing(() => new Staging(this.target, shown, false, scope));
    this.writing(() => this.staging.checkWritable());
  }

  /** `destinationOf` puts records into a stream of bytes. */
  async open(destinationOf: (write: ByteWriter) => Promise<Destination>): Promise<Destination> {
    const { staging, scope, target } = this;
    const path = join(staging.parts, 'file');
    this.writing(() => staging.make());
    const descriptor = this.writing(() => openSync(path, 'w'));
    let isOpen = true;
    const close = (): void => {
      if (!isOpen) return;
      isOpen = false;
      closeSync(descriptor);
    };
    scope.defer(close);
    const write = (bytes: Buffer): void => {
      scope.check();
      this.writing(() => writeFully(descriptor, bytes));
    };
    const stream = await destinationOf(write);
    const commit = (): void => {
      const old = this.oldFile();
      if (old) fchmodSync(descriptor, old.mode & 0o777);
      fsyncSync(descriptor);
      close();
      renameSync(path, target);
    };
    return {
      write: stream.write,
      finish: async () => {
        await stream.finish();
        scope.check();
        this.writing(commit);
        // Unlike an old directory, an old file cannot be put back.
        this.writing(() => syncDirectory(dirname(target)), 'The output was committed all the same');
      },
    };
  }

  /** Throws if something is there that may not be replaced. */
  private oldFile(): Stats | undefined {
    const stats = this.writing(() => statSync(this.target, { throwIfNoEntry: false }));
    const start = `${optionName('outputFile')}: ${this.shown}`;
    if (stats && !stats.isFile()) throw new UsageError(`${start} exists, and is not a regular file`);
    if (stats && !this.overwrite)
      throw new UsageError(`${start} exists already; add ${option('overwrite')} to replace it`);
    return stats;
  }

  private writing<T>(work: () => T, advice = ''): T {
    try {
      return work();
    } catch (error) {
      throw fileFailure(`write ${this.shown}`, error, advice);
    }
  }
}
