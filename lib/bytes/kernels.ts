import { RunError } from '../support/errors.js';
import type { Kernels } from './kernels.generated.js';
import { KERNELS_BASE64 } from './kernels.generated.js';

const WASM_PAGE = 65536;

let compiled: WebAssembly.Module | undefined;

/** Node sets 10 GB of address space aside for each memory, unless it is told to check bounds instead. */
function newMemory(pages: number): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: pages, maximum: pages });
  } catch (error) {
    throw new RunError(
      'there is no memory or address space left; under ulimit -v, set NODE_OPTIONS=--disable-wasm-trap-handler, or use fewer workers',
      { cause: error },
    );
  }
}

/** A new instance whose memory never grows, so that views of it stay valid. Untouched pages cost nothing. */
export function instantiateKernels(size: number): { kernels: Kernels; buffer: ArrayBuffer } {
  compiled ??= new WebAssembly.Module(Buffer.from(KERNELS_BASE64, 'base64'));
  const pages = Math.ceil(size / WASM_PAGE);
  const memory = newMemory(pages);
  const bytes = Buffer.from(memory.buffer);
  const printFloat = (at: number, value: number): number => at + bytes.write(String(value), at, 'latin1');
  const { exports } = new WebAssembly.Instance(compiled, { env: { memory }, host: { printFloat } });
  return { kernels: { ...exports } as unknown as Kernels, buffer: memory.buffer };
}
