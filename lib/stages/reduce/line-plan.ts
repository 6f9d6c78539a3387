// Works out whether the kernels can print a step's records just as the general writers would, and if so how.

import type { OutputSpec } from '../../formats/output/output-spec.js';
import { inColumnOrder } from '../../formats/output/record-shape.js';
import { needsOwnFold, type PrintableResult } from '../../job/folds/totals-plan.js';
import { valuesPassed } from '../../job/passing.js';
import {
  FROM_COUNT,
  FROM_KEY,
  FROM_MEAN,
  FROM_NOTHING,
  FROM_VALUE,
  IS_DESCENDING,
  JSON_STYLE,
  KEEPS_ZEROS,
  MAY_BE_NULL,
  OPAQUE_FIELD,
  TABLE_STYLE,
  TEXT_STYLE,
  VERBATIM_STYLE,
} from '../../kernels/layouts.js';
import { DynamicType } from '../../types/any.js';
import { CompositeType } from '../../types/composite.js';
import { DecimalType, ExactType } from '../../types/exact.js';
import type { Field } from '../../types/fields.js';
import { fieldsOf } from '../../types/fields.js';
import { FloatType } from '../../types/float.js';
import { NumeralType } from '../../types/numeral-type.js';
import { t, typedColumns } from '../../types/t.js';
import { TextualType } from '../../types/text.js';
import type { AnyType } from '../../types/type.js';
import { Optional } from '../../types/type.js';
import { outputNames } from '../format.js';
import type { StepContext } from '../step-context.js';

export interface LineItem extends Partial<PrintableResult> {
  source: number;
  /** An index among the key's fields and then the value's. */
  field: number;
  prefix: string;
  flags: number;
}

export interface LinePlan {
  fields: Field[];
  /** The last one ends the line. */
  items: LineItem[];
  style: number;
  spec: OutputSpec;
  /** Empty where each record is a line. */
  measures: number[];
  /** Of each group. */
  mostLines: number;
}

const STYLES: Partial<Record<OutputSpec['format'], number>> = {
  text: TEXT_STYLE,
  verbatim: VERBATIM_STYLE,
  csv: TABLE_STYLE,
  tsv: TABLE_STYLE,
  jsonl: JSON_STYLE,
  json: JSON_STYLE,
};
/** A number could hold these, and would then need quotes. */
const IN_NUMBERS = /[\d.e+-]/;

/** What an item shows, for the choice of how it prints. */
function shownType({ source }: LineItem, field: Field | undefined): AnyType | undefined {
  if (source === FROM_COUNT) return t.int;
  if (source === FROM_MEAN) return t.float;
  const { base } = field!.type;
  // A type that prints in a way of its own is no number to the kernels.
  if (base instanceof NumeralType && base.printer !== NumeralType.prototype.printer) return undefined;
  const isPlain = [TextualType, ExactType, NumeralType, FloatType, DynamicType].some((kind) => base instanceof kind);
  return isPlain && field!.kind !== OPAQUE_FIELD && !(field!.flags & IS_DESCENDING) ? base : undefined;
}

/** The flags for an item of this type in a declared column. Undefined if the column could change or refuse it. */
function flagsInColumn(shown: AnyType, column: AnyType): number | undefined {
  const { base } = column;
  if (column !== base && !(column instanceof Optional && column.inner === base)) return undefined;
  const flags = column !== base || base instanceof DynamicType ? MAY_BE_NULL : 0;
  if (shown instanceof DecimalType)
    return base instanceof DecimalType && base.scale === shown.scale ? flags | KEEPS_ZEROS : undefined;
  if (shown instanceof NumeralType) return base instanceof NumeralType ? flags : undefined;
  if (shown instanceof TextualType && base instanceof TextualType) return flags;
  const isFloat = base instanceof FloatType && shown === t.int;
  return base === shown || base instanceof DynamicType || isFloat ? flags : undefined;
}

