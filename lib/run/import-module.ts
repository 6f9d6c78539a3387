/** The build keeps this file out of the bundle, because code that comes from V8's cache cannot call `import`. */
export function importModule(url: string): Promise<{ default?: { default?: unknown } }> {
  return import(url);
}
