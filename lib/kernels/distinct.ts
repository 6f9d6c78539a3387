// Drops the records that the table has seen. It is searched by a record's key and value together, and a slot's state
// says where the key ended, plus one.

import { copyRecord } from './bytes';
import { CELL, CHUNK, HEADER, SLOT_KEY } from './layouts';
import { keyLength, recordSize, setWrittenEnd } from './record';
import { spareSlot } from './table';

/** Writes the spans of up to a chunk of records, less their headers. Returns how many. */
export function spanRecords(start: usize, end: usize, spans: usize): u32 {
  let record = start;
  let count: u32 = 0;
  for (; count < u32(CHUNK) && record < end; count++) {
    store<u32>(spans + count * CELL, record + HEADER);
    record += recordSize(record);
    store<u32>(spans + count * CELL, record, 4);
  }
  setWrittenEnd(record);
  return count;
}

/** Copies to `to` those of the records that are new to their slots, or have none. Returns how many. */
export function copyUnseen(spans: usize, found: usize, count: u32, to: usize): u32 {
  let at = to;
  let copied: u32 = 0;
  for (let index: u32 = 0; index < count; index++) {
    const record: usize = load<u32>(spans + index * CELL) - HEADER;
    const slot: usize = load<u32>(found + (index << 2));
    const mark = keyLength(record) + 1;
    if (load<u32>(slot, SLOT_KEY) === mark && slot !== spareSlot) continue;
    store<u32>(slot, mark, SLOT_KEY);
    inline.always(copyRecord(at, record, recordSize(record)));
    at += recordSize(record);
    copied++;
  }
  setWrittenEnd(at);
  return copied;
}
