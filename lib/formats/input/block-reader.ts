import { Heap, HeapPlan } from '../../bytes/heap.js';
import type { Page } from '../../bytes/page.js';
import { discard } from '../../bytes/pool.js';
import { MB } from '../../bytes/size.js';
import { fileFailure, show } from '../../support/errors.js';
import { PLAIN_STYLE } from '../../types/cell-style.js';
import { t } from '../../types/t.js';
import type { Format, FormatOptions, ReadColumn } from '../format.js';
import { readColumns } from '../format.js';
import type { Block, Layout, RowGroup, Rows, Stretch } from './block.js';
import type { Listener } from './column-styles.js';
import { ColumnStyles } from './column-styles.js';
import { ColumnVectors, windowSizeFor } from './column-vectors.js';
import { readRange } from './file-range.js';
import { folderValue } from './folder-columns.js';
import type { TextPlaces } from './indexed-text.js';
import { claimText, IndexedText, separatorsOf } from './indexed-text.js';
import { cutsOfFile, SMALL_TEXTS, stretchesOf } from './inner-blocks.js';
import type { JsonPlaces } from './json/json-fields.js';
import { JsonFields } from './json/json-fields.js';
import { memberColumns } from './json/json-members.js';
import { adviceOnAbsent, valueAt } from './json/json-paths.js';
import { JsonRows } from './json/json-rows.js';
import { inTurn, type PacedBlock } from './large-blocks.js';
import { splitterOf } from './lines/line-fields.js';
import { LineRows } from './lines/line-rows.js';
import type { ObjectCheck } from './object-rows.js';
import { ObjectRows, objectCheck } from './object-rows.js';
import { readOptions, styleOf } from './options.js';
import { type ParquetPlaces, ParquetRows } from './parquet/parquet-rows.js';
import { FieldRows } from './table/field-rows.js';
import { TableRows } from './table/table-rows.js';

/** With no text or index to share the cache, a window of Parquet is so many times as long. */
const PARQUET_WINDOWS = 4;

export interface OpenBlock {
  rows: Rows;
  /** Where the block starts in its input. */
  offset: number;
  /** Why the input cannot be read past the block. */
  fault: string | undefined;
  /** What the rows' slices point into. */
  page: Page | undefined;
  close(): void;
}

/** Part of a heap in which blocks of an ordinary size are read. One reader uses it at a time. */
export interface ReadingRoom {
  heap: Heap;
  start: number;
  end: number;
  blockSize: number;
  /** What was last laid out in it. */
  user?: unknown;
}

/** How much room is enough for most inputs. Any other block is read in a heap of its own. */
export function readingRoomSize(blockSize: number): number {
  return 32 * blockSize + 4 * MB;
}

/** What reading a block needs of a heap. */
interface Placement {
  end: number;
  /** To be called before the first block, and whenever something else has used the heap. */
  prepare(heap: Heap): void;
}

/** Where everything is that reading a block of text needs. */
interface Arrangement extends Placement {
  places: TextPlaces;
  rowsOf(text: IndexedText, block: Block): Rows;
}

/** Opens the blocks of one of a job's inputs, whichever format each turned out to be in. */
export class BlockReader {
  private readonly columns: ReadColumn[] | undefined;
  private usual: { signature: string; arrangement: Arrangement } | undefined;
  private parquet: (Placement & { signature: string; columns: ColumnVectors; places: ParquetPlaces }) | undefined;
  private check: ObjectCheck | undefined;
  private file: { number: number; styles: ColumnStyles } | undefined;
  /** The declared fields that no record has had yet. */
  private readonly unseen: Set<string>;

  constructor(
    private readonly format: Format,
    private readonly options: FormatOptions,
    private readonly listener: Listener,
    private readonly room?: ReadingRoom,
    /** Where no columns are declared, the only ones that need to be read. */
    private readonly namesRead?: ReadonlySet<string>,
  ) {
    this.columns = format.columns && readColumns(format);
    this.unseen = new Set(this.columns?.map(([name]) => name));
  }

  /** The blocks to open in place of this one. Those of a whole file are of about `size` bytes. */
  async *blocksWithin(block: PacedBlock, size: number): AsyncGenerator<Block> {
    const { rowGroups, wholeFile, layout, largeRecords } = block;
    if (rowGroups) return yield* this.stretchesIn(block, rowGroups);
    for await (const inner of wholeFile ? cutsOfFile(block, this.format, this.options, size) : [block])
      yield* largeRecords ? inTurn(inner, largeRecords, inner.range && this.spaceFor(layout!)) : [inner];
  }

