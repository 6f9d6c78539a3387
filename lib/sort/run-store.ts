// Where sorted runs are kept: in memory that all threads share while that lasts, and after that in scratch files.

import type { Scratch } from './scratch.js';

/** The first bytes of a region count how much of it is taken. */
const COUNTER = 8;

/** Sorted records in frames, followed by an index in frames. Plain data, because it travels between threads. */
export interface Run {
  id: number;
  /** A file, or a position in the shared memory. */
  place: string | number;
  /** Where the records end and the index starts, and where that ends. */
  recordsEnd: number;
  end: number;
  /** The size of the records, before any compression. */
  size: number;
  largestFrame: number;
  compressed: boolean;
}

export function sizeOf(runs: readonly Run[]): number {
  return runs.reduce((total, run) => total + run.size, 0);
}

/** A part of the shared memory. */
export interface Region {
  memory: SharedArrayBuffer;
  start: number;
  end: number;
}

let spareMemory: WeakRef<SharedArrayBuffer> | undefined;

/** The collector does not see how large shared memory is, so runs in a row would pile it up if it were not reused. */
export function leaseSharedMemory(size: number): SharedArrayBuffer {
  const spare = spareMemory?.deref();
  spareMemory = undefined;
  return spare && spare.byteLength >= size ? spare : new SharedArrayBuffer(size);
}

/** No thread may touch it afterwards. */
export function releaseSharedMemory(memory: SharedArrayBuffer): void {
  spareMemory = new WeakRef(memory);
}

function counterOf({ memory, start }: Region): BigInt64Array {
  return new BigInt64Array(memory, start, 1);
}

/** Forgets the runs in a region. */
export function clearRegion(region: Region): void {
  Atomics.store(counterOf(region), 0, BigInt(region.start + COUNTER));
}

/** `copy` and `set` move shared memory a byte at a time. `fill` is five times as fast. */
function copyShared(from: Uint8Array, to: Buffer): void {
  if (from.length > 0) to.fill(from, 0, from.length);
}

export class RunStore {
  /** With no region, every run is a file. */
  constructor(
    readonly scratch: Scratch,
    private readonly region: Region | undefined,
    readonly compress: boolean,
  ) {}

  onDisk(): RunStore {
    return new RunStore(this.scratch, undefined, this.compress);
  }

  /** A place for a run of at most `size` bytes. */
  allocate(size: number): Run['place'] {
    return this.reserve(size) ?? this.scratch.newPath();
  }

  /** Takes `size` bytes of the shared memory and gives their position, if there are that many left. */
  reserve(size: number): number | undefined {
    const { region } = this;
    if (!region) return undefined;
    const counter = counterOf(region);
    for (let start = Atomics.load(counter, 0); Number(start) + size <= region.end; start = Atomics.load(counter, 0)) {
      if (Atomics.compareExchange(counter, 0, start, start + BigInt(size)) === start) return Number(start);
    }
    return undefined;
  }

  /** A run is written from start to end. */
  write(place: Run['place'], position: number, bytes: Buffer): void {
    if (typeof place === 'string') this.scratch.append(place, bytes);
    else copyShared(bytes, Buffer.from(this.region!.memory, place + position, bytes.length));
  }

  read(place: Run['place'], position: number, into: Buffer): void {
    if (typeof place === 'string') this.scratch.read(place, position, into);
    else copyShared(new Uint8Array(this.region!.memory, place + position, into.length), into);
  }

  remove({ place }: Run): void {
    if (typeof place === 'string') this.scratch.remove(place);
  }

  removeAll(runs: readonly Run[]): Promise<void> {
    return this.scratch.removeAll(runs.flatMap(({ place }) => (typeof place === 'string' ? place : [])));
  }
}
