// A run from files to a directory or a stream of bytes: what `runJob` and the command line both do.

import { resolve } from 'node:path';
import { UsageError } from '../errors.js';
import type { Block, Layout } from '../formats/block.js';
import { Framing } from '../formats/framing.js';
import { checkOutputOptions, type OutputOptions, type OutputSpec, outputSpec } from '../formats/output-spec.js';
import type { Output } from '../formats/sinks.js';
import { outputNames } from '../stages/format.js';
import type { Scope } from '../stages/scope.js';
import { type Source, splitting } from '../stages/split.js';
import { bookOutput, statsOf } from './books.js';
import { blockSizeFor, Crew } from './crew.js';
import type { Destination } from './destination.js';
import { OutputDirectory } from './directory-output.js';
import { Engine } from './engine.js';
import { type EngineState, freshState, resumedState } from './engine-state.js';
import { fingerprintOf } from './fingerprint.js';
import { fileSources, type InputFile, listFiles, totalSize } from './inputs.js';
import { Journal, sweepKept } from './journal.js';
import type { LoadedJob } from './load-job.js';
import { Meter } from './meter.js';
import type { RunJobOptions } from './options.js';
import { checkSideOutputs } from './output-checks.js';
import type { PartStyle, Parts } from './part-files.js';
import type { Plan } from './plan.js';
import { keepRejects, preparePlan } from './prepare.js';
import { openScratch } from './scratch-space.js';
import { checkSettings } from './settings.js';
import { sidePathsOf } from './side-inputs.js';
import type { Stats } from './stats.js';
import { type Outlet, streamOutput } from './stream-output.js';

/** Puts something before or after the engine, as child commands do. */
export interface Wrapping {
  /** The sources that it gives are UTF-8, whatever the run's own are. */
  sources?(sources: Source[], plan: Plan): Source[];
  outputs(outputs: AsyncIterable<Output>, state: EngineState, plan: Plan): AsyncIterable<Output>;
}

export interface BatchRequest {
  loaded: LoadedJob;
  options: Omit<RunJobOptions, 'inputs' | 'output'>;
  files: InputFile[];
  sidePaths: Record<string, string[]>;
  /** A directory, or what takes the bytes. */
  output: string | Outlet;
  /** A header to be written as it is. */
  title?: string | undefined;
  /** Where the caller will write the stats. */
  statsFile?: string | undefined;
  /** For the command line: what to call standard input, and whether the job's logging goes to stderr. */
  isCommand?: boolean;
  wrapping?: Wrapping;
}

function openDirectory(
  { options, files, sidePaths, output, statsFile, loaded }: BatchRequest,
  scope: Scope,
): OutputDirectory | undefined {
  const { overwrite = false, resume = false, rejects, partitionFile, savePartitionFile } = options;
  const sides = listFiles(Object.values({ ...sidePathsOf(options.sideInputs), ...sidePaths }));
  const inputs = [
    ...[...files, ...sides].map(({ path }) => path),
    ...(loaded.source?.file ? [loaded.source.file] : []),
  ];
  const directory =
    typeof output === 'string' ? new OutputDirectory(output, { overwrite, resume, inputs }, scope) : undefined;
  const needsDirectory = { '--overwrite': overwrite, '--output-by': options.outputBy?.length };
  for (const [flag, isGiven] of Object.entries(needsDirectory))
    if (isGiven && !directory) throw new UsageError(`${flag} needs --output`);
  checkSideOutputs(
    { '--rejects': rejects, '--stats': statsFile },
    partitionFile ? [...inputs, partitionFile] : inputs,
    directory?.target,
  );
  checkSideOutputs({ '--save-partition-file': savePartitionFile }, inputs, directory?.target);
  return directory;
}

