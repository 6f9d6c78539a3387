import { detach } from '../../bytes/slice.js';
import { checkChoice } from '../../support/checks.js';
import { jobFailure, show } from '../../support/errors.js';
import type { Untyped } from '../../types/t.js';
import { isEmpty } from './helpers.js';

export const JOIN_KINDS = ['inner', 'left', 'full', 'semi', 'anti'] as const;
export type JoinKind = (typeof JOIN_KINDS)[number];

/** A key with more right rows than this has them read again for each left row. */
const MOST_HELD = 256;

interface Sided {
  left: Untyped;
  right: Untyped;
}

function* rightRows(values: Iterable<Sided>): Generator<unknown> {
  for (const { right } of values) {
    if (!right) return;
    yield right;
  }
}

/**
 * A `reduce` for values `{ right }` that are followed by values `{ left }`. `combine` gets each pair of rows, with null
 * for a side that has no match, and returns a record or nothing. A key with an empty field matches nothing.
 */
export function joining(
  kind: JoinKind,
  combine: (left: Untyped, right: Untyped) => unknown,
): (key: readonly unknown[], values: Iterable<Untyped>) => Generator<Untyped> {
  checkChoice(kind, JOIN_KINDS, 'joining');
  const pairsRows = kind !== 'semi' && kind !== 'anti';
  const recordOf = (left: unknown, right: unknown): unknown => {
    try {
      return combine(left, right);
    } catch (error) {
      throw jobFailure(`cannot join the rows ${show(detach(left))} and ${show(detach(right))}`, error);
    }
  };
  return function* (key, values) {
    const canMatch = !key.some(isEmpty);
    const held: unknown[] = [];
    let hasLeft = false;
    for (const { left, right } of values) {
      if (right && held.length <= MOST_HELD) held.push(right);
      if (right) continue;
      hasLeft = true;
      const isMatched = canMatch && held.length > 0;
      if (isMatched && pairsRows) {
        for (const match of held.length > MOST_HELD ? rightRows(values) : held) {
          const record = recordOf(left, match);
          if (record !== undefined) yield record;
        }
      } else if (isMatched ? kind === 'semi' : kind !== 'semi' && kind !== 'inner') {
        const record = recordOf(left, null);
        if (record !== undefined) yield record;
      }
    }
    for (const unmatched of kind === 'full' && !(hasLeft && canMatch) ? rightRows(values) : []) {
      const record = recordOf(null, unmatched);
      if (record !== undefined) yield record;
    }
  };
}
