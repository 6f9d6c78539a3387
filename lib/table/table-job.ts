// The job of a table command is source code on the public API. It is run as it is, or printed for the user to edit.

import { readColumns } from '../formats/format.js';
import * as main from '../job/api.js';
import type { Step } from '../job/job.js';
import { Job } from '../job/job.js';
import { isSpread } from '../types/fields.js';
import { generate } from '../types/generate.js';
import * as forTables from './runtime/api.js';

/** Plain data, because it travels to workers. */
export interface TableJob {
  /** Statements, and then an expression for the job. */
  declarations: string[];
  expression: string;
  /** Where `map` only emits members of the row: one for each field of the key and then of the value. */
  passedMembers?: string[] | undefined;
  /** For its first step. */
  hasFewDecimals?: boolean;
}

const MODULES = { mrstream: main, 'mrstream/table': forTables };

export const IMPORTED_NAMES: readonly string[] = Object.values(MODULES).flatMap(Object.keys);

export function evaluateJob({ declarations, expression, passedMembers, hasFewDecimals }: TableJob): Job {
  const job = generate<Job>(
    { ...main, ...forTables },
    `(() => { ${declarations.join('\n')}\nreturn ${expression}; })()`,
  );
  const [given, ...later] = job.steps as [Step, ...Step[]];
  const first = { ...given, hasFewDecimals };
  if (!passedMembers || !isSpread(first.key) || !isSpread(first.value)) return new Job([first, ...later]);
  const members = readColumns(first.inputs[0]!.format).map(([, , member]) => member);
  const passedColumns = passedMembers.map((member) => members.indexOf(member));
  return new Job([{ ...first, inputs: [{ ...first.inputs[0]!, passedColumns }] }, ...later]);
}

/** The job as a module. `usage` is a line on how to run it. */
export async function printJob({ declarations, expression }: TableJob, usage: string): Promise<string> {
  const { tokenizer } = await import('acorn');
  const body = [declarations.join('\n'), `export default ${expression};`].filter(Boolean).join('\n\n');
  const tokens = [...tokenizer(body, { ecmaVersion: 2023, sourceType: 'module' })].map(({ start, end }) =>
    body.slice(start, end),
  );
  const isKey = (index: number): boolean => tokens[index + 1] === ':' && ['{', ','].includes(tokens[index - 1]!);
  const used = new Set(tokens.filter((_, index) => !['.', '?.'].includes(tokens[index - 1]!) && !isKey(index)));
  const imports = Object.entries(MODULES).flatMap(([from, exported]) => {
    const names = Object.keys(exported).filter((name) => used.has(name));
    return names.length > 0 ? `import { ${names.sort().join(', ')} } from '${from}';\n` : [];
  });
  return `// ${usage}\n${imports.join('')}\n${body}\n`;
}
