// Each stage by itself, for a pipeline that the user composes. Give every stage the same job and the same options.

import type { StageOptions } from '../../engine/options.js';
import type { JobRun } from '../../engine/run.js';
import { fromChunks } from '../../formats/input/byte-source.js';
import type { Output } from '../../formats/output/output-buffer.js';
import type { OutputOptions } from '../../formats/output/output-spec.js';
import { checkStreamable, outputSpec } from '../../formats/output/output-spec.js';
import type { Job } from '../../job/job.js';
import type { Batch } from '../../stages/batch.js';
import { combineStage as combine } from '../../stages/combine/combine.js';
import { formatStage as format } from '../../stages/format.js';
import { groupStage as group } from '../../stages/group.js';
import { hostedStage } from '../../stages/host.js';
import { BadRecordTracker } from '../../stages/map/bad-record-tracker.js';
import { mapStage as map, unsampled } from '../../stages/map/map.js';
import { decodingPairs, encodingPairs } from '../../stages/pairs.js';
import { partitionStage as partition } from '../../stages/partition.js';
import { reduceStage as reduce } from '../../stages/reduce/reduce.js';
import { sortStage as sort } from '../../stages/sort.js';
import type { Source } from '../../stages/split.js';
import { splitStage as split } from '../../stages/split.js';
import { batchesFor, blocksOf, objectsFor, SPANS, SplitBlock } from './chunks.js';
import type { StageKind, StageStream } from './standalone.js';
import { checkStandalone, lastStepOf, standaloneStage } from './standalone.js';

function batchStage(
  name: string,
  job: Job,
  options: StageOptions,
  kind: Partial<StageKind> & Pick<StageKind, 'build'>,
): StageStream {
  const adaptInput = (chunks: AsyncIterable<unknown>): AsyncIterable<Batch> => batchesFor(name, chunks);
  return standaloneStage(checkStandalone(job, options), options, { callsJob: true, adaptInput, ...kind });
}

/** Bytes in, blocks of whole records out. */
export function splitStage(job: Job, options: StageOptions = {}): StageStream {
  const standalone = checkStandalone(job, options);
  return standaloneStage(standalone, options, {
    callsJob: false,
    shape: { takes: 'bytes', adviceForObjects: 'write objects to mapStage' },
    async *adaptInput(chunks): AsyncGenerator<Source> {
      yield { input: 0, file: undefined, open: async () => fromChunks(chunks) };
    },
    adaptOutput: (block) => new SplitBlock(block),
    build: (host) => split(host, standalone.settings.split, standalone.budget.block),
  });
}

/** Blocks or rows in, batches out. For a map-only job, records out. */
export function mapStage(job: Job, options: StageOptions = {}): StageStream {
  const standalone = checkStandalone(job, options);
  const trackerOf = ({ state }: JobRun): BadRecordTracker =>
    new BadRecordTracker(standalone.settings.badRecords, state.counts.steps[0]!.badRecordState, undefined);
  return standaloneStage(standalone, options, {
    callsJob: true,
    calls: ['inputs'],
    shape: { takes: 'objects', gives: standalone.job.steps[0]!.reducers === 0 ? 'records' : 'chunks' },
    adaptInput: (arrays) => unsampled(blocksOf(arrays)),
    adaptOutput: (item: Batch | Output) => ('spans' in item ? item.objects : item),
    build: (host, run) => map(host, { onReport: (report) => trackerOf(run()).enter(report) }),
  });
}

/** Combines pairs with equal keys, if the job can. */
export function combineStage(job: Job, options: StageOptions = {}): StageStream {
  return batchStage('combineStage', job, options, { calls: ['combine'], build: combine });
}

/** Gives each pair its partition. */
export function partitionStage(job: Job, options: StageOptions = {}): StageStream {
  return batchStage('partitionStage', job, options, { calls: ['partition'], build: partition });
}

/** Sorts by partition and key, on disk past the budget. Pairs that have no partition yet get one. */
export function sortStage(job: Job, options: StageOptions = {}): StageStream {
  return batchStage('sortStage', job, options, { calls: ['partition', 'compare'], build: sort });
}

/** Sorted batches in, groups out. */
export function groupStage(job: Job, options: StageOptions = {}): StageStream {
  return batchStage('groupStage', job, options, { calls: ['compare', 'sameGroup'], build: group });
}

/** Groups in, records out. */
export function reduceStage(job: Job, options: StageOptions = {}): StageStream {
  const stream = batchStage('reduceStage', job, options, {
    calls: ['reduce', 'compare', 'sameGroup'],
    shape: { gives: 'records' },
    adaptOutput({ spans, objects }: Output) {
      stream.emit(SPANS, spans);
      return objects;
    },
    build: (host) => reduce(host),
  });
  return Object.assign(stream, { [SPANS]: true });
}

/** Records in, the bytes that the command line would print out. */
export function formatStage(job: Job, options: StageOptions & Omit<OutputOptions, 'outputBy'> = {}): StageStream {
  const standalone = checkStandalone(lastStepOf(job), options);
  const {
    job: { steps },
    settings,
  } = standalone;
  const spec = checkStreamable(
    outputSpec(steps[0]!.output, { ...settings.output, outputBy: [] }, undefined),
    'formatStage',
  );
  return standaloneStage(standalone, options, {
    callsJob: false,
    shape: { takes: 'objects', gives: 'bytes' },
    adaptInput: (arrays) => objectsFor('formatStage takes records, as reduceStage gives them', arrays),
    build: (host) => format(host, spec),
  });
}

/** Batches in, `{ key, value }` out. */
export function toPairs(job: Job, options: StageOptions = {}): StageStream {
  return batchStage('toPairs', job, options, {
    callsJob: false,
    shape: { gives: 'records' },
    build: (host) => hostedStage(host, decodingPairs),
  });
}

/** `{ key, value }` in, batches out. */
export function fromPairs(job: Job, options: StageOptions = {}): StageStream {
  return standaloneStage(checkStandalone(job, options), options, {
    callsJob: false,
    shape: { takes: 'objects' },
    adaptInput: (arrays) => objectsFor('fromPairs takes { key, value }', arrays),
    build: (host) => hostedStage(host, encodingPairs),
  });
}
