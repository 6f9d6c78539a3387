export type DateOrder = 'dmy' | 'mdy' | 'ymd';
export const EPOCH_UNITS = ['s', 'ms', 'us', 'ns'] as const;
export type EpochUnit = (typeof EPOCH_UNITS)[number];

/** Hears what a column's cells show as they are read. */
export interface CellObserver {
  warn(message: string): void;
  see(trait: 'mark' | 'currency' | 'kind' | 'time', value: string, cell: string): void;
  /** Whether `see` has heard of this decimal mark. Until it has, no shortcut may read a cell with that mark. */
  hasSeenMark(mark: string): boolean;
}

/** What is known about how a file, or one of its columns, spells numbers and dates. */
export interface CellStyle {
  /** What a folder's name gives the column, where the input lacks it. */
  readonly folderValue?: string | undefined;

  /** The decimal mark, when the user, the format or the column's first cells have settled it. */
  readonly decimal: '.' | ',' | undefined;
  /** Whether it was the cells that settled it. */
  readonly isInferred?: boolean;
  /** Whether the file looks like one where `1.250` may mean a thousand and more. */
  readonly mayGroupWithPoints: boolean;
  /** The currency sign of the column's first cells. */
  readonly currency?: string | undefined;
  readonly dateOrder: DateOrder | undefined;
  /** The unit of a time that is a bare number. */
  readonly epoch?: EpochUnit | undefined;
  /** Texts that stand for an empty cell. */
  readonly nulls?: readonly string[] | undefined;
  readonly observer?: CellObserver | undefined;
}

/** Numbers and times as JSON and JavaScript spell them. */
export const PLAIN_STYLE: CellStyle = { decimal: '.', mayGroupWithPoints: false, dateOrder: undefined, epoch: 'ms' };
