// A bundler plugin that breaks minified code into lines. Node prints the whole line that threw an uncaught error.
import { parse, tokTypes } from 'acorn';

const LONG_LINE = 160;

function broken(code) {
  const lines = [];
  let start = 0;
  // A line break after one of these changes nothing.
  const onToken = ({ type, end }) => {
    if ((type !== tokTypes.semi && type !== tokTypes.braceL) || end - start < LONG_LINE) return;
    lines.push(code.slice(start, end));
    start = end;
  };
  parse(code, { ecmaVersion: 'latest', sourceType: 'module', onToken });
  return [...lines, code.slice(start)].join('\n');
}

export const shortLines = {
  name: 'short lines',
  generateBundle(_options, files) {
    for (const file of Object.values(files)) if (file.type === 'chunk') file.code = broken(file.code);
  },
};
