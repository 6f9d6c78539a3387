// Each stage by itself, for a pipeline that the user composes. Give every stage the same job and the same options.

import type { Transform } from 'node:stream';
import { asBuffer, recycle } from '../bytes/pool.js';
import { jobFailure, show, UsageError } from '../errors.js';
import { fromChunks } from '../formats/byte-source.js';
import { Framing } from '../formats/framing.js';
import { checkOutputOptions, type OutputOptions, outputSpec } from '../formats/output-spec.js';
import type { Output } from '../formats/sinks.js';
import { asJob, Job } from '../job/job.js';
import { openBooks, statsOf } from '../run/books.js';
import type { StageOptions } from '../run/options.js';
import { stepSettings } from '../run/plan.js';
import { openScratch } from '../run/scratch-space.js';
import { checkSettings, type Settings } from '../run/settings.js';
import { readSideInputs, sidePathsOf } from '../run/side-inputs.js';
import type { Counters } from '../run/stats.js';
import { divideMemory } from '../sort/budget.js';
import { clearRegion, RunStore } from '../sort/run-store.js';
import { combining } from '../stages/combine.js';
import { outputNames, sinkOf } from '../stages/format.js';
import { grouping } from '../stages/group.js';
import { GroupTracker } from '../stages/group-tracker.js';
import { StepKit } from '../stages/kit.js';
import { Ledger, type LedgerState } from '../stages/ledger.js';
import { mapping, unsampled } from '../stages/map.js';
import { decodingPairs, encodingPairs, type Pair } from '../stages/pairs.js';
import { partitioning } from '../stages/partition.js';
import { reducing } from '../stages/reduce.js';
import { sorting } from '../stages/sort.js';
import { splitting } from '../stages/split.js';
import { Stage, type StageShape } from '../stages/stage.js';
import { batchesFor, blocksOf, objectsFor, SplitBlock } from './chunks.js';

export interface StageStream extends Transform {
  /** What this stage counted. Set before it ends. */
  counters: Counters | undefined;
}

interface Surroundings {
  kit: StepKit;
  settings: Settings;
  ledger: LedgerState;
}

interface StageKind<In> extends Pick<StageShape, 'takes' | 'gives' | 'adviceForObjects'> {
  /** Whether it calls any of the job's functions, which may use side inputs. */
  callsJob: boolean;
  keepsRuns?: boolean;
  work(input: AsyncIterable<In>, surroundings: Surroundings): AsyncIterable<unknown>;
}

function jobOf(given: unknown): Job {
  if (typeof given !== 'string' && !(given instanceof URL)) return asJob(given);
  throw new UsageError('a stage takes the job itself; import it, or give its URL to mapReduce');
}

function stageOf<In>(
  given: Job,
  options: StageOptions,
  { work, callsJob, keepsRuns, ...shape }: StageKind<In>,
): StageStream {
  const job = jobOf(given);
  if (job.steps.length > 1 || job.steps[0]!.inputs.length > 1) {
    throw new UsageError('a stage takes a job of one step and one input; run others with mapReduce');
  }
  const settings = checkSettings(options);
  const budget = divideMemory(settings.memory, 1);
  stepSettings(job, settings, budget, []);
  const stage = new Stage<In>(
    async function* (input, scope) {
      const given = { paths: sidePathsOf(options.sideInputs), rows: options.sideInputs };
      const sides = callsJob ? await readSideInputs(job, given, settings, scope) : [];
      const region = keepsRuns ? { memory: new SharedArrayBuffer(budget.runs), start: 0, end: budget.runs } : undefined;
      if (region) clearRegion(region);
      const store = new RunStore(openScratch(settings.tmpDir, scope).scratch, region, settings.compressSpills);
      const kit = new StepKit(job.steps[0]!, stepSettings(job, settings, budget, sides)[0]!, store);
      const books = openBooks(1, 0);
      yield* work(input, { kit, settings, ledger: books.steps[0]!.ledger });
      books.steps[0]!.tallies = kit.context.takeTallies();
      stream.counters = statsOf(books, { map: 0, merge: 0, reduce: 0, commit: 0, total: 0 }).counters;
    },
    { ...shape, gather: budget.batch / 4, signal: options.signal },
  );
  const stream: StageStream = Object.assign(stage, { counters: undefined });
  return stream;
}

/** Bytes in, blocks of whole records out. */
export function splitStage(job: Job, options: StageOptions = {}): StageStream {
  return stageOf<Buffer>(job, options, {
    takes: 'bytes',
    adviceForObjects: 'write objects to mapStage',
    callsJob: false,
    async *work(chunks, { kit, settings }) {
      const source = { input: 0, file: undefined, open: async () => fromChunks(chunks) };
      for await (const block of splitting([source], [kit.step.inputs[0]!.format], settings.split, kit.budget.block))
        yield new SplitBlock(block);
    },
  });
}

