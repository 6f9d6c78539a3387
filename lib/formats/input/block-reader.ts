import { Heap } from '../../bytes/heap.js';
import { PLAIN_STYLE } from '../../types/cell-style.js';
import { t, typedColumns } from '../../types/t.js';
import type { Format, FormatOptions } from '../format.js';
import type { Block, Layout, Rows, TableLayout } from './block.js';
import { IndexedText, LINES_ONLY } from './indexed-text.js';
import { type JsonPlan, JsonRows, jsonPlan } from './json/json-rows.js';
import { LineRows } from './lines/line-rows.js';
import { type ObjectCheck, ObjectRows, objectCheck } from './object-rows.js';
import type { TypedColumns } from './row-builder.js';
import { type TableRowBuilder, TableRows, tableRowBuilder } from './table/table-rows.js';

export interface OpenBlock {
  rows: Rows;
  /** Its first `reserved` bytes are the caller's, until `close`. */
  heap: Heap;
  close(): void;
}

/** Opens the blocks of one of a job's inputs, whichever format each turned out to be in. */
export class BlockReader {
  private readonly columns: TypedColumns | undefined;
  private table: { signature: string; build: TableRowBuilder } | undefined;
  private json: JsonPlan | undefined;
  private check: ObjectCheck | undefined;

  constructor(
    private readonly format: Format,
    private readonly options: FormatOptions,
    private readonly warn: (message: string) => void,
  ) {
    this.columns = format.columns && typedColumns(format.columns);
  }

  /** The block's bytes are copied, and may be recycled at once. */
  open(block: Block, reserved: number): OpenBlock {
    const { bytes, layout } = block;
    if (!bytes || !layout) return this.openObjects(block.objects ?? [], reserved);
    const plan = layout.format === 'json' || layout.format === 'jsonl' ? this.jsonPlan() : undefined;
    const spare = plan ? plan.fields.size + bytes.length : 0;
    const text = new IndexedText(bytes, layout.table ?? LINES_ONLY, layout.maxRecordSize, { reserved, spare });
    const rows = plan ? new JsonRows(text, plan, layout.style) : this.textRows(text, layout, block);
    return { rows, heap: text.heap, close: () => text.close() };
  }

  private textRows(text: IndexedText, { table, style }: Layout, block: Block): Rows {
    if (!table) return new LineRows(text, this.format.lineType ?? t.text, style);
    const reading = { table, style, build: this.tableBuilder(table), warn: this.warn };
    return new TableRows(text, reading, block.preamble !== undefined);
  }

  private openObjects(objects: unknown[], reserved: number): OpenBlock {
    const { decimal, dateOrder } = this.options;
    this.check ??= objectCheck(this.format, { ...PLAIN_STYLE, decimal, dateOrder });
    const heap = Heap.lease('rows', reserved);
    return { rows: new ObjectRows(objects, this.check), heap, close: () => heap.release() };
  }

  private jsonPlan(): JsonPlan {
    this.json ??= jsonPlan(this.columns);
    return this.json;
  }

  private tableBuilder(table: TableLayout): TableRowBuilder {
    const signature = JSON.stringify([table.names, table.positions, table.padded]);
    if (this.table?.signature !== signature) {
      const columns = this.columns ?? table.names.map((name) => [name, t.text] as const);
      this.table = { signature, build: tableRowBuilder(columns, table) };
    }
    return this.table.build;
  }
}
