import type { Output } from '../formats/output/output-buffer.js';
import type { Destination, NewFraming } from '../stages/sink.js';
import { fileFailure } from '../support/errors.js';
import type { Scope } from '../support/scope.js';
import { checkOutputDirectory, truePath } from './output-checks.js';
import { PartFiles, type PartStyle, type Parts } from './part-files.js';
import { Staging } from './staging.js';

export interface DirectoryOptions {
  overwrite: boolean;
  resume: boolean;
  /** The files that the run reads. */
  inputs: readonly string[];
}

export interface CommitListener {
  /** Hears that the commit begins, and how many bytes it has to go through. */
  onCommit(bytes: number): void;
  advance(bytes: number): void;
  /** Called when the parts could be resumed from. */
  checkpoint: (() => void) | undefined;
}

/** An output directory, which appears whole or not at all. One that may not be written is refused at once. */
export class OutputDirectory {
  readonly target: string;
  readonly staging: Staging;

  constructor(
    private readonly shown: string,
    private readonly options: DirectoryOptions,
    private readonly scope: Scope,
  ) {
    this.target = truePath(shown);
    // Before anything is swept, so that a refused command leaves kept work alone. Staging may then restore an old result.
    this.hasOldResult();
    this.staging = this.writing(() => new Staging(this.target, shown, options.resume, scope));
    this.hasOldResult();
    this.writing(() => this.staging.checkWritable());
  }

  /** `parts` has the files that are there already, and follows what is written. */
  open(style: PartStyle, newFraming: NewFraming, parts: Parts, listener: CommitListener): Destination {
    const { staging, scope } = this;
    const stopper = new AbortController();
    const files = new PartFiles(staging.parts, style, newFraming, parts, stopper.signal);
    scope.defer(() => stopper.abort());
    const fail = (error: unknown): never => {
      throw fileFailure(`write ${this.shown}`, error);
    };
    const write = async (output: Output): Promise<void> => {
      staging.make();
      await files.write(output);
    };
    const finish = async (): Promise<void> => {
      listener.onCommit(files.unsealedSize);
      staging.make();
      await files.seal(listener);
      this.commit();
    };
    return {
      write: (output) => write(output).catch(fail),
      sync: () => this.writing(() => files.syncer.syncAll()),
      finish: () => finish().catch(fail),
    };
  }

  /** Puts what is in the staging directory in place. */
  commit(): void {
    this.scope.check();
    this.writing(() => this.staging.commit(this.hasOldResult()));
  }

  writing<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw fileFailure(`write ${this.shown}`, error);
    }
  }

  private hasOldResult(): boolean {
    return checkOutputDirectory(this.target, this.shown, this.options.overwrite, this.options.inputs);
  }
}
