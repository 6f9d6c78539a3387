import { MB, parseSize } from '../../bytes/size.js';
import { checkChoice, checkWhole } from '../../support/checks.js';
import { show, UsageError } from '../../support/errors.js';
import { optionName } from '../../support/option-names.js';
import type { CellStyle } from '../../types/cell-style.js';
import { EPOCH_UNITS } from '../../types/cell-style.js';
import type { FormatOptions } from '../format.js';
import { checkPattern, WHITESPACE } from './lines/line-fields.js';

const DEFAULT_MAX_RECORD = 64 * MB;
/** A string holds no more. */
const LARGEST_MAX_RECORD = 511 * MB;
const DELIMITER_NAMES = new Map([
  ['\\t', '\t'],
  ['tab', '\t'],
  ['comma', ','],
  ['semicolon', ';'],
  ['pipe', '|'],
  ['space', ' '],
]);

export interface ReadOptions extends FormatOptions {
  maxRecordSize: number;
  null: readonly string[] | undefined;
  pattern: RegExp | undefined;
}

export function checkDelimiter(spelled: string | undefined, option: string): string | undefined {
  if (spelled === undefined) return undefined;
  const delimiter = DELIMITER_NAMES.get(spelled) ?? spelled;
  if (delimiter.length === 1 && delimiter > '\0' && delimiter < '\x80' && !'"\r\n'.includes(delimiter))
    return delimiter;
  throw new UsageError(
    `${option}: expected one ASCII character other than a quote or line break, got ${show(spelled)}`,
  );
}

function checkEncoding(label: string | undefined): string | undefined {
  try {
    const { encoding } = new TextDecoder(label);
    return encoding === 'utf-8' ? undefined : encoding;
  } catch {
    throw new UsageError(
      `${optionName('encoding')}: expected a name such as utf-8, utf-16le or windows-1252, got ${show(label)}`,
    );
  }
}

function checkCharacter(character: string | undefined, name: string): string | undefined {
  if (character === undefined || (typeof character === 'string' && /^[!#-~]$/.test(character))) return character;
  throw new UsageError(
    `${optionName(name)}: expected one ASCII character other than a quote or a space, got ${show(character)}`,
  );
}

function checkText<T>(given: T, name: string): T {
  if (given === undefined || [given].flat().every((text) => typeof text === 'string' && text !== '')) return given;
  throw new UsageError(`${optionName(name)}: expected some text, got ${show(given)}`);
}

/** A format's own options, overruled by those of the run. */
export function readOptions(own: FormatOptions, run: FormatOptions): ReadOptions {
  const maxRecordSize = parseSize(
    run.maxRecordSize ?? own.maxRecordSize ?? DEFAULT_MAX_RECORD,
    optionName('maxRecordSize'),
  );
  if (maxRecordSize < 1 || maxRecordSize > LARGEST_MAX_RECORD) {
    throw new UsageError(`${optionName('maxRecordSize')}: expected 1 byte to 511M, got ${maxRecordSize} bytes`);
  }
  const delimiter = run.delimiter ?? own.delimiter;
  const nulls = checkText(run.null ?? own.null, 'null');
  return {
    delimiter: delimiter === WHITESPACE ? delimiter : checkDelimiter(delimiter, optionName('delimiter')),
    pattern: checkPattern(run.pattern ?? own.pattern),
    header: run.header ?? own.header,
    requireNames: run.requireNames ?? own.requireNames,
    quote: run.quote ?? own.quote,
    decimal: checkChoice(run.decimal ?? own.decimal, ['.', ','] as const, optionName('decimal')),
    dateOrder: checkChoice(run.dateOrder ?? own.dateOrder, ['dmy', 'mdy', 'ymd'] as const, optionName('dateOrder')),
    null: nulls === undefined ? undefined : [nulls].flat(),
    escape: checkCharacter(run.escape ?? own.escape, 'escape'),
    comment: checkCharacter(run.comment ?? own.comment, 'comment'),
    skipLines: checkWhole(run.skipLines ?? own.skipLines, 0, 1e9, optionName('skipLines')),
    epoch: checkChoice(run.epoch ?? own.epoch, EPOCH_UNITS, optionName('epoch')),
    jsonPath: checkText(run.jsonPath ?? own.jsonPath, 'jsonPath'),
    encoding: checkEncoding(run.encoding ?? own.encoding),
    maxRecordSize,
  };
}

/** What the options say about cells. */
export function styleOf({ decimal, dateOrder, epoch, null: nulls }: ReadOptions): CellStyle {
  return { decimal, dateOrder, epoch, nulls, mayGroupWithPoints: false };
}
