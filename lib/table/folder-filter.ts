// A `where` that names only the columns of folders is settled for a whole file by its path.

import { readColumns } from '../formats/format.js';
import { indexOfName } from '../formats/input/column-names.js';
import { ColumnStyles } from '../formats/input/column-styles.js';
import { type FolderColumn, folderCell, folderValue } from '../formats/input/folder-columns.js';
import { readOptions, styleOf } from '../formats/input/options.js';
import type { Mapping } from '../job/job.js';
import { compilePlan } from './compile.js';
import { namesInExpressions } from './expression.js';
import type { Expression, TableInput, TableQuery } from './plan.js';
import { evaluateJob } from './table-job.js';

type FolderTest = (folders: readonly FolderColumn[]) => boolean;

/** These can give another answer for each row. */
const UNSTEADY = /\$file|random|Date/;

function testOf(where: Expression, query: TableQuery, input: TableInput): FolderTest | undefined {
  const alone: TableQuery = {
    ...query,
    command: 'cat',
    lets: [],
    wheres: [where],
    select: undefined,
    limit: undefined,
  };
  const names = namesInExpressions(alone);
  const lets = query.lets.map(({ name }) => name);
  const isOfFolder = (name: string): boolean =>
    indexOfName(input.folderNames, name) >= 0 && indexOfName(lets, name) < 0;
  if (names.length === 0 || !names.every(isOfFolder) || UNSTEADY.test(where.text)) return undefined;
  const job = compilePlan({ ...alone, inputs: [input], output: { rows: 'as typed', format: 'csv', options: {} } });
  const { format, map } = evaluateJob(job).steps[0]!.inputs[0]!;
  const style = styleOf(readOptions(format.options, {}));
  return (folders) => {
    if (names.some((name) => folderValue(folders, name) === undefined)) return true;
    const styles = new ColumnStyles({ style, columns: [], folders: [...folders] }, undefined, {
      warn() {},
      observe() {},
    });
    let passes = false;
    const emit = (): void => {
      passes = true;
    };
    try {
      const cells = readColumns(format).map(([name, type, member]) => [
        member,
        folderCell(type, styles.of(name), input.holds === 'json'),
      ]);
      (map as Mapping)(Object.fromEntries(cells), emit, {} as never);
    } catch {
      // The run reports it, with its row.
      return true;
    }
    return passes;
  };
}

/** Says whether any row of a file with these folder columns could pass. */
export function folderFilter(query: TableQuery, input: TableInput): FolderTest {
  const isUsable = input.folderNames.length > 0 && input.holds !== 'both';
  const tests = isUsable ? query.wheres.flatMap((where) => testOf(where, query, input) ?? []) : [];
  return (folders) => tests.every((test) => test(folders));
}
