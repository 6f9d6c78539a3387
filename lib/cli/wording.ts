// How the command line writes numbers, times and messages.

import { logLines } from './stderr-console.js';

const BLOCKS = ' ▏▎▍▌▋▊▉█';

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** With commas, whatever the locale. */
export function grouped(count: number): string {
  return String(count).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

export function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${(milliseconds / 1000).toFixed(seconds < 10 ? 1 : 0)}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function bar(fraction: number, width: number): string {
  const eighths = Math.round(Math.min(Math.max(fraction, 0), 1) * width * 8);
  return `${BLOCKS.at(-1)!.repeat(eighths >> 3)}${BLOCKS[eighths & 7]}`.padEnd(width).slice(0, width);
}

/** Text from an input must not be able to move the cursor or recolour the terminal. */
export function escapeControls(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function say(message: string): void {
  logLines(`mrstream: ${escapeControls(message)}\n`);
}
