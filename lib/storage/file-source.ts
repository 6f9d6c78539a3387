// Files, pipes and standard input as sources of bytes.

import { constants, fstatSync, openSync, statSync } from 'node:fs';
import { KB } from '../bytes/size.js';
import { type ByteSource, fromChunks } from '../formats/input/byte-source.js';
import { descriptorSource } from '../formats/input/descriptor-source.js';
import { fileFailure } from '../support/errors.js';
import { closingOnFailure, nativePath } from '../support/files.js';
import { Gate, orLate } from '../support/gate.js';

export const STDIN = '-';
const PIPE_BUFFER = 256 * KB;
/** A pipe gives 64 KB at a time. Passing each piece on costs more than reading it, so a read waits this long for more. */
const GATHERING_MS = 4;

/** Unlike a stream, this makes no garbage. Unlike a read in the thread pool, it can be given up. */
function pipeSource(descriptor: number, name: string): ByteSource {
  const gate = new Gate();
  const buffer = Buffer.allocUnsafeSlow(PIPE_BUFFER);
  /** The part of `buffer` that is still to be given. */
  let [start, end] = [0, 0];
  let [room, filled]: [Buffer | undefined, number] = [undefined, 0];
  let failure: unknown;
  const pour = (): boolean => {
    const count = room ? buffer.copy(room, filled, start, end) : 0;
    start += count;
    filled += count;
    if (count > 0 && (filled === count || filled === room!.length)) gate.open();
    return start === end;
  };
  const callback = (count: number): boolean => {
    [start, end] = [0, count];
    return pour();
  };
  const options = { fd: descriptor, readable: true, writable: false, onread: { buffer, callback } };
  // The module is slow to load, and only a pipe needs it.
  const socket = new (process.getBuiltinModule('node:net').Socket)(options);
  socket.on('error', (error) => {
    failure = error;
  });
  socket.on('close', () => gate.open());
  return {
    async read(into) {
      [room, filled] = [into, 0];
      if (pour()) socket.resume();
      await gate.until(() => filled > 0 || socket.closed);
      if (filled < into.length && !socket.closed) await orLate(gate.next(), GATHERING_MS, true);
      room = undefined;
      if (failure && filled === 0) throw fileFailure(`read ${name}`, failure);
      return filled;
    },
    async close() {
      socket.destroy();
    },
  };
}

/** A plain open of a named pipe waits for its writer, and the process could not exit until that came. */
function openForReading(path: string, size: number | undefined): number {
  const isPipe = size === undefined && statSync(nativePath(path)).isFIFO();
  return openSync(nativePath(path), constants.O_RDONLY | (isPipe ? constants.O_NONBLOCK : 0));
}

/** `size` is undefined for what is not a regular file. */
export async function openFile(path: string, size: number | undefined): Promise<ByteSource> {
  const name = path === STDIN ? 'standard input' : path;
  try {
    const descriptor = path === STDIN ? 0 : openForReading(path, size);
    // The files of /proc say that they are empty.
    if (size !== undefined)
      return descriptorSource(descriptor, name, size === 0 && path.startsWith('/proc/') ? {} : { end: size });
    const stats = descriptor === 0 ? fstatSync(0) : closingOnFailure(descriptor, () => fstatSync(descriptor));
    if (stats.isFIFO() || stats.isSocket()) return pipeSource(descriptor, name);
    return path === STDIN && !stats.isDirectory() ? fromChunks(process.stdin) : descriptorSource(descriptor, name, {});
  } catch (error) {
    throw fileFailure(`read ${name}`, error);
  }
}
