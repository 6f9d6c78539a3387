/** A failure whose message says all there is to say, so that no stack trace is needed. */
export class RunError extends Error {
  override name = 'RunError';
}

/** The options or the job's definition are wrong. */
export class UsageError extends RunError {
  override name = 'UsageError';
}

export interface DataPlace {
  file?: string | undefined;
  /** From 1. In a JSON array or a stream of objects, the item's number. */
  line?: number | undefined;
  /** The column's name. */
  column?: string | undefined;
  /** The record as it was in the input. */
  text?: string | undefined;
}

/** As in `emp.csv:12`, or `line 12` of a stream. */
export function placeName({ file, line }: DataPlace): string {
  if (line === undefined) return file ?? '';
  return file === undefined ? `line ${line}` : `${file}:${line}`;
}

/** A bad record. Thrown from `map`, it makes the current row one. */
export class DataError extends RunError implements DataPlace {
  override name = 'DataError';
  readonly reason: string;
  readonly file: string | undefined;
  readonly line: number | undefined;
  readonly column: string | undefined;
  readonly text: string | undefined;
  /** @internal Whether skipping bad records would get past it. */
  skippable = false;

  constructor(reason: string, place: DataPlace = {}) {
    const where = placeName(place);
    const column = place.column === undefined ? '' : `column ${JSON.stringify(place.column)}: `;
    super(`${where && `${where}: `}${column}${reason}`);
    this.reason = reason;
    this.file = place.file;
    this.line = place.line;
    this.column = place.column;
    this.text = place.text;
  }
}

/** The job's own code failed. `cause` is what it threw. */
export class JobError extends RunError {
  override name = 'JobError';
}

/** A scratch file does not hold what was written to it. */
export class DamageError extends RunError {}

/** A value does not fit its type. Not an Error: a file may hold millions, and stack traces are slow. */
export class BadValue {
  constructor(
    readonly reason: string,
    public column?: string,
  ) {}
}

/** A bad value whose reason names an option that would read it, so that skipping it is no good advice. */
export class MisreadValue extends BadValue {}

/** A cell that could be either of two numbers, or of two dates. */
export class AmbiguousValue extends MisreadValue {}

const MAX_SHOWN = 80;

/** A value as a message shows it: quoted, on one line, and cut short. */
export function show(value: unknown): string {
  if (typeof value === 'function') return 'a function';
  let text: string;
  try {
    const isJson = typeof value === 'string' || typeof value === 'object';
    text = isJson ? JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? `${item}n` : item)) : String(value);
  } catch {
    text = 'a circular object';
  }
  return text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}…` : text;
}

/** As `show`, with the class of an instance, which may look like something else or like nothing. */
function showWithClass(value: unknown): string {
  const name =
    typeof value === 'object' && value !== null && !Array.isArray(value) ? value.constructor?.name : undefined;
  if (!name || ['Object', 'Slice'].includes(name)) return show(value);
  const shown = show(value);
  return `${/^[AEIO]/.test(name) ? 'an' : 'a'} ${name}${shown === '{}' ? '' : ` (${shown})`}`;
}

export function mismatch(expected: string, got: unknown): BadValue {
  return new BadValue(`expected ${expected}, got ${showWithClass(got)}`);
}

export function messageOf(thrown: unknown): string {
  if (thrown instanceof BadValue) {
    return thrown.column === undefined ? thrown.reason : `${JSON.stringify(thrown.column)}: ${thrown.reason}`;
  }
  return thrown instanceof Error ? thrown.message : String(thrown);
}

export function codeOf(thrown: unknown): string | undefined {
  return (thrown as NodeJS.ErrnoException | undefined)?.code;
}

/** Wraps what a job's function threw. The engine's own failures pass through it unchanged. */
export function jobFailure(where: string, thrown: unknown): RunError {
  if (thrown instanceof DataError && thrown.line === undefined) return new DataError(`${where}: ${thrown.message}`);
  if (thrown instanceof RunError) return thrown;
  return new JobError(`${where}: ${messageOf(thrown)}`, thrown instanceof BadValue ? {} : { cause: thrown });
}

const PLAIN_CAUSES: Record<string, string> = {
  EACCES: 'permission denied',
  EDQUOT: 'the disk quota is used up',
  ENOENT: 'no such file or directory',
  ENOSPC: 'no space left on the device',
};

/** Says what was being done when the file system failed, and keeps the error's `code`. */
export function fileFailure(action: string, thrown: unknown, advice = ''): RunError {
  if (thrown instanceof RunError) return thrown;
  const code = codeOf(thrown);
  const cause = PLAIN_CAUSES[code ?? ''] ?? messageOf(thrown).replace(/^E[A-Z]+: ([^,]+),.*/s, '$1');
  const message = `cannot ${action}: ${cause}${code ? ` (${code})` : ''}${advice && `. ${advice}`}`;
  return Object.assign(new RunError(message, { cause: thrown }), { code });
}
