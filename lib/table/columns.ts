// The columns that a command can name. Asking for one's value declares it, so only those in use are ever parsed.

import { folded, indexOfName, isColumnNumber, unusedName } from '../formats/input/column-names.js';
import type { DescribedColumn } from '../formats/input/describe-column.js';
import type { TableInput } from './plan.js';
import type { Spelling } from './runtime/helpers.js';
import type { Variables } from './source.js';
import { array, member, object, optionsArgument, quoted } from './source.js';

/** The ways to read a cell: its type, and what an empty one is. `fresh` makes a type that serves only one column. */
const READINGS = {
  text: { type: 't.text', empty: "''" },
  bytes: { type: 't.bytes', empty: "''" },
  number: { type: 'cell.number', empty: 'NaN' },
  time: { type: 'cell.time', empty: 'NaN' },
  day: { type: 'cell.day', empty: "''" },
  boolean: { type: 't.bool.optional()', empty: 'null' },
  json: { type: 't.any', empty: 'null' },
  value: { type: 'cell.value', empty: 'null' },
  key: { type: 'cell.key', empty: 'null' },
  numeral: { type: 't.numeral' },
  figure: { type: 'cell.figure' },
  word: { type: 'cell.word' },
  instant: { fresh: 'cell.instant()' },
  undecided: { fresh: 'cell.undecided()' },
} satisfies Record<string, { type?: string; fresh?: string; empty?: string }>;

export type Reading = keyof typeof READINGS;

/** The source of a value, and of the type that stores it. */
export interface Stored {
  source: string;
  type: string;
  /** Where it is null when the cell is empty, or there is no row. Otherwise it is empty text. */
  isNullable: boolean;
  /** Where it is just a member of the row, that member. */
  member?: string | undefined;
}

export function typeOf({ type, isNullable }: Stored): string {
  return isNullable ? `${type}.optional()` : type;
}

/** A column of an input. */
export interface Cell {
  name: string;
  isJson: boolean;
  spelling: Spelling;
  /** What its first cells showed. */
  kind: DescribedColumn['kind'];
  nonIsoDate: string | undefined;
  shapes(): string[];
  isBoolean: boolean;
  /** Whether only the names of folders give it. */
  isOfFolder: boolean;
  read(reading: Reading): Stored;
  /** The same for an expression, to which an absent row's cells are empty. */
  value(reading: Reading): string;
  /** In JSON, a field within it. */
  child(path: string, isOptional: boolean): Cell | undefined;
}

/** The shape of a column's values in each file that showed one. */
export function shapesOf(
  described: readonly DescribedColumn[],
  name: string,
  of: 'shape' | 'numberShape' = 'shape',
): string[] {
  return described.flatMap((column) => (folded(column.name) === folded(name) && column[of]) || []);
}

interface Read {
  name: string;
  /** For storing, and for reading. */
  type: string;
  declared: string;
  isOptional: boolean;
}

/** What a job reads from one input. */
export class InputReads {
  /** By the members of a row that hold them. */
  readonly reads = new Map<string, Read>();
  private readonly members = new Map<string, string>();
  /** The members that were asked for through `cell`. */
  readonly used = new Set<string>();

  /** `row` is the variable that holds a row. In a join it `mayBeAbsent`. */
  constructor(
    readonly input: TableInput,
    private readonly variables: Variables,
    readonly row: string,
    readonly mayBeAbsent = false,
  ) {}

  /** The columns of a whole row. */
  get cells(): Cell[] {
    return this.input.names.map((name) => this.cell(name));
  }

  /** A column that the head does not show, if the input may have it. */
  unlisted(name: string): Cell | undefined {
    const { holds, spareNames, folderNames, isOpen, header } = this.input;
    const spare = spareNames[indexOfName(spareNames, name)] ?? folderNames[indexOfName(folderNames, name)];
    const isPastRaggedRows = header === undefined && isColumnNumber(name) && spareNames.length === 0;
    const mayCome = holds === 'nothing' || (isOpen && (holds !== 'tables' || isPastRaggedRows));
    return spare !== undefined || mayCome ? this.cell(spare ?? name) : undefined;
  }

  cell(name: string, isOptional = false): Cell {
    const { holds, described, folderNames, textFolderNames, spelling } = this.input;
    const describedNames = described.map((column) => column.name);
    const { kind = 'empty', nonIsoDate, isBoolean = false } = described[indexOfName(describedNames, name)] ?? {};
    const read = (reading: Reading): Stored => {
      const stored = this.read(name, reading, isOptional);
      this.used.add(stored.member!);
      return {
        ...stored,
        source: member(this.row, stored.member!, this.mayBeAbsent ? '?.' : '.'),
        isNullable: stored.isNullable || this.mayBeAbsent,
      };
    };
    return {
      name,
      spelling,
      isJson: holds === 'json' && indexOfName(textFolderNames, name) < 0,
      kind,
      nonIsoDate,
      isBoolean,
      shapes: () => shapesOf(described, name),
      isOfFolder: indexOfName(folderNames, name) >= 0,
      read,
      value: (reading) =>
        this.mayBeAbsent
          ? `(${read(reading).source} ?? ${(READINGS[reading] as { empty: string }).empty})`
          : read(reading).source,
      child: (path, isChildOptional) =>
        holds === 'tables' ? undefined : this.cell(`${name}.${path}`, isChildOptional),
    };
  }

  /** As `map` sees it. */
  read(name: string, wanted: Reading, isOptional = false): Stored {
    const idOf = (reading: Reading): string => `${reading} ${name}`;
    const reading = wanted === 'bytes' && this.members.has(idOf('text')) ? 'text' : wanted;
    const { type, fresh, empty }: { type?: string; fresh?: string; empty?: string } = READINGS[reading];
    let known = this.members.get(idOf(reading));
    if (known === undefined) {
      known = unusedName(this.reads.has(name) ? `${name}_${reading}` : name, (other) => this.reads.has(other));
      const stored = type ?? this.variables.declare(`${name}Type`, fresh!);
      this.members.set(idOf(reading), known);
      this.reads.set(known, { name, type: stored, declared: empty ? stored : `${stored}.optional()`, isOptional });
    }
    const read = this.reads.get(known)!;
    read.isOptional &&= isOptional;
    return {
      source: member('row', known),
      type: read.type,
      isNullable: empty === undefined || empty === 'null',
      member: known,
    };
  }

  /** The source of the job's `input`, once all has been asked for. */
  format(): string {
    const { headerHas = [], ...options } = this.input.options;
    const reads = [...this.reads];
    const columns = reads.map(([known, { name, declared, isOptional }]): [string, string] => [
      known,
      known === name && !isOptional ? declared : array([quoted(name), declared, ...(isOptional ? ["'optional'"] : [])]),
    ]);
    const asSet = (names: readonly string[]): string => JSON.stringify([...new Set(names.map(folded))].sort());
    const findsSameHeader =
      this.input.holds === 'json' ||
      options.header === false ||
      options.pattern ||
      asSet(headerHas) === asSet(reads.map(([, { name }]) => name));
    return `table(${object(columns)}${optionsArgument({ ...options, headerHas: findsSameHeader ? undefined : headerHas })})`;
  }
}
