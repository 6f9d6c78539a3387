import { fileFailure } from '../errors.js';
import type { Output } from '../formats/sinks.js';
import type { Scope } from '../stages/scope.js';
import type { Destination, NewFraming } from './destination.js';
import type { Meter } from './meter.js';
import { checkOutputDirectory, truePath } from './output-checks.js';
import { PartFiles, type PartStyle, type Parts } from './part-files.js';
import { Staging } from './staging.js';

export interface DirectoryOptions {
  overwrite: boolean;
  resume: boolean;
  /** The files that the run reads. */
  inputs: readonly string[];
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
    this.staging = this.writing(() => new Staging(this.target, shown, options.resume, scope));
    this.hasOldResult();
    this.writing(() => this.staging.checkWritable());
  }

  /** `parts` has the files that are there already, and follows what is written. */
  open(style: PartStyle, newFraming: NewFraming, parts: Parts, meter: Meter): Destination {
    const { staging, scope } = this;
    const files = new PartFiles(staging.parts, style, newFraming, parts);
    const stopper = new AbortController();
    scope.defer(() => stopper.abort());
    const fail = (error: unknown): never => {
      throw fileFailure(`write ${this.shown}`, error);
    };
    const write = async (output: Output): Promise<void> => {
      staging.make();
      await files.write(output);
    };
    const finish = async (count: number, checkpoint: (() => void) | undefined): Promise<void> => {
      meter.begin('commit', files.unsealedSize);
      staging.make();
      await files.seal(count, { advance: meter.advance, checkpoint, signal: stopper.signal });
      this.commit();
    };
    return {
      write: (output) => write(output).catch(fail),
      sync: () => this.writing(() => files.syncer.syncAll()),
      finish: (count, checkpoint) => finish(count, checkpoint).catch(fail),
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
