// Takes a column's values apart into its leaves, with the levels that say how to put them together again.

import type { SchemaElement } from 'hyparquet';
import type { ColumnType } from '../../column-type.js';
import { valueAt } from '../../input/json/json-paths.js';
import { type Codec, ColumnWriter } from './column-writer.js';
import { keyValue, leafElement, physicalOf } from './physical.js';

/** Writes one value, whose first leaf values have this repetition level. */
export type Shred = (value: unknown, repetition: number) => void;

/** Where a node is in the schema, and the levels above it. */
interface Place {
  path: string[];
  definition: number;
  repeats: number;
}

export class Shredder {
  /** The schema below its root, and a writer for each leaf. */
  readonly elements: SchemaElement[] = [];
  readonly leaves: ColumnWriter[] = [];

  constructor(private readonly codec: Codec) {}

  /** Only the keys of a map are required. */
  add(
    name: string,
    type: ColumnType,
    above: Place = { path: [], definition: 0, repeats: 0 },
    isRequired = false,
  ): Shred {
    const place = { ...above, path: [...above.path, name], definition: above.definition + Number(!isRequired) };
    const element: SchemaElement = {
      name,
      repetition_type: isRequired ? 'REQUIRED' : 'OPTIONAL',
      ...leafElement(type),
    };
    this.elements.push(element);
    const firstLeaf = this.leaves.length;
    const present = this.contents(element, type, place);
    const absent = this.nothing(firstLeaf, above.definition);
    return (value, repetition) => (value === null || value === undefined ? absent : present)(value, repetition);
  }

  private nothing(firstLeaf: number, definition: number): Shred {
    const leaves = this.leaves.slice(firstLeaf);
    return (_, repetition) => {
      for (const leaf of leaves) leaf.addLevels(repetition, definition);
    };
  }

  private contents(element: SchemaElement, type: ColumnType, place: Place): Shred {
    if (type.kind === 'list' || type.kind === 'map') return this.repeated(element, type, place);
    if (type.kind === 'struct') {
      element.num_children = type.fields.length;
      const fields = type.fields.map(([name, field]) => [name, this.add(name, field, place)] as const);
      return (value, repetition) => {
        for (const [name, shred] of fields)
          shred(Object.hasOwn(value as object, name) ? valueAt(value, name) : null, repetition);
      };
    }
    const leaf = new ColumnWriter(place.path, element, place.definition, place.repeats, this.codec);
    this.leaves.push(leaf);
    return (value, repetition) => leaf.add(repetition, physicalOf(type, value)!);
  }

  private repeated(element: SchemaElement, type: Extract<ColumnType, { item: unknown }>, place: Place): Shred {
    const [annotation, name] = type.kind === 'list' ? (['LIST', 'list'] as const) : (['MAP', 'key_value'] as const);
    Object.assign(element, { num_children: 1, converted_type: annotation, logical_type: { type: annotation } });
    this.elements.push({ name, repetition_type: 'REPEATED', num_children: type.kind === 'list' ? 1 : 2 });
    const inner = { path: [...place.path, name], definition: place.definition + 1, repeats: place.repeats + 1 };
    const firstLeaf = this.leaves.length;
    const key = type.kind === 'map' ? this.add('key', type.key, inner, true) : undefined;
    const item = this.add(key ? 'value' : 'element', type.item, inner);
    const empty = this.nothing(firstLeaf, place.definition);
    return (value, repetition) => {
      const entries = Object.entries(value as object);
      if (entries.length === 0) empty(null, repetition);
      for (const [index, [itemName, itemValue]] of entries.entries()) {
        const level = index === 0 ? repetition : inner.repeats;
        if (type.kind === 'map') key!(keyValue(type.key, itemName), level);
        item(itemValue, level);
      }
    };
  }
}
