// mrstream/table: what the jobs of the table commands use beside the main API. Printed jobs import it.

export { eachValue } from '../../job/passing.js';
export { inOrder } from '../../support/ordered-object.js';
export { cell } from './cell-types.js';
export { limit, orElse } from './endings.js';
export { asTyped, jsonRows, table } from './formats.js';
export { date, isEmpty, meet, num, orNull, plus, readAs, round, text, time } from './helpers.js';
export { joining } from './joining.js';
