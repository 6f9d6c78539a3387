/** So many of a row's columns are remembered. */
export const RECENT_TEXTS = 4;

/**
 * Strings that `map` has lately been given, and where their bytes start and end in the block. If it emits one of them,
 * that need not be encoded again.
 */
export class RecentTexts {
  // Named members, because V8 can see through those to the row's own values.
  text0 = '';
  text1 = '';
  text2 = '';
  text3 = '';
  readonly edges = new Int32Array(2 * RECENT_TEXTS);

  forget(): void {
    [this.text0, this.text1, this.text2, this.text3] = ['', '', '', ''];
    this.edges.fill(0);
  }
}
