import type { Format } from '../../formats/format.js';
import { readColumns } from '../../formats/format.js';
import { valueAt } from '../../formats/input/json/json-paths.js';
import { isPlainObject } from '../../formats/output/record-shape.js';
import { UsageError } from '../../support/errors.js';

function isInstance(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isPlainObject(value);
}

/** The objects written to `mapReduce`. On its way to a worker an instance would lose its getters, so they are read here. */
export async function* writtenRows(arrays: AsyncIterable<unknown[]>, format: Format): AsyncGenerator<unknown[]> {
  const names = format.columns && readColumns(format).map(([name]) => name);
  const plain = (object: unknown): unknown =>
    isInstance(object) ? Object.fromEntries(names!.map((name) => [name, valueAt(object, name)])) : object;
  for await (const objects of arrays) {
    if (objects[0] instanceof Uint8Array && format.name !== 'lines')
      throw new UsageError('expected rows, got bytes; leave out objectMode to read those');
    yield names ? objects.map(plain) : objects;
  }
}
