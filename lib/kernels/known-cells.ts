// Remembers the slot that a key's cell led to. Equal cells are equal keys, so those need not be stored and looked up again.
// An entry is a cell, its tag plus one, and its slot. The entries follow a random word, which is the hash's factor.

import { CELL, CHUNK, FIELD_CELLS, FIELD_TAGS, KNOWN_ENTRIES, KNOWN_ENTRY, NULL_CELL, NUMBER_CELL } from './layouts';
import { emptyings } from './table';

const TAG = 8;
const SLOT = 12;
const OFFSETS: u32 = (KNOWN_ENTRIES - 1) * KNOWN_ENTRY;
/** With the entries this sparse, a search seldom takes a second step. */
const MOST_CELLS: u32 = KNOWN_ENTRIES / 8;
/** Fewer pairs than this do not repay the emptying of the entries. */
const FEWEST_PAIRS: u32 = 4 * CHUNK;

/** With a good factor, no more than one cell in so many is away from its first entry. */
const ONE_AWAY_IN: u32 = 32;
const FACTOR_STEP: u64 = 0x9e3779b97f4a7c15;

/** Since the entries were emptied. */
let noted: u32 = 0;
let notedAway: u32 = 0;
/** The table's count of emptyings, while the entries hold for later pairs too. */
let validFor: i64 = -1;

/**
 * To be called for each new set of pairs, because a text's cell is only its place. Entries that are all of numbers are kept.
 * Returns how many cells may be noted.
 */
export function forgetCells(known: usize, pairs: u32): u32 {
  if (pairs < FEWEST_PAIRS) return 0;
  // Evenly spaced numbers crowd together under some factors, and then take several times as long to find.
  if (notedAway * ONE_AWAY_IN > noted) store<u64>(known, (load<u64>(known) | 1) * FACTOR_STEP);
  else if (validFor === emptyings && noted < MOST_CELLS) return MOST_CELLS - noted;
  validFor = emptyings;
  noted = 0;
  notedAway = 0;
  memory.fill(known + KNOWN_ENTRY, 0, KNOWN_ENTRIES * KNOWN_ENTRY);
  return MOST_CELLS;
}

/** Where the search for a cell starts. A small number has all its bits in the upper half, so those are brought down. */
function homeOf(factor: u64, cell: u64): u32 {
  return u32((rotr<u64>(cell, 37) * factor) >> 49) & OFFSETS;
}

/** A null's cell may hold anything. */
function cellAt(cells: usize, tags: usize, pair: u32): u64 {
  return load<u8>(tags + pair) === NULL_CELL ? 0 : load<u64>(cells + pair * CELL);
}

/** The cell's entry, or the empty one that it would take. */
function entryOf(entries: usize, factor: u64, cell: u64, tag: u32): usize {
  let offset = inline.always(homeOf(factor, cell));
  while (load<u64>(entries + offset) !== cell || load<u32>(entries + offset, TAG) !== tag) {
    if (load<u32>(entries + offset, TAG) === 0) break;
    offset = (offset + KNOWN_ENTRY) & OFFSETS;
  }
  return entries + offset;
}

/** Writes slots for as long as cells are in their first entries, and returns the first pair left. The loop is kept bare for speed. */
function recallAtHome(
  entries: usize,
  factor: u64,
  cells: usize,
  tags: usize,
  from: u32,
  count: u32,
  found: usize,
): u32 {
  let pair = from;
  for (; pair < count; pair++) {
    const cell = load<u64>(cells + pair * CELL);
    const entry = entries + inline.always(homeOf(factor, cell));
    if (load<u64>(entry) !== cell) break;
    if (load<u32>(entry, TAG) !== u32(load<u8>(tags + pair)) + 1) break;
    store<u32>(found + (pair << 2), load<u32>(entry, SLOT));
  }
  return pair;
}

/** Writes the slots of `count` cells of a field, from `first` on, to `found`. Returns false if one is not known. */
export function recallSlots(known: usize, field: usize, first: u32, count: u32, found: usize): bool {
  const factor = load<u64>(known) | 1;
  const entries = known + KNOWN_ENTRY;
  const cells = load<u32>(field, FIELD_CELLS) + first * CELL;
  const tags = load<u32>(field, FIELD_TAGS) + first;
  for (let pair: u32 = 0; pair < count; pair++) {
    pair = inline.always(recallAtHome(entries, factor, cells, tags, pair, count, found));
    if (pair === count) break;
    const entry = entryOf(entries, factor, cellAt(cells, tags, pair), u32(load<u8>(tags + pair)) + 1);
    if (load<u32>(entry, SLOT) === 0) return false;
    store<u32>(found + (pair << 2), load<u32>(entry, SLOT));
  }
  return true;
}

/** Notes the slots that were found for those cells, until `room` new ones are noted. Returns the room that is left. */
export function noteSlots(known: usize, field: usize, first: u32, count: u32, found: usize, room: u32): u32 {
  const factor = load<u64>(known) | 1;
  const cells = load<u32>(field, FIELD_CELLS) + first * CELL;
  const tags = load<u32>(field, FIELD_TAGS) + first;
  let left = room;
  for (let pair: u32 = 0; pair < count && left > 0; pair++) {
    const cell = cellAt(cells, tags, pair);
    const tag = u32(load<u8>(tags + pair)) + 1;
    const slot: usize = load<u32>(found + (pair << 2));
    const entry = entryOf(known + KNOWN_ENTRY, factor, cell, tag);
    if (load<u32>(entry, SLOT) !== 0) continue;
    store<u64>(entry, cell);
    store<u32>(entry, tag, TAG);
    store<u32>(entry, slot, SLOT);
    if (tag !== NUMBER_CELL + 1 && tag !== NULL_CELL + 1) validFor = -1;
    left--;
    noted++;
    notedAway += u32(entry !== known + KNOWN_ENTRY + homeOf(factor, cell));
  }
  return left;
}