/** Refuses what may not be written, and finds any work that an earlier run kept. */
function openOutput(
  request: BatchRequest,
  plan: Plan,
  outputOptions: OutputOptions,
  scope: Scope,
): { directory: OutputDirectory | undefined; journal: Journal | undefined } {
  const { resume, gzip = false, rejects, onNotice } = request.options;
  const { tmpDir, badRecords } = plan.settings;
  if (resume && typeof request.output !== 'string') throw new UsageError('--resume needs --output');
  const shape = { ...outputOptions, outputBy: outputOptions.outputBy ?? [] };
  const fingerprint = resume && fingerprintOf(plan, request.files, [shape, gzip, rejects && resolve(rejects)]);
  const directory = openDirectory(request, scope);
  const journal = fingerprint
    ? new Journal(directory!, { fingerprint, tmpDir, rejects, mostBadRecords: badRecords.most, onNotice }, scope)
    : undefined;
  if (!journal) sweepKept(tmpDir);
  return { directory, journal };
}

function blocksOf(sources: Source[], plan: Plan, wrapping: Wrapping | undefined, size: number): AsyncIterable<Block> {
  const { split } = plan.settings;
  const formats = plan.job.steps[0]!.inputs.map(({ format }) => format);
  const wrapped = wrapping?.sources?.(sources, plan);
  return splitting(wrapped ?? sources, formats, wrapped ? { ...split, encoding: undefined } : split, size);
}

export async function runBatch(request: BatchRequest, scope: Scope): Promise<Stats> {
  const { loaded, options, files, output, wrapping } = request;
  const { gzip = false } = options;
  const settings = checkSettings(options);
  const outputOptions: OutputOptions = checkOutputOptions(options);
  const lastStep = loaded.job.steps.at(-1)!;
  const specFor = (layout: Layout | undefined): OutputSpec => outputSpec(lastStep.output, outputOptions, layout);
  specFor(undefined);

  const plan = await preparePlan(loaded, settings, options, request.sidePaths, scope);
  const { directory, journal } = openOutput(request, plan, outputOptions, scope);

  const size = totalSize(files);
  const fresh = freshState(plan, blockSizeFor(plan, size), files.length);
  const state = journal?.kept ? resumedState(fresh, journal.kept.engine) : fresh;
  const parts: Parts = journal?.kept?.parts ?? new Map();
  const rejects = keepRejects(plan, options.rejects, journal?.kept?.rejectsSize ?? 0, scope);
  const meter = new Meter(plan.steps.length, options.onProgress, request.isCommand ? 0 : undefined);
  for (const { tallies } of state.books.steps) meter.addSpills(tallies.counters.get('spilledRuns') ?? 0);
  const newFraming = (): Framing => new Framing(specFor(state.layout), outputNames(lastStep), request.title);
  const style: PartStyle = {
    kind: lastStep.reducers === 0 ? 'm' : 'r',
    hasFolders: !!outputOptions.outputBy?.length,
    gzip,
  };
  const destination: Destination =
    directory?.open(style, newFraming, parts, meter) ?? (await streamOutput(output as Outlet, newFraming, gzip, scope));

  const checkpoint =
    journal &&
    ((): void => {
      destination.sync?.();
      journal.save({ engine: state, parts, rejectsSize: rejects?.sync() ?? 0 });
    });
  const space = journal?.space ?? openScratch(settings.tmpDir, scope);
  const engine = new Engine({
    plan,
    state,
    meter,
    specFor,
    crew: new Crew(plan, space, scope, { keepsRunsOnDisk: !!journal, isCommand: request.isCommand }),
    unnamed: request.isCommand ? 'stdin' : undefined,
    savePartitionFile: options.savePartitionFile,
    checkpoint,
  });
  const blocks = blocksOf(fileSources(files, scope, meter.advance), plan, wrapping, state.blockSize);
  const outputs = engine.run(blocks, size);
  try {
    for await (const piece of wrapping?.outputs(outputs, state, plan) ?? outputs) {
      bookOutput(state.books, piece);
      await destination.write(piece);
    }
  } catch (error) {
    journal?.onFailure(error);
    throw error;
  }
  rejects?.close();
  await destination.finish(state.books.partitions.length, checkpoint);
  return statsOf(state.books, meter.finish());
}
