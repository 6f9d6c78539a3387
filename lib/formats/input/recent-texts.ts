/** So many of a row's columns are remembered. */
export const RECENT_TEXTS = 4;

/**
 * Strings that `map` has lately been given, and which cells of the heap have their spans. If it emits one of them, that
 * need not be encoded again.
 */
export class RecentTexts {
  // Named members, because V8 can see through those to the row's own values.
  text0 = '';
  text1 = '';
  text2 = '';
  text3 = '';
  cell0 = -1;
  cell1 = -1;
  cell2 = -1;
  cell3 = -1;

  /** To be called before those cells are filled again. */
  forget(): void {
    this.cell0 = this.cell1 = this.cell2 = this.cell3 = -1;
  }
}
