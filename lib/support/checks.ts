// Checks of an option's value. `option` is its name for the message.

import { show, UsageError } from './errors.js';

export function checkWhole(value: unknown, least: number, most: number, option: string): number | undefined {
  if (value === undefined || (Number.isInteger(value) && Number(value) >= least && Number(value) <= most)) {
    return value as number | undefined;
  }
  const range = `from ${least} to ${most.toLocaleString('en-US')}`;
  throw new UsageError(`${option}: expected a whole number ${range}, got ${show(value)}`);
}

export function checkChoice<T>(value: T | undefined, choices: readonly T[], option: string): T | undefined {
  if (value === undefined || choices.includes(value)) return value;
  throw new UsageError(`${option}: expected one of ${choices.map(show).join(', ')}, got ${show(value)}`);
}