  /** The block's bytes are copied, and may be recycled at once. */
  open(block: PacedBlock): OpenBlock {
    const { layout, range, contents } = block;
    if (!layout) return this.openObjects(block);
    if (block.stretch) return this.openStretch(block, layout, block.stretch);
    const { bytes, offset, fault } =
      contents ??
      (range ? readRange(range, layout, this.spaceFor(layout), Infinity)! : { ...block, bytes: block.bytes! });
    const separators = separatorsOf(layout.table);
    const usual = this.usualArrangement(layout);
    const fits = usual !== undefined && bytes.length <= usual.places.textSize;
    const arrangement = fits ? usual : this.arrange(new HeapPlan(), layout, bytes.length, { text: bytes, separators });
    const { heap, close } = this.place(arrangement, fits);
    if (bytes.buffer !== heap.bytes.buffer) heap.bytes.set(bytes, arrangement.places.text);
    const text = new IndexedText(heap, arrangement.places, bytes.length, separators, layout.maxRecordSize);
    if (range && bytes.buffer !== this.room?.heap.bytes.buffer) discard(bytes.buffer);
    if (block.preamble) this.reportHead(layout, block.file);
    return { rows: arrangement.rowsOf(text, block), offset, fault, page: text.page, close: () => close(text.page) };
  }

  private async *stretchesIn(block: Block, groups: readonly RowGroup[]): AsyncGenerator<Block> {
    const paths = this.declaredIn(block.layout!)!.map(([name]) => name);
    try {
      let { offset, preamble } = block;
      for (const group of groups) {
        yield* stretchesOf({ ...block, rowGroups: undefined, offset, preamble }, group, paths);
        [offset, preamble] = [offset + group.rows, undefined];
      }
    } catch (error) {
      // Closing the file may fail too.
      throw 'syscall' in Object(error) ? fileFailure(`read ${groups[0]!.path}`, error) : error;
    }
  }

  private openStretch(block: Block, layout: Layout, stretch: Stretch): OpenBlock {
    const { room } = this;
    const signature = JSON.stringify(this.columns ? null : layout.names);
    if (this.parquet?.signature !== signature) {
      const declared = this.declaredIn(layout)!;
      const plan = new HeapPlan(room?.start);
      const windowSize = PARQUET_WINDOWS * windowSizeFor(declared.length);
      const textSize = 2 * (room?.blockSize ?? MB) + SMALL_TEXTS;
      const shape = { windowSize, isScalar: false, isJson: true, isLenient: !!this.format.lenient };
      const columns = new ColumnVectors(plan, declared, shape);
      const places = { windowSize, textSize, rowFlags: plan.claim(windowSize), text: plan.claim(textSize) };
      this.parquet = { signature, columns, places, end: plan.end, prepare: (heap) => columns.reset(heap) };
    }
    const { columns, places, end } = this.parquet;
    const { heap, close } = this.place(this.parquet, room !== undefined && end <= room.end);
    if (block.preamble) this.reportHead(layout, block.file);
    const styles = columns.columns.map(([name]) => this.stylesOf(block).of(name));
    const rows = new ParquetRows(heap, places, stretch, columns, styles, layout.columns);
    return { rows, offset: block.offset, fault: undefined, page: rows.page, close: () => close(rows.page) };
  }

  /** Readies the reading room for a block that `fits` it, and a heap of its own for any other. */
  private place(placement: Placement, fits: boolean): { heap: Heap; close(page: Page): void } {
    const room = fits ? this.room : undefined;
    const heap = room?.heap ?? Heap.lease('rows', Math.ceil(placement.end / (4 * MB)) * 4 * MB);
    if (room?.user !== placement) placement.prepare(heap);
    if (room) room.user = placement;
    const close = (page: Page): void => {
      page.live = false;
      if (!room) heap.release();
    };
    return { heap, close };
  }

  /** Where the text of an ordinary block goes. */
  private spaceFor(layout: Layout): Buffer | undefined {
    const places = this.usualArrangement(layout)?.places;
    return places && this.room!.heap.bytes.subarray(places.text, places.text + places.textSize);
  }

  /** The columns that are read. Only JSON can do without. */
  private declaredIn({ format, table, names, isUniform }: Layout): ReadColumn[] | undefined {
    if (format === 'lines') return [['', this.format.lineType ?? t.text, '']];
    if (this.columns) return this.columns;
    if (!table && format !== 'parquet') {
      const members = this.namesRead ?? (isUniform ? new Set(names) : undefined);
      return members && memberColumns(members);
    }
    return names
      .filter((name) => this.namesRead?.has(name) ?? true)
      .map((name) => [name, table ? t.text : t.any, name]);
  }

