// Judges from a compiled job file whether its functions might not return. Any doubt counts as yes, even a word in a string.

/** `for…of` ends with its data, and recursion with the stack. Generators and promises have no such bound. */
const LOOP = /\b(?:while|async|await|yield|Promise|then|Symbol)\b|\bfor \((?!(?:const|let|var) [^;=\n]* of )/;
const PATTERN = /\b(?:RegExp|pattern|match|matchAll|search)\b/;
/** Ways to reach code that is not in the file, or to wait. */
const OTHER_CODE = /\b(?:import|require|eval|Function|constructor|process|global|globalThis|Atomics|WebAssembly)\b/;
/** As the compiler prints it. Any other slash may start a regular expression. */
const DIVISION = /(?<=[\w)\]]) \/=? /g;
/** The compiler's own heading for each file. */
const HEADING = /^\/\/ .*/gm;

/** `code` is without its imports of mrstream. */
export function mayLoop(code: string): boolean {
  const rest = code.replace(HEADING, '').replace(DIVISION, ' ');
  return rest.includes('/') || [LOOP, PATTERN, OTHER_CODE].some((sign) => sign.test(rest));
}
