// What only all of an input can show, such as that no record has a field. Threads note what they meet, and the run
// gathers their notes in input order. The verdict therefore does not depend on how the work was divided.

import { DataError, show, UsageError } from '../../support/errors.js';
import { option } from '../../support/option-names.js';

export interface Observation {
  /**
   * `mark` and `currency` say how a column spells numbers, `kind` what its cells are, and `time` that one has a time of
   * day. A declared field is `present` in some record or `absent` from some. `advice` is for the user, once.
   * `returned` says that `map` has returned what looks like a result.
   */
  trait: 'mark' | 'currency' | 'kind' | 'time' | 'present' | 'absent' | 'advice' | 'returned';
  column: string;
  value?: string;
  /** Which of the job's inputs, and for a trait that may differ between files, which file. */
  input?: number;
  file?: string | undefined;
  /** For a message: the first such cell, or advice. */
  detail?: string;
  /** Whether an absent field fails the run. */
  isRequired?: boolean | undefined;
}

export const SAY_HOW_TO_COMPARE = "add :t, :n or :d to the column's name to say how its cells compare";

/** The first of each, in the order that they came. Plain data, because it travels from workers. */
export type Observations = Map<string, Observation>;

export function addObservation(all: Observations, observation: Observation): void {
  const { trait, input, file, column, value } = observation;
  const id = JSON.stringify([trait, input, file, column, value]);
  if (!all.has(id)) all.set(id, observation);
}

export function observed(all: Observations, trait: Observation['trait']): Observation[] {
  return [...all.values()].filter((observation) => observation.trait === trait);
}

/** The columns in which a value had a time of day. */
export function timedColumnsOf(all: Observations): string[] {
  return observed(all, 'time').map(({ column }) => column);
}

function unknownFields(all: Observations): Observation[] {
  const present = observed(all, 'present');
  return observed(all, 'absent').filter(
    ({ input, column }) => !present.some((seen) => seen.input === input && seen.column === column),
  );
}

/** A warning for each declared field that no record has. */
export function fieldWarnings(all: Observations): string[] {
  return unknownFields(all).map(({ column, detail }) => `no record has the field ${show(column)}${detail}`);
}

/** Throws if the whole input contradicts itself, or lacks a field that is required. */
export function checkObservations(all: Observations): void {
  const unknown = unknownFields(all).find(({ isRequired }) => isRequired);
  if (unknown) throw new UsageError(`there is no column ${show(unknown.column)}${unknown.detail}`);
  const firsts = new Map<string, Observation>();
  for (const later of (['mark', 'currency', 'kind'] as const).flatMap((trait) => observed(all, trait))) {
    const { trait, input, file, column } = later;
    const id = JSON.stringify([trait, input, file, column]);
    const first = firsts.get(id) ?? firsts.set(id, later).get(id)!;
    if (first === later) continue;
    const both = `${show(first.detail)} and ${show(later.detail)}`;
    const reasons = {
      mark: `have different decimal marks; name the right one with ${option('decimal')}`,
      currency: 'are in different currencies',
      kind: `are not of one kind; ${SAY_HOW_TO_COMPARE}`,
    };
    throw new DataError(`${both} ${reasons[trait as keyof typeof reasons]}`, { file, column });
  }
}
