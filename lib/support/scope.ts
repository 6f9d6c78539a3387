import { RunError } from './errors.js';

type Cleanup = () => unknown;

/** What a piece of work holds, to be let go of however it ends, even while the work itself is stuck. */
export class Scope {
  private readonly cleanups: Cleanup[] = [];
  private closing: Promise<void> | undefined;

  /** Cleanups run last first. Once the scope is closed, this runs the cleanup at once and throws. */
  defer(cleanup: Cleanup): void {
    if (this.closing) Promise.resolve(cleanup()).catch(() => {});
    this.check();
    this.cleanups.push(cleanup);
  }

  /** Stops work that has outlived the scope. */
  check(): void {
    if (this.closing) throw new RunError('the run has ended');
  }

  /** Runs every cleanup, and rejects with the first failure among them. */
  close(): Promise<void> {
    this.closing ??= this.unwind();
    return this.closing;
  }

  private async unwind(): Promise<void> {
    const failures: unknown[] = [];
    for (const cleanup of this.cleanups.splice(0).reverse()) {
      try {
        await cleanup();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }
}

/** Does some work in a scope of its own. An abort rejects at once, after the cleanups. */
export async function scoped<T>(signal: AbortSignal | undefined, work: (scope: Scope) => Promise<T>): Promise<T> {
  signal?.throwIfAborted();
  const scope = new Scope();
  try {
    const result = await new Promise<T>((resolve, reject) => {
      const abort = (): void => reject(signal?.reason);
      signal?.addEventListener('abort', abort);
      scope.defer(() => signal?.removeEventListener('abort', abort));
      work(scope).then(resolve, reject);
    });
    await scope.close();
    return result;
  } catch (error) {
    await scope.close().catch(() => {});
    throw error;
  }
}
