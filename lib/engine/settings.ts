import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { KB, MB, parseSize } from '../bytes/size.js';
import type { FormatOptions } from '../formats/format.js';
import { FORMAT_OPTIONS, formatNamed, INPUT_FORMATS } from '../formats/format.js';
import { readOptions } from '../formats/input/options.js';
import type { OutputOptions } from '../formats/output/output-spec.js';
import { checkOutputOptions } from '../formats/output/output-spec.js';
import { PARTITIONERS } from '../job/definition.js';
import { MAX_REDUCERS } from '../job/job.js';
import type { Partitioning } from '../job/partitioners.js';
import { SAMPLERS, type SamplerSettings, SPLIT_SIZE } from '../job/samplers.js';
import type { BadRecordPolicy } from '../stages/map/bad-record-tracker.js';
import type { SplitOptions } from '../stages/split.js';
import { pathOf } from '../storage/inputs.js';
import { checkChoice, checkWhole } from '../support/checks.js';
import { usableCores } from '../support/cores.js';
import { show, UsageError } from '../support/errors.js';
import { optionName } from '../support/option-names.js';
import type { EngineOptions, RunOptions, StageOptions } from './options.js';
import type { WayIn } from './unused-options.js';
import { emitOnce, takesOption, warnOfUnusedOptions } from './unused-options.js';
import { Pool } from './workers/pool.js';
import { MAX_WORKERS } from './workers/start-worker.js';

const DEFAULT_MEMORY = 256 * MB;
export const LEAST_MEMORY = 64 * KB;
const MEMORY_PER_WORKER = 8 * MB;
const DESCRIPTORS_PER_WORKER = 8;
const DESCRIPTORS_OF_MAIN = 40;
const DEFAULT_SAMPLES = 10_000;
const DEFAULT_INTERVAL_RATE = 0.01;

/** Options that have been checked, with their defaults. */
export interface Settings {
  memory: number;
  /** Undefined leaves it to the machine. */
  workers: number | undefined;
  pool: Pool | undefined;
  tmpDir: string;
  compressSpills: boolean;
  params: Record<string, string>;
  split: SplitOptions;
  asked: Partial<Partitioning>;
  sampling: SamplerSettings;
  /** Whether an option that only a total order uses was given. */
  wantsTotalOrder: boolean;
  combiner: boolean;
  badRecords: BadRecordPolicy;
  sideInputs: StageOptions['sideInputs'];
  output: OutputOptions & { overwrite: boolean; gzip: boolean; resume: boolean };
  rejects?: string | undefined;
  partitionFile?: string | undefined;
  savePartitionFile?: string | undefined;
  onProgress?: RunOptions['onProgress'];
  onNotice?: RunOptions['onNotice'];
  /** About options that do nothing. */
  warnings: string[];
}

function checkSampling(options: EngineOptions): SamplerSettings {
  const sampler = checkChoice(options.sampler, SAMPLERS, optionName('sampler')) ?? 'random';
  const rate = options.sampleRate ?? (sampler === 'interval' ? DEFAULT_INTERVAL_RATE : 1);
  if (!(typeof rate === 'number' && rate > 0 && rate <= 1)) {
    throw new UsageError(`${optionName('sampleRate')}: expected a fraction above 0 and up to 1, got ${show(rate)}`);
  }
  return {
    sampler,
    rate,
    samples: checkWhole(options.samples, 1, 1e9, optionName('samples')) ?? DEFAULT_SAMPLES,
    splits: checkWhole(options.sampleSplits, 1, 1e9, optionName('sampleSplits')),
    seed: checkWhole(options.seed, -(2 ** 31), 2 ** 32 - 1, optionName('seed')) ?? 0,
    splitSize: SPLIT_SIZE,
  };
}

function checkSplitOptions(options: EngineOptions): SplitOptions {
  const split: FormatOptions = Object.fromEntries(FORMAT_OPTIONS.map((name) => [name, options[name]]));
  readOptions({}, split);
  return { ...split, inputFormat: checkChoice(options.inputFormat, INPUT_FORMATS, optionName('inputFormat')) };
}

