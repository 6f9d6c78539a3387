import { Reader } from '../bytes/reader.js';
import type { FormatOptions } from '../formats/format.js';
import { type Context, TaskContext } from '../job/context.js';
import { Fold, type Folding } from '../job/folds/fold.js';
import { sourceOf } from '../job/folds/source.js';
import type { Step } from '../job/job.js';
import { KeyOrder } from '../job/key-order.js';
import type { Partitioning } from '../job/partitioners.js';
import type { Budget } from '../sort/budget.js';
import type { SortTools } from '../sort/merge.js';
import type { Run, RunStore } from '../sort/run-store.js';
import type { AnyType } from '../types/type.js';
import { SortedBag } from './reduce/bag.js';

/** What a run has settled about one step. Plain data, because it travels to workers. */
export interface StepSettings {
  partitioning: Partitioning;
  params: Context['params'];
  side: unknown;
  budget: Budget;
  formatOptions: FormatOptions;
  combiner: boolean;
  seed: number;
  skipsBadRecords: boolean;
  /** The rows of a later step have no position that is the same under every budget. */
  isFirst: boolean;
}

/** What the stages of one step share within a thread. */
export class StepContext {
  readonly context: TaskContext;
  readonly order: KeyOrder;
  readonly budget: Budget;
  readonly tools: SortTools;
  /** For what a reducer sets aside, which is never worth the shared memory. */
  readonly diskTools: SortTools;
  private readonly foldings = new Map<Fold, Folding>();

  constructor(
    readonly step: Step,
    readonly settings: StepSettings,
    store: RunStore,
  ) {
    this.context = new TaskContext(settings.params, settings.side);
    this.order = new KeyOrder(step, this.context);
    this.budget = settings.budget;
    const { comparator } = this.order;
    this.tools = {
      store,
      budget: this.budget,
      order: comparator && {
        read: (bytes, start, end) => comparator.decode(Reader.over(bytes).span(start, end)),
        compare: comparator.compare,
      },
    };
    this.diskTools = { store: store.onDisk(), budget: this.budget };
  }

  /** Undefined for what is not a fold. It is bound once, because V8 optimises a closure best while it is the only one. */
  folding(fold: unknown): Folding | undefined {
    if (!(fold instanceof Fold)) return undefined;
    const newBag = (type: AnyType): SortedBag => new SortedBag(type, this.diskTools, this.countRun);
    if (!this.foldings.has(fold)) this.foldings.set(fold, fold.bind(sourceOf(this.step.value), newBag));
    return this.foldings.get(fold);
  }

  readonly countRun = (run: Run): void => {
    if (typeof run.place !== 'string') return;
    this.context.record('spilledRuns', 1);
    this.context.record('spilledBytes', run.end);
  };
}
