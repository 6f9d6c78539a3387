// A rank is bytes that sort as a fold prefers its values. Most are a field of the value, stored as if it were a key.

import { firstLanes } from './bytes';
import { CELL, FIELD_CELLS, FIELD_TAGS, NULL_CELL, OTHER_CELL, TEXT_CELL } from './layouts';

/**
 * Whether a field's cells have ranks. Text has to be ASCII, because bytes that are not UTF-8 sort in another order once
 * they are decoded.
 */
export function haveRanks(field: usize, count: u32): bool {
  const cells = load<u32>(field, FIELD_CELLS);
  const tags = load<u32>(field, FIELD_TAGS);
  let allBits = i8x16.splat(0);
  for (let pair: u32 = 0; pair < count; pair++) {
    if (load<u8>(tags + pair) === OTHER_CELL) return false;
    if (load<u8>(tags + pair) !== TEXT_CELL) continue;
    const end = load<u32>(cells + pair * CELL, 4);
    for (let at = load<u32>(cells + pair * CELL); at < end; at += 16)
      allBits = v128.or(allBits, v128.and(v128.load(at), inline.always(firstLanes(end - at))));
  }
  return i8x16.bitmask(allBits) === 0;
}

/** Writes the spans of ranks under which all values tie, but for nulls, which come last. With no `tags`, none is null. */
export function rankByPresence(tags: usize, count: u32, spans: usize): void {
  for (let pair: u32 = 0; pair < count; pair++) {
    const tag = tags + pair;
    store<u32>(spans + pair * CELL, tag);
    store<u32>(spans + pair * CELL, tag + u32(tags !== 0 && load<u8>(tag) === NULL_CELL), 4);
  }
}