/** The items of a record in the order that they are stored. Undefined if the reducer is no kernel's to run. */
function storedItems(stepContext: StepContext, keyCount: number, valueCount: number): LineItem[] | undefined {
  const { reduce } = stepContext.step;
  const item = (source: number, field: number): LineItem => ({ source, field, prefix: '', flags: MAY_BE_NULL });
  const keys = Array.from({ length: keyCount }, (_, index) => item(FROM_KEY, index));
  const values = Array.from({ length: valueCount }, (_, index) => item(FROM_VALUE, keyCount + index));
  if (!reduce) return [...keys, ...values];
  if (valuesPassed(reduce)) return values;
  const plan = stepContext.totalsPlan(reduce);
  const results = stepContext.folding(reduce)?.isMapped || !plan || needsOwnFold(plan) ? undefined : plan.results;
  return (
    results && [
      ...keys,
      ...results.map((result) => ({ ...item(0, 0), ...result, field: keyCount + Math.max(result.field, 0) })),
    ]
  );
}

/** Whether the general writer would take the items in their stored order, one for each column. */
function staysInOrder(
  stepContext: StepContext,
  names: readonly string[] | undefined,
  spec: OutputSpec,
  count: number,
): boolean {
  const { key, value, reduce } = stepContext.step;
  if (valuesPassed(reduce)) {
    // A lone text is written with no escapes, as only the verbatim style does.
    const isTuple = value instanceof CompositeType && !value.names;
    return names ? isTuple && count === names.length && count > 1 : spec.format === 'verbatim' && value === t.bytes;
  }
  const keyNames = key instanceof CompositeType ? key.names : undefined;
  const resultNames = reduce
    ? stepContext.folding(reduce)!.names
    : value instanceof CompositeType
      ? value.names
      : undefined;
  if (!names) return !keyNames && !resultNames && STYLES[spec.format] !== JSON_STYLE;
  const isOrdered = (fields: readonly string[] = []): boolean =>
    inColumnOrder(fields, names).every((name, index) => name === fields[index]);
  return (
    count === names.length &&
    count > 1 &&
    (!!reduce || !(value instanceof CompositeType)) &&
    isOrdered(keyNames) &&
    isOrdered(resultNames)
  );
}

export function planLines(stepContext: StepContext, spec: OutputSpec): LinePlan | undefined {
  const { step } = stepContext;
  const style = STYLES[spec.format];
  const isClear =
    style === VERBATIM_STYLE ||
    (!IN_NUMBERS.test(spec.delimiter) && (style !== TABLE_STYLE || spec.delimiter !== spec.decimal));
  if (style === undefined || !isClear || spec.by.length > 0 || step.compare || step.limit !== undefined)
    return undefined;
  const [keyFields, valueFields] = [fieldsOf(step.key), fieldsOf(step.value)];
  const fields = [...keyFields, ...valueFields];
  const items = storedItems(stepContext, keyFields.length, valueFields.length);
  const columns = step.output?.columns && typedColumns(step.output.columns);
  if (!items?.length || !staysInOrder(stepContext, outputNames(step), spec, items.length)) return undefined;
  const [opening, closing] = spec.format === 'json' ? [',\n{', '}'] : ['{', '}\n'];
  for (const [index, item] of items.entries()) {
    const shown = shownType(item, fields[item.field]);
    const flags = shown && (columns ? flagsInColumn(shown, columns[index]![1]) : MAY_BE_NULL);
    if (flags === undefined) return undefined;
    item.flags = flags;
    if (style === JSON_STYLE) item.prefix = `${index > 0 ? ',' : opening}${JSON.stringify(columns![index]![0])}:`;
    else if (index > 0) item.prefix = spec.delimiter;
  }
  items.push({ source: FROM_NOTHING, field: 0, prefix: style === JSON_STYLE ? closing : '\n', flags: 0 });
  const measures = stepContext.totalsPlan(step.reduce)?.measures.map(({ measure }) => measure) ?? [];
  return {
    fields,
    items,
    style,
    spec,
    measures,
    mostLines: valuesPassed(step.reduce) ?? Infinity,
  };
}