/** Blocks or rows in, batches out. For a map-only job, records out. */
export function mapStage(job: Job, options: StageOptions = {}): StageStream {
  const isMapOnly = jobOf(job).steps[0]!.reducers === 0;
  return stageOf<unknown[]>(job, options, {
    takes: 'objects',
    gives: isMapOnly ? 'records' : 'parcels',
    callsJob: true,
    async *work(arrays, { kit, settings, ledger: state }) {
      const ledger = new Ledger(settings.badRecords, state, undefined);
      const listener = { sink: isMapOnly ? sinkOf(kit, undefined) : undefined, onReport: ledger.enter.bind(ledger) };
      for await (const item of mapping(kit, unsampled(blocksOf(arrays)), listener))
        yield 'spans' in item ? item.objects : item;
    },
  });
}

/** Combines pairs with equal keys, if the job can. */
export function combineStage(job: Job, options: StageOptions = {}): StageStream {
  return stageOf(job, options, {
    callsJob: true,
    work: (chunks, { kit }) => combining(kit, batchesFor('combineStage', chunks)),
  });
}

/** Gives each pair its partition. */
export function partitionStage(job: Job, options: StageOptions = {}): StageStream {
  return stageOf(job, options, {
    callsJob: true,
    work: (chunks, { kit }) => partitioning(kit, batchesFor('partitionStage', chunks)),
  });
}

/** Sorts by partition and key, on disk past the budget. Pairs that have no partition yet get one. */
export function sortStage(job: Job, options: StageOptions = {}): StageStream {
  return stageOf(job, options, {
    callsJob: true,
    keepsRuns: true,
    work: (chunks, { kit }) => sorting(kit, partitioning(kit, batchesFor('sortStage', chunks))),
  });
}

/** Sorted batches in, groups out. */
export function groupStage(job: Job, options: StageOptions = {}): StageStream {
  return stageOf(job, options, {
    callsJob: true,
    work: (chunks, { kit }) => grouping(kit, batchesFor('groupStage', chunks)),
  });
}

/** Groups in, records out. */
export function reduceStage(job: Job, options: StageOptions = {}): StageStream {
  return stageOf(job, options, {
    gives: 'records',
    callsJob: true,
    async *work(chunks, { kit }) {
      const tracker = new GroupTracker(kit, undefined);
      const groups = grouping(kit, batchesFor('reduceStage', chunks));
      for await (const output of reducing(kit, groups, sinkOf(kit, undefined), tracker)) yield output.objects;
      tracker.finish();
    },
  });
}

/** Records in, the bytes that the command line would print out. */
export function formatStage(job: Job, options: StageOptions & Omit<OutputOptions, 'outputBy'> = {}): StageStream {
  const last = jobOf(job).steps.at(-1)!;
  const spec = outputSpec(last.output, { ...checkOutputOptions(options), outputBy: [] }, undefined);
  return stageOf<unknown[]>(new Job([{ ...last, inputs: last.inputs.slice(0, 1) }]), options, {
    takes: 'objects',
    gives: 'bytes',
    callsJob: false,
    async *work(arrays, { kit }) {
      const [sink, framing] = [sinkOf(kit, spec), new Framing(spec, outputNames(last))];
      for await (const records of objectsFor('formatStage takes records, as reduceStage gives them', arrays)) {
        for (const record of records) {
          try {
            sink.write(record);
          } catch (error) {
            throw jobFailure(`cannot write the record ${show(record)}`, error);
          }
        }
        const { bytes, names }: Output = sink.take()!;
        const framed = Buffer.concat(framing.around(asBuffer(bytes!), names));
        recycle(bytes!.buffer);
        yield framed;
      }
      const closing = framing.closing();
      if (closing.length > 0) yield closing;
    },
  });
}

/** Batches in, `{ key, value }` out. */
export function toPairs(job: Job, options: StageOptions = {}): StageStream {
  return stageOf(job, options, {
    gives: 'records',
    callsJob: false,
    work: (chunks, { kit }) => decodingPairs(kit, batchesFor('toPairs', chunks)),
  });
}

/** `{ key, value }` in, batches out. */
export function fromPairs(job: Job, options: StageOptions = {}): StageStream {
  return stageOf<Pair[]>(job, options, {
    takes: 'objects',
    callsJob: false,
    work: (arrays, { kit }) => encodingPairs(kit, objectsFor('fromPairs takes { key, value }', arrays)),
  });
}
