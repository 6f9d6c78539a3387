import { aligned, type Heap, SLACK } from '../../../bytes/heap.js';
import {
  JSON_SLOT,
  LABELS_ROOM,
  LINES_AT_ONCE,
  NODE,
  NODE_CHILD,
  NODE_INDEX,
  NODE_NAME,
  NODE_NAME_LENGTH,
  NODE_RANK,
  NODE_SIBLING,
  NODE_SLOT,
} from '../../../kernels/layouts.js';
import { routesOf } from './json-paths.js';

/** The scanner's labels and cursors. */
const SCANNER_ROOM = LABELS_ROOM + 4 * LINES_AT_ONCE;

/** Addresses in a heap. */
export interface JsonPlaces {
  labels: number;
  /** Those of each row of a window, and then those of one row for the general reader. */
  slots: number;
  generalSlots: number;
  /** A word for where that row starts. */
  generalStart: number;
  root: number;
}

interface PathNode {
  slot: number | undefined;
  rank?: number;
  children: Map<string, PathNode>;
}

function descend(parent: PathNode, name: string): PathNode {
  const child = parent.children.get(name) ?? { slot: undefined, children: new Map() };
  parent.children.set(name, child);
  return child;
}

/** The declared fields of a JSON row, as the tree that the scanJson kernel walks. */
export class JsonFields {
  /** The most bytes that `layOut` writes. */
  readonly size: number;
  /** The bytes of one line's slots. The last slot is for the nodes that only lead to others. */
  readonly stride: number;
  private readonly root: PathNode = { slot: undefined, children: new Map() };

  constructor(
    readonly paths: readonly string[],
    private readonly windowSize: number,
  ) {
    this.stride = aligned(JSON_SLOT * (paths.length + 1));
    let size = SLACK + SCANNER_ROOM + (windowSize + 1) * this.stride + NODE;
    paths.forEach((path, slot) => {
      for (const [rank, names] of routesOf(path).reverse().entries()) {
        Object.assign(names.reduce(descend, this.root), { slot, rank });
        size += names.length * (NODE + 16) + Buffer.byteLength(JSON.stringify(path));
      }
    });
    this.size = aligned(size);
  }

  /** A line's slots are in the order of `paths`. */
  layOut(heap: Heap, start: number): JsonPlaces {
    const { bytes } = heap;
    const slots = start + SCANNER_ROOM;
    const generalSlots = slots + this.windowSize * this.stride;
    bytes.fill(0, start, slots);
    const generalStart = generalSlots + this.stride;
    let free = aligned(generalStart + 4);
    const write = (name: string, field: PathNode, sibling: number): number => {
      let child = 0;
      for (const [childName, childField] of field.children) child = write(childName, childField, child);
      const node = free;
      const nameAt = node + NODE;
      const nameLength = bytes.write(JSON.stringify(name).slice(1, -1), nameAt);
      free = aligned(nameAt + nameLength);
      const slot = JSON_SLOT * (field.slot ?? this.paths.length);
      const parts = {
        [NODE_NAME]: nameAt,
        [NODE_NAME_LENGTH]: nameLength,
        [NODE_INDEX]: /^\d{1,9}$/.test(name) ? Number(name) : -1,
        [NODE_SLOT]: slot,
        [NODE_RANK]: field.rank ?? 0,
        [NODE_CHILD]: child,
        [NODE_SIBLING]: sibling,
      };
      heap.setParts(node, parts);
      return node;
    };
    return { labels: start, slots, generalSlots, generalStart, root: write('', this.root, 0) };
  }
}
