// Makes one file operation of a pool's workers fail. A job file calls `watchThisWorker`, and the test steers it.

import { getEnvironmentData, isMainThread, setEnvironmentData } from 'node:worker_threads';
import { ioError, watchingFiles } from './failing-fs.js';

const KEY = 'failing-workers';
export const WORKER_OPERATIONS = ['open', 'fstat', 'read', 'write', 'close', 'mkdir', 'rm'];
const CODES = ['EIO', 'ENOSPC', 'EMFILE', 'EACCES'];
/** The cells that all threads share. Those for the count of each operation follow. */
const [OPERATION, ORDINAL, FAILURES, DESCRIPTORS, COUNTS] = [0, 1, 2, 3, 4];

/** To be called before the workers start. Only their calls within `directories` count. */
export function steerWorkers(directories) {
  const cells = new Int32Array(new SharedArrayBuffer(4 * (COUNTS + WORKER_OPERATIONS.length)));
  setEnvironmentData(KEY, { cells, directories });
  return {
    /** From now on, the `ordinal`th such call fails. None does if that is 0. */
    arm(operation, ordinal) {
      cells.fill(0, COUNTS);
      cells.set([WORKER_OPERATIONS.indexOf(operation), ordinal, 0]);
    },
    countOf: (operation) => cells[COUNTS + WORKER_OPERATIONS.indexOf(operation)],
    hasFailed: () => cells[FAILURES] > 0,
    openDescriptors: () => Atomics.load(cells, DESCRIPTORS),
  };
}

export function watchThisWorker() {
  if (isMainThread || globalThis[KEY]) return;
  globalThis[KEY] = true;
  const { cells, directories } = getEnvironmentData(KEY);
  const onCall = (operation, _path, carryOut) => {
    const index = WORKER_OPERATIONS.indexOf(operation);
    const ordinal = index < 0 ? -1 : Atomics.add(cells, COUNTS + index, 1) + 1;
    const fails = index === cells[OPERATION] && ordinal === cells[ORDINAL];
    // A descriptor is gone even if closing it fails.
    const result = fails && operation !== 'close' ? undefined : carryOut();
    if (operation === 'close') Atomics.sub(cells, DESCRIPTORS, 1);
    if (operation === 'open' && !fails) Atomics.add(cells, DESCRIPTORS, 1);
    if (!fails) return result;
    Atomics.add(cells, FAILURES, 1);
    throw ioError(CODES[ordinal % CODES.length], operation);
  };
  void watchingFiles(directories, onCall, () => new Promise(() => {}));
}
