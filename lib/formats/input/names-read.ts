// With no declared columns, a row has every cell or member. Most jobs read only a few, and their source shows which.

/** Any character past ASCII counts as a letter, because Unicode's own classes take 10 ms to compile. */
const NAME = String.raw`[A-Za-z_$\x80-\uffff][\w$\x80-\uffff]*`;
/** A string with no escapes. */
const QUOTED = String.raw`'[^'\\\n]*'|"[^"\\\n]*"`;
/** One member of a pattern. It may have another name, and a default that is a constant. */
const MEMBER = String.raw`\s*(${NAME}|${QUOTED})(?:\s*:\s*${NAME})?(?:\s*=\s*(?:-?\d[\d.]*|null|true|false|${QUOTED}))?\s*`;
/** What may be a pattern. Its members are checked afterwards. */
const PATTERN = String.raw`\{([^{}]*)\}`;
/** The start of a function or a method, up to the end of its first parameter, which is a name or a pattern. */
const FIRST_PARAMETER = new RegExp(
  String.raw`^(?:(?:async\s+)?(?:function\b\s*)?(?:${NAME}\s*)?\(\s*(?:(${NAME})|${PATTERN})\s*[,)]|(${NAME})\s*=>)`,
);
/** As in `const { a, b } = row;`. After `//`, its start could be a comment and its end an assignment. */
const DECLARATION = String.raw`\b(?:const|let|var)(?<!//.*) *${PATTERN} *= *(${NAME});`;
/** A name, and the property that is read of it, as in `.a`, `?.a` or `['a']`. */
const USE = String.raw`(${NAME})(?=(?:\s*\??\.\s*(${NAME})|\s*(?:\?\.)?\[\s*(${QUOTED})\s*\])?)`;
/** Ways to reach a parameter without spelling its name, and the blanks that NAME would take for letters. */
const INDIRECT = /\b(?:arguments|eval)\b|\\u|(?=\s)[^\t-\r ]/;

function unquoted(name: string): string {
  return /^['"]/.test(name) ? name.slice(1, -1) : name;
}

/** Undefined unless all that is between the pattern's braces is such members. */
function namesInPattern(members: string): string[] | undefined {
  const found = [...members.matchAll(new RegExp(`${MEMBER}(?:,|$)`, 'gy'))];
  const length = found.reduce((total, [member]) => total + member.length, 0);
  return members.slice(length).trim() === '' ? found.map(([, name]) => unquoted(name!)) : undefined;
}

function namesInBody(body: string, row: string): string[] | undefined {
  const names: string[] = [];
  const rest = body.replace(new RegExp(DECLARATION, 'g'), (declaration, members: string, source: string) => {
    const taken = source === row ? namesInPattern(members) : undefined;
    names.push(...(taken ?? []));
    return taken ? ';' : declaration;
  });
  for (const [, name, dotted, quoted] of rest.matchAll(new RegExp(USE, 'g'))) {
    if (name !== row) continue;
    const property = dotted ?? quoted;
    // Any other use could see the whole row.
    if (property === undefined) return undefined;
    names.push(unquoted(property));
  }
  return names;
}

function namesInSource(source: string): string[] | undefined {
  const [head, inBrackets, pattern, bare] = FIRST_PARAMETER.exec(source) ?? [];
  if (head === undefined || INDIRECT.test(source)) return undefined;
  return pattern === undefined
    ? namesInBody(source.slice(head.length), (inBrackets ?? bare)!)
    : namesInPattern(pattern);
}

/** The only properties of its first argument that a function can read. Undefined where its source leaves any doubt. */
export function namesRead(map: (...args: never[]) => unknown): Set<string> | undefined {
  const names = namesInSource(Function.prototype.toString.call(map));
  // One of an object's own methods could see the whole row.
  return names === undefined || names.some((name) => name in Object.prototype) ? undefined : new Set(names);
}

/** Whether all that a function does with its first argument is `for (… of it.words())`. */
export function loopsOverWords(map: (...args: never[]) => unknown): boolean {
  const source = Function.prototype.toString.call(map);
  const [, inBrackets, , bare] = FIRST_PARAMETER.exec(source) ?? [];
  const row = inBrackets ?? bare;
  // On one line, so that `of` cannot be the end of a comment.
  const rest = source.replaceAll(` of ${row}.words())`, ' of [])');
  return row !== undefined && rest !== source && namesInSource(rest)?.length === 0;
}
