import { aligned, type Heap, SLACK } from '../../../bytes/heap.js';
import { KB } from '../../../bytes/size.js';
import {
  LABELS_ROOM,
  NODE,
  NODE_CHILD,
  NODE_INDEX,
  NODE_NAME,
  NODE_NAME_LENGTH,
  NODE_SIBLING,
  NODE_SLOT,
} from '../../../kernels/layouts.js';

/** A slot is a value's start, its end and the number of escapes in it, as 32-bit words. */
export const SLOT_WORDS = 3;

/** The slots of the lines that are scanned at once stay in the nearest cache. */
const SLOTS_ROOM = 8 * KB;

/** Addresses in a heap. */
export interface JsonPlaces {
  labels: number;
  slots: number;
  slotsEnd: number;
  root: number;
}

interface Field {
  slot: number | undefined;
  children: Map<string, Field>;
}

function descend(parent: Field, name: string): Field {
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
  private readonly root: Field = { slot: undefined, children: new Map() };

  constructor(readonly paths: readonly string[]) {
    this.stride = aligned(4 * SLOT_WORDS * (paths.length + 1));
    let size = SLACK + LABELS_ROOM + SLOTS_ROOM + this.stride + NODE;
    paths.forEach((path, slot) => {
      const names = path.split('.');
      names.reduce(descend, this.root).slot = slot;
      // A name may also have dots in it.
      descend(this.root, path).slot = slot;
      size += (names.length + 1) * (NODE + 16) + 2 * Buffer.byteLength(JSON.stringify(path));
    });
    this.size = aligned(size);
  }

  /** A line's slots are in the order of `paths`. */
  layOut({ bytes, words }: Heap, start: number): JsonPlaces {
    const slots = start + LABELS_ROOM;
    const slotsEnd = slots + Math.ceil(SLOTS_ROOM / this.stride) * this.stride;
    bytes.fill(0, start, slots);
    let free = slotsEnd;
    const write = (name: string, field: Field, sibling: number): number => {
      let child = 0;
      for (const [childName, childField] of field.children) child = write(childName, childField, child);
      const node = free;
      const nameAt = node + NODE;
      const nameLength = bytes.write(JSON.stringify(name).slice(1, -1), nameAt);
      free = aligned(nameAt + nameLength);
      const slot = 4 * SLOT_WORDS * (field.slot ?? this.paths.length);
      const parts = {
        [NODE_NAME]: nameAt,
        [NODE_NAME_LENGTH]: nameLength,
        [NODE_INDEX]: /^\d{1,9}$/.test(name) ? Number(name) : -1,
        [NODE_SLOT]: slot,
        [NODE_CHILD]: child,
        [NODE_SIBLING]: sibling,
      };
      for (const [offset, value] of Object.entries(parts)) words[(node + Number(offset)) >> 2] = value;
      return node;
    };
    return { labels: start, slots, slotsEnd, root: write('', this.root, 0) };
  }
}
