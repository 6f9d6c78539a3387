// Keys with no suffix are matched as text, so one time or number that is written in two ways makes two keys.

import { indexOfName } from '../formats/input/column-names.js';
import { ISO_DATE_START } from '../formats/input/describe-column.js';
import { show } from '../support/errors.js';
import { shapesOf } from './columns.js';
import type { ColumnUse, TableInput, TableQuery } from './plan.js';

function warningOn({ name, kind }: ColumnUse, shapes: readonly string[]): string[] {
  const [first = '', second] = new Set(shapes);
  if (kind !== 'cell' || second === undefined) return [];
  const suffix = ISO_DATE_START.test(first) ? ':d' : ':n';
  return [
    `column ${show(name)} has the forms ${first} and ${second}, which differ as text; to match by value, add ${suffix} to its name`,
  ];
}

export function keyWarnings({ join, by, per, aggregates, lets }: TableQuery, inputs: readonly TableInput[]): string[] {
  const datesIn = (side: number, { name }: ColumnUse): string[] =>
    shapesOf(inputs[side]!.described, name).filter((shape) => ISO_DATE_START.test(shape));
  const shapesIn = (side: number, use: ColumnUse): string[] => [
    ...datesIn(side, use),
    ...shapesOf(inputs[side]!.described, use.name, 'numberShape'),
  ];
  if (join) return join.on.flatMap(([left, right]) => warningOn(left, [...shapesIn(0, left), ...shapesIn(1, right)]));
  const distinct = aggregates.flatMap(({ kind, column }) => (kind === 'distinct' ? column! : []));
  const added = lets.map(({ name }) => name);
  // Outside a join, the numbers of JSON and Parquet do compare by value.
  const shapesOfKey = inputs[0]!.holds === 'tables' ? shapesIn : datesIn;
  return [...per, ...by, ...distinct].flatMap((use) =>
    indexOfName(added, use.name) < 0 ? warningOn(use, shapesOfKey(0, use)) : [],
  );
}
