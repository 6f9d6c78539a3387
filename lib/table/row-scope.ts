// The row as a command's flags see it: the input's columns, and then what each `let` adds or replaces.

import { indexOfName, noSuchColumns } from '../formats/input/column-names.js';
import { SAY_HOW_TO_COMPARE } from '../formats/input/observations.js';
import { show, UsageError } from '../support/errors.js';
import type { Cell, InputReads, Stored } from './columns.js';
import type { Names, Value } from './expression.js';
import { compileColumn, compileTest } from './expression.js';
import type { ColumnUse, TableQuery } from './plan.js';
import type { Spelling } from './runtime/helpers.js';
import type { Variables } from './source.js';
import { optionsArgument } from './source.js';

/** A column of the input, or a variable that holds the value of an expression. */
export interface Column {
  name: string;
  cell?: Cell | undefined;
  value?: Value | undefined;
}

const BY_FIRST_CELLS = { number: 'figure', date: 'instant', text: 'word', empty: 'undecided' } as const;

export class RowScope implements Names {
  readonly columns: Column[];
  /** For the start of the job's function. */
  readonly statements: string[] = [];
  usesContext = false;

  /** `inputs` are asked, in order, for a name that is not among the columns. */
  constructor(
    columns: readonly Column[],
    private readonly inputs: readonly InputReads[],
    readonly variables: Variables,
  ) {
    this.columns = [...columns];
  }

  get spelling(): Spelling {
    return this.inputs[0]!.input.spelling;
  }

  addSteps({ lets, wheres }: TableQuery): void {
    for (const { name, expression } of lets) {
      const { cell, value } = compileColumn(expression, this);
      const variable = value && this.variables.fresh(name);
      if (value) this.statements.push(`const ${variable} = ${value.source};`);
      const index = this.indexOf(name);
      const column = { name: this.columns[index]?.name ?? name, cell, value: value && { ...value, source: variable! } };
      this.columns[index < 0 ? this.columns.length : index] = column;
    }
    for (const where of wheres) this.statements.push(`if (!(${compileTest(where, this)})) return;`);
  }

  listed(name: string): Column | undefined {
    return this.columns[this.indexOf(name)];
  }

  unlisted(name: string): Column | undefined {
    const dot = name.indexOf('.');
    const child = dot > 0 ? this.listed(name.slice(0, dot))?.cell?.child(name.slice(dot + 1), false) : undefined;
    const cell = child ?? this.inputs.map((input) => input.unlisted(name)).find(Boolean);
    return cell && { name, cell };
  }

  unknown(name: string): string {
    const { header, holds } = this.inputs[0]!.input;
    return noSuchColumns([name], {
      names: this.columns.map((column) => column.name),
      header: holds === 'tables' ? header : undefined,
    }).message;
  }

  file(): string | undefined {
    this.usesContext = true;
    return this.inputs[0]!.row === 'row' ? "(context.file ?? '-')" : undefined;
  }

  column(name: string): Column {
    const column = this.listed(name) ?? this.unlisted(name);
    if (column) return column;
    throw new UsageError(`${this.inputs.map(({ input }) => input.label).join(', ')}: ${this.unknown(name)}`);
  }

  /** A column to be sorted by, or counted by its different values. */
  ordered(use: ColumnUse): Stored {
    return this.stored(use, 'key');
  }

  /** A column for `min` and `max`. With no suffix, its first cells decide how it compares, unless it `isAdded` too. */
  compared(use: ColumnUse, isAdded: boolean): Stored {
    const { cell, value } = this.column(use.name);
    if (use.kind === 'cell' && value?.kind === 'cell')
      throw new UsageError(`${show(use.name)} is made of a table's cells; ${SAY_HOW_TO_COMPARE}`);
    if (use.kind !== 'cell' || !cell) return this.ordered(use);
    // Read one way, a column is stored once.
    return cell.read(isAdded && cell.kind !== 'date' && cell.kind !== 'text' ? 'numeral' : BY_FIRST_CELLS[cell.kind]);
  }

  stored({ name, kind }: Pick<ColumnUse, 'name' | 'kind'>, inJson: 'key' | 'value' = 'value'): Stored {
    const { cell, value } = this.column(name);
    if (!cell) return this.storedValue(name, value!, kind, inJson);
    return cell.read(
      ({ cell: cell.isJson ? inJson : 'bytes', text: 'bytes', number: 'numeral', instant: 'instant' } as const)[kind],
    );
  }

  /** A value of some other type, read as its suffix says. */
  converted(name: string, source: string, kind: Exclude<ColumnUse['kind'], 'cell'>): Stored {
    if (kind === 'text') return { source: `text(${source})`, type: 't.text', isNullable: false };
    const type = kind === 'number' ? 't.numeral' : this.variables.declare(`${name}Type`, 'cell.instant()');
    return { source: `readAs(${type}, ${source}${optionsArgument(this.spelling)})`, type, isNullable: true };
  }

  private storedValue(
    name: string,
    { source, kind, isDecimal }: Value,
    wanted: ColumnUse['kind'],
    inJson: 'key' | 'value',
  ): Stored {
    const type = isDecimal ? 't.numeral' : 't.float';
    if (kind === 'number' && (wanted === 'cell' || wanted === 'number'))
      return { source: `orNull(${source})`, type, isNullable: true };
    if (kind === 'text' && (wanted === 'cell' || wanted === 'text'))
      return { source, type: 't.text', isNullable: false };
    if (wanted !== 'cell') return this.converted(name, source, wanted);
    return { source: `orNull(${source})`, type: `cell.${inJson}`, isNullable: true };
  }

  private indexOf(name: string): number {
    return indexOfName(
      this.columns.map((column) => column.name),
      name,
    );
  }
}
