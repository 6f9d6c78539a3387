// Between threads an error would lose its class and its own properties.

import { inspect } from 'node:util';
import { DamageError, DataError, JobError, RunError, UsageError } from './errors.js';

const CLASSES = [
  DamageError,
  DataError,
  JobError,
  UsageError,
  RunError,
  TypeError,
  RangeError,
  SyntaxError,
  ReferenceError,
  Error,
];
const DEEPEST_CAUSE = 8;

export type PortableError =
  | { kind: number; name: string; message: string; stack: string | undefined; own: object; cause?: PortableError }
  | { thrown: unknown };

function isPrimitive(value: unknown): boolean {
  return value === null || !['object', 'function', 'symbol'].includes(typeof value);
}

export function toPortable(error: unknown, depth = 0): PortableError {
  if (!(error instanceof Error)) return { thrown: isPrimitive(error) ? error : inspect(error) };
  const { name, message, stack, cause } = error;
  return {
    kind: CLASSES.findIndex((kind) => error instanceof kind),
    name,
    message,
    stack,
    own: Object.fromEntries(Object.entries(error).filter(([, value]) => isPrimitive(value))),
    ...(cause !== undefined && depth < DEEPEST_CAUSE && { cause: toPortable(cause, depth + 1) }),
  };
}

export function fromPortable(portable: PortableError): unknown {
  if ('thrown' in portable) return portable.thrown;
  const { kind, name, message, stack, own, cause } = portable;
  const error = new Error(message, cause && { cause: fromPortable(cause) });
  return Object.assign(Object.setPrototypeOf(error, CLASSES[kind]!.prototype), own, { name, stack });
}
