import { Reader } from '../bytes/reader.js';
import type { FormatOptions } from '../formats/format.js';
import { type Context, TaskContext } from '../job/context.js';
import { Fold, type Folding, type NewBag } from '../job/folds/fold.js';
import { canBePacked, ignoresOrder, type PackStep, packStepOf } from '../job/folds/packs.js';
import { sourceOf } from '../job/folds/source.js';
import type { TotalsPlan } from '../job/folds/totals-plan.js';
import { needsOwnFold, planTotals, readTotals } from '../job/folds/totals-plan.js';
import type { Step } from '../job/job.js';
import type { JobStates } from '../job/job-states.js';
import { KeyOrder } from '../job/key-order.js';
import type { SideData } from '../job/lookup.js';
import { openSides } from '../job/lookup.js';
import type { Partitioning } from '../job/partitioners.js';
import { TOTALS } from '../kernels/layouts.js';
import type { Budget } from '../sort/budget.js';
import type { SortTools } from '../sort/merge.js';
import type { Run, RunStore } from '../sort/run-store.js';
import { BagPool, SortedBag } from './reduce/bag.js';
import { Workspace } from './workspace.js';

/** What a run has settled about one step. Plain data, because it travels to workers. */
export interface StepSettings {
  partitioning: Partitioning;
  params: Context['params'];
  side: SideData;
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
  private readonly totalsPlans = new Map<Folding, TotalsPlan | undefined>();
  private readonly newBag: NewBag;
  private boundPackStep: PackStep | undefined;
  private workspace: Workspace | undefined;

  constructor(
    readonly step: Step,
    readonly settings: StepSettings,
    store: RunStore,
    readonly states: JobStates,
  ) {
    this.context = new TaskContext(settings.params, openSides(step, settings.side), states.of);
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
    const bags = new BagPool(this.diskTools, this.countRun);
    this.newBag = (type, last) => new SortedBag(bags, type, last);
  }

  /** To be awaited before any of the job's functions is called. */
  async setUp(): Promise<void> {
    await this.states.open(this.step, this.context);
    this.context.state = this.states.of(this.step.hooks.at(-1)!);
  }

  /** Undefined for what is not a fold. It is bound once, because V8 optimises a closure best while it is the only one. */
  folding(fold: unknown): Folding | undefined {
    if (!(fold instanceof Fold)) return undefined;
    if (!this.foldings.has(fold)) this.foldings.set(fold, fold.bind(sourceOf(this.step.value), this.newBag));
    return this.foldings.get(fold);
  }

  /** Undefined unless the job's `reduce` is a fold that cannot combine its values, and can take them in packs. */
  packStep(): PackStep | undefined {
    const { combine, reduce, value } = this.step;
    const folding = this.folding(reduce);
    if (combine || !folding || folding.partials || !ignoresOrder(folding) || !canBePacked(value)) return undefined;
    this.boundPackStep ??= packStepOf(value, (source) => (reduce as Fold).bind(source, this.newBag));
    return this.boundPackStep;
  }

  /** Undefined for what is not a fold that can work from totals. */
  totalsPlan(fold: unknown): TotalsPlan | undefined {
    const folding = this.folding(fold);
    if (folding && !this.totalsPlans.has(folding)) {
      const plan = planTotals(this.step.value, folding, this.step.hasFewDecimals);
      // A `combine` has to give whole values, for a `reduce` that may be another.
      this.totalsPlans.set(folding, this.step.combine && plan && needsOwnFold(plan) ? undefined : plan);
    }
    return folding && this.totalsPlans.get(folding);
  }

  /** Reads the value of a record that the combiner has flagged as a state of the job's `reduce`. */
  stateReader(): (flags: number, from: Reader) => unknown {
    const [partials, plan] = [this.folding(this.step.reduce)?.partials, this.totalsPlan(this.step.reduce)];
    return (flags, from) => (flags & TOTALS ? readTotals(plan!, from) : partials!.read(from));
  }

  /** The heap that the map and combine stages share. Each call must be matched by its `release`. */
  acquireWorkspace(): Workspace {
    if (!this.workspace?.isInUse) this.workspace = new Workspace(this);
    return this.workspace.acquire();
  }

  readonly countRun = (run: Run): void => {
    if (typeof run.place !== 'string') return;
    this.context.record('spilledRuns', 1);
    this.context.record('spilledBytes', run.end);
  };
}
