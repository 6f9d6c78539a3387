// Jobs that look at an input whose columns are not declared.

import { kindOfCell } from '../formats/input/describe-column.js';
import { pathsOf, valueAt } from '../formats/input/json/json-paths.js';
import { isPlainObject } from '../formats/output/record-shape.js';
import { first, max, min } from '../job/folds/choices.js';
import type { Fold } from '../job/folds/fold.js';
import { folds } from '../job/folds/several.js';
import { count, sum } from '../job/folds/totals.js';
import type { Job } from '../job/job.js';
import { defineJob } from '../job/job.js';
import { BadValue, DataError, show } from '../support/errors.js';
import { isIndex } from '../support/ordered-object.js';
import { namesAsTyped, tryJson } from '../types/json.js';
import type { Untyped } from '../types/t.js';
import { t } from '../types/t.js';
import type { AnyType } from '../types/type.js';
import { isEmptyText } from '../types/type.js';
import { cell } from './runtime/cell-types.js';
import { limit } from './runtime/endings.js';
import type { TableOptions } from './runtime/formats.js';
import { table } from './runtime/formats.js';
import type { Spelling } from './runtime/helpers.js';
import { readAs, text } from './runtime/helpers.js';

export interface SurveyRequest {
  options: TableOptions;
  /** How many rows to look at. */
  limit: number | undefined;
}

function limited(job: Job, count: number | undefined): Job {
  return count === undefined ? job : limit(count, job);
}

/** Gives the names of a row's columns. Without a limit to count rows for, each thread leaves out rows that add none. */
export function namesJob({ options, limit: count }: SurveyRequest): Job {
  const seen = new Set<string>();
  const job = defineJob({
    input: table(undefined, options),
    reducers: 0,
    map(row, emit, context) {
      const names = isPlainObject(row) ? Object.keys(row) : [];
      if (count === undefined && names.every((name) => seen.has(name))) return;
      for (const name of count === undefined ? names : []) seen.add(name);
      emit(names.some(isIndex) && tryJson(context.raw) ? namesAsTyped(context.raw, row) : names);
    },
  });
  return limited(job, count);
}

/** A row's place in its input, and its cells by name or by dotted path. */
type Cells = [offset: number, cells: [name: string, value: unknown][]];

export function cellsJob({ options, limit: count }: SurveyRequest): Job {
  const job = defineJob({
    input: table(undefined, options),
    reducers: 0,
    map(row, emit, context) {
      if (!isPlainObject(row)) throw new DataError(`expected a JSON object, got ${show(row)}`);
      emit([context.offset, pathsOf(row).map((path) => [path, valueAt(row, path)])]);
    },
  });
  return limited(job, count);
}

/** What `summaryJob` gives for each column. Cells of a kind that could be read in two ways have no least or greatest. */
export interface ColumnSummary {
  place: number;
  numbers: number;
  dates: number;
  booleans: number;
  ambiguous: number;
  filled: number;
  least: Record<'number' | 'date' | 'text', unknown>;
  greatest: Record<'number' | 'date' | 'text', unknown>;
  example: string | null;
}

/** Takes the records of `cellsJob`, and counts them as `rows`. */
export function summaryJob(spelling: Spelling, nulls: readonly string[]): Job<never, [string, ColumnSummary]> {
  const instant = cell.instant();
  const read = (type: AnyType, value: unknown): unknown => {
    try {
      return readAs(type, value, spelling);
    } catch (error) {
      if (error instanceof BadValue) return null;
      throw error;
    }
  };
  const extremes = (fold: typeof min): Fold =>
    folds({ number: fold.of('number'), date: fold.of('date'), text: fold.of('text') });
  return defineJob({
    key: t.text,
    value: t.record({
      place: t.float,
      kind: t.record({ number: t.int, date: t.int, boolean: t.int, ambiguous: t.int }),
      number: t.numeral.optional(),
      date: instant.optional(),
      text: t.text.optional(),
    }),
    map([offset, cells]: Cells, emit, context) {
      context.count('rows');
      for (const [index, [name, value]] of cells.entries()) {
        const shown = text(value);
        const isBlank = isEmptyText(shown.trim()) || nulls.includes(shown.trim());
        const kind = isBlank
          ? 'empty'
          : typeof value === 'boolean'
            ? 'boolean'
            : /\d/.test(shown) && typeof value !== 'object'
              ? kindOfCell(shown.trim())
              : 'text';
        const [number, date] = [
          kind === 'number' ? read(t.numeral, value) : null,
          kind === 'date' ? read(instant, value) : null,
        ];
        const isAmbiguous = (kind === 'number' || kind === 'date') && (number ?? date) === null;
        const kinds = {
          number: Number(kind === 'number'),
          date: Number(kind === 'date'),
          boolean: Number(kind === 'boolean'),
          ambiguous: Number(isAmbiguous),
        };
        emit(name, {
          place: offset + index / cells.length,
          kind: kinds,
          number: number as number,
          date,
          text: isBlank ? null : shown,
        });
      }
    },
    reduce: folds({
      place: min.of('place'),
      numbers: sum.of('number').of('kind'),
      dates: sum.of('date').of('kind'),
      booleans: sum.of('boolean').of('kind'),
      ambiguous: sum.of('ambiguous').of('kind'),
      filled: count.of('text'),
      least: extremes(min),
      greatest: extremes(max),
      example: first.of('text'),
    }) as Fold<Untyped, Untyped>,
  }) as Job<never, [string, ColumnSummary]>;
}
