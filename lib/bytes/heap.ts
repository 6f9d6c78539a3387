import type { Kernels } from './kernels.generated.js';
import { instantiateKernels } from './kernels.js';

/** Kernels read and write a little past a range, so regions of a heap lie this far apart. */
export const SLACK = 128;

/** Heaps are reused within a purpose, so that the pages one of them has touched stay within that purpose's budget. */
export type Purpose = 'map' | 'rows' | 'table' | 'partition' | 'sort' | 'index' | 'reduce' | 'record';

const SYSTEM_PAGE = 4096;

const idle = new Map<Purpose, WeakRef<Heap>[]>();

export function aligned(position: number): number {
  return Math.ceil(position / 16) * 16;
}

/** A stage's working memory, with the kernels that act on it. */
export class Heap {
  readonly kernels: Kernels;
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly words: Int32Array;
  readonly floats: Float64Array;

  private constructor(
    private readonly purpose: Purpose,
    size: number,
  ) {
    const { kernels, buffer } = instantiateKernels(size);
    this.kernels = kernels;
    this.bytes = Buffer.from(buffer);
    this.view = new DataView(buffer);
    this.words = new Int32Array(buffer);
    this.floats = new Float64Array(buffer);
  }

  /** A heap of at least `size` bytes and slack, with any contents. */
  static lease(purpose: Purpose, size: number): Heap {
    const candidates = idle.get(purpose) ?? [];
    for (let next = candidates.pop(); next; next = candidates.pop()) {
      const heap = next.deref();
      if (heap?.holds(size)) return heap;
    }
    return new Heap(purpose, size + SLACK);
  }

  /** Makes a heap ready for a later `lease`. It stays ready while the caller keeps the result. */
  static prepare(purpose: Purpose, size: number): object {
    const heap = Heap.lease(purpose, size);
    heap.release();
    return heap;
  }

  /** Writes the 32-bit parts of a structure, which are given by their offsets. */
  setParts(address: number, parts: Record<number, number>): void {
    for (const [offset, value] of Object.entries(parts)) this.words[(address + Number(offset)) >> 2] = value;
  }

  holds(size: number): boolean {
    return this.bytes.length >= size + SLACK;
  }

  /** The caller must not touch the heap afterwards. */
  release(): void {
    const candidates = idle.get(this.purpose) ?? [];
    idle.set(this.purpose, candidates);
    candidates.push(new WeakRef(this));
  }
}

/** Deals out addresses before there is a heap. Room that is never touched costs nothing, so parts may be generous. */
export class HeapPlan {
  constructor(public end: number = SLACK) {}

  /** The address of `size` bytes, with slack after them. */
  claim(size: number): number {
    const start = aligned(this.end);
    this.end = start + size + SLACK;
    return start;
  }

  /**
   * The same, for bytes that are read from near the start of a file's page. AMD processors copy five times slower where
   * the target is just a few bytes further into its page than the source.
   */
  claimMidPage(size: number): number {
    this.end = (Math.ceil(this.end / SYSTEM_PAGE) + 0.5) * SYSTEM_PAGE;
    return this.claim(size);
  }
}
