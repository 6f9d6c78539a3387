// Hadoop's hash of a text, 16 bytes at a time. Each byte counts 31 times as much as the next, and a 1 goes before them all.

import { firstLanes } from './bytes';
import { HEADER, PARTITION } from './layouts';
import { keyLength, recordSize } from './record';

const TO_THE_4TH = 923521;
const TO_THE_8TH = TO_THE_4TH * TO_THE_4TH;

function hashOf(bytes: v128): i32 {
  const pairWeights = i32x4.splat((1 << 16) | 31);
  const pairs = i16x8.narrow_i32x4_s(
    i32x4.dot_i16x8_s(i16x8.extend_low_i8x16_s(bytes), pairWeights),
    i32x4.dot_i16x8_s(i16x8.extend_high_i8x16_s(bytes), pairWeights),
  );
  const fours = i32x4.dot_i16x8_s(pairs, i32x4.splat((1 << 16) | (31 * 31)));
  const terms = i32x4.mul(fours, i32x4(TO_THE_8TH * TO_THE_4TH, TO_THE_8TH, TO_THE_4TH, 1));
  const halves = i32x4.add(terms, v128.shuffle<u32>(terms, terms, 2, 3, 0, 1));
  return i32x4.extract_lane(halves, 0) + i32x4.extract_lane(halves, 1);
}

/** Writes the partition of each record, whose whole key is a text. It reads up to 16 bytes before `start`. */
export function partitionTexts(start: usize, end: usize, reducers: u32): void {
  for (let record = start; record < end; record += recordSize(record)) {
    const keyEnd = record + HEADER + keyLength(record);
    const head = keyLength(record) & 15;
    let at = record + HEADER + head;
    const one = v128.andnot(i8x16.splat(1), inline.always(firstLanes(15 - head)));
    let hash = inline.always(hashOf(v128.bitselect(one, v128.load(at - 16), inline.always(firstLanes(16 - head)))));
    for (; at < keyEnd; at += 16) hash = hash * TO_THE_8TH * TO_THE_8TH + inline.always(hashOf(v128.load(at)));
    const partition = u32(hash & 0x7fffffff) % reducers;
    store<u16>(record, (partition << 8) | (partition >> 8), PARTITION);
  }
}
