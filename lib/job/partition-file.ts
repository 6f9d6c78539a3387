// A partition file has a split point on each line: the key as text, with tabs between the fields of a tuple.
// A line that starts with a tab holds the key as JSON instead, which is written only where text would not read back.

import { writeFileSync } from 'node:fs';
import { itemText } from '../formats/output/record-writers.js';
import { BadValue, fileFailure, messageOf, UsageError } from '../support/errors.js';
import { PLAIN_STYLE } from '../types/cell-style.js';
import { CompositeType } from '../types/composite.js';
import { parseJson, toJson } from '../types/json.js';
import type { KeyOrder } from './key-order.js';

function parsePoint(line: string, order: KeyOrder): Buffer {
  const type = order.pointType;
  if (line[0] === '\t') return order.encodePoint(type.accept(parseJson(line), PLAIN_STYLE));
  if (!(type instanceof CompositeType)) return order.encodePoint(type.accept(line, PLAIN_STYLE));
  const cells = line.split('\t');
  const fields = type.names ? Object.fromEntries(type.names.map((name, index) => [name, cells[index]])) : cells;
  return order.encodePoint(type.accept(fields, PLAIN_STYLE));
}

function formatPoint(point: Buffer, order: KeyOrder): string {
  const key = order.decodePoint(point);
  const text = (order.pointType instanceof CompositeType ? Object.values(key as object) : [key])
    .map(itemText)
    .join('\t');
  try {
    if (!/^$|^[\t\uFEFF]|[\r\n]/.test(text) && parsePoint(text, order).equals(point)) return text;
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
  }
  return `\t${toJson(key)}`;
}

export function savePoints(file: string, points: readonly Buffer[], order: KeyOrder): void {
  try {
    writeFileSync(file, points.map((point) => `${formatPoint(point, order)}\n`).join(''));
  } catch (error) {
    throw fileFailure(`write ${file}`, error);
  }
}

export function parsePoints(lines: readonly string[], order: KeyOrder, file: string): Buffer[] {
  // Blank lines after the last point are an editor's. Before it, they are the empty key.
  const used = lines.slice(0, lines.findLastIndex(Boolean) + 1 || lines.length);
  const points: Buffer[] = [];
  for (const [index, line] of used.entries()) {
    try {
      const point = parsePoint(index === 0 ? line.replace(/^\uFEFF/, '') : line, order);
      if (index > 0 && order.comparePoints(points[index - 1]!, point) > 0)
        throw new BadValue('the split points are out of order');
      points.push(point);
    } catch (error) {
      throw error instanceof BadValue ? new UsageError(`${file}:${index + 1}: ${messageOf(error)}`) : error;
    }
  }
  return points;
}
