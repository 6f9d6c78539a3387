// What a Parquet schema says that a column holds, and which part of it a dotted path names.

import type { SchemaElement, SchemaTree } from 'hyparquet';
import { isListLike, isMapLike } from 'hyparquet/src/schema.js';
import type { ColumnType, NamedType, TimeUnit } from '../../column-type.js';
import { indexOfName } from '../column-names.js';
import { routesOf } from '../json/json-paths.js';

const NAMED_KINDS: Record<string, ColumnType> = {
  UTF8: { kind: 'text' },
  STRING: { kind: 'text' },
  ENUM: { kind: 'text' },
  JSON: { kind: 'json' },
  UUID: { kind: 'uuid' },
  DATE: { kind: 'date' },
  FLOAT16: { kind: 'float' },
  INTERVAL: { kind: 'other' },
  NULL: { kind: 'null' },
};

/** Old files have only a converted type, and new ones a logical type too. */
export function leafType(element: SchemaElement): ColumnType {
  const { type, logical_type: logical, converted_type: converted = '' } = element;
  if (logical?.type === 'TIMESTAMP' || logical?.type === 'TIME')
    return { kind: logical.type === 'TIME' ? 'time' : 'timestamp', unit: logical.unit, isUtc: logical.isAdjustedToUTC };
  if (logical?.type === 'INTEGER') return { kind: 'integer', bits: logical.bitWidth, isSigned: logical.isSigned };
  if (logical?.type === 'DECIMAL') return { kind: 'decimal', precision: logical.precision, scale: logical.scale };
  if (converted === 'DECIMAL')
    return { kind: 'decimal', precision: element.precision ?? 38, scale: element.scale ?? 0 };
  const [word = '', detail] = converted.split('_');
  if (word === 'TIMESTAMP' || word === 'TIME')
    return { kind: word === 'TIME' ? 'time' : 'timestamp', unit: detail as TimeUnit, isUtc: true };
  if (word === 'INT' || word === 'UINT') return { kind: 'integer', bits: Number(detail), isSigned: word === 'INT' };
  const named = NAMED_KINDS[logical?.type ?? converted];
  if (named) return named;
  if (type === 'INT96') return { kind: 'timestamp', unit: 'NANOS', isUtc: false, isLegacy: true };
  if (type === 'INT32' || type === 'INT64')
    return { kind: 'integer', bits: type === 'INT32' ? 32 : 64, isSigned: true };
  return {
    kind: type === 'BOOLEAN' ? 'boolean' : type === 'FLOAT' ? 'float' : type === 'DOUBLE' ? 'double' : 'binary',
  };
}

export function fieldTypes({ children }: SchemaTree): NamedType[] {
  return children.map((child) => [child.element.name, typeOf(child)]);
}

function ownType(node: SchemaTree): ColumnType {
  const [first] = node.children;
  if (!first) return leafType(node.element);
  if (node.element.logical_type?.type === 'VARIANT') return { kind: 'other' };
  if (isListLike(node)) return { kind: 'list', item: first.children[0] ? typeOf(first.children[0]) : ownType(first) };
  if (isMapLike(node)) return { kind: 'map', key: typeOf(first.children[0]!), item: typeOf(first.children[1]!) };
  return { kind: 'struct', fields: fieldTypes(node) };
}

export function typeOf(node: SchemaTree): ColumnType {
  return node.element.repetition_type === 'REPEATED' ? { kind: 'list', item: ownType(node) } : ownType(node);
}

/** A top-level column with only the fields that a path leads through, and the steps from its values to what the path names. */
export interface Selection {
  node: SchemaTree;
  steps: string[];
  /** Undefined for something within a list or a map. */
  type: ColumnType | undefined;
}

function follow({ children }: SchemaTree, [name, ...rest]: string[]): Selection | undefined {
  const names = children.map(({ element }) => element.name);
  const node = children[indexOfName(names, name!)];
  if (!node) return undefined;
  const type = typeOf(node);
  if (rest.length === 0) return { node, steps: [], type };
  if (type.kind === 'list' || type.kind === 'map' || type.kind === 'json')
    return { node, steps: [rest.join('.')], type: undefined };
  const inner = follow(node, rest);
  return (
    inner && { ...inner, node: { ...node, children: [inner.node] }, steps: [inner.node.element.name, ...inner.steps] }
  );
}

export function select(root: SchemaTree, path: string): Selection | undefined {
  for (const route of routesOf(path)) {
    const found = follow(root, route);
    if (found) return found;
  }
  return undefined;
}
