// What the `setup` functions of one run have made in one thread.

import { jobFailure, RunError } from '../support/errors.js';
import { orLate } from '../support/gate.js';
import { Scope } from '../support/scope.js';
import type { Context } from './context.js';
import type { Job, Step } from './job.js';

/** One job's pair of functions. A step has several where map-only jobs have become part of it. */
export interface Hooks {
  setup: ((context: Context) => unknown) | undefined;
  cleanup: ((state: unknown) => unknown) | undefined;
}

/** After a failure, a `setup` that is still at work is waited for this long. */
const SETUP_GRACE_MS = 5000;

export function hasCleanup(job: Job): boolean {
  return job.steps.some(({ hooks }) => hooks.some(({ cleanup }) => cleanup));
}

export class JobStates {
  private readonly states = new Map<Hooks, unknown>();
  private readonly settingUp = new Map<Hooks, Promise<void>>();
  private closing: Promise<void> | undefined;

  /** With `ended`, any thread can stop the calls of the job's functions in this one by setting it. */
  constructor(readonly ended?: Int32Array) {}

  readonly of = (hooks: Hooks): unknown => this.states.get(hooks);

  /** Each `setup` is called the first time only. */
  async open({ hooks: all }: Step, context: Context): Promise<void> {
    for (const hooks of all) {
      this.check();
      if (!this.settingUp.has(hooks)) this.settingUp.set(hooks, this.setUp(hooks, context));
      await this.settingUp.get(hooks);
    }
  }

  /** To be called before each call of the job's functions, so that none follows its `cleanup`. */
  check(): void {
    if (this.closing || this.ended?.[0]) throw new RunError('the run has ended');
  }

  /** Calls every `cleanup`, last first, and rejects with the first failure. */
  close(): Promise<void> {
    this.closing ??= this.cleanUpAll();
    return this.closing;
  }

  private async setUp(hooks: Hooks, context: Context): Promise<void> {
    try {
      this.states.set(hooks, await hooks.setup?.(context));
    } catch (error) {
      throw jobFailure('setup failed', error);
    }
  }

  private async cleanUpAll(): Promise<void> {
    const scope = new Scope();
    for (const [hooks, settingUp] of this.settingUp) {
      if (!hooks.cleanup) continue;
      scope.defer(async () => {
        const cleaning = settingUp.then(
          () => hooks.cleanup!(this.of(hooks)),
          () => {},
        );
        await (this.states.has(hooks) ? cleaning : orLate(cleaning, SETUP_GRACE_MS, true));
      });
    }
    await scope.close().catch((error) => Promise.reject(jobFailure('cleanup failed', error)));
  }
}
