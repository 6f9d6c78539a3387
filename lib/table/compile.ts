// The one compiler from a plan to a job.

import { compileGroup } from './compile-group.js';
import { compileJoin } from './compile-join.js';
import type { Compiled } from './job-parts.js';
import { jobSource, keyType, mapMethod, openRow, passedMembers, recordOf, sourcesOf } from './job-parts.js';
import type { TablePlan } from './plan.js';
import { Variables } from './source.js';
import type { TableJob } from './table-job.js';
import { IMPORTED_NAMES } from './table-job.js';
import { GLOBALS } from './vocabulary.js';

// biome-ignore format: a list of words
const KEYWORDS = 'arguments await break case catch class const continue debugger default delete do else enum eval export extends false finally for function if implements import in instanceof interface let new null package private protected public return static super switch this throw true try typeof var void while with yield NaN Infinity undefined';
const PARAMETERS = ['row', 'emit', 'context', 'left', 'right', 'key', 'result'];

export function compilePlan(plan: TablePlan): TableJob {
  const variables = new Variables([...IMPORTED_NAMES, ...GLOBALS, ...KEYWORDS.split(' '), ...PARAMETERS]);
  const compile = { cat: compileCat, sort: compileSort, group: compileGroup, join: compileJoin }[plan.command];
  const { expression, passedMembers } = compile(plan, variables);
  const isLimited = plan.limit !== undefined && plan.per.length === 0;
  return {
    declarations: variables.declarations,
    expression: isLimited ? `limit(${plan.limit}, ${expression})` : expression,
    passedMembers,
    hasFewDecimals: !plan.inputs[0]!.described.some(({ hasManyDecimals }) => hasManyDecimals),
  };
}

function compileCat(plan: TablePlan, variables: Variables): Compiled {
  const { reads, scope } = openRow(plan, variables);
  const record = recordOf(plan, scope, 'context.rawBytes');
  const map = mapMethod(scope, [record.source], record.usesRaw);
  return { expression: jobSource([`input: ${reads.format()}`, 'reducers: 0', map, `output: ${record.output}`]) };
}

function compileSort(plan: TablePlan, variables: Variables): Compiled {
  const { reads, scope } = openRow(plan, variables);
  const uses = [...plan.per, ...plan.by];
  const keys = uses.map((use) => scope.ordered(use));
  const record = recordOf(plan, scope, 'context.rawBytes');
  const isPer = plan.per.length > 0 && plan.limit !== undefined;
  const expression = jobSource([
    `input: ${reads.format()}`,
    `key: ${keyType(keys, uses)}`,
    ...(isPer ? [`groupBy: ${plan.per.length}`] : []),
    `value: ${record.type}`,
    mapMethod(scope, [sourcesOf(keys), record.source], record.usesRaw),
    `reduce: eachValue(${isPer ? plan.limit : ''})`,
    "partitioner: 'total-order'",
    `output: ${record.output}`,
  ]);
  return { expression, passedMembers: record.cells && passedMembers(scope, [...keys, ...record.cells]) };
}
