// Reads the columns of one row group side by side. It holds one page of each, and only of those that are asked for.

import { closeSync } from 'node:fs';
import type { SchemaTree } from 'hyparquet';
import { assembleColumn } from 'hyparquet/src/assemble.js';
import { getMaxDefinitionLevel, getSchemaPath, isFlatColumn } from 'hyparquet/src/schema.js';
import { codeOf, fileFailure, messageOf, show } from '../../../support/errors.js';
import type { ColumnSource, PageValues, RowGroup, Tally, ValueRun } from '../block.js';
import { InputFault } from '../byte-source.js';
import { reopen } from '../file-range.js';
import { valueAt } from '../json/json-paths.js';
import { loadCodecs } from './page-codecs.js';
import { PageMemory } from './page-memory.js';
import { damaged, Pages } from './pages.js';
import { select, typeOf } from './schema.js';
import { Tallier } from './tally.js';

/** Nested values are put together for this many rows at a time. */
const ASSEMBLED_ROWS = 2048;

/** Gives the values of the next rows, or undefined after the last. */
type NextValues = () => PageValues | undefined;

/** A leaf of a nested column, whose rows may span pages. */
class NestedLeaf {
  private page: Record<'definitionLevels' | 'repetitionLevels', ArrayLike<number>> & { values: ArrayLike<unknown> } = {
    values: [],
    definitionLevels: [],
    repetitionLevels: [],
  };
  private level = 0;
  private value = 0;

  constructor(
    private readonly pages: Pages,
    private readonly fullLevel: number,
  ) {}

  take(rows: number): { data: unknown[][]; definitionLevels: number[]; repetitionLevels: number[]; skipped: 0 } {
    const [values, definitionLevels, repetitionLevels]: [unknown[], number[], number[]] = [[], [], []];
    let left = rows;
    for (; this.hasNext(); this.level++) {
      const repetition = this.page.repetitionLevels[this.level] ?? 0;
      if (repetition === 0 && left === 0) break;
      if (repetition === 0) left--;
      const definition = this.page.definitionLevels[this.level] ?? 0;
      repetitionLevels.push(repetition);
      definitionLevels.push(definition);
      if (definition === this.fullLevel) values.push(this.page.values[this.value++]);
    }
    if (left > 0) throw damaged('a column has too few rows');
    return { data: [values], definitionLevels, repetitionLevels, skipped: 0 };
  }

  private hasNext(): boolean {
    while (this.level >= Math.max(this.page.definitionLevels.length, this.page.values.length)) {
      const page = this.pages.next();
      if (!page) return false;
      const { values = [], definitionLevels = [], repetitionLevels = [] } = page;
      [this.page, this.level, this.value] = [{ values, definitionLevels, repetitionLevels }, 0, 0];
    }
    return true;
  }
}

function leavesOf(path: SchemaTree[]): SchemaTree[][] {
  const { children } = path.at(-1)!;
  return children.length === 0 ? [path] : children.flatMap((child) => leavesOf([...path, child]));
}

function holdsOther(node: SchemaTree): boolean {
  return typeOf(node).kind === 'other' || node.children.some(holdsOther);
}

export class RowGroupReader implements ColumnSource {
  readonly file: string;
  readonly names: string[];
  private readonly root: SchemaTree;
  private readonly descriptor: number;
  private readonly pages: Pages[] = [];
  private readonly memory = new PageMemory();
  private readonly tallier = new Tallier(this.memory);
  private readonly cursors = new Map<string, { run: ValueRun; next: NextValues }>();

  private constructor(private readonly group: RowGroup) {
    this.root = getSchemaPath(group.schema as never, [])[0]!;
    this.names = this.root.children.map(({ element }) => element.name);
    this.file = group.path;
    this.descriptor = reopen(group);
  }

  static async open(group: RowGroup): Promise<RowGroupReader> {
    await loadCodecs(group.chunks);
    return new RowGroupReader(group);
  }

  runAt(path: string, row: number): ValueRun {
    try {
      const cursor = this.cursors.get(path) ?? this.cursors.set(path, this.cursorOf(path)).get(path)!;
      while (cursor.run.end <= row) {
        const { end, isText } = cursor.run;
        const page = cursor.next();
        if (!page) throw damaged('a column has too few rows');
        const { values, convert, vector } = page;
        cursor.run = { values, convert, vector, start: end, end: end + page.rows, isText };
      }
      return cursor.run;
    } catch (error) {
      if (error instanceof InputFault) throw error;
      throw codeOf(error) && 'syscall' in (error as object)
        ? fileFailure(`read ${this.group.path}`, error)
        : damaged(messageOf(error));
    }
  }

  tally(runs: readonly ValueRun[], start: number, end: number, most: number): Tally | undefined {
    return this.tallier.tally(runs, start, end, most);
  }

  close(): void {
    for (const pages of this.pages) pages.release();
    this.memory.release();
    closeSync(this.descriptor);
  }

  private cursorOf(path: string): { run: ValueRun; next: NextValues } {
    const selection = select(this.root, path);
    if (!selection)
      return { run: { values: undefined, start: 0, end: Infinity, isText: false }, next: () => undefined };
    const { node, steps, type } = selection;
    if (holdsOther(node))
      throw new InputFault(`the column ${show(path)} holds a Parquet interval or variant, which is not supported`);
    const run = { values: [], start: 0, end: 0, isText: type?.kind === 'text' };
    const next = isFlatColumn([this.root, node]) ? this.flat(node) : this.nested(node);
    if (steps.length === 0) return { run, next };
    const within = (value: unknown): unknown => steps.reduce(valueAt, value) ?? null;
    const nextWithin: NextValues = () => {
      const page = next();
      const convert = page?.convert ?? ((value) => value);
      return page && { rows: page.rows, values: Array.from(page.values!, (value) => within(convert(value))) };
    };
    return { run, next: nextWithin };
  }

  private flat(node: SchemaTree): NextValues {
    const pages = this.pagesOf([this.root, node]);
    return () => pages.next();
  }

  private nested(node: SchemaTree): NextValues {
    const leaves = leavesOf([this.root, node]).map(
      (path) => [path.at(-1)!.path.join('.'), new NestedLeaf(this.pagesOf(path), getMaxDefinitionLevel(path))] as const,
    );
    let left = this.group.rows;
    return () => {
      const rows = Math.min(left, ASSEMBLED_ROWS);
      left -= rows;
      const columns = new Map(leaves.map(([name, leaf]) => [name, leaf.take(rows)]));
      return rows === 0 ? undefined : { rows, values: assembleColumn(node, columns as never, {} as never, 0, rows) };
    };
  }

  private pagesOf(path: SchemaTree[]): Pages {
    const names = path.at(-1)!.path;
    const chunk = this.group.chunks.find(
      (each) => each.path.length === names.length && each.path.every((name, depth) => name === names[depth]),
    );
    if (!chunk) throw damaged('a column is missing');
    this.pages.push(new Pages(this.descriptor, chunk, path, this.memory));
    return this.pages.at(-1)!;
  }
}
