// A comparison with text in quotes can quietly keep the wrong rows, where one date or time has two spellings.

import { ISO_DATE_START, ISO_TIME_START, kindOfCell, shapeOf } from '../formats/input/describe-column.js';
import { show } from '../support/errors.js';
import type { Cell } from './columns.js';
import { type Kind, ORDERS } from './vocabulary.js';

/** The year comes first and the rest is padded, so the order of the text is that of the days. */
const SORTABLE_DATE = /^\d{4}\D?\d\d\D?\d\d/;
const TIME_OF_DAY = /^\d\d?:\d\d/;
const ISO_DAY = /^\d{4}-\d\d-\d\d/;

interface Compared {
  /** As it stands in the expression. */
  typed: string;
  kind: Kind;
  cell?: Cell | undefined;
  shapes?: readonly string[];
}

/** `day > '2024-03-01'`, where the days are written as `01/18/2024` or `20240118`. */
function otherDates({ typed, cell }: Compared, operator: string, text: string): string | undefined {
  const date = cell?.nonIsoDate;
  const isMisordered = date && ORDERS.has(operator) && /\d/.test(text) && !SORTABLE_DATE.test(date);
  const isMismatched = date ? ISO_DATE_START.test(text) : cell?.kind === 'number' && ISO_DAY.test(text);
  if (!isMisordered && !isMismatched) return undefined;
  const cells = date ? `dates such as ${show(date)}` : 'its numbers';
  return `${cells} would be compared as text; compare date(${typed}) with 'YYYY-MM-DD', or write text(${typed})`;
}

/** As text, `2024-03-01T09:00:00` comes after `2024-03-01 10:00`. It also comes after `2024-03-01T09:00`, which does `<` and `>=` no harm. */
function otherTimes({ typed, shapes = [] }: Compared, operator: string, text: string): string | undefined {
  const fits = (shape: string): boolean =>
    shape === shapeOf(text) || (['<', '>='].includes(operator) && shape.startsWith(shapeOf(text)));
  const other = shapes.find((shape) => !fits(shape));
  if (other && TIME_OF_DAY.test(other) && TIME_OF_DAY.test(text))
    return `the column's times are compared as text; write ${show(text)} in their form, which is ${other}`;
  if (!other || !ISO_TIME_START.test(text)) return undefined;
  return `the column's times are written in another form, and would be compared as text; compare time(${typed}) with time(${show(text)}), or write text(${typed})`;
}

/** The text itself is what does not fit. */
function otherText({ kind, shapes = [] }: Compared, text: string): string | undefined {
  if (text.trim() === '') return undefined;
  const own = kindOfCell(text.trim());
  if (kind === 'number' && own !== 'number')
    return `this is a number, and ${show(text)} is not${own === 'date' ? `; for a time, write time(${show(text)})` : ''}`;
  if (own === 'date' && shapes.length > 0 && !ISO_DATE_START.test(text))
    return `${show(text)} would be compared as text; write the date as 'YYYY-MM-DD'`;
  return undefined;
}

/** Why `left operator 'text'` is refused, if it is. */
export function faultInComparing(left: Compared, operator: string, text: string): string | undefined {
  return otherDates(left, operator, text) ?? otherTimes(left, operator, text) ?? otherText(left, text);
}
