import { DataError, show } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import type { TableLayout } from '../block.js';
import { IndexedText, separatorsOf } from '../indexed-text.js';
import { splitterOf } from '../lines/line-fields.js';

/** A row among the first of a table. */
export interface HeadRow {
  /** Unquoted and trimmed. */
  cells: string[];
  /** The number of cells up to the last that is not empty. */
  filled: number;
  raw: string;
  line: number;
  /** Where the next row starts, and on which line. */
  nextOffset: number;
  nextLine: number;
  followsBlank: boolean;
}

const MAX_FIELDS = 100_000;

/** The rows of `head` that are not blank, as far as `wanted` keeps asking for them. */
export function headRows(
  head: Buffer,
  separators: Pick<TableLayout, 'delimiter' | 'quote' | 'pattern'>,
  wanted: (rows: HeadRow[]) => boolean,
): HeadRow[] {
  const text = IndexedText.of(head, separatorsOf(separators), head.length);
  const split = splitterOf(separators);
  const rows: HeadRow[] = [];
  let followsBlank = false;
  for (let more = text.next(); more && wanted(rows); ) {
    if (text.isBlank()) {
      followsBlank = true;
      more = text.next();
      continue;
    }
    if (text.fieldCount > MAX_FIELDS) {
      const line = text.line() + 1;
      text.heap.release();
      throw new DataError(
        `the row has more than 100,000 fields if ${show(separators.delimiter)} separates them; if not, give ${option('delimiter')}`,
        { line },
      );
    }
    const cells = split
      ? (split(text.raw()) ?? [])
      : Array.from({ length: text.fieldCount }, (_, i) => text.cell(text.fieldStart(i), text.fieldEnd(i), true));
    const row = { cells, filled: cells.findLastIndex(Boolean) + 1, raw: text.raw(), line: text.line(), followsBlank };
    more = text.next();
    rows.push({ ...row, nextOffset: Math.min(text.offset(), head.length), nextLine: text.line() });
    followsBlank = false;
  }
  text.heap.release();
  return rows;
}
