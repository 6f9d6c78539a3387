// Samplers choose the keys that a total order is cut by. Map tasks offer candidates, block by block, and a sampler
// takes them in input order, so that the sample depends on nothing but the input and the seed.

import { asBuffer } from '../bytes/pool.js';
import { MB } from '../bytes/size.js';
import type { Writer } from '../bytes/writer.js';
import { randomAt } from './partitioners.js';

export const SAMPLERS = ['random', 'interval', 'split'] as const;
export type SamplerName = (typeof SAMPLERS)[number];

export interface SamplerSettings {
  sampler: SamplerName;
  rate: number;
  samples: number;
  /** The most splits to sample; undefined for all. */
  splits: number | undefined;
  seed: number;
  splitSize: number;
}

export const SPLIT_SIZE = 128 * MB;
/** What a sample may hold, counting each key's overhead. */
const SAMPLE_BYTES = 8 * MB;
const KEY_OVERHEAD = 32;
/** A candidate is its key's length, its row's offset and its priority, and then the key. */
const CANDIDATE_HEADER = 20;

export function writeCandidate(out: Writer, key: Buffer, offset: number, priority: number): void {
  out.reserve(CANDIDATE_HEADER);
  out.view.setUint32(out.at, key.length, true);
  out.view.setFloat64(out.at + 4, offset, true);
  out.view.setFloat64(out.at + 12, priority, true);
  out.at += CANDIDATE_HEADER;
  out.append(key, 0, key.length);
}

/** Keys are held as latin1 strings, which are a quarter the size of Buffers. */
type Key = string;

function sizeOf(keys: readonly Key[]): number {
  return keys.reduce((total, key) => total + key.length + KEY_OVERHEAD, 0);
}

export abstract class Sampler {
  constructor(protected readonly settings: SamplerSettings) {}

  /** Candidates from this stretch of a file are of use only if their priority, a fraction, is below the result. */
  abstract threshold(file: number, start: number, end: number): number;
  protected abstract offer(file: number, split: number, priority: number, key: () => Key): void;
  protected abstract keys(): Key[];

  add(file: number, candidates: Uint8Array): void {
    const bytes = asBuffer(candidates);
    let [start, end] = [0, 0];
    const key = (): Key => bytes.toString('latin1', start + CANDIDATE_HEADER, end);
    for (; start < bytes.length; start = end) {
      end = start + CANDIDATE_HEADER + bytes.readUInt32LE(start);
      this.offer(file, this.splitAt(bytes.readDoubleLE(start + 4)), bytes.readDoubleLE(start + 12), key);
    }
  }

  sample(): Buffer[] {
    return this.keys().map((key) => Buffer.from(key, 'latin1'));
  }

  /** As in Hadoop, a row that starts exactly on an edge belongs to the split before it. */
  protected splitAt(offset: number): number {
    return Math.max(Math.ceil(offset / this.settings.splitSize) - 1, 0);
  }
}

/** Keys and their priorities, side by side. */
interface Drawn {
  keys: Key[];
  priorities: number[];
}

/** The indexes of the priorities, from the lowest, with equal ones in order. A priority is a multiple of 2^-32. */
function ranking(priorities: readonly number[]): Uint32Array {
  // As 64-bit integers, they sort with no call of a comparator.
  const words = new Uint32Array(2 * priorities.length);
  for (let index = 0; index < priorities.length; index++) {
    words[2 * index] = index;
    words[2 * index + 1] = priorities[index]! * 2 ** 32;
  }
  new BigUint64Array(words.buffer).sort();
  return words.filter((_, at) => at % 2 === 0);
}

/** Keeps the keys of lowest priority, which is a reservoir that does not depend on the order they come in. */
class RandomSampler extends Sampler {
  /** By the split's own priority; a single one when all splits are sampled. */
  private readonly pools = new Map<number, Drawn & { bytes: number; threshold: number }>();

  threshold(): number {
    return (this.settings.splits === undefined ? this.pools.get(0)?.threshold : undefined) ?? this.settings.rate;
  }

  protected offer(file: number, split: number, priority: number, key: () => Key): void {
    const { splits, seed, samples, rate } = this.settings;
    const rank = splits === undefined ? 0 : randomAt(~seed, file, split, 0);
    let pool = this.pools.get(rank);
    if (!pool) {
      if (this.pools.size === splits) {
        const worst = Math.max(...this.pools.keys());
        if (rank > worst) return;
        this.pools.delete(worst);
      }
      pool = { keys: [], priorities: [], bytes: 0, threshold: rate };
      this.pools.set(rank, pool);
    }
    if (priority >= pool.threshold) return;
    pool.keys.push(key());
    pool.priorities.push(priority);
    pool.bytes += pool.keys.at(-1)!.length + KEY_OVERHEAD;
    if (pool.keys.length < 2 * samples && pool.bytes < 2 * SAMPLE_BYTES) return;
    const { next = pool.threshold, ...kept } = this.lowest(pool);
    Object.assign(pool, kept, { threshold: next });
  }

