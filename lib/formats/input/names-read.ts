// With no declared columns, a row has every cell or member. Most jobs read only a few, and their source shows which.

/** Any character past ASCII counts as a letter, because Unicode's own classes take 10 ms to compile. */
const NAME = String.raw`[A-Za-z_$\x80-\uffff][\w$\x80-\uffff]*`;
/** The start of a function or a method, up to the end of its first parameter, which is a name or `{ names }`. */
const FIRST_PARAMETER = new RegExp(
  String.raw`^(?:(?:async\s+)?(?:function\b\s*)?(?:${NAME}\s*)?\(\s*(?:(${NAME})|\{([\w$\s,]*)\})\s*[,)]|(${NAME})\s*=>)`,
);
/** Ways to reach a parameter without spelling its name, and the blanks that NAME would take for letters. */
const INDIRECT = /\b(?:arguments|eval)\b|\\u|(?=\s)[^\t-\r ]/;

/** The only properties of its first argument that a function can read. Undefined where its source leaves any doubt. */
export function namesRead(map: (...args: never[]) => unknown): Set<string> | undefined {
  const names = namesInSource(Function.prototype.toString.call(map));
  // One of an object's own methods could see the whole row.
  return [...(names ?? [])].some((name) => name in Object.prototype) ? undefined : names;
}

function namesInSource(source: string): Set<string> | undefined {
  const [head, inBrackets, pattern, bare] = FIRST_PARAMETER.exec(source) ?? [];
  if (head === undefined || INDIRECT.test(source)) return undefined;
  if (pattern !== undefined) return new Set(pattern.match(/[\w$]+/g));
  const names = new Set<string>();
  for (const [, name, property] of source
    .slice(head.length)
    .matchAll(new RegExp(String.raw`(${NAME})(?=(?:\s*\.\s*(${NAME}))?)`, 'g'))) {
    if (name !== (inBrackets ?? bare)) continue;
    // Any other use could see the whole row.
    if (property === undefined) return undefined;
    names.add(property);
  }
  return names;
}

/** Whether all that a function does with its first argument is `for (… of it.words())`. */
export function loopsOverWords(map: (...args: never[]) => unknown): boolean {
  const source = Function.prototype.toString.call(map);
  const [, inBrackets, , bare] = FIRST_PARAMETER.exec(source) ?? [];
  const row = inBrackets ?? bare;
  // On one line, so that `of` cannot be the end of a comment.
  const rest = source.replaceAll(` of ${row}.words())`, ' of [])');
  return row !== undefined && rest !== source && namesInSource(rest)?.size === 0;
}
