// Reads the head of a table: its delimiter, its titles and header, and which field each column is in.

import { DataError, show } from '../../../support/errors.js';
import { option, optionOff } from '../../../support/option-names.js';
import type { Columns } from '../../../types/t.js';
import type { Format } from '../../format.js';
import { readColumns } from '../../format.js';
import type { TableLayout } from '../block.js';
import { folded, indexOfName, isColumnNumber, listedNames, noSuchColumns } from '../column-names.js';
import { notUtf8 } from '../indexed-text.js';
import { groupNames, WHITESPACE } from '../lines/line-fields.js';
import type { ReadOptions } from '../options.js';
import { type HeadRow, headRows } from './head-rows.js';
import {
  type CandidateSplit,
  commonestWidth,
  hasDataAbove,
  hasNumber,
  headerIndex,
  isLikeData,
  namesFigures,
  rivalHeader,
  splitOfWidth,
  steadiestSplit,
} from './table-shape.js';

const DELIMITERS = [',', ';', '\t', '|'];
const SAMPLED_ROWS = 100;
/** How many rows are searched for a header that has only some of the names, and for a second header below the first. */
const [TITLE_ROWS, RIVAL_ROWS] = [12, 3];

export interface TableHead {
  table: TableLayout;
  /** The header, and the number of rows above it. */
  header: HeadRow | undefined;
  titles: number;
  sample: HeadRow[];
  warnings: string[];
}

interface Found extends CandidateSplit {
  /** The header's index in `rows`, or -1. */
  at: number;
}

/** Delimiters that are not in the text all split it alike, so the first of those stands for the others. */
function worthTrying(delimiters: readonly string[], head: Buffer): string[] {
  const absent = delimiters.filter((delimiter) => !head.includes(delimiter));
  return delimiters.filter((delimiter) => absent.indexOf(delimiter) <= 0);
}

function holdsAll(row: HeadRow, wanted: readonly string[]): boolean {
  const cells = new Set(row.cells.map(folded));
  return wanted.every((name) => cells.has(name));
}

function distinctNames(cells: string[]): string[] {
  const lastCopies = new Map<string, number>();
  return cells.map((cell, index) => {
    const stem = cell || String(index + 1);
    let name = stem;
    while (lastCopies.has(name)) {
      const copy = lastCopies.get(stem)! + 1;
      lastCopies.set(stem, copy);
      name = `${stem}_${copy}`;
    }
    lastCopies.set(name, 1);
    return name;
  });
}

class HeadReader {
  private readonly names: string[];
  private readonly quote: boolean;
  private readonly delimiters: string[];
  private readonly columns: Columns | undefined;
  private readonly warnings: string[] = [];

  constructor(
    private readonly head: Buffer,
    private readonly format: Format,
    private readonly options: ReadOptions,
    private readonly usualDelimiter: string,
    private readonly folderNames: readonly string[],
  ) {
    this.columns = format.columns;
    this.names = readColumns(format).map(([name]) => name);
    this.quote = options.delimiter !== WHITESPACE && (options.quote ?? true);
    this.delimiters = options.delimiter
      ? [options.delimiter]
      : worthTrying([...new Set([usualDelimiter, ...DELIMITERS])], head);
  }

  read(): TableHead {
    if (this.options.pattern) return this.readByPattern(this.options.pattern);
    const named = this.options.header === false ? undefined : this.findHeader();
    const found = named ?? this.findByShape();
    const header = found.rows[found.at];
    if (header?.raw.includes('\uFFFD') || found.rows[0]?.raw.includes('\0'))
      this.checkEncoding(header ?? found.rows[0]!);
    const sample = found.rows.slice(found.at + 1);
    const width = this.widthOf(header, sample);
    const names = distinctNames(Array.from({ length: width }, (_, index) => header?.cells[index] ?? ''));
    const trailing = sample.filter((row) => row.cells.length > width && row.filled <= width);
    const first = header ?? sample[0];
    const fields = trailing.length * 2 > sample.length ? trailing[0]!.cells.length : width;
    const spareNames = header?.cells.length === fields ? distinctNames(header.cells).slice(width) : [];
    const table: TableLayout = {
      delimiter: found.delimiter,
      quote: this.quote,
      names,
      spareNames,
      fields,
      positions: this.bind([...names, ...spareNames], header, !!named),
      padded: first !== undefined && found.delimiter !== WHITESPACE && this.isPadded(first, found.delimiter),
      header: header?.raw,
      isHeaderDistinct: header !== undefined && namesFigures(header, sample),
      missing: named || this.options.header !== undefined ? [] : this.missingFrom(found.rows[0]),
    };
    return { table, header, titles: Math.max(found.at, 0), sample, warnings: [...new Set(this.warnings)] };
  }

