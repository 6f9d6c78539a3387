// A bundler plugin that turns CommonJS files into the scripts that lib/cli/load.ts runs.
import { parse, tokTypes } from 'acorn';

/** A script that starts from cached bytecode cannot import, so it is given a function that does. */
function asScript(code) {
  const pieces = [];
  let start = 0;
  const onToken = (token) => {
    if (token.type !== tokTypes._import || code[token.end] !== '(') return;
    pieces.push(code.slice(start, token.start));
    start = token.start;
  };
  parse(code, { ecmaVersion: 'latest', onToken });
  return `(function(exports,require,__filename,$import){${[...pieces, code.slice(start)].join('$')}\n})`;
}

export const commandScripts = {
  name: 'command scripts',
  generateBundle(_options, files) {
    for (const file of Object.values(files)) if (file.type === 'chunk') file.code = asScript(file.code);
  },
};
