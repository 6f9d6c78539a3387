// Two kinds of table have a row on each line, and no delimiter for the scanner to find.

import { messageOf, show, UsageError } from '../../../support/errors.js';
import { optionName } from '../../../support/option-names.js';

/** As a delimiter: runs of blanks, as in awk. */
export const WHITESPACE = 'whitespace';

/** Gives a line's fields, or undefined if it is no row of the table. */
export type LineSplitter = (line: string) => string[] | undefined;

export function groupNames({ source, flags }: RegExp): string[] {
  return Object.keys(new RegExp(`|${source}`, flags).exec('')!.groups ?? {});
}

export function checkPattern(given: unknown): RegExp | undefined {
  if (given === undefined) return undefined;
  const refuse = (reason: string): never => {
    throw new UsageError(`${optionName('pattern')}: ${reason}`);
  };
  if (typeof given !== 'string' && !(given instanceof RegExp))
    return refuse(`expected a regular expression, got ${show(given)}`);
  let regex: RegExp;
  try {
    // With `g` or `y`, each match would start where the last one ended.
    regex = typeof given === 'string' ? new RegExp(given) : new RegExp(given, given.flags.replace(/[gy]/g, ''));
  } catch (error) {
    return refuse(messageOf(error));
  }
  return groupNames(regex).length > 0 ? regex : refuse('expected named groups for the columns, such as (?<ip>\\S+)');
}

function splitAtBlanks(line: string): string[] {
  return line.match(/[^ \t]+/g) ?? [];
}

/** Undefined for a table whose fields the scanner finds. */
export function splitterOf({
  delimiter,
  pattern,
}: {
  delimiter: string;
  pattern?: RegExp | undefined;
}): LineSplitter | undefined {
  if (!pattern) return delimiter === WHITESPACE ? splitAtBlanks : undefined;
  const names = groupNames(pattern);
  return (line) => {
    // Blanks that nobody can see are not to defeat a pattern that ends in `$`.
    const groups = (pattern.exec(line) ?? pattern.exec(line.trimEnd()))?.groups;
    return groups && names.map((name) => groups[name] ?? '');
  };
}
