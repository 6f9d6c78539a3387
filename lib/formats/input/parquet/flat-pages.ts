// The commonest pages of flat columns, decoded without an object for each value. The library decodes the others.

import { isAscii, isUtf8 } from 'node:buffer';
import type { PageHeader } from 'hyparquet';

import { viewOf } from '../../../bytes/pool.js';
import { NO_TEXT, type Texts } from '../block.js';

const LENGTH_SIZE = 4;

export interface OpenPage {
  /** The encoded values. */
  bytes: Uint8Array;
  count: number;
  /** For each row, whether it has a value. Undefined if all do. */
  present: Int32Array | undefined;
}

/** A value of up to this many bits lies within one word, wherever in a byte it starts. */
const WIDEST_INDEX = 25;

function unpackBits(view: DataView, start: number, width: number, output: Int32Array, from: number, to: number): void {
  const mask = (1 << width) - 1;
  for (let index = from, at = start, bit = 0; index < to; index++) {
    output[index] = (view.getInt32(at, true) >>> bit) & mask;
    at += (bit + width) >> 3;
    bit = (bit + width) & 7;
  }
}

/** Reads `count` integers that are stored as runs of one value, and as groups of eight packed ones. */
function hybrid(stored: Uint8Array, width: number, count: number): Int32Array {
  const output = new Int32Array(count);
  if (width > WIDEST_INDEX) throw new RangeError('an index is too wide');
  // The last value is read as a whole word too.
  const view = viewOf(Buffer.concat([stored], stored.length + 4));
  for (let [at, index] = [0, width === 0 ? count : 0]; index < count; ) {
    let header = 0;
    for (let [shift, byte] = [0, 0x80]; byte >= 0x80; shift += 7) {
      byte = view.getUint8(at++);
      header |= (byte & 0x7f) << shift;
    }
    const length = header >>> 1;
    const end = Math.min(index + (header & 1 ? 8 * length : length), count);
    if (header & 1) unpackBits(view, at, width, output, index, end);
    else output.fill(view.getInt32(at, true) & ((1 << width) - 1), index, end);
    at += header & 1 ? length * width : (width + 7) >> 3;
    index = end;
  }
  return output;
}

export function openPage(
  header: PageHeader,
  stored: Uint8Array,
  isOptional: boolean,
  unpack: (bytes: Uint8Array, size: number) => Uint8Array,
): OpenPage {
  const second = header.data_page_header_v2;
  const rows = (second ?? header.data_page_header)!.num_values;
  let [levels, bytes] = [stored, stored];
  if (second) {
    const end = second.repetition_levels_byte_length + second.definition_levels_byte_length;
    const size = header.uncompressed_page_size - end;
    levels = stored.subarray(second.repetition_levels_byte_length, end);
    bytes = second.is_compressed && size > 0 ? unpack(stored.subarray(end), size) : stored.subarray(end);
  } else {
    bytes = unpack(stored, header.uncompressed_page_size);
    const end = isOptional ? LENGTH_SIZE + viewOf(bytes).getUint32(0, true) : 0;
    [levels, bytes] = [bytes.subarray(LENGTH_SIZE, end), bytes.subarray(end)];
  }
  const present = isOptional ? hybrid(levels, 1, rows) : undefined;
  if (!present?.includes(0)) return { bytes, count: rows, present: undefined };
  return { bytes, count: present.reduce((total, level) => total + level, 0), present };
}

/** Where each text starts in the bytes of a plain page. */
export function plainTexts(bytes: Uint8Array, count: number): { starts: Int32Array; texts: Texts } {
  const [starts, view] = [new Int32Array(count), viewOf(bytes)];
  const texts = { bytes, view, isAscii: isAscii(bytes), isUtf8: true };
  let end = 0;
  for (let index = 0; index < count; index++) {
    starts[index] = end + LENGTH_SIZE;
    end += LENGTH_SIZE + view.getUint32(end, true);
    if (!texts.isAscii) texts.isUtf8 &&= isUtf8(bytes.subarray(starts[index], end));
  }
  if (end > bytes.length) throw new RangeError('a text runs past its page');
  return { starts, texts };
}

export function lookedUp({ bytes, count }: OpenPage, dictionary: ArrayLike<unknown>): ArrayLike<unknown> {
  const indexes = hybrid(bytes.subarray(1), count > 0 ? bytes[0]! : 0, count);
  for (let row = 0; row < count; row++)
    if (indexes[row]! >= dictionary.length) throw new RangeError('a value is not in its dictionary');
  // A loop for each kind of array keeps each of them fast.
  if (dictionary instanceof Int32Array) {
    for (let row = 0; row < count; row++) indexes[row] = dictionary[indexes[row]!]!;
    return indexes;
  }
  if (!(dictionary instanceof Float64Array)) return Array.from(indexes, (index) => dictionary[index]);
  const numbers = new Float64Array(count);
  for (let row = 0; row < count; row++) numbers[row] = dictionary[indexes[row]!]!;
  return numbers;
}

/** A value for each row. */
export function withNulls(values: ArrayLike<unknown>, { present }: OpenPage, areTexts: boolean): ArrayLike<unknown> {
  if (!present) return values;
  const all = areTexts ? new Int32Array(present.length).fill(NO_TEXT) : new Array(present.length).fill(null);
  for (let row = 0, next = 0; row < all.length; row++) if (present[row]) all[row] = values[next++];
  return all;
}
