// Hadoop's own names for settings and for what a task is told.

import { show, UsageError } from '../../support/errors.js';

/** The names that Hadoop 1 had, which scripts and commands still use. */
const OLD_NAMES: Record<string, string> = {
  'mapreduce.job.reduces': 'mapred.reduce.tasks',
  'mapreduce.partition.keycomparator.options': 'mapred.text.key.comparator.options',
  'mapreduce.partition.keypartitioner.options': 'mapred.text.key.partitioner.options',
  'mapreduce.output.fileoutputformat.compress': 'mapred.output.compress',
  'mapreduce.task.partition': 'mapred.task.partition',
  'mapreduce.task.ismap': 'mapred.task.is.map',
  'mapreduce.task.id': 'mapred.tip.id',
  'mapreduce.task.attempt.id': 'mapred.task.id',
  'mapreduce.job.id': 'mapred.job.id',
  'mapreduce.map.input.file': 'map.input.file',
  'mapreduce.map.input.start': 'map.input.start',
  'mapreduce.map.input.length': 'map.input.length',
};

/** Settings that change Hadoop's result and not ours, each with the values for which it makes no difference. */
const UNHEEDED: [name: RegExp, harmless?: RegExp][] = [
  [/separator$/, /^\t$/],
  [/^textinputformat\.record\.delimiter$/],
  [/^stream\.(?:map|reduce)\.(?:input|output)$/, /^text$/],
  [/^stream\.(?:recordreader|non\.zero\.exit|num\.reduce\.output\.key|.*ignoreKey)/],
  [/comparator\.class$|^mapred\.output\.value\.groupfn\.class$/, /KeyFieldBasedComparator$/],
  [/partitioner\.class$/, /(?:KeyFieldBased|Hash)Partitioner$/],
  [/format\.class$/, /\.Text(?:In|Out)putFormat$/],
  [/^mapreduce\.output\.fileoutputformat\.compress\.codec$|^mapred\.output\.compression\.codec$/, /GzipCodec$/],
  [/linespermap$|^mapreduce\.fieldsel\.|^mapreduce\.totalorderpartitioner\.|^mapreduce\.output\.basename$/],
];

export interface HadoopSettings {
  reducers: number | undefined;
  keyFields: number | undefined;
  sortKeys: string[] | undefined;
  partitionKeys: string[] | undefined;
  gzip: boolean | undefined;
  /** The names of those that are given and have no effect. */
  unheeded: string[];
}

/** `-n` and `-r` alone are for every key that has neither letter itself. */
function keySpecs(options: string | undefined): string[] | undefined {
  const words = options?.replace(/-k\s+/g, '-k').split(/\s+/).filter(Boolean) ?? [];
  const letters = words.flatMap((word) => /^-([nr]+)$/.exec(word)?.[1] ?? []).join('');
  const specs = words.filter((word) => !/^-[nr]+$/.test(word));
  if (words.length === 0) return undefined;
  return (specs.length > 0 ? specs : ['1']).map((spec) => (/[nr]/.test(spec) ? spec : spec + letters));
}

export function hadoopSettings(params: Readonly<Record<string, string>>): HadoopSettings {
  const given = (name: string): string | undefined => params[name] ?? params[OLD_NAMES[name] ?? name];
  const count = (name: string): number | undefined => {
    const value = given(name)?.trim();
    if (value === undefined || /^\d+$/.test(value)) return value === undefined ? undefined : Number(value);
    throw new UsageError(`${name}: expected a whole number, got ${show(value)}`);
  };
  const partitionFields = count('num.key.fields.for.partition');
  const isUnheeded = ([name, value]: [string, string]): boolean =>
    /^(?:mapred|stream\.|map\.|textinputformat)/.test(name) &&
    UNHEEDED.some(([names, harmless]) => names.test(name) && !harmless?.test(value));
  return {
    reducers: count('mapreduce.job.reduces'),
    keyFields: count('stream.num.map.output.key.fields'),
    sortKeys: keySpecs(given('mapreduce.partition.keycomparator.options')),
    partitionKeys: partitionFields
      ? [`1,${partitionFields}`]
      : keySpecs(given('mapreduce.partition.keypartitioner.options')),
    gzip: given('mapreduce.output.fileoutputformat.compress')?.trim().toLowerCase() === 'true' || undefined,
    unheeded: Object.entries(params)
      .filter(isUnheeded)
      .map(([name]) => name),
  };
}

/** Each setting under its old name too, and with `_` for any punctuation. */
export function environmentOf(settings: Record<string, unknown>): Record<string, string> {
  const named = Object.entries(settings).flatMap(([name, value]) =>
    value === undefined
      ? []
      : [name, OLD_NAMES[name] ?? name].map((each) => [each.replace(/[^A-Za-z0-9]/g, '_'), String(value)]),
  );
  return Object.fromEntries(named);
}