  private openObjects({ objects = [], offset, fault }: Block): OpenBlock {
    const { format, options, listener } = this;
    this.check ??= objectCheck(
      format,
      new ColumnStyles({ style: styleOf(readOptions(format.options, options)), columns: [] }, undefined, listener).of,
    );
    for (const name of objects.length > 0 ? this.unseen : []) {
      if (objects.some((object) => Array.isArray(object) || valueAt(object, name) !== undefined)) this.see(name);
      else
        listener.observe({ trait: 'absent', column: name, detail: adviceOnAbsent(name, objects.slice(0, 1), false) });
    }
    return { rows: new ObjectRows(objects, this.check), offset, fault, page: undefined, close() {} };
  }

  private readonly see = (column: string): void => {
    if (this.unseen.delete(column)) this.listener.observe({ trait: 'present', column });
  };

  /** Only a JSON field that the first rows lack can turn out to be in no record. */
  private reportHead({ warnings, columns: all, names, table, folders }: Layout, file = 'the input'): void {
    const columns = all.filter(({ name }) => folderValue(folders, name) === undefined);
    for (const column of all) if (!columns.includes(column)) this.see(column.name);
    const requiresNames = this.options.requireNames ?? this.format.options.requireNames;
    const lacking = new Set(columns.flatMap(({ name, position }) => (table && position < 0 ? show(name) : [])));
    if (lacking.size > 0)
      this.listener.warn(`${file} has no column ${[...lacking].join(', ')}, so that is empty in its rows`);
    for (const warning of warnings) this.listener.warn(warning);
    for (const { name, position, advice } of columns) {
      if (table ? position >= 0 : advice === undefined) this.see(name);
      else if (!table && names.length > 0)
        this.listener.observe({
          trait: 'absent',
          column: name,
          detail: advice!,
          isRequired: requiresNames && !this.format.lenient?.optional.has(name),
        });
    }
  }

  private stylesOf({ layout, file, fileNumber }: Block): ColumnStyles {
    if (this.file?.number !== fileNumber)
      this.file = { number: fileNumber, styles: new ColumnStyles(layout!, file, this.listener) };
    return this.file.styles;
  }

  /** Blocks with the same columns share one, and with it the code that was generated for it. */
  private usualArrangement(layout: Layout): Arrangement | undefined {
    const { room } = this;
    if (!room) return undefined;
    const names = layout.table?.names ?? (layout.isUniform && !this.namesRead ? layout.names : null);
    const signature = JSON.stringify([layout.format, this.columns ? null : names]);
    if (this.usual?.signature !== signature)
      this.usual = { signature, arrangement: this.arrange(new HeapPlan(room.start), layout, 2 * room.blockSize) };
    return this.usual.arrangement.end <= room.end ? this.usual.arrangement : undefined;
  }

  private arrange(plan: HeapPlan, layout: Layout, size: number, only?: Parameters<typeof claimText>[3]): Arrangement {
    const { format, table } = layout;
    const kept = this.columns
      ? undefined
      : table && [...table.names.keys()].filter((position) => this.namesRead?.has(table.names[position]!) ?? true);
    const isJson = format === 'json' || format === 'jsonl';
    const declared = this.declaredIn(layout);
    const windowSize = windowSizeFor(declared?.length ?? 0);
    const columns =
      declared &&
      new ColumnVectors(plan, declared, {
        windowSize,
        isScalar: format === 'lines',
        isJson,
        isText: true,
        isLenient: !!this.format.lenient,
      });
    const fields = isJson ? new JsonFields([...new Set(declared?.map(([name]) => name))], windowSize) : undefined;
    const [fieldsStart, spare] = fields ? [plan.claim(fields.size), plan.claim(size)] : [0, 0];
    const places = claimText(plan, windowSize, size, only);
    let jsonPlaces: JsonPlaces | undefined;
    return {
      places,
      end: plan.end,
      prepare(heap) {
        columns?.reset(heap);
        jsonPlaces = fields?.layOut(heap, fieldsStart);
      },
      rowsOf: (text, block) => {
        const { table, comment } = block.layout!;
        const parsesWhole = isJson && !this.columns;
        const styles = declared?.map(([name]) => (parsesWhole ? PLAIN_STYLE : this.stylesOf(block).of(name))) ?? [];
        if (fields)
          return new JsonRows(text, columns, styles, {
            fields,
            places: jsonPlaces!,
            spare,
            parsesWhole,
            needsAllMembers: parsesWhole && !!columns && !this.namesRead,
            unseen: this.unseen,
            see: this.see,
            described: block.layout!.columns,
          });
        if (!table) return new LineRows(text, columns!, styles, comment);
        const options = {
          table: { ...table, positions: kept ?? table.positions },
          addsSpares: !this.columns,
          startsFile: block.preamble !== undefined,
          warn: this.listener.warn,
        };
        const split = splitterOf(table);
        return split
          ? new FieldRows(text, columns!, styles, options, split)
          : new TableRows(text, columns!, styles, options);
      },
    };
  }
}
