// Reads what driver.py leaves behind.

import { existsSync, readFileSync } from 'node:fs';
import { deserialize } from 'node:v8';
import { countGroups, emptyRunCounters, type RunCounters } from '../../engine/counters.js';
import type { Layout } from '../../formats/input/block.js';
import { checkObservations } from '../../formats/input/observations.js';
import { addTaskCounters } from '../../job/context.js';
import { DataError, messageOf, RunError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import { fromPortable, type PortableError } from '../../support/portable-error.js';
import type { TaskReport } from './protocol.js';

const LOG_LINES_SHOWN = 12;

interface Result {
  error?: PortableError;
  /** Each task's report, serialised, in base64, in the order of the input. */
  reports: string[];
  parts: number;
  points: string[] | null;
  layout: Layout | null;
}

function addReport(counts: RunCounters, { part, counts: more }: TaskReport): void {
  for (const [step, { taskCounters, badRecordState }] of counts.steps.entries()) {
    addTaskCounters(taskCounters, more.steps[step]!.taskCounters);
    badRecordState.badRecords += more.steps[step]!.badRecordState.badRecords;
    badRecordState.titleLines += more.steps[step]!.badRecordState.titleLines;
  }
  const { records, bytes, inputRecords } = more.partitions[0]!;
  if (records + inputRecords === 0) return;
  counts.partitions[part] = { records, bytes, inputRecords };
  countGroups(counts, {
    largest: more.largestGroups.map((group) => ({ ...group, partition: part })),
    records: new Map(),
  });
}

/** With the line numbers of whole files. */
function badRecordsOf(reports: readonly TaskReport[]): DataError[] {
  let linesAbove = 0;
  return reports.flatMap(({ startsFile, counts, badRecords }) => {
    const above = startsFile ? 0 : linesAbove;
    linesAbove = above + counts.steps[0]!.badRecordState.linesAbove;
    return badRecords.map((bad) => new DataError(bad.reason, { ...bad, line: bad.line! + above }));
  });
}

export interface SparkResult {
  counts: RunCounters;
  points: Buffer[];
  /** The first input's. */
  layout: Layout | undefined;
  badRecords: DataError[];
}

/** Throws what failed the job. Without a result, Spark itself has failed, and the end of its log says why. */
export function readResult(file: string, steps: number, exit: { code: number | string; log: string }): SparkResult {
  if (!existsSync(file)) {
    const lines = exit.log.split('\n').filter((line) => !/^\s*(at |\.\.\. \d+ more|$)| INFO /.test(line));
    throw new RunError(
      [
        `spark-submit failed (${exit.code}); ${option('verbose')} shows its whole log, which ends:`,
        ...lines.slice(-LOG_LINES_SHOWN),
      ].join('\n'),
    );
  }
  const result: Result = JSON.parse(readFileSync(file, 'utf8'));
  if (result.error) {
    const error = fromPortable(result.error);
    throw error instanceof RunError ? error : new RunError(messageOf(error), { cause: error });
  }
  const counts = emptyRunCounters(steps, result.parts);
  const reports = result.reports.map((report): TaskReport => deserialize(Buffer.from(report, 'base64')));
  for (const report of reports) addReport(counts, report);
  checkObservations(counts.steps[0]!.taskCounters.observations);
  return {
    counts,
    points: result.points?.map((point) => Buffer.from(point, 'latin1')) ?? [],
    layout: result.layout ?? undefined,
    badRecords: badRecordsOf(reports),
  };
}
