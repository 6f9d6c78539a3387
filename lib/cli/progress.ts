import { formatSize } from '../bytes/size.js';
import type { Progress } from '../engine/stats.js';
import { clock } from '../support/clock.js';
import { CLEAR_LINE, setStatusLineShown, writeStderr } from './stderr-console.js';
import { isTerminal } from './terminal.js';
import { bar, counted, duration, escapeControls } from './wording.js';

const REDRAW_MS = 200;
const LOG_MS = 2000;
/** A run that ends sooner needs no progress. */
const FIRST_DRAW_MS = 400;
const USUAL_COLUMNS = 80;
/** What the line needs beside its bar. */
const FIGURES_WIDTH = 68;
const [NARROWEST_BAR, WIDEST_BAR] = [5, 30];

export function canRedraw(): boolean {
  return isTerminal(2) && process.env.TERM !== 'dumb';
}

export function progressLine(
  { phase, step, steps, bytes, totalBytes, elapsed, spilledRuns }: Progress,
  status: string,
  columns = USUAL_COLUMNS,
): string {
  const barWidth = Math.min(Math.max(columns - FIGURES_WIDTH, NARROWEST_BAR), WIDEST_BAR);
  const rate = elapsed > 0 && bytes > 0 ? (bytes / elapsed) * 1000 : undefined;
  const fraction = totalBytes ? bytes / totalBytes : undefined;
  return [
    `${phase}${steps > 1 ? ` ${step}/${steps}` : ''}`.padEnd(6),
    fraction !== undefined && `[${bar(fraction, barWidth)}] ${String(Math.floor(fraction * 100)).padStart(3)}%`,
    formatSize(bytes),
    rate && `${formatSize(rate)}/s`,
    rate && totalBytes && bytes < totalBytes && `${duration(((totalBytes - bytes) / rate) * 1000)} left`,
    spilledRuns > 0 && counted(spilledRuns, 'spill'),
    escapeControls(status).replaceAll('\t', ' '),
  ]
    .filter(Boolean)
    .join('  ');
}

/** One line that is redrawn on a terminal, and elsewhere a line now and then. */
export class ProgressDisplay {
  status = '';
  private latest: Progress | undefined;
  private heard = 0;
  private drawn = clock();
  private isOnScreen = false;
  private readonly isTerminal = canRedraw();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly isAskedFor: boolean) {
    // A timer as well, so that the rate falls while a pipe is silent.
    this.timer = setInterval(() => this.drawIfDue(), REDRAW_MS).unref();
  }

  readonly update = (progress: Progress): void => {
    const isNewPhase = progress.phase !== this.latest?.phase || progress.step !== this.latest.step;
    if (isNewPhase && this.latest && !this.isTerminal) this.draw();
    [this.latest, this.heard] = [progress, clock()];
    if (isNewPhase && this.isTerminal && this.isAskedFor) this.draw();
    else this.drawIfDue();
  };

  /** Makes way for another line. */
  clear(): void {
    if (this.isOnScreen) writeStderr(CLEAR_LINE);
    this.isOnScreen = false;
    setStatusLineShown(false);
  }

  /** For text that may be shown where the line is. A log goes on. */
  makeWay(): void {
    if (this.isTerminal) this.stop();
  }

  stop(): void {
    if (!this.isTerminal) this.draw();
    clearInterval(this.timer);
    this.timer = undefined;
    this.clear();
  }

  private drawIfDue(): void {
    const pause = !this.isTerminal ? LOG_MS : this.isOnScreen ? REDRAW_MS / 2 : FIRST_DRAW_MS;
    if (clock() - this.drawn >= pause) this.draw();
  }

  private draw(): void {
    if (!this.latest || !this.timer) return;
    this.drawn = clock();
    const columns = (this.isTerminal && process.stderr.columns) || USUAL_COLUMNS;
    const elapsed = this.latest.elapsed + this.drawn - this.heard;
    const line = progressLine({ ...this.latest, elapsed }, this.status, columns);
    this.isOnScreen = this.isTerminal;
    setStatusLineShown(this.isTerminal);
    writeStderr(this.isTerminal ? `${CLEAR_LINE}${line.slice(0, columns - 1)}` : `${line}\n`);
  }
}
