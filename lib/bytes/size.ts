import { show, UsageError } from '../support/errors.js';

export const KB = 1024;
export const MB = 1024 * KB;

const UNITS = ['', 'K', 'M', 'G', 'T'];

/** A number of bytes, or text such as `64M`, `1.5g` or `256MiB`. */
export function parseSize(size: number | string, option: string): number {
  const match = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/i.exec(String(size).trim());
  if (!match) throw new UsageError(`${option}: expected a size such as 64M or 2G, got ${show(size)}`);
  return Math.floor(Number(match[1]) * KB ** UNITS.indexOf(match[2]?.toUpperCase() ?? ''));
}

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  return `${Number((bytes / KB ** power).toFixed(1))} ${UNITS[power]}B`;
}

const OBJECT_OVERHEAD = 32;
const DEEPEST_WEIGHED = 6;

/** Roughly the memory that a value takes, for bounding how many are held at once. */
export function weigh(value: unknown, depth = 0): number {
  if (typeof value === 'string') return 16 + value.length;
  if (typeof value !== 'object' || value === null || depth > DEEPEST_WEIGHED) return 8;
  if (ArrayBuffer.isView(value)) return OBJECT_OVERHEAD + value.byteLength;
  let total = OBJECT_OVERHEAD;
  if (Array.isArray(value)) for (let index = 0; index < value.length; index++) total += weigh(value[index], depth + 1);
  else for (const name in value) total += weigh((value as Record<string, unknown>)[name], depth + 1);
  return total;
}
