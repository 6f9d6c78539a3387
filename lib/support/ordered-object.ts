/** Whether JavaScript lists a property of this name before the others, whenever it was added. */
export function isIndex(name: string): boolean {
  return /^(?:0|[1-9]\d{0,9})$/.test(name);
}

/** An object whose names stay in order even where they are numbers. */
export function inOrder<T>(entries: [string, T][]): Record<string, T> {
  const object = Object.fromEntries(entries);
  return entries.some(([name]) => isIndex(name))
    ? new Proxy(object, { ownKeys: () => entries.map(([name]) => name) })
    : object;
}

/** The same object, with each name that is a number after the one that it follows in `order`. */
export function reordered(object: Record<string, unknown>, order: readonly string[]): Record<string, unknown> {
  const isMoved = (name: string): boolean => isIndex(name) && order.includes(name);
  const names = Object.keys(object).filter((name) => !isMoved(name));
  let place = 0;
  for (const name of order) {
    if (!Object.hasOwn(object, name)) continue;
    if (isIndex(name)) names.splice(place++, 0, name);
    else place = names.indexOf(name) + 1;
  }
  return inOrder(names.map((name) => [name, object[name]]));
}
