import { instantiateKernels, type Kernels } from './kernels.js';

/** Kernels read and write a little past a range, so regions of a heap lie this far apart. */
export const SLACK = 128;

/** Heaps are reused within a purpose, so that the pages one of them has touched stay within that purpose's budget. */
export type Purpose = 'rows' | 'table' | 'sort' | 'index' | 'reduce';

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
  /** Until then it is all zeros. */
  isUsed = false;

  private constructor(
    private readonly purpose: Purpose,
    size: number,
  ) {
    const { kernels, buffer } = instantiateKernels(size);
    this.kernels = kernels;
    this.bytes = Buffer.from(buffer);
    this.view = new DataView(buffer);
    this.words = new Int32Array(buffer);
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

  holds(size: number): boolean {
    return this.bytes.length >= size + SLACK;
  }

  /** The caller must not touch the heap afterwards. */
  release(): void {
    this.isUsed = true;
    const candidates = idle.get(this.purpose) ?? [];
    idle.set(this.purpose, candidates);
    candidates.push(new WeakRef(this));
  }
}
