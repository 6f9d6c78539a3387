// Fits a window of a page's vector to the column that a job has declared. These may write up to 15 bytes past it.

import { CELL, LONG_CELL, NEEDS_MAP, NULL_CELL, NUMBER_CELL, OTHER_CELL } from './layouts';
import { fitsLongCell, isShort } from './long-numerals';

/** Adds `shift` to where each text starts and ends. */
export function shiftTexts(cells: usize, count: u32, shift: i32): void {
  const shifts = i32x4.splat(shift);
  for (let cell = cells, last = cells + count * CELL; cell < last; cell += 16)
    v128.store(cell, i32x4.add(v128.load(cell), shifts));
}

/**
 * Leaves to the general reader the numbers that are not below `limit`, or not whole when multiplied by `factor`.
 * A factor of 0 allows any fraction. With `takesLong`, those that fit become LONG_CELLs instead.
 */
export function checkNumbers(cells: usize, tags: usize, count: u32, factor: f64, limit: f64, takesLong: bool): void {
  for (let row: u32 = 0; row < count; row++) {
    const value = load<f64>(cells + row * CELL);
    if (abs(value) < limit && (factor === 0 || inline.always(isShort(value, factor)))) continue;
    if (load<u8>(tags + row) === NUMBER_CELL)
      store<u8>(tags + row, takesLong && fitsLongCell(value) ? LONG_CELL : OTHER_CELL);
  }
}

/** Gives nulls the tag `nullTag`, and then flags the rows whose cell is for the general reader. */
export function flagOtherCells(tags: usize, count: u32, nullTag: i32, rowFlags: usize): void {
  for (let row: u32 = 0; row < count; row += 16) {
    const given = v128.load(tags + row);
    const fitted = v128.bitselect(i8x16.splat(i8(nullTag)), given, i8x16.eq(given, i8x16.splat(i8(NULL_CELL))));
    const flags = v128.and(i8x16.eq(fitted, i8x16.splat(i8(OTHER_CELL))), i8x16.splat(i8(NEEDS_MAP)));
    v128.store(tags + row, fitted);
    v128.store(rowFlags + row, v128.or(v128.load(rowFlags + row), flags));
  }
}
