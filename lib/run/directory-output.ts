import { fileFailure } from '../errors.js';
import type { Output } from '../formats/sinks.js';
import type { Scope } from '../stages/scope.js';
import type { Destination, NewFraming } from './destination.js';
import type { Meter } from './meter.js';
import { checkOutputDirectory, truePath } from './output-checks.js';
import { PartFiles, type PartSizes, type PartStyle } from './part-files.js';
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

  /** `sizes` has the files that are there already, and follows what is written. */
  open(style: PartStyle, newFraming: NewFraming, sizes: PartSizes, meter: Meter): Destination {
    const { staging } = this;
    const files = new PartFiles(staging.parts, style, newFraming, sizes);
    return {
      write: (output: Output) =>
        this.writing(() => {
          staging.make();
          files.write(output);
        }),
      finish: async (parts) => {
        try {
          meter.begin(
            'commit',
            [...sizes.values()].reduce((total, size) => total + size, 0),
          );
          staging.make();
          await files.seal(parts, meter.advance);
          this.commit();
        } catch (error) {
          throw fileFailure(`write ${this.shown}`, error);
        }
      },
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