export function checkCallback(callback: unknown, option: string): void {
  if (callback !== undefined && typeof callback !== 'function')
    throw new UsageError(`${option}: expected a function, got ${show(callback)}`);
}

export function checkSettings(options: RunOptions, wayIn: WayIn): Settings {
  const warnings = warnOfUnusedOptions(options, wayIn);
  const taken: RunOptions = Object.fromEntries(Object.entries(options).filter(([name]) => takesOption(wayIn, name)));
  const named = taken.outputFile === undefined ? undefined : pathOf(taken.outputFile);
  const {
    overwrite = false,
    gzip = /\.gz$/i.test(named ?? ''),
    resume = false,
    outputFormat = formatNamed(named ?? ''),
  } = taken;
  if (/\.(?:zstd?|bz2|xz)$/i.test(named ?? ''))
    throw new UsageError(`${optionName('outputFile')}: only gzip can be written; name the file .gz`);
  checkCallback(options.onBadRecord, 'onBadRecord');
  checkCallback(options.onProgress, 'onProgress');
  const memory = parseSize(options.memory ?? DEFAULT_MEMORY, optionName('memory'));
  if (memory < LEAST_MEMORY)
    throw new UsageError(`${optionName('memory')}: expected at least 64K, got ${memory} bytes`);
  const { onBadRecord, rejects, maxBadRecords, sampler, sampleRate, samples, sampleSplits } = options;
  const totalOrderOptions = [
    sampler,
    sampleRate,
    samples,
    sampleSplits,
    options.partitionFile,
    options.savePartitionFile,
  ];
  const params = Object.entries(options.params ?? {}).filter(([, value]) => value !== undefined);
  for (const [name, value] of params)
    if (String(value).includes('[object ') && typeof value === 'object')
      warnings.push(
        emitOnce(
          `params: ${show(name)} becomes the string ${show(String(value))}; give JSON.stringify of it, or use a side input`,
          'MRSTREAM_OBJECT_PARAM',
        ),
      );
  if (taken.pool !== undefined && !(taken.pool instanceof Pool))
    throw new UsageError(`pool: expected what createPool gives, got ${show(taken.pool)}`);
  taken.pool?.check();
  return {
    memory,
    workers: checkWhole(options.workers, 0, MAX_WORKERS, optionName('workers')),
    pool: taken.pool,
    tmpDir: resolve(options.tmpDir ?? tmpdir()),
    compressSpills: options.compressSpills ?? false,
    params: Object.fromEntries(params.map(([name, value]) => [name, String(value)])),
    split: checkSplitOptions(options),
    asked: {
      reducers: checkWhole(options.reducers, 0, MAX_REDUCERS, optionName('reducers')),
      partitioner: checkChoice(options.partitioner, PARTITIONERS, optionName('partitioner')),
    },
    sampling: checkSampling(options),
    wantsTotalOrder: totalOrderOptions.some((option) => option !== undefined),
    combiner: options.combiner ?? true,
    badRecords: {
      skips:
        options.skipBadRecords === true || [onBadRecord, rejects, maxBadRecords].some((option) => option !== undefined),
      most: checkWhole(maxBadRecords, 0, Number.MAX_SAFE_INTEGER, optionName('maxBadRecords')) ?? Infinity,
      onBadRecord,
    },
    sideInputs: options.sideInputs,
    output: { ...checkOutputOptions({ ...taken, outputFormat }), overwrite, gzip, resume },
    rejects: taken.rejects,
    partitionFile: taken.partitionFile,
    savePartitionFile: taken.savePartitionFile,
    onProgress: taken.onProgress,
    onNotice: taken.onNotice,
    warnings,
  };
}

function descriptorLimit(): number {
  try {
    return Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1] ?? Infinity);
  } catch {
    return Infinity;
  }
}

/** A lone worker would gain nothing on the calling thread. */
export function usualWorkers(memory: number): number {
  const byDescriptors = (descriptorLimit() - DESCRIPTORS_OF_MAIN) / DESCRIPTORS_PER_WORKER;
  const workers = Math.floor(Math.min(usableCores(), memory / MEMORY_PER_WORKER, byDescriptors, MAX_WORKERS));
  return workers > 1 ? workers : 0;
}