  private readByPattern(pattern: RegExp): TableHead {
    const names = groupNames(pattern);
    const separators = { delimiter: ',', quote: false, pattern };
    const positions = this.columns ? this.names.map((name) => indexOfName(names, name)) : [...names.keys()];
    const absent = this.names.filter((name, index) => positions[index]! < 0 && !this.isInFolder(name));
    if (absent.length > 0 && !this.format.lenient) throw noSuchColumns(absent, { names, header: undefined });
    return {
      table: {
        ...separators,
        names,
        spareNames: [],
        fields: names.length,
        positions,
        padded: false,
        header: undefined,
        isHeaderDistinct: false,
        missing: [],
      },
      header: undefined,
      titles: 0,
      warnings: [],
      sample: headRows(this.head, separators, (read) => read.length < SAMPLED_ROWS),
    };
  }

  private isInFolder(name: string): boolean {
    return indexOfName(this.folderNames, name) >= 0;
  }

  private findHeader(): Found | undefined {
    const names = this.format.lenient?.headerNames ?? this.names;
    const own = names.filter((name) => !this.isInFolder(name));
    return (
      this.findByNames(names) ??
      (own.length < names.length ? this.findByNames(own) : undefined) ??
      this.findNearHeader()
    );
  }

  /** Of the delimiters that reveal a header, the one that finds it soonest and then splits it most. */
  private findByNames(names: readonly string[]): Found | undefined {
    const wanted = names.map(folded);
    const text = folded(this.head.toString()).replaceAll('""', '"');
    if (wanted.length === 0 || !wanted.every((name) => text.includes(name))) return undefined;
    const isHeader = (row: HeadRow): boolean => holdsAll(row, wanted);
    let best: Found | undefined;
    for (const delimiter of this.delimiters) {
      const bestHeader = best?.rows[best.at];
      let at = -1;
      const rows = headRows(this.head, { delimiter, quote: this.quote }, (read) => {
        const last = read.at(-1);
        if (at < 0 && last && isHeader(last)) at = read.length - 1;
        return at < 0 ? (last?.line ?? -1) < (bestHeader?.line ?? Infinity) : read.length < at + SAMPLED_ROWS;
      });
      if (at < 0 && rows.length > 0 && isHeader(rows.at(-1)!)) at = rows.length - 1;
      if (at >= 0 && (!bestHeader || rows[at]!.line < bestHeader.line)) best = { delimiter, rows, at };
    }
    if (best) this.preferUncommented(best, isHeader);
    // A name that is typed on the command line may be a mistake, which some cell happens to hold.
    if (!best || (this.options.requireNames && isLikeData(best.rows, best.at))) return undefined;
    this.warnOfRival(best, isHeader);
    if (this.options.header || !hasDataAbove(best.rows, best.at)) return best;
    const reason = `this is a header, but the rows above it look like data; if they are titles, say so with ${option('header')}`;
    throw new DataError(reason, { line: best.rows[best.at]!.line + 1 });
  }

  /** A comment that lists the columns is a title, if the next line that is no comment has them too. */
  private preferUncommented(found: Found, isHeader: (row: HeadRow) => boolean): void {
    const next = found.rows.findIndex((row, at) => at >= found.at && !row.raw.startsWith('#'));
    if (next > found.at && isHeader(found.rows[next]!)) found.at = next;
  }

  private warnOfRival({ rows, at }: Found, isHeader: (row: HeadRow) => boolean): void {
    const header = rows[at]!;
    const rival = rows
      .slice(at + 1, at + 1 + RIVAL_ROWS)
      .find((row) => isHeader(row) && !hasNumber(row) && !row.raw.endsWith(header.raw));
    if (rival && this.options.skipLines === undefined) this.warnOfChoice(header, rival);
  }

  private warnOfChoice(header: HeadRow, rival: HeadRow): void {
    const choices = `${option('skipLines', String(rival.line))} if it is that one, or ${option('skipLines', String(header.line))}`;
    this.warnings.push(
      `line ${header.line + 1} was taken as the header, but line ${rival.line + 1} could be; say ${choices}`,
    );
  }

  /** A first row with half of the declared names is a header in which the others are missing. By position, columns could be swapped. */
  private findNearHeader(): Found | undefined {
    if (!this.bindsInOrder() || this.options.header) return undefined;
    for (const delimiter of this.delimiters) {
      const rows = headRows(this.head, { delimiter, quote: this.quote }, (read) => read.length < TITLE_ROWS);
      const at = headerIndex(rows);
      const cells = new Set(rows[at]?.cells.map(folded));
      const isNear = (names: string[]): boolean =>
        names.length > 0 && 2 * names.filter((name) => cells.has(folded(name))).length >= names.length;
      if (!isNear(this.names) && !isNear(Object.keys(this.columns!))) continue;
      const names = distinctNames(rows[at]!.cells);
      const absent = this.names.filter((name) => indexOfName(names, name) < 0);
      if (absent.length === 0)
        return {
          delimiter,
          rows: headRows(this.head, { delimiter, quote: this.quote }, (read) => read.length < SAMPLED_ROWS),
          at,
        };
      const advice = `if this row is data, say so with ${optionOff('header')}`;
      throw new DataError(
        `the header has no column ${absent.map(show).join(', ')}; it has ${listedNames(names)}; ${advice}`,
        { line: rows[at]!.line + 1 },
      );
    }
    return undefined;
  }

