// Where the combiner looks at a few members of an untyped value, `emit` puts those into vectors of their own.

import { Writer } from '../../bytes/writer.js';
import { OTHER_CELL } from '../../kernels/layouts.js';
import { isIndex } from '../../support/ordered-object.js';
import { isSimple, writeFlatHead } from '../../types/flat-objects.js';
import { generate, literal, numbered } from '../../types/generate.js';
import type { PairVectors } from '../pair-vectors.js';
import type { Store } from './field-stores.js';

/** Only of these do the stored value and the value itself surely have the same members. An array keeps only its items. */
function isPlain(value: unknown, areIndexes: boolean): boolean {
  const prototype = typeof value === 'object' && value !== null && Object.getPrototypeOf(value);
  return prototype === Object.prototype || (areIndexes && prototype === Array.prototype);
}

/** Anything else has to be stored, even if it is not needed, to find out whether it can be. */
function isSurelyStorable(item: unknown): boolean {
  return item === null || (typeof item !== 'object' && typeof item !== 'function' && typeof item !== 'symbol');
}

/** Gives a pair the same stored bytes in one of the value's vectors, whatever its item. */
function constantStore({ heap, places }: PairVectors, field: number, start: number, end: number): Store {
  const { bytes, words } = heap;
  const { cells, tags } = places.vectors[places.keyFields.length + field]!;
  return generate(
    { bytes, words },
    `(pair) => {
      words[${cells >> 2} + 2 * pair] = ${start}; words[${(cells >> 2) + 1} + 2 * pair] = ${end};
      bytes[${tags} + pair] = ${OTHER_CELL}; return true;
    }`,
  );
}

/** With the members after it, this makes the record of an object that has only those. */
function headStore(vectors: PairVectors): Store {
  const { membersHead, members } = vectors.places;
  const head = new Writer();
  writeFlatHead(head, JSON.stringify(members.names));
  const length = head.bytes.copy(vectors.heap.bytes, membersHead, head.start, head.at);
  return constantStore(vectors, 0, membersHead, membersHead + length);
}

/**
 * Stores a value, given the stores of the whole and of each member. With `mayDropRest`, members that replace the value
 * are all that is kept of it. A value of any unusual form is stored whole, and its members get empty cells of no known kind.
 */
export function storeWithMembers(vectors: PairVectors, [storeWhole, ...stores]: Store[], mayDropRest: boolean): Store {
  const { names, replaceValue } = vectors.places.members;
  const each = (source: (index: number) => string, separator: string): string =>
    names.map((_, index) => source(index)).join(separator);
  const blanks = names.map((_, index) => constantStore(vectors, index + 1, 0, 0));
  return generate(
    {
      isPlain,
      isSimple,
      isSurelyStorable,
      storeWhole,
      storeFirst: replaceValue ? headStore(vectors) : storeWhole,
      ...numbered('store', stores),
      ...numbered('blank', blanks),
    },
    `(pair, value) => {
      let isUsual = ${mayDropRest || !replaceValue} && isPlain(value, ${names.every(isIndex)}), ${each((i) => `member${i} = null`, ', ')};
      if (isUsual)
        for (const name in value) {
          const item = value[name];
          ${each((i) => `if (name === ${literal(names[i]!)}) member${i} = item ?? null; else`, ' ')}
          if (${replaceValue} && !isSurelyStorable(item)) isUsual = false;
        }
      if (isUsual && ${each((i) => `isSimple(member${i})`, ' && ')})
        return storeFirst(pair, value) && ${each((i) => `store${i}(pair, member${i})`, ' && ')};
      return storeWhole(pair, value) && ${each((i) => `blank${i}(pair)`, ' && ')};
    }`,
  );
}
