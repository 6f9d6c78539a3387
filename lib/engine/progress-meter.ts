import { clock } from '../support/clock.js';
import type { Phase, Progress, Stats } from './stats.js';

const REPORT_INTERVAL_MS = 100;

/** Times a run's phases, and tells a listener how far the current one has got. */
export class ProgressMeter {
  private readonly started = clock();
  private readonly spent = { map: 0, merge: 0, reduce: 0, commit: 0 };
  private readonly progress: Progress;
  private phaseStarted = this.started;
  private reported = this.started;

  /** `interval` is the least time between two reports. */
  constructor(
    steps: number,
    private readonly listener: ((progress: Progress) => void) | undefined,
    private readonly interval: number = REPORT_INTERVAL_MS,
  ) {
    this.progress = { phase: 'map', step: 1, steps, bytes: 0, totalBytes: undefined, elapsed: 0, spilledRuns: 0 };
  }

  /** `step` is from 0. */
  begin(phase: Phase, totalBytes: number | undefined, step = this.progress.step - 1): void {
    if (this.progress.bytes > 0) this.report();
    this.endPhase();
    Object.assign(this.progress, { phase, step: step + 1, bytes: 0, totalBytes });
    this.report();
  }

  readonly advance = (bytes: number): void => {
    const { progress } = this;
    progress.bytes = Math.min(progress.bytes + bytes, progress.totalBytes ?? Infinity);
    if (this.listener && clock() - this.reported >= this.interval) this.report();
  };

  get bytesLeft(): number | undefined {
    const { bytes, totalBytes } = this.progress;
    return totalBytes === undefined ? undefined : totalBytes - bytes;
  }

  addSpills(count: number): void {
    this.progress.spilledRuns += count;
  }

  finish(): Stats['phases'] {
    this.endPhase();
    const times = Object.entries({ ...this.spent, total: clock() - this.started });
    return Object.fromEntries(times.map(([phase, time]) => [phase, Math.round(time)])) as Stats['phases'];
  }

  private endPhase(): void {
    const now = clock();
    this.spent[this.progress.phase] += now - this.phaseStarted;
    this.phaseStarted = now;
  }

  private report(): void {
    this.reported = clock();
    this.listener?.({ ...this.progress, elapsed: this.reported - this.phaseStarted });
  }
}
