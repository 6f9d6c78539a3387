// Which options each way in takes, so that one that would do nothing gets a warning.

import { FORMAT_OPTIONS } from '../formats/format.js';
import { show } from '../support/errors.js';
import { nearestName } from '../support/nearest-name.js';

const RESOURCES = ['memory', 'tmpDir', 'compressSpills', 'signal'];
// biome-ignore format: a line for each kind
const STEPS = [
  ...RESOURCES,
  'reducers', 'partitioner', 'seed', 'params', 'sideInputs', 'combiner',
  'skipBadRecords', 'onBadRecord', 'maxBadRecords',
  'inputFormat', ...FORMAT_OPTIONS,
];
const WHOLE_RUNS = [
  ...STEPS,
  'inputs',
  'workers',
  'pool',
  'sampler',
  'sampleRate',
  'samples',
  'sampleSplits',
  'partitionFile',
];
const REPORTS = ['rejects', 'savePartitionFile', 'onProgress'];
const OUTPUT = ['output', 'outputFormat', 'outputDelimiter', 'outputDecimal', 'outputBy', 'overwrite', 'gzip'];

const OPTIONS = {
  runJob: [...WHOLE_RUNS, ...REPORTS, ...OUTPUT, 'outputFile', 'resume', 'onNotice'],
  mapReduce: [...WHOLE_RUNS, ...REPORTS, 'objectMode'],
  readJob: [...WHOLE_RUNS, ...REPORTS],
  checkJob: WHOLE_RUNS,
  externalSort: [...RESOURCES, 'key', 'keyType', 'compare', 'descending'],
  // All the stages of a pipeline are given the same options.
  'a stage': [...STEPS, ...OUTPUT],
};

export type WayIn = keyof typeof OPTIONS;

export function takesOption(wayIn: WayIn, name: string): boolean {
  return OPTIONS[wayIn].includes(name);
}

const emitted = new Set<string>();

/** Node hears of each warning once, as a process warning. */
export function emitOnce(warning: string, code: string): string {
  if (!emitted.has(warning)) process.emitWarning(warning, { code });
  emitted.add(warning);
  return warning;
}

/** Gives a warning for each option that does nothing. */
export function warnOfUnusedOptions(options: object, wayIn: WayIn): string[] {
  const unused = Object.entries(options).filter(([name, value]) => value !== undefined && !takesOption(wayIn, name));
  return unused.map(([name]) => {
    const meant = nearestName(name, OPTIONS[wayIn]);
    return emitOnce(
      `${wayIn} has no option ${show(name)}${meant ? `; did you mean ${meant}?` : ''}`,
      'MRSTREAM_UNUSED_OPTION',
    );
  });
}
