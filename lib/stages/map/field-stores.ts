// The generated functions with which `emit` puts one field of a pair into its vector. Each kind of field gets the few
// lines that store its usual values. Any other kind of value has a function of its own, so that one which a job never
// uses takes none of V8's room for inlining.

import type { Page } from '../../bytes/page.js';
import { Slice } from '../../bytes/slice.js';
import { SHORT_STRING, type Writer } from '../../bytes/writer.js';
import { RECENT_DECIMALS, RECENT_TEXTS, type RecentCells } from '../../formats/input/recent-cells.js';
import {
  EXACT_FIELD,
  EXACT_LIMIT,
  IS_OPTIONAL,
  LONG_CELL,
  LONGEST_SPAN,
  NULL_CELL,
  NUMBER_CELL,
  NUMERAL_FIELD,
  TEXT_CELL,
  TEXT_FIELD,
} from '../../kernels/layouts.js';
import { IntType } from '../../types/exact.js';
import { type Field, isDynamic, isLongNumeral } from '../../types/fields.js';
import { generate } from '../../types/generate.js';
import type { PairVectors } from '../pair-vectors.js';

/** Puts an item into a vector. Gives false if the vectors cannot take it. */
export type Store = (pair: number, item: unknown) => boolean;

export interface StoreParts {
  /** Slices of its `page` stay where they are, and `storeField` takes every unusual value. */
  emitter: { page: Page | undefined; storeField(index: number, pair: number, item: unknown): boolean };
  vectors: PairVectors;
  arena: Writer;
  recent: RecentCells;
}

export function takesText(field: Field): boolean {
  return field.kind === TEXT_FIELD || isDynamic(field);
}

/** Source of a test that is cheaper than `asNumber`, and that most numbers of the field pass. A cell holds those as they are. */
function quickTest({ kind, type, scale, factor }: Field): string | undefined {
  if (kind === EXACT_FIELD && type.base instanceof IntType) return '(item | 0) === item';
  // V8 knows that a value `is` itself. With `===` it would have to look for NaN.
  const matches = Array.from({ length: RECENT_DECIMALS }, (_, rank) => `Object.is(item, recent.decimal${rank})`);
  return scale === undefined ? undefined : `(${matches.join(' || ')}) && Math.abs(item) < ${EXACT_LIMIT / factor}`;
}

export function fieldStore(index: number, { emitter, vectors, arena, recent }: StoreParts): Store {
  const { bytes, floats: cells } = vectors.heap;
  const field = vectors.fields[index]!;
  const { asNumber, kind } = field;
  const place = vectors.places.vectors[index]!;
  const length = 2 * vectors.places.fullCount;
  const views = {
    tags: new Uint8Array(bytes.buffer, place.tags, length),
    spans: new Int32Array(bytes.buffer, place.cells, 2 * length),
    floats: new Float64Array(bytes.buffer, place.cells, length),
  };
  const scope = { emitter, arena, bytes, cells, recent, Slice, asNumber, isLongNumeral, ...views };
  const storeOf = (body: string, others = {}): Store =>
    generate({ ...scope, ...others }, `(pair, item) => { ${body} }`);
  const tagged = (tag: number): string => `tags[pair] = ${tag}; return true;`;
  const span = `spans[pair << 1] = start; spans[(pair << 1) | 1] = end; ${tagged(TEXT_CELL)}`;
  const isOptional = field.flags & IS_OPTIONAL && field.fill === undefined;
  const storeNull = `(item === null || item === undefined) && ((tags[pair] = ${NULL_CELL}), true) || `;
  const other = `${isOptional ? storeNull : ''}emitter.storeField(${index}, pair, item)`;
  const number = `const number = asNumber(item);
    if (number === number) { floats[pair] = number; ${tagged(NUMBER_CELL)} }`;
  const long = `if (isLongNumeral(item)) { floats[pair] = item; ${tagged(LONG_CELL)} }`;
  if (!takesText(field)) {
    const storeNumber = storeOf(`${number} ${kind === NUMERAL_FIELD ? long : ''} return ${other};`);
    const test = quickTest(field);
    const quick = `if (typeof item === 'number' && ${test}) { floats[pair] = item; ${tagged(NUMBER_CELL)} }`;
    return test ? storeOf(`${quick} return storeNumber(pair, item);`, { storeNumber }) : storeNumber;
  }

  const storeAscii = storeOf(`
    const { length } = item, start = arena.at, end = start + length;
    if (length > ${SHORT_STRING} || end - arena.start >= ${vectors.places.size}) return false;
    for (let at = 0; at < length; at++) {
      const code = item.charCodeAt(at);
      if (code > 0x7f) return false;
      bytes[start + at] = code;
    }
    arena.at = end; ${span}`);
  const matches = Array.from(
    { length: RECENT_TEXTS },
    (_, rank) => `item === recent.text${rank} ? recent.cell${rank} : `,
  );
  const storeString = storeOf(
    `if (typeof item !== 'string') return false;
    const cell = ${matches.join('')} -1;
    if (cell < 0) return storeAscii(pair, item);
    floats[pair] = cells[cell]; ${tagged(TEXT_CELL)}`,
    { storeAscii },
  );
  if (kind !== TEXT_FIELD) return storeOf(`${number} return storeString(pair, item) || ${other};`, { storeString });
  const storeSlice = storeOf(`
    const { page, start, end } = item;
    if (page !== emitter.page || end - start > ${LONGEST_SPAN}) return false;
    ${span}`);
  // With `instanceof` or `typeof` here, V8 would have to make the Slice that it could otherwise do without.
  return storeOf(
    `return (item !== undefined && item !== null && item.constructor === Slice ? storeSlice(pair, item) : storeString(pair, item)) || ${other};`,
    { storeSlice, storeString },
  );
}
