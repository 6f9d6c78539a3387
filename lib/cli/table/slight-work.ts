// A worker takes a tenth of a second to be of use. Totals over a few dictionary columns of Parquet are mostly done by then.

import { MB } from '../../bytes/size.js';
import type { Settings } from '../../engine/settings.js';
import type { RowGroup } from '../../formats/input/block.js';
import { indexOfName } from '../../formats/input/column-names.js';
import type { Head } from '../../formats/input/layout.js';
import type { Aggregate, TableQuery } from '../../table/plan.js';
import type { TableJob } from '../../table/table-job.js';

const SLIGHT_SIZE = 8 * MB;
const TOTALS: readonly Aggregate['kind'][] = ['count', 'sum', 'mean', 'min', 'max'];

/** The bytes of these columns, with at least one for each row. Infinity unless all are flat and have dictionaries. */
export function indexedSize({ layout, rowGroups }: Head, names: readonly string[]): number {
  if (!rowGroups) return Infinity;
  const found = new Set(names.map((name) => layout.names[indexOfName(layout.names, name)]));
  const sizeOf = ({ rows, chunks }: RowGroup): number => {
    const used = chunks.filter(({ path }) => path.length === 1 && found.has(path[0]));
    if (used.length < found.size || !used.every(({ hasDictionary }) => hasDictionary)) return Infinity;
    return Math.max(
      used.reduce((size, { start, end }) => size + end - start, 0),
      rows,
    );
  };
  return rowGroups.reduce((total, group) => total + sizeOf(group), 0);
}

/** Whether a command is likely to be done sooner with no worker. `size` is the `indexedSize` of its input. */
export function isSlight(query: TableQuery, job: TableJob, { workers, split }: Settings, size: number): boolean {
  const onlyAddsUp = query.command === 'group' && query.aggregates.every(({ kind }) => TOTALS.includes(kind));
  return size < SLIGHT_SIZE && onlyAddsUp && !!job.passedMembers && workers === undefined && split.null === undefined;
}
