import { MB } from './size.js';

/** Whatever the budget, a record of up to this size is not large. */
export const NEVER_LARGE = MB;

/**
 * A record is copied a few times on its way through a task. For a large one that is more than a thread's share of
 * memory, so the threads of a run take turns with those.
 */
export interface LargeRecords {
  /** A record of more than this many bytes is large. */
  readonly threshold: number;
  /** To be awaited before a large record is read. It resolves once all earlier ones have been let go. */
  admit(): Promise<void>;
  /** Hears the size of the record that was admitted. */
  count(size: number): void;
}
