// A message names an option as its reader gave it: by the library's name, unless the command line has set its own.

/** Other names for the library's options. Their values are then written as on a command line. */
export type OptionNames = Readonly<Record<string, string>>;

let otherNames: OptionNames | undefined;

/** Holds for this thread. A run passes it on to its workers. */
export function useOptionNames(names: OptionNames | undefined): void {
  otherNames = names;
}

export function optionNames(): OptionNames | undefined {
  return otherNames;
}

/** For the start of a message, as in `memory: expected a size`. */
export function optionName(name: string): string {
  return otherNames?.[name] ?? name;
}

/** An option within a sentence, with any values to choose from. */
export function option(name: string, ...values: string[]): string {
  const other = otherNames?.[name];
  const typed = values.map((value) => (/^[\w.,/:@%+=-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`));
  if (other) return `${other} ${typed.join(typed.length > 3 ? '|' : ' or ')}`.trim();
  const choices = values.map((value) => `\`${name}: '${value.replace('\\', '\\\\')}'\``);
  return choices.join(' or ') || `\`${name}\``;
}

/** How to give the path of an input that has a name. */
export function namedInput(name: string, within: 'inputs' | 'sideInputs'): string {
  return otherNames ? option(within, `${name}=PATH`) : `\`${within}: { ${name}: PATH }\``;
}

/** A switch that is turned off. */
export function optionOff(name: string): string {
  return otherNames?.[name]?.replace(/^-*/, '$&no-') ?? `\`${name}: false\``;
}
