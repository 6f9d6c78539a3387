// The names and operators that an expression may use, and the kind of value that each gives.

/** A `cell` is a table's text, which becomes a number where it meets one. `json` may be any value, or missing. */
export type Kind = 'cell' | 'json' | 'text' | 'number' | 'boolean' | 'any';

function words(text: string): Set<string> {
  return new Set(text.split(' '));
}

export const LITERAL_KINDS = new Map<string, Kind>([
  ['number', 'number'],
  ['string', 'text'],
  ['boolean', 'boolean'],
]);
export const CONSTANTS = new Map<string, Kind>([
  ['NaN', 'number'],
  ['Infinity', 'number'],
  ['undefined', 'any'],
]);
export const GLOBALS = words(
  'Math Number String Boolean BigInt Array Object JSON Date RegExp Set Map Error URL URLSearchParams Intl Buffer parseInt parseFloat isNaN isFinite encodeURIComponent decodeURIComponent atob btoa',
);
export const HELPERS = words('num text date time round isEmpty');
export const GLOBAL_RESULTS = new Map<string, Kind>([
  ['Number', 'number'],
  ['parseInt', 'number'],
  ['parseFloat', 'number'],
  ['String', 'text'],
]);
export const TEXT_METHODS = words(
  'slice substring substr trim trimStart trimEnd toLowerCase toUpperCase replace replaceAll padStart padEnd repeat concat charAt normalize toFixed toPrecision toString',
);
export const NUMBER_METHODS = words('indexOf lastIndexOf search charCodeAt localeCompare');
export const ARITHMETIC = words('- * / % ** & | ^ << >> >>>');
export const ORDERS = words('< <= > >=');
export const EQUALITIES = words('== != === !==');
export const REFUSED = words(
  'ThisExpression AwaitExpression YieldExpression ImportExpression MetaProperty ClassExpression',
);