  private findByShape(): Found {
    const candidates = this.delimiters.map((delimiter) => ({
      delimiter,
      rows: headRows(this.head, { delimiter, quote: this.quote }, (read) => read.length < SAMPLED_ROWS),
    }));
    const candidate = this.bindsInOrder()
      ? splitOfWidth(candidates, Object.keys(this.columns!).length)
      : steadiestSplit(candidates, this.usualDelimiter === '\t');
    const hasHeader = this.options.header ?? (!this.columns || this.options.requireNames === true);
    return hasHeader && candidate.rows.length > 0
      ? this.headerByShape(candidate, candidates)
      : { ...candidate, at: -1 };
  }

  /** Between two lines that could be the header, a user who has said how many lines to skip means the first. */
  private headerByShape(candidate: CandidateSplit, candidates: readonly CandidateSplit[]): Found {
    const { rows } = candidate;
    const at = headerIndex(rows);
    const rival = rivalHeader(rows, at);
    const isSettled = this.options.skipLines !== undefined;
    if (rival !== undefined && !isSettled) this.warnOfChoice(rows[at]!, rows[rival]!);
    if (rival !== 0 || !isSettled) return { ...candidate, at };
    // Under a header of one name, what looked like delimiters is part of the cells.
    const unsplit = rows[0]!.cells.length === 1 && candidates.find((each) => commonestWidth(each.rows) === 1);
    return { ...(unsplit || candidate), at: 0 };
  }

  /** Whether the declared columns are all of the table's, in order. Names that are numbers pick columns instead. */
  private bindsInOrder(): boolean {
    return this.columns !== undefined && !this.options.requireNames && !this.names.some(isColumnNumber);
  }

  private widthOf(header: HeadRow | undefined, sample: HeadRow[]): number {
    if (!header && this.bindsInOrder()) return Object.keys(this.columns!).length;
    if (!header && this.options.delimiter === WHITESPACE) return Math.max(0, ...sample.map((row) => row.cells.length));
    // A first line of one cell is more likely a stray title, for the reader to report, than the table's width.
    if (!header) return sample[0] && sample[0].cells.length > 1 ? sample[0].cells.length : commonestWidth(sample);
    // A last column with data but no name is a column still.
    const fullRows = sample.filter((row) => row.cells.length === header.cells.length);
    return Math.max(header.filled, ...fullRows.map((row) => row.filled));
  }

  /** A second `a` in the header is `a_2`. Where the user is shown those names, plain `a` is the first. */
  private positionOf(name: string, tableNames: string[], header: HeadRow): number {
    const exact = header.cells.filter((cell) => cell === name).length;
    if ((exact || header.cells.filter((cell) => folded(cell) === folded(name)).length) > 1) {
      const reason = `the header has ${show(name)} more than once`;
      if (!this.format.lenient) throw new DataError(reason, { line: header.line + 1 });
      if (!this.names.some((other) => folded(other) === folded(`${name}_2`)))
        this.warnings.push(`${reason}, and the first was read`);
    }
    return indexOfName(tableNames, name);
  }

  private bind(tableNames: string[], header: HeadRow | undefined, isByName: boolean): number[] {
    if (!this.columns) return tableNames.map((_, index) => index);
    if (tableNames.length === 0) return this.names.map(() => 0);
    const declared = Object.keys(this.columns);
    const inOrder =
      !isByName && this.bindsInOrder() && (declared.length === tableNames.length || declared.length === header?.filled);
    return this.names.map((name) => {
      const named = header ? this.positionOf(name, tableNames, header) : -1;
      if (inOrder && (named < 0 || named === declared.indexOf(name))) return declared.indexOf(name);
      if (!inOrder && named >= 0) return named;
      const isRagged = this.options.delimiter === WHITESPACE;
      if (!header && isColumnNumber(name) && (isRagged || Number(name) <= tableNames.length)) return Number(name) - 1;
      if (this.format.lenient || (!inOrder && this.isInFolder(name))) return -1;
      throw noSuchColumns(header ? this.missingFrom(header) : [name], { names: tableNames, header: header?.raw });
    });
  }

  private missingFrom(row: HeadRow | undefined): string[] {
    const present = new Set(row?.cells.map(folded));
    return this.names.filter((name) => !present.has(folded(name)));
  }

  /** Spaces beside every separator of the first row belong to the separator, and not to the text. */
  private isPadded(row: HeadRow, delimiter: string): boolean {
    const parts = row.raw.replace(/"[^"]*"/g, '""').split(delimiter);
    const sides = parts.slice(1).filter((part) => part.trim() !== '').length;
    return (
      sides > 0 && parts.slice(1).every((part, index) => part === '' || part[0] === ' ' || parts[index]!.endsWith(' '))
    );
  }

  private checkEncoding(row: HeadRow): void {
    const isIntact = this.head.includes(row.raw) && !/^(?:.\0){2}|^(?:\0.){2}/.test(row.raw);
    if (!isIntact) throw new DataError(notUtf8(), { line: row.line + 1 });
  }
}

export function readTableHead(
  head: Buffer,
  format: Format,
  options: ReadOptions,
  usualDelimiter: string,
  folderNames: readonly string[],
): TableHead {
  return new HeadReader(head, format, options, usualDelimiter, folderNames).read();
}
