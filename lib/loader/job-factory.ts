// Node evaluates a module once and keeps it. So that each run gets a job file's top level afresh, and an old one can
// be collected, the compiled module is turned into a function. No line moves, so its source map still holds.

export async function asFactory(compiled: string): Promise<string> {
  const { parse } = await import('acorn');
  const code = compiled.replace(/^#!/, '//');
  const imports: string[] = [];
  let [body, at, exported] = ['', 0, ''];
  for (const node of parse(code, { ecmaVersion: 'latest', sourceType: 'module' }).body) {
    if (!/^(?:Import|Export)/.test(node.type)) continue;
    const end = node.type === 'ExportDefaultDeclaration' ? node.declaration.start : node.end;
    const text = code.slice(node.start, end);
    if (node.type === 'ImportDeclaration') imports.push(text);
    const named =
      node.type === 'ExportNamedDeclaration' &&
      node.specifiers.find(({ exported }) => exported.type === 'Identifier' && exported.name === 'default');
    if (named) exported = code.slice(named.local.start, named.local.end);
    if (node.type === 'ExportDefaultDeclaration') exported = '$exported';
    body +=
      code.slice(at, node.start) +
      (node.type === 'ExportDefaultDeclaration' ? 'var $exported ='.padEnd(text.length) : text.replace(/[^\n]/g, ' '));
    at = end;
  }
  return `export default async () => { ${body}${code.slice(at)}\nreturn ${exported}; };\n${imports.join('\n')}`;
}
