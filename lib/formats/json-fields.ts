import { aligned, type Heap, SLACK } from '../bytes/heap.js';

/** A slot is a value's start, its end and the number of escapes in it, as 32-bit words. */
export const SLOT_WORDS = 3;
/** A node is its name's address and length, its array index, its slot, its first child and its next sibling. */
const NODE_WORDS = 6;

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
  private readonly root: Field = { slot: undefined, children: new Map() };

  constructor(readonly paths: readonly string[]) {
    let size = SLACK + 4 * (SLOT_WORDS + NODE_WORDS);
    paths.forEach((path, slot) => {
      const names = path.split('.');
      names.reduce(descend, this.root).slot = slot;
      // A name may also have dots in it.
      descend(this.root, path).slot = slot;
      size += 4 * SLOT_WORDS + (names.length + 1) * (4 * NODE_WORDS + 16) + 2 * Buffer.byteLength(JSON.stringify(path));
    });
    this.size = aligned(size);
  }

  /** Writes the slots, in the order of `paths`, and then the tree. Returns the root's address. */
  layOut({ bytes, words }: Heap, start: number): number {
    let free = start + 4 * SLOT_WORDS * (this.paths.length + 1);
    const write = (name: string, field: Field, sibling: number): number => {
      let child = 0;
      for (const [childName, childField] of field.children) child = write(childName, childField, child);
      const node = free;
      const nameAt = node + 4 * NODE_WORDS;
      const nameLength = bytes.write(JSON.stringify(name).slice(1, -1), nameAt);
      free = aligned(nameAt + nameLength);
      const slot = start + 4 * SLOT_WORDS * (field.slot ?? this.paths.length);
      words.set([nameAt, nameLength, /^\d{1,9}$/.test(name) ? Number(name) : -1, slot, child, sibling], node >> 2);
      return node;
    };
    return write('', this.root, 0);
  }
}