  protected keys(): Key[] {
    const pools = [...this.pools.values()];
    const [keys, priorities] = [pools.flatMap((pool) => pool.keys), pools.flatMap((pool) => pool.priorities)];
    return this.lowest({ keys, priorities }).keys;
  }

  /** As many as fit in a sample, with their size and the priority of the first that does not. */
  private lowest({ keys, priorities }: Drawn): Drawn & { bytes: number; next?: number } {
    const kept = { keys: [] as Key[], priorities: [] as number[], bytes: 0 };
    for (const index of ranking(priorities)) {
      if (kept.keys.length >= this.settings.samples || kept.bytes >= SAMPLE_BYTES)
        return { ...kept, next: priorities[index]! };
      kept.keys.push(keys[index]!);
      kept.priorities.push(priorities[index]!);
      kept.bytes += keys[index]!.length + KEY_OVERHEAD;
    }
    return kept;
  }
}

/** Takes keys from the first splits, in order. */
abstract class SequentialSampler extends Sampler {
  protected splitCount = 0;
  private file = -1;
  private split = -1;

  protected abstract get wantsMoreOfSplit(): boolean;
  protected abstract take(key: () => Key, startsSplit: boolean): void;

  threshold(file: number, _start: number, end: number): number {
    const limit = this.settings.splits ?? Infinity;
    const isWithinSplit = file === this.file && this.splitAt(end) === this.split;
    return Number(isWithinSplit ? this.splitCount <= limit && this.wantsMoreOfSplit : this.splitCount <= limit);
  }

  protected offer(file: number, split: number, _priority: number, key: () => Key): void {
    const startsSplit = file !== this.file || split !== this.split;
    if (startsSplit) [this.file, this.split, this.splitCount] = [file, split, this.splitCount + 1];
    if (this.splitCount <= (this.settings.splits ?? Infinity)) this.take(key, startsSplit);
  }
}

class IntervalSampler extends SequentialSampler {
  protected readonly wantsMoreOfSplit = true;
  private kept: Key[] = [];
  private rate = this.settings.rate;
  private seen = 0;
  private bytes = 0;

  protected take(key: () => Key): void {
    if (this.kept.length / ++this.seen >= this.rate) return;
    this.kept.push(key());
    this.bytes += this.kept.at(-1)!.length + KEY_OVERHEAD;
    if (this.bytes < SAMPLE_BYTES) return;
    // Doubling the interval keeps the sample even and its memory bounded.
    this.kept = this.kept.filter((_, index) => index % 2 === 0);
    this.bytes = sizeOf(this.kept);
    this.rate /= 2;
  }

  protected keys(): Key[] {
    return this.kept;
  }
}

class SplitSampler extends SequentialSampler {
  private heads: Key[][] = [];
  private bytes = 0;

  protected get wantsMoreOfSplit(): boolean {
    return this.heads.at(-1)!.length < this.settings.samples && this.bytes < SAMPLE_BYTES;
  }

  protected take(key: () => Key, startsSplit: boolean): void {
    if (startsSplit) {
      this.heads = [...this.shares(), []];
      this.bytes = 0;
    }
    if (!this.wantsMoreOfSplit) return;
    const head = this.heads.at(-1)!;
    head.push(key());
    this.bytes += head.at(-1)!.length + KEY_OVERHEAD;
  }

  protected keys(): Key[] {
    return this.shares().flat();
  }

  /** Each split's even share of the sample, plus what earlier ones were too short to give. */
  private shares(): Key[][] {
    const share = Math.floor(this.settings.samples / this.heads.length);
    let taken = 0;
    return this.heads.map((head, index) => {
      const keys = head.slice(0, Math.max((index + 1) * share - taken, 1));
      taken += keys.length;
      return keys;
    });
  }
}

export function createSampler(settings: SamplerSettings): Sampler {
  return new { random: RandomSampler, interval: IntervalSampler, split: SplitSampler }[settings.sampler](settings);
}

/** The keys at which each partition after the first starts. */
export function splitPoints(sample: Buffer[], reducers: number, compare: (a: Buffer, b: Buffer) => number): Buffer[] {
  if (sample.length === 0) return [];
  const sorted = sample.toSorted(compare);
  const step = Math.fround(sorted.length / reducers);
  const pointAt = (index: number): Buffer =>
    sorted[Math.min(Math.round(Math.fround(step * (index + 1))), sorted.length - 1)]!;
  return Array.from({ length: reducers - 1 }, (_, index) => pointAt(index));
}
