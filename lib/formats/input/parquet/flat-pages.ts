// The commonest pages of a flat column, which kernels decode into a vector. The library decodes the others.

import { isAscii, isUtf8 } from 'node:buffer';
import type { PageHeader, SchemaElement } from 'hyparquet';
import { aligned, SLACK } from '../../../bytes/heap.js';
import { CELL, NULL_CELL, NUMBER_CELL, TEXT_CELL } from '../../../kernels/layouts.js';
import { INDEX_SIZE, LENGTH_SIZE, PLAIN_TEXT } from '../../../kernels/parquet-layouts.js';
import { POWERS_OF_TEN } from '../../../types/short-number.js';
import type { PageIndexes, PageValues, PageVector, Region, Texts } from '../block.js';
import { unpackInto } from './page-codecs.js';
import { addressIn, type PageMemory } from './page-memory.js';
import { type Plain, plainOf } from './plain-forms.js';

/** A column's pages are of about one size, so a little more than the first needs will mostly do for all. */
const HEADROOM = 1.25;

interface Dictionary {
  count: number;
  /** A cell for each entry, and a last one of zeros for null. They are of no use where the library has read `values`. */
  entries: Region;
  texts?: Texts | undefined;
  values?: ArrayLike<unknown>;
}

/** A data page in its region. Its `count` values that are not null lie from `start` to `end`. */
interface OpenPage extends Pick<Region, 'heap'> {
  start: number;
  end: number;
  count: number;
  rows: number;
  cells: number;
  tags: number;
  /** Room for indexes and the dictionary's entries, or for printed times. */
  spare: number;
}

export class FlatPages {
  private readonly plain: Plain | undefined;
  private dictionary: Dictionary | undefined;
  private region: Region | undefined;

  constructor(
    private readonly element: SchemaElement,
    private readonly codec: string,
    private readonly memory: PageMemory,
  ) {
    this.plain = plainOf(element);
  }

  /** `byLibrary` gives the entries, where the kernels cannot read them. */
  readDictionary(header: PageHeader, stored: Uint8Array, byLibrary: () => ArrayLike<unknown>): void {
    const [size, count] = [header.uncompressed_page_size, header.dictionary_page_header!.num_values];
    const cellsAt = aligned(size) + SLACK;
    const spareAt = cellsAt + Math.max((count + 1) * CELL, stored.length);
    const { heap, start } = this.memory.claim(spareAt + this.printedSize(count));
    const entries = { heap, start: start + cellsAt, size: (count + 1) * CELL };
    if (this.plain) unpackInto({ heap, start, size }, stored, this.codec);
    const page = { heap, start, end: start + size, count, cells: entries.start, spare: start + spareAt };
    const read = this.plain && this.readPlain(page);
    heap.floats[entries.start / CELL + count] = 0;
    this.dictionary = read ? { count, entries, texts: read.texts } : { count, entries, values: byLibrary() };
  }

  /** Undefined for a page that the library has to read. `convert` gives only physical values. A vector is valid until the next page is read. */
  readData(header: PageHeader, stored: Uint8Array, encoding: string): PageValues | undefined {
    const isLookedUp = encoding.endsWith('_DICTIONARY');
    if (!isLookedUp && !((this.plain || this.width) && encoding === 'PLAIN')) return undefined;
    const page = this.open(header, stored);
    if (isLookedUp) return this.readIndexes(page);
    const read = this.plain && this.readPlain(page);
    if (!read) return this.width ? this.leaveInPlace(page, this.width) : undefined;
    page.heap.kernels.spreadCells(page.cells, page.tags, page.rows, page.count);
    return { rows: page.rows, vector: this.vectorOf(page, read.texts) };
  }

  /** The size of each value, where the library would make an object of each. */
  private get width(): number | undefined {
    const { type, type_length: length = 0 } = this.element;
    return type === 'INT64' ? CELL : type === 'FIXED_LEN_BYTE_ARRAY' && length > 0 ? length : undefined;
  }

  /** Gives where each row's value starts, and reads one only when it is asked for. */
  private leaveInPlace({ heap, start, end, count, rows, cells, tags }: OpenPage, width: number): PageValues {
    if (count * width > end - start) throw new RangeError('a page has too few values');
    const { bytes, view } = heap;
    const starts = heap.words.subarray(cells / 4, cells / 4 + rows);
    for (let row = 0, next = 0; row < rows; row++)
      starts[row] = bytes[tags + row] === NULL_CELL ? 0 : start + width * next++;
    const isInteger = this.element.type === 'INT64';
    const valueAt = (at: number): unknown => (isInteger ? view.getBigInt64(at, true) : bytes.subarray(at, at + width));
    return { rows, values: starts, convert: (at) => (at === 0 ? null : valueAt(at as number)) };
  }

  private vectorOf({ heap, cells, tags, rows }: OpenPage, texts: Texts | undefined, indexes?: PageIndexes): PageVector {
    const { kind, scale } = this.plain!;
    const numbers = heap.floats.subarray(cells / CELL, cells / CELL + rows);
    const spans = heap.words.subarray(cells / 4, cells / 4 + 2 * rows);
    const tagged = heap.bytes.subarray(tags, tags + rows);
    return { kind, scale, numbers, spans, tags: tagged, texts, isLookedUp: !!indexes, indexes };
  }

