import { BadValue } from '../../../support/errors.js';
import type { CellStyle } from '../../../types/cell-style.js';
import type { AnyType } from '../../../types/type.js';
import type { TableLayout } from '../block.js';
import { NOT_A_ROW } from '../block.js';
import type { ColumnVectors } from '../column-vectors.js';
import type { IndexedText } from '../indexed-text.js';
import type { LineSplitter } from '../lines/line-fields.js';
import { TextRows } from '../text-rows.js';
import type { TableReading } from './table-rows.js';

/** The rows of a table whose lines are split in JavaScript: by a pattern, or at blanks. */
export class FieldRows extends TextRows {
  private readonly table: TableLayout;
  /** The fields of each row of the window that was filled last, and those of a row in the general reader. */
  private window: (string[] | undefined)[] = [];
  private general: string[] | undefined;

  constructor(
    text: IndexedText,
    columns: ColumnVectors,
    styles: readonly CellStyle[],
    private readonly options: TableReading,
    private readonly split: LineSplitter,
  ) {
    // The kernels leave every cell of a column with no position to `parseCell`.
    super(
      text,
      columns,
      styles,
      columns.kernelColumns(
        styles,
        columns.columns.map(() => -1),
      ),
    );
    this.table = options.table;
  }

  next(): boolean {
    const { text } = this;
    while (text.next()) if (!text.isBlank()) return true;
    return false;
  }

  read(): unknown {
    const { table } = this;
    this.text.check();
    const line = this.raw();
    const fields = this.split(line);
    if (!fields) throw new BadValue('the line does not match the pattern');
    if (line === table.header && table.isHeaderDistinct) return NOT_A_ROW;
    if (table.header !== undefined && fields.length !== table.fields)
      throw new BadValue(`expected ${table.fields} field${table.fields === 1 ? '' : 's'}, got ${fields.length}`);
    this.general = fields;
    try {
      const row = this.columns!.rowOf((column) => this.cell(column)) as Record<string, unknown>;
      for (let index = table.fields; this.options.addsSpares && index < fields.length; index++)
        row[index + 1] = fields[index];
      return row;
    } finally {
      this.general = undefined;
    }
  }

  protected fillWindow(): void {
    const { text, table } = this;
    const { index } = text;
    this.window = [];
    for (let row = 0; row < text.windowLength; row++) {
      text.index = row;
      const line = text.raw();
      const fields = this.split(line);
      this.window.push(fields);
      if (fields?.length !== table.fields || line === table.header || text.isBlank()) text.flagIrregular(row);
    }
    text.index = index;
    this.readColumns(0);
  }

  protected parseCell(column: number, type: AnyType, style: CellStyle): unknown {
    return type.base.parseString(this.field(column), style) ?? type.empty();
  }

  protected cellText(column: number): string {
    return this.field(column).trim();
  }

  private field(column: number): string {
    return (this.general ?? this.window[this.text.index]!)[this.table.positions[column]!] ?? '';
  }
}
