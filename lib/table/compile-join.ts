// A join's two maps only carry cells to the reducer, where the expressions see the joined row.

import { indexOfName, unusedName } from '../formats/input/column-names.js';
import type { Cell, Stored } from './columns.js';
import { InputReads } from './columns.js';
import type { Compiled } from './job-parts.js';
import { jobSource, keyType, mapMethod, recordOf, sourcesOf } from './job-parts.js';
import type { TablePlan } from './plan.js';
import type { Column } from './row-scope.js';
import { RowScope } from './row-scope.js';
import type { JoinKind } from './runtime/joining.js';
import { block, member, object, Variables } from './source.js';

/** In a full join, a row that only the right has still has its key. */
function eitherKey(left: Cell, right: Cell): Cell {
  return {
    ...left,
    read(reading) {
      const [ours, theirs] = [left.read(reading), right.read(reading)];
      return { ...ours, source: `(left ? ${ours.source} : ${theirs.source})` };
    },
    value: (reading) => `(left ? ${left.value(reading)} : ${right.value(reading)})`,
  };
}

function cellNamed(reads: InputReads, name: string): Cell {
  const columns = reads.cells.map((cell) => ({ name: cell.name, cell }));
  return new RowScope(columns, [reads], new Variables([])).column(name).cell!;
}

/** The left's columns, and then the right's less its keys. */
function joinedColumns(kind: JoinKind, left: InputReads, right: InputReads, keys: [Cell, Cell][]): Column[] {
  const columns: Column[] = left.cells.map((cell) => {
    const [, other] = keys.find(([key]) => key.name === cell.name) ?? [];
    return { name: cell.name, cell: kind === 'full' && other ? eitherKey(cell, other) : cell };
  });
  // An empty left has no columns to hold the keys.
  const isKept = ({ name }: Cell): boolean =>
    left.input.holds === 'nothing' || !keys.some(([, key]) => key.name === name);
  for (const cell of kind === 'semi' || kind === 'anti' ? [] : right.cells.filter(isKept))
    columns.push({
      name: unusedName(
        cell.name,
        (name) =>
          indexOfName(
            columns.map((column) => column.name),
            name,
          ) >= 0,
      ),
      cell,
    });
  return columns;
}

export function compileJoin(plan: TablePlan, variables: Variables): Compiled {
  const { kind, on } = plan.join!;
  const left = new InputReads(plan.inputs[0]!, variables, 'left', kind === 'full');
  const right = new InputReads(plan.inputs[1]!, variables, 'right', kind === 'left' || kind === 'full');
  const keyCells = on.map(([a, b]): [Cell, Cell] => [cellNamed(left, a.name), cellNamed(right, b.name)]);
  const scope = new RowScope(
    joinedColumns(kind, left, right, keyCells),
    kind === 'semi' || kind === 'anti' ? [left] : [left, right],
    variables,
  );
  scope.addSteps(plan);
  const raw = variables.fresh('$raw');
  const record = recordOf(plan, scope, `left.${raw}`);
  const [leftKeys, rightKeys] = [left, right].map((reads, side) =>
    on.map(([use], index) =>
      reads.read(
        keyCells[index]![side]!.name,
        use.kind === 'number' ? 'numeral' : use.kind === 'instant' ? 'instant' : 'bytes',
      ),
    ),
  ) as [Stored[], Stored[]];
  const carried = (reads: InputReads): [name: string, source: string, type: string][] => [
    ...[...reads.used].map((name): [string, string, string] => [
      name,
      member('row', name),
      reads.reads.get(name)!.declared,
    ]),
    ...(reads === left && record.usesRaw ? [[raw, 'context.rawBytes', 't.bytes'] as [string, string, string]] : []),
  ];
  const sideType = (reads: InputReads): [string, string] => [
    reads.row,
    `t.record(${object(carried(reads).map(([name, , type]) => [name, type]))}).optional()`,
  ];
  const sideInput = (reads: InputReads, keys: Stored[]): string => {
    const value = object([[reads.row, object(carried(reads).map(([name, source]) => [name, source]))]]);
    const map = mapMethod({ statements: [], usesContext: reads === left && record.usesRaw }, [sourcesOf(keys), value]);
    return block(`${reads.row}: {`, [`input: ${reads.format()},`, `${map},`], '},');
  };
  const expression = jobSource([
    `key: ${keyType(
      leftKeys,
      on.map(([use]) => use),
    )}`,
    `value: t.record(${object([sideType(right), sideType(left)])})`,
    block('inputs: {', [sideInput(right, rightKeys), sideInput(left, leftKeys)], '}'),
    block(`reduce: joining('${kind}', (left, right) => {`, [...scope.statements, `return ${record.source};`], '})'),
    "partitioner: 'total-order'",
    `output: ${record.output}`,
  ]);
  return { expression };
}
