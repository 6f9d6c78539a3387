// Code that touches every field of every record is generated, so that each call in it has one target and can be
// inlined. Users' text enters the source only through `literal` and `propertyName`.

export function literal(text: string): string {
  return JSON.stringify(text);
}

/** A name for an object literal. Written plainly, `__proto__` would set the prototype instead. */
export function propertyName(name: string): string {
  return name === '__proto__' ? `[${literal(name)}]` : literal(name);
}

/** Evaluates a function expression that can see the names in `scope`. As parameters, they take the least bytecode. */
export function generate<F>(scope: Record<string, unknown>, source: string): F {
  return new Function(...Object.keys(scope), `'use strict'; return ${source};`)(...Object.values(scope));
}

/** `{ prefix0: items[0], … }`, for a scope. */
export function numbered(prefix: string, items: readonly unknown[]): Record<string, unknown> {
  return Object.fromEntries(items.map((item, index) => [`${prefix}${index}`, item]));
}
