export type DateOrder = 'dmy' | 'mdy' | 'ymd';

/** What is known about how a file spells numbers and dates. */
export interface CellStyle {
  /** The decimal mark, when the user or the format has settled it. */
  readonly decimal: '.' | ',' | undefined;
  /** Whether the file looks like one where `1.250` may mean a thousand and more. */
  readonly mayGroupWithPoints: boolean;
  readonly dateOrder: DateOrder | undefined;
}

/** Numbers as JSON and JavaScript spell them. */
export const PLAIN_STYLE: CellStyle = { decimal: '.', mayGroupWithPoints: false, dateOrder: undefined };
