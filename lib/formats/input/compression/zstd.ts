// zstd, by a WebAssembly build of its reference library. The package's own wrappers check no error, so this calls the library itself.

import { ZSTDDecoder } from 'zstddec/stream';
import { KB, MB } from '../../../bytes/size.js';
import { InputFault } from '../byte-source.js';
import type { PeekableSource } from '../peekable-source.js';
import { READS_WIDE_FRAMES, unpackWide } from './wide-zstd.js';

interface Library {
  memory: WebAssembly.Memory;
  malloc(size: number): number;
  free(address: number): void;
  ZSTD_createDCtx(): number;
  ZSTD_freeDCtx(context: number): void;
  ZSTD_decompress(to: number, room: number, from: number, size: number): number;
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

const MAGIC = 0xfd2fb528;
const LONGEST_HEADER = 18;
const [HAS_CHECKSUM, IS_SINGLE_SEGMENT] = [0x04, 0x20];
/** The most that a 32-bit build takes, and how a header spells it. */
const [LARGEST_WINDOW, LARGEST_WINDOW_BYTE] = [1024 * MB, 20 << 3];
const WIDEST_WINDOW = 2 * LARGEST_WINDOW;
const DEFAULT_WINDOW_LIMIT = 128 * MB + 1;
/** More than a decoder's context takes. */
const CONTEXT_SIZE = 160 * KB;
const CHUNK = 256 * KB;
/** The library takes each of its two buffers as three words: an address, a size and a position. */
const BUFFER_WORDS = 3;
const TOO_WIDE =
  'the zstd data has over 1 GB in a frame whose window is over 1 GB; use Node 22.15 or later, or unpack it into a pipe with zstd -dc --long=31';
const ERRORS: Record<number, string> = {
  10: 'other data follows it',
  22: 'its checksum is wrong',
  32: 'it needs a dictionary',
  64: 'there is no memory for its window',
};

let library: Library;

/** A user's bundler may not allow an await at the top of a module. */
export async function load(): Promise<void> {
  const decoder = new ZSTDDecoder();
  const adopt = Reflect.get(decoder, '_init');
  const _init = (loaded: WebAssembly.WebAssemblyInstantiatedSource): void => {
    adopt(loaded);
    library = loaded.instance.exports as unknown as Library;
  };
  await Object.assign(decoder, { _init }).init();
}

function checked(result: number): number {
  if (result >= 0) return result;
  throw new InputFault(`the zstd data cannot be read: ${ERRORS[-result] ?? 'it is damaged'}`);
}

/** A view is valid until the library is next called. */
function bytesAt(address: number, size: number): Buffer {
  return Buffer.from(library.memory.buffer, address, size);
}

function allocate(size: number): number {
  return library.malloc(size) || checked(-64);
}

/** This build does not export the call that raises the limit on windows, so the limit is found by its default value. */
function newContext(): number {
  const context = library.ZSTD_createDCtx() || checked(-64);
  const words = new Uint32Array(library.memory.buffer, context).subarray(0, CONTEXT_SIZE / 4);
  words[words.indexOf(DEFAULT_WINDOW_LIMIT)] = LARGEST_WINDOW + 1;
  return context;
}

interface FrameHeader {
  size: number;
  window: number;
  /** Zero where it is not given, or small. */
  contentSize: number;
  hasChecksum: boolean;
}

/** Undefined unless these bytes start a frame whose window is too wide for this build. */
function wideHeader(bytes: Buffer): FrameHeader | undefined {
  if (bytes.length < LONGEST_HEADER || bytes.readUInt32LE() !== MAGIC) return undefined;
  const [flags, windowByte] = [bytes[4]!, bytes[5]!];
  const isSingle = (flags & IS_SINGLE_SEGMENT) !== 0;
  const at = (isSingle ? 5 : 6) + [0, 1, 2, 4][flags & 3]!;
  const width = [Number(isSingle), 2, 4, 8][flags >> 6]!;
  const contentSize = width < 4 ? 0 : width === 4 ? bytes.readUInt32LE(at) : Number(bytes.readBigUInt64LE(at));
  const window = isSingle ? contentSize : 2 ** (10 + (windowByte >> 3)) * (1 + (windowByte & 7) / 8);
  const hasChecksum = (flags & HAS_CHECKSUM) !== 0;
  return window > LARGEST_WINDOW ? { size: at + width, window, contentSize, hasChecksum } : undefined;
}

/** `--long=31` asks for a window of 2 GB. Half of that serves as well up to its own size. Gives how much the frame may hold. */
function narrowWindow(header: Buffer, { contentSize }: FrameHeader): number {
  if (contentSize > LARGEST_WINDOW) throw new InputFault(TOO_WIDE);
  header[5] = LARGEST_WINDOW_BYTE;
  return LARGEST_WINDOW;
}

/** Each chunk is valid until the next is asked for. */
export async function* unpack(source: PeekableSource): AsyncGenerator<Buffer> {
  await load();
  const context = newContext();
  const buffers = allocate(8 * BUFFER_WORDS + 2 * CHUNK);
  const [input, output] = [buffers + 8 * BUFFER_WORDS, buffers + 8 * BUFFER_WORDS + CHUNK];
  const words = (): Int32Array => new Int32Array(library.memory.buffer, buffers, 2 * BUFFER_WORDS);
  // The library's memory may grow, and so move, while another input is read.
  const unpacked = Buffer.allocUnsafeSlow(CHUNK);
  try {
    let packed: Buffer = Buffer.alloc(0);
    for (let isInFrame = false, room = 0; ; ) {
      if (packed.length < LONGEST_HEADER) packed = await source.peek(CHUNK);
      if (packed.length === 0 && !isInFrame) break;
      const wide = isInFrame ? undefined : wideHeader(packed);
      if (wide && READS_WIDE_FRAMES && wide.window <= WIDEST_WINDOW) {
        yield* unpackWide(source, wide.size, wide.hasChecksum);
        packed = Buffer.alloc(0);
        continue;
      }
      packed.copy(bytesAt(input, CHUNK));
      if (!isInFrame) room = wide ? narrowWindow(bytesAt(input, packed.length), wide) : Infinity;
      words().set([input, packed.length, 0, output, CHUNK, 0]);
      isInFrame = checked(library.ZSTD_decompressStream(context, buffers + 4 * BUFFER_WORDS, buffers)) > 0;
      const [, , taken = 0, , , given = 0] = words();
      if (isInFrame && taken + given === 0) throw new InputFault('the zstd data is cut short');
      room -= given;
      if (room < 0) throw new InputFault(TOO_WIDE);
      source.skip(taken);
      packed = packed.subarray(taken);
      yield unpacked.subarray(0, bytesAt(output, given).copy(unpacked));
    }
  } finally {
    library.free(buffers);
    library.ZSTD_freeDCtx(context);
  }
}

/** After `load`, for bytes that unpack to at most `size`. */
export function unpackWhole(packed: Uint8Array, size: number): Uint8Array {
  const input = allocate(packed.length + size + 1);
  try {
    bytesAt(input, packed.length).set(packed);
    const output = input + packed.length;
    return new Uint8Array(bytesAt(output, checked(library.ZSTD_decompress(output, size, input, packed.length))));
  } finally {
    library.free(input);
  }
}