  private open(header: PageHeader, stored: Uint8Array): OpenPage {
    const second = header.data_page_header_v2;
    const [rows, size] = [(second ?? header.data_page_header)!.num_values, header.uncompressed_page_size];
    // The packed bytes are spent by the time that the cells are written, so they share their room.
    const cellsAt = aligned(size) + SLACK;
    const tagsAt = cellsAt + aligned(Math.max(rows * CELL, stored.length));
    const spareAt = tagsAt + aligned(rows);
    const lookingUp = aligned(rows * INDEX_SIZE) + (this.dictionary?.entries.size ?? 0);
    const needed = spareAt + Math.max(lookingUp, this.printedSize(rows));
    if (!this.region || this.region.size < needed) this.region = this.memory.claim(Math.ceil(needed * HEADROOM));
    const { heap, start } = this.region;
    const [end, tags] = [start + size, start + tagsAt];
    const [levels, values] = this.unpack(header, stored, { heap, start, size });
    const tag = this.plain?.kind === 'text' ? TEXT_CELL : NUMBER_CELL;
    if (!this.isOptional) heap.bytes.fill(tag, tags, tags + rows);
    const count = values > end ? -1 : this.isOptional ? heap.kernels.readLevels(levels, values, rows, tag, tags) : rows;
    if (count < 0) throw new RangeError("a page's levels are cut short");
    return { heap, start: values, end, count, rows, cells: start + cellsAt, tags, spare: start + spareAt };
  }

  private printedSize(count: number): number {
    return 1 + count * (this.plain?.printed ?? 0);
  }

  private get isOptional(): boolean {
    return this.element.repetition_type !== 'REQUIRED';
  }

  /** Gives where the definition levels start, and where they end and the values start. */
  private unpack({ data_page_header_v2: second }: PageHeader, stored: Uint8Array, region: Region): [number, number] {
    const { heap, start, size } = region;
    if (!second) {
      unpackInto(region, stored, this.codec);
      const levels = start + LENGTH_SIZE;
      return this.isOptional ? [levels, levels + heap.view.getUint32(start, true)] : [start, start];
    }
    // In the second version of pages, only the values are compressed.
    const { repetition_levels_byte_length: skipped, definition_levels_byte_length: length } = second;
    const head = skipped + length;
    if (!(skipped >= 0 && length >= 0 && head <= Math.min(size, stored.length)))
      throw new RangeError("a page's levels are out of place");
    heap.bytes.set(stored.subarray(0, head), start);
    const codec = second.is_compressed ? this.codec : 'UNCOMPRESSED';
    if (head < size) unpackInto({ heap, start: start + head, size: size - head }, stored.subarray(head), codec);
    return [start + skipped, start + head];
  }

  /** Undefined if some number has too many digits for a cell, or some year for a kernel. */
  private readPlain(page: Omit<OpenPage, 'rows' | 'tags'>): { texts?: Texts } | undefined {
    const { heap, start, end, count, cells, spare } = page;
    const { form, size, scale, printed } = this.plain!;
    if (count * size > end - start) throw new RangeError('a page has too few values');
    if (printed) {
      const bytes = heap.bytes.subarray(spare, spare + this.printedSize(count));
      const isPrinted = heap.kernels.printTimes(form, scale, printed, start, count, spare, cells);
      return isPrinted ? { texts: { bytes, longest: printed, isAscii: true, isUtf8: true } } : undefined;
    }
    if (form !== PLAIN_TEXT)
      return heap.kernels.readNumbers(form, size, POWERS_OF_TEN[scale]!, start, count, cells) ? {} : undefined;
    const longest = heap.kernels.findTexts(start, end, count, cells);
    if (longest < 0) throw new RangeError('a text runs past its page');
    const bytes = heap.bytes.subarray(start, count === 0 ? start : start + heap.words[cells / 4 + 2 * count - 1]!);
    const isPlain = isAscii(bytes);
    return { texts: { bytes, longest, isAscii: isPlain, isUtf8: isPlain || isUtf8(bytes) } };
  }

  private readIndexes(page: OpenPage): PageValues {
    const { heap, start, end, count, rows, cells, tags, spare } = page;
    const { dictionary } = this;
    const nullIndex = dictionary?.count ?? 0;
    if (!heap.kernels.readIndexes(start, end, count, nullIndex, spare))
      throw new RangeError('a value is not in its dictionary');
    heap.kernels.spreadIndexes(spare, tags, rows, count, nullIndex);
    if (!dictionary || dictionary.values)
      return { rows, values: valuesAt(heap.words.subarray(spare / 4, spare / 4 + rows), dictionary?.values ?? []) };
    const { entries, texts } = dictionary;
    let isLookedUp = false;
    const lookUp = (): void => {
      if (isLookedUp) return;
      isLookedUp = true;
      heap.kernels.lookUpCells(spare, rows, addressIn(heap, entries, spare + aligned(rows * INDEX_SIZE)), cells);
    };
    const indexes = { heap, start: spare, entries, nullIndex, hasNulls: count < rows, lookUp };
    return { rows, vector: this.vectorOf(page, texts, indexes) };
  }
}

function valuesAt(indexes: Int32Array, dictionary: ArrayLike<unknown>): unknown[] {
  const values = new Array<unknown>(indexes.length);
  for (let row = 0; row < values.length; row++)
    values[row] = indexes[row]! < dictionary.length ? dictionary[indexes[row]!] : null;
  return values;
}
