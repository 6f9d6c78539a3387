// A dotted path leads into nested objects. A name may have dots of its own, so one path can have several routes.

import { show } from '../../../support/errors.js';
import { nearestName } from '../../../support/nearest-name.js';
import { option } from '../../../support/option-names.js';
import { STRINGS } from '../../../types/json.js';
import { listedNames } from '../column-names.js';

const TOKENS = new RegExp(`${STRINGS.source}|\\S`, STRINGS.flags);

/** A longer path is read only as one name, or with every dot as a step. */
const MOST_MIXED_STEPS = 6;
const LONGEST_LISTED_PATH = 200;
const routes = new Map<string, string[][]>();

function mixedRoutes([first, ...rest]: string[]): string[][] {
  if (rest.length === 0) return [[first!]];
  return mixedRoutes(rest).flatMap(([next, ...later]) => [
    [`${first}.${next}`, ...later],
    [first!, next!, ...later],
  ]);
}

/** The path as one name comes first. */
export function routesOf(path: string): string[][] {
  const steps = path.split('.');
  return steps.length > MOST_MIXED_STEPS ? [[path], steps] : mixedRoutes(steps);
}

function child(parent: unknown, name: string): unknown {
  if (typeof parent !== 'object' || parent === null) return undefined;
  return name in Object.prototype && !Object.hasOwn(parent, name) ? undefined : Reflect.get(parent, name);
}

export function valueAt(object: unknown, path: string): unknown {
  if (!path.includes('.')) return child(object, path);
  for (const route of routes.get(path) ?? routes.set(path, routesOf(path)).get(path)!) {
    const value = route.reduce(child, object);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** The paths of all that is not itself an object. */
export function pathsOf(value: unknown, prefix = ''): string[] {
  const isLeaf = typeof value !== 'object' || value === null || Array.isArray(value);
  if (isLeaf || prefix.length > LONGEST_LISTED_PATH) return prefix ? [prefix.slice(0, -1)] : [];
  return Object.entries(value).flatMap(([name, item]) => pathsOf(item, `${prefix}${name}.`));
}

/** What to tell a user about a field that these rows lack: the end of a sentence. */
export function adviceOnAbsent(name: string, rows: readonly unknown[], listsAll: boolean): string {
  const paths = [...new Set(rows.flatMap((row) => pathsOf(row)))];
  const holdsIt = (array: unknown): boolean =>
    Array.isArray(array) && array.some((item) => valueAt(item, name) !== undefined);
  const within = paths.find((path) => holdsIt(valueAt(rows[0], path)));
  const nearest = nearestName(name, paths);
  const advice = within
    ? `if the rows are the items of ${show(within)}, add ${option('jsonPath', within)}`
    : nearest && `did you mean ${show(nearest)}?`;
  return [listsAll && `the columns are ${listedNames(paths)}`, advice]
    .map((part) => (part ? `; ${part}` : ''))
    .join('');
}

/** Where each of the objects or arrays ends that a line holds one after another. Empty if anything else is on it. */
export function valueEnds(line: string): number[] {
  const ends: number[] = [];
  let depth = 0;
  for (const { 0: token, index } of line.matchAll(TOKENS)) {
    if (token === '{' || token === '[') depth++;
    else if (depth === 0) return [];
    else if ((token === '}' || token === ']') && --depth === 0) ends.push(index + 1);
  }
  return ends;
}
