import { DataError, JobError, messageOf, placeName, RunError, show } from '../../support/errors.js';
import { option } from '../../support/option-names.js';
import type { BadRow, BlockReport } from './map.js';

export interface BadRecordPolicy {
  skips: boolean;
  /** More than this many end the run. */
  most: number;
  onBadRecord?: ((error: DataError) => unknown) | undefined;
}

/** Plain data, so that a run can be resumed. */
export interface BadRecordState {
  /** How many lines of the current file lie above the next block. */
  linesAbove: number;
  badRecords: number;
  titleLines: number;
}

export function emptyBadRecordState(): BadRecordState {
  return { linesAbove: 0, badRecords: 0, titleLines: 0 };
}

/** Takes blocks' reports in input order, gives their rows true line numbers, and decides what ends the run. */
export class BadRecordTracker {
  /** `unnamed` is what to call an input that is no file. */
  constructor(
    private readonly policy: BadRecordPolicy,
    private readonly state: BadRecordState,
    private readonly unnamed: string | undefined,
  ) {}

  async enter(report: BlockReport): Promise<void> {
    const { state, policy } = this;
    const { preamble, fault, failure, lineCount } = report;
    if (preamble) state.linesAbove = preamble.lines;
    const file = report.file ?? this.unnamed;
    const located = ({ line, reason, column, text }: BadRow): DataError =>
      new DataError(reason, { file, line: state.linesAbove + line + 1, column, text });

    for (const row of report.badRows) {
      if (!policy.skips) throw Object.assign(located(row), { skippable: !row.hasRemedy });
      if (policy.onBadRecord) await policy.onBadRecord(located(row));
      if (++state.badRecords <= policy.most) continue;
      throw located({
        ...row,
        reason: `${row.reason}. That makes more than ${policy.most} bad records (${option('maxBadRecords')})`,
      });
    }
    if (fault) throw located(fault);
    if (failure) {
      if (failure.thrown instanceof RunError) throw failure.thrown;
      const where = placeName({ file, line: state.linesAbove + failure.line + 1 });
      throw new JobError(`${where}: map failed on ${show(failure.text)}: ${messageOf(failure.thrown)}`, {
        cause: failure.thrown,
      });
    }
    if (lineCount === undefined) return;
    state.linesAbove += lineCount;
    state.titleLines += preamble?.titles ?? 0;
  }
}
