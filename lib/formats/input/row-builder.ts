import { BadValue } from '../../support/errors.js';
import { generate, numbered, propertyName } from '../../types/generate.js';
import type { AnyType } from '../../types/type.js';

export type TypedColumns = readonly (readonly [name: string, type: AnyType])[];

function inColumn(error: unknown, name: string): unknown {
  if (error instanceof BadValue) error.column = error.column === undefined ? name : `${name}.${error.column}`;
  return error;
}

/**
 * Generates a function that builds a row object. `cell(i)` is source that sets `value` for column `i`;
 * it can see the parameters, `type${i}` and that type's `base${i}`.
 */
export function rowBuilder<F>(columns: TypedColumns, parameters: string, cell: (index: number) => string): F {
  const types = columns.map(([, type]) => type);
  const bases = types.map((type) => type.base);
  const scope = {
    ...numbered('type', types),
    ...numbered('base', bases),
    names: columns.map(([name]) => name),
    inColumn,
  };
  const cells = columns.map((_, i) => `column = ${i}; ${cell(i)}; const value${i} = value;`);
  const members = columns.map(([name], i) => `${propertyName(name)}: value${i}`);
  return generate(
    scope,
    `(${parameters}) => {
      let column, value, start, end;
      try {
        ${cells.join('\n')}
        return { ${members.join(', ')} };
      } catch (error) {
        throw inColumn(error, names[column]);
      }
    }`,
  );
}
