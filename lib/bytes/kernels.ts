import { KERNELS_BASE64 } from './kernels.generated.js';

/** The functions of lib/kernels, where each is described. Addresses are positions in the instance's own memory. */
export interface Kernels {
  copy(to: number, from: number, length: number): void;
  copyText(to: number, from: number, length: number): number;
  find(start: number, end: number, byte: number): number;
  wordEnds(at: number): number;
  checksum(start: number, length: number): number;
  scanTable(
    start: number,
    end: number,
    delimiter: number,
    quoting: number,
    ...outputs: [number, number, number]
  ): number;
  scannedLines(): number;
  scanJson(start: number, root: number, labels: number, firstSlots: number, slotsEnd: number, stride: number): number;
  jsonFailure(): number;
  openSort(firstRecord: number, count: number, entries: number): void;
  sortFurther(): number;
  gather(firstEntry: number, end: number, to: number, limit: number): number;
  gatheredEnd(): number;
  openMerge(at: number, count: number, sharedBytes: number): void;
  skipBelow(start: number, end: number, key: number): number;
  loadCursor(index: number, start: number, end: number): void;
  startMerge(): void;
  resumeMerge(): void;
  merge(to: number, limit: number): number;
  mergedEnd(): number;
  openTable(seeds: number, at: number, bits: number, keyInfos: number, keys: number, end: number): void;
  clearTable(): void;
  tableSize(): number;
  addTotals(first: number, numbers: number, numbersEnd: number, ...layout: [number, number, number, number]): number;
  stoppedAt(): number;
  numberKeys(start: number, end: number, numbers: number): number;
}

const WASM_PAGE = 65536;

let compiled: WebAssembly.Module | undefined;

/** A new instance whose memory never grows, so that views of it stay valid. Untouched pages cost nothing. */
export function instantiateKernels(size: number): { kernels: Kernels; buffer: ArrayBuffer } {
  compiled ??= new WebAssembly.Module(Buffer.from(KERNELS_BASE64, 'base64'));
  const pages = Math.ceil(size / WASM_PAGE);
  const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
  const { exports } = new WebAssembly.Instance(compiled, { env: { memory } });
  return { kernels: { ...exports } as unknown as Kernels, buffer: memory.buffer };
}
