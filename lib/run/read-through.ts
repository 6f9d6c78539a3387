import type { Format } from '../formats/format.js';
import type { OutputSpec } from '../formats/output-spec.js';
import type { Output } from '../formats/sinks.js';
import { defineJob } from '../job/job.js';
import { divideMemory } from '../sort/budget.js';
import { RunStore } from '../sort/run-store.js';
import { Scratch, scratchPlace } from '../sort/scratch.js';
import { sinkOf } from '../stages/format.js';
import { StepKit } from '../stages/kit.js';
import { Ledger, type LedgerState } from '../stages/ledger.js';
import { mapping, unsampled } from '../stages/map.js';
import { type Source, splitting } from '../stages/split.js';
import { stepSettings } from './plan.js';
import type { Settings } from './settings.js';

export interface Reading {
  ledger: LedgerState;
  unnamed: string;
  /** With none, the rows are objects. */
  spec?: OutputSpec;
}

/** Reads and checks an input's rows in this thread. Each comes as an array of one, because a record cannot be null. */
export function readThrough(
  format: Format,
  sources: Source[],
  settings: Settings,
  { ledger, unnamed, spec }: Reading,
): AsyncIterable<Output> {
  const job = defineJob({ input: format, reducers: 0, map: (row, emit) => emit([row]) });
  const budget = divideMemory(settings.memory, 4);
  const [own] = stepSettings(job, { ...settings, asked: {}, wantsTotalOrder: false }, budget, []);
  const kit = new StepKit(job.steps[0]!, own!, new RunStore(new Scratch(scratchPlace('')), undefined, false));
  const checker = new Ledger(settings.badRecords, ledger, unnamed);
  const blocks = unsampled(splitting(sources, [format], settings.split, budget.block));
  return mapping(kit, blocks, {
    sink: sinkOf(kit, spec),
    onReport: (report) => checker.enter(report),
  }) as AsyncIterable<Output>;
}
