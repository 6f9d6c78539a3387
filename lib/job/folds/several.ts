import { show, UsageError } from '../../support/errors.js';
import { generate, numbered, propertyName } from '../../types/generate.js';
import { Fold, type Folding, type Named, type Partials } from './fold.js';
import { ignoresOrder, stepThroughPack } from './packs.js';
import { sharingFields } from './source.js';

type Folds = Record<string, Fold>;
type ValueOfAll<F extends Folds> = { [N in keyof F]: F[N]['types'] }[keyof F] extends (value: infer V) => unknown
  ? V
  : never;
type Results<F extends Folds> = { [N in keyof F]: ReturnType<F[N]['types']> };

/** `begin` is called before the parts get each value. */
function together(names: string[], parts: Folding[], begin: () => void): Folding<unknown[]> {
  const each = (source: (i: number) => string, separator = ' '): string =>
    parts.map((_, i) => source(i)).join(separator);
  const partials = parts.map((part) => part.partials);
  const packSteps = parts.map(stepThroughPack);
  const printers = parts.map((part) => part.print);
  const scope = { begin, ...numbered('part', parts), ...numbered('partial', partials), ...numbered('print', printers) };
  const object = (value: (i: number) => string): string =>
    `({ ${each((i) => `${propertyName(names[i]!)}: ${value(i)}`, ', ')} })`;
  const field = (i: number): string => `result[${JSON.stringify(names[i])}]`;
  const mergeable = (all: Partials<unknown>[]): Partials<unknown[]> => ({
    merge: generate(scope, `(a, b) => { ${each((i) => `a[${i}] = partial${i}.merge(a[${i}], b[${i}]);`)} return a; }`),
    write: generate(scope, `(out, states) => { ${each((i) => `partial${i}.write(out, states[${i}]);`)} }`),
    read: generate(scope, `(from) => [${each((i) => `partial${i}.read(from)`, ', ')}]`),
    anyOrder: all.every((partial) => partial.anyOrder),
    weight: all.reduce((total, partial) => total + partial.weight + 8, 48),
    givesValue: false,
    fromTotals: all.every((partial) => partial.fromTotals)
      ? (planner) => {
          const asked = all.map((partial) => partial.fromTotals!(planner));
          return {
            stateOf: (totals) => asked.map(({ stateOf }) => stateOf(totals)),
            results: asked.flatMap(({ results }) => results),
          };
        }
      : undefined,
  });
  return {
    names,
    // A nested object of results is no single column.
    isMapped: parts.some((part) => part.isMapped || part.names),
    ignoresRepeats: parts.every((part) => part.ignoresRepeats),
    ranking: parts.length === 1 ? parts[0]!.ranking : undefined,
    isUnordered: parts.every(ignoresOrder),
    init: generate(scope, `() => [${each((i) => `part${i}.init()`, ', ')}]`),
    step: generate(
      scope,
      `(states, from) => {
        const start = from.at;
        begin();
        ${each((i) => `from.at = start; states[${i}] = part${i}.step(states[${i}], from);`)}
        return states;
      }`,
    ),
    stepPack: (states, pack) => {
      for (let i = 0; i < packSteps.length; i++) states[i] = packSteps[i]!(states[i], pack);
      return states;
    },
    finish: generate(scope, `(states) => ${object((i) => `part${i}.finish(states[${i}])`)}`),
    print: printers.some(Boolean)
      ? generate<(result: never) => unknown>(
          scope,
          `(result) => ${object((i) => (printers[i] ? `print${i}(${field(i)})` : field(i)))}`,
        )
      : undefined,
    partials: partials.every((partial) => partial !== undefined) ? mergeable(partials) : undefined,
  };
}

/** Several folds over the same values. The result is an object with the same names. */
export function folds<F extends Folds>(named: F): Fold<ValueOfAll<F>, Named<Results<F>>> {
  for (const [name, part] of Object.entries(named)) {
    if (!(part instanceof Fold)) throw new UsageError(`folds: ${show(name)} is not a fold`);
  }
  return new Fold((whole, newBag) => {
    const { source, begin } = sharingFields(whole);
    const parts = Object.values(named).map((part) => part.bind(source, newBag));
    return together(Object.keys(named), parts, begin);
  });
}
