// Reads the head of a table: its delimiter, its titles and header, and which field each column is in.

import { DataError, show, UsageError } from '../../../support/errors.js';
import { option } from '../../../support/option-names.js';
import { type Columns, typedColumns } from '../../../types/t.js';
import type { TableLayout } from '../block.js';
import { notUtf8 } from '../indexed-text.js';
import type { ReadOptions } from '../options.js';
import { type HeadRow, headRows } from './head-rows.js';
import {
  type CandidateSplit,
  commonestWidth,
  hasDataAbove,
  headerIndex,
  isLikeData,
  namesFigures,
  splitOfWidth,
  steadiestSplit,
} from './table-shape.js';

const DELIMITERS = [',', ';', '\t', '|'];
const SAMPLED_ROWS = 100;

export interface TableHead {
  table: TableLayout;
  /** The header, and the number of rows above it. */
  header: HeadRow | undefined;
  titles: number;
  sample: HeadRow[];
}

interface Found extends CandidateSplit {
  /** The header's index in `rows`, or -1. */
  at: number;
}

function folded(name: string): string {
  return name.trim().normalize().toLowerCase();
}

function isColumnNumber(name: string): boolean {
  return /^[1-9]\d*$/.test(name);
}

/** Gives a function that finds a name's field, or -1. An exact match beats one in another case. */
function positionFinder({ cells, line }: HeadRow): (name: string) => number {
  const indexes = new Map<string, number[]>();
  for (const [index, name] of cells.map(folded).entries()) {
    if (!indexes.has(name)) indexes.set(name, []);
    indexes.get(name)!.push(index);
  }
  return (name) => {
    const loose = indexes.get(folded(name)) ?? [];
    const exact = loose.filter((index) => cells[index] === name);
    const matches = exact.length > 0 ? exact : loose;
    if (matches.length > 1) throw new DataError(`the header has ${show(name)} more than once`, { line: line + 1 });
    return matches[0] ?? -1;
  };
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

  constructor(
    private readonly head: Buffer,
    private readonly columns: Columns | undefined,
    private readonly options: ReadOptions,
    private readonly usualDelimiter: string,
  ) {
    this.names = columns ? typedColumns(columns).map(([name]) => name) : [];
    this.quote = options.quote ?? true;
    this.delimiters = options.delimiter ? [options.delimiter] : [...new Set([usualDelimiter, ...DELIMITERS])];
  }

  read(): TableHead {
    const named = this.options.header === false ? undefined : this.findByNames();
    const found = named ?? this.findByShape();
    const header = found.rows[found.at];
    if (header?.raw.includes('\uFFFD') || found.rows[0]?.raw.includes('\0'))
      this.checkEncoding(header ?? found.rows[0]!);
    const sample = found.rows.slice(found.at + 1);
    const width = this.widthOf(header, sample);
    const names = distinctNames(Array.from({ length: width }, (_, index) => header?.cells[index] ?? ''));
    const trailing = sample.filter((row) => row.cells.length > width && row.filled <= width);
    const first = header ?? sample[0];
    const table: TableLayout = {
      delimiter: found.delimiter,
      quote: this.quote,
      names,
      fields: trailing.length * 2 > sample.length ? trailing[0]!.cells.length : width,
      positions: named && header ? this.names.map(positionFinder(header)) : this.bindByPosition(names, header),
      padded: first !== undefined && this.isPadded(first, found.delimiter),
      header: header?.raw,
      isHeaderDistinct: header !== undefined && namesFigures(header, sample),
      missing: named || this.options.header !== undefined ? [] : this.missingFrom(found.rows[0]),
    };
    return { table, header, titles: Math.max(found.at, 0), sample };
  }

  /** Of the delimiters that reveal a header, the one that finds it soonest and then splits it most. */
  private findByNames(): Found | undefined {
    const wanted = this.names.map(folded);
    const text = folded(this.head.toString()).replaceAll('""', '"');
    if (wanted.length === 0 || !wanted.every((name) => text.includes(name))) return undefined;
    const isHeader = (row: HeadRow): boolean => {
      const cells = new Set(row.cells.map(folded));
      return wanted.every((name) => cells.has(name));
    };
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
    // A name that is typed on the command line may be a mistake, which some cell happens to hold.
    if (!best || (this.options.requireNames && isLikeData(best.rows, best.at))) return undefined;
    if (this.options.header || !hasDataAbove(best.rows, best.at)) return best;
    const reason = `this is a header, but the rows above it look like data; if they are titles, say so with ${option('header')}`;
    throw new DataError(reason, { line: best.rows[best.at]!.line + 1 });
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
    return { ...candidate, at: hasHeader && candidate.rows.length > 0 ? headerIndex(candidate.rows) : -1 };
  }

  /** Whether the declared columns are all of the table's, in order. Names that are numbers pick columns instead. */
  private bindsInOrder(): boolean {
    return this.columns !== undefined && !this.options.requireNames && !this.names.some(isColumnNumber);
  }

  private widthOf(header: HeadRow | undefined, sample: HeadRow[]): number {
    if (!header && this.bindsInOrder()) return Object.keys(this.columns!).length;
    // A first line of one cell is more likely a stray title, for the reader to report, than the table's width.
    if (!header) return sample[0] && sample[0].cells.length > 1 ? sample[0].cells.length : commonestWidth(sample);
    // A last column with data but no name is a column still.
    const fullRows = sample.filter((row) => row.cells.length === header.cells.length);
    return Math.max(header.filled, ...fullRows.map((row) => row.filled));
  }

  private bindByPosition(tableNames: string[], header: HeadRow | undefined): number[] {
    if (!this.columns) return tableNames.map((_, index) => index);
    if (tableNames.length === 0) return this.names.map(() => 0);
    const declared = Object.keys(this.columns);
    const inOrder = this.bindsInOrder() && declared.length === tableNames.length;
    const positionOf = header && positionFinder(header);
    return this.names.map((name) => {
      const named = positionOf?.(name) ?? -1;
      if (inOrder && (named < 0 || named === declared.indexOf(name))) return declared.indexOf(name);
      if (!inOrder && named >= 0) return named;
      if (!header && isColumnNumber(name) && Number(name) <= tableNames.length) return Number(name) - 1;
      const absent = header ? this.missingFrom(header) : [name];
      throw new UsageError(
        `there is no column ${absent.map(show).join(', ')}; the columns are ${tableNames.join(', ')}`,
      );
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
  columns: Columns | undefined,
  options: ReadOptions,
  usualDelimiter: string,
): TableHead {
  return new HeadReader(head, columns, options, usualDelimiter).read();
}
