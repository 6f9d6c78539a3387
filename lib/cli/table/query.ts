// The flags of a table command, as a query.

import { indexOfName, unquotedName } from '../../formats/input/column-names.js';
import { checkWhole } from '../../support/checks.js';
import { show, UsageError } from '../../support/errors.js';
import { namesInExpressions } from '../../table/expression.js';
import type { Aggregate, ColumnUse, TableQuery } from '../../table/plan.js';
import { AGGREGATES } from '../../table/plan.js';
import { parseExpression } from '../../table/syntax.js';
import type { FlagValues } from '../flags.js';
import { commaList } from '../run-options.js';

const KINDS: Record<string, ColumnUse['kind']> = { n: 'number', d: 'instant', t: 'text' };
/** A name, quoted if it has to be, and then an equals sign. */
const NAMED = /^("(?:[^"]|"")*"|[^=:"]+)=(?!=)(.*)$/s;

/** `NAME`, `NAME:n`, `NAME:dr`, `"NAME":r` and so on. */
function parseColumn(spelled: string, flag: string): ColumnUse {
  const [, name = '', suffix = ''] = /^(.*?)(?::([ndt]r?|r[ndt]?))?$/s.exec(spelled)!;
  if (name === '') throw new UsageError(`${flag}: expected the name of a column, got ${show(spelled)}`);
  return { name: unquotedName(name), kind: KINDS[suffix.replace('r', '')] ?? 'cell', isReversed: suffix.includes('r') };
}

function parseAggregate(spelled: string): Aggregate {
  const [, title, rest = spelled] = NAMED.exec(spelled) ?? [];
  const [, word = '', column] = /^([^:]*)(?::(.*))?$/s.exec(rest.trim())!;
  const percent = /^p\d+(?:\.\d+)?$/.test(word) ? Number(word.slice(1)) : Number.NaN;
  const kind = percent <= 100 ? percent : AGGREGATES.find((known) => known === word);
  if (kind === undefined)
    throw new UsageError(`--agg: expected one of ${AGGREGATES.join(', ')} or p0 to p100, got ${show(word)}`);
  if (column === undefined && kind !== 'count')
    throw new UsageError(`--agg: ${word} needs a column, as in ${word}:NAME`);
  const use = column === undefined ? undefined : parseColumn(column, '--agg');
  return {
    name: title === undefined ? (use ? `${word}_${use.name}` : word) : unquotedName(title.trim()),
    kind,
    column: use,
  };
}

async function parseLet(spelled: string): Promise<TableQuery['lets'][number]> {
  const [, name = '', text] = NAMED.exec(spelled.trim()) ?? [];
  if (text === undefined || /[<>!]$/.test(name))
    throw new UsageError(`--let: expected NAME=EXPRESSION, got ${show(spelled)}`);
  return { name: unquotedName(name.trim()), expression: await parseExpression(`--let ${name.trim()}`, text.trim()) };
}

/** A suffix on either side is for both. */
function parseKeyPair(spelled: string): [ColumnUse, ColumnUse] {
  const [, a = '', b = a] = /^((?:"(?:[^"]|"")*"|[^=])*)(?:=(.*))?$/s.exec(spelled)!;
  const [left, right] = [parseColumn(a.trim(), '--on'), parseColumn(b.trim(), '--on')];
  if (left.kind !== right.kind && left.kind !== 'cell' && right.kind !== 'cell')
    throw new UsageError(`--on: the two sides of ${show(spelled)} must compare in one way`);
  const shared = {
    kind: left.kind === 'cell' ? right.kind : left.kind,
    isReversed: left.isReversed || right.isReversed,
  };
  return [
    { ...left, ...shared },
    { ...right, ...shared },
  ];
}

function parseJoin(flags: FlagValues): TableQuery['join'] {
  const kinds = (['left', 'full', 'semi', 'anti'] as const).filter((kind) => flags[kind]);
  if (kinds.length > 1) throw new UsageError(`--${kinds[0]} does not go with --${kinds[1]}`);
  if (!flags.on) throw new UsageError('say what to join on, as in --on id or --on country=code');
  return { kind: kinds[0] ?? 'inner', on: commaList(flags.on).map(parseKeyPair) };
}

export async function parseQuery(command: TableQuery['command'], flags: FlagValues): Promise<TableQuery> {
  const columns = (flag: 'by' | 'per' | 'order' | 'select'): ColumnUse[] =>
    commaList(flags[flag]).map((spelled) => parseColumn(spelled, `--${flag}`));
  const query = {
    command,
    lets: await Promise.all((flags.let ?? []).map(parseLet)),
    wheres: await Promise.all((flags.where ?? []).map((text) => parseExpression('--where', text))),
    select: flags.select && columns('select'),
    by: columns('by'),
    per: columns('per'),
    aggregates: command === 'group' ? commaList(flags.agg ?? ['count']).map(parseAggregate) : [],
    order: columns('order'),
    limit: checkWhole(flags.limit, 0, Number.MAX_SAFE_INTEGER, '--limit'),
    join: command === 'join' ? parseJoin(flags) : undefined,
  };
  if (command === 'sort' && query.by.length + query.per.length === 0)
    throw new UsageError('say what to sort by, as in --by deptno:n,ename');
  if (query.select?.some(({ isReversed }) => isReversed))
    throw new UsageError('--select: a column is not sorted here, so it takes no r');
  return query;
}

/** The names that the header of an input must hold. In a join, only its keys are sure to be on one side. */
export function namesSought(query: TableQuery, side: number): string[] {
  if (query.join) return query.join.on.map((pair) => pair[side]!.name);
  const uses = [
    ...query.per,
    ...query.by,
    ...query.aggregates.flatMap(({ column }) => column ?? []),
    ...(query.select ?? []),
  ];
  const added = query.lets.map(({ name }) => name);
  return [
    ...new Set([
      ...uses.map(({ name }) => name).filter((name) => indexOfName(added, name) < 0),
      ...namesInExpressions(query),
    ]),
  ];
}
