/** So many of a row's columns are remembered. */
export const RECENT_TEXTS = 4;
export const RECENT_DECIMALS = 2;

/**
 * What `map` has lately been given. If it emits one of the strings, that has its span in a cell of the heap, and need
 * not be encoded again. One of the decimals need not be rounded.
 */
export class RecentCells {
  // Named members, because V8 can see through those to the row's own values.
  text0 = '';
  text1 = '';
  text2 = '';
  text3 = '';
  cell0 = -1;
  cell1 = -1;
  cell2 = -1;
  cell3 = -1;
  decimal0 = Number.NaN;
  decimal1 = Number.NaN;

  /** Strings are noted only if `emit` `takesText`, and decimals only of columns with at most this `scale`. */
  constructor(
    readonly takesText: boolean,
    readonly scale: number,
  ) {}

  /** To be called before those cells are filled again. */
  forget(): void {
    this.cell0 = this.cell1 = this.cell2 = this.cell3 = -1;
  }
}
