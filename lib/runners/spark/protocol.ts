// What passes between driver.py and a task. Each frame is two 32-bit lengths, a JSON header and bytes.

import { takeBuffer } from '../../bytes/pool.js';
import type { RunCounters } from '../../engine/counters.js';
import type { Settings } from '../../engine/settings.js';
import type { Layout } from '../../formats/input/block.js';
import type { ByteSource } from '../../formats/input/byte-source.js';
import type { Head } from '../../formats/input/layout.js';
import type { Output } from '../../formats/output/output-buffer.js';
import type { StepSettings } from '../../stages/step-context.js';
import { type DataPlace, RunError } from '../../support/errors.js';
import { writeFully } from '../../support/files.js';
import type { OptionNames } from '../../support/option-names.js';
import type { PortableError } from '../../support/portable-error.js';

const LENGTHS = 8;

/** What stack frames of the bundle are called, wherever an executor has put it. */
export const SCRIPT = 'mrstream-job-on-spark';

/** What the submitter has settled. It is part of the bundle. */
export interface SparkSetup {
  settings: Settings;
  steps: StepSettings[];
  optionNames: OptionNames | undefined;
  /** The last step's split points, in latin1, where a file gives them. */
  points: string[] | undefined;
  /** Undefined for each executor's own temporary directory. */
  tmpDir: string | undefined;
  /** Whether the submitter writes the output itself. Each line of Spark's parts is then one output, serialised, in base64. */
  isGathered: boolean;
  /** Whether the tasks report each bad record, and not only their count. */
  listsBadRecords: boolean;
}

export interface SparkFile {
  name: string;
  input: number;
  number: number;
  size: number;
  isLocal: boolean;
  /** Set when the file is cut into splits. Its size counts from the file's first byte. */
  head?: Head | null;
}

/** A task's first frame. The bytes of a split follow a task that has a file, and frames follow the others. */
export interface SparkTask {
  kind: 'probe' | 'scan' | 'map' | 'points' | 'cut' | 'reduce' | 'write';
  /** Among the tasks of its kind and step. */
  index: number;
  step?: number;
  file?: SparkFile;
  start?: number;
  end?: number;
  /** Set where the task reads the file itself, and no bytes follow. */
  path?: string | null;
  isParquet?: boolean;
  /** The columns in which any map task saw a time of day. */
  timedColumns?: string[];
  points?: string[];
  /** Set where the task writes its part itself. */
  directory?: string;
  isGzipped?: boolean;
  /** The first input's. */
  layout?: Layout | null;
}

export interface TaskReport {
  /** The partition that the task wrote, which is the only one in its counts. */
  part: number;
  counts: RunCounters;
  /** For a map task: whether it counted lines from the start of its file. */
  startsFile: boolean;
  badRecords: (DataPlace & { reason: string })[];
}

export type Header =
  /** Records, in the order that they were emitted. */
  | { kind: 'piece'; partition: number; count: number }
  | { kind: 'candidates'; file: number }
  /** A map-only step's formatted records. */
  | { kind: 'output'; partition: number; output: Omit<Output, 'bytes'> }
  /** Whole lines of a part, less the last line break. */
  | { kind: 'text' }
  | { kind: 'answer'; answer: unknown }
  /** A TaskReport, serialised. */
  | { kind: 'report'; timedColumns: string[] }
  | { kind: 'failure'; error: PortableError }
  | { kind: 'end' };

export type Send = (header: Header, payload?: Uint8Array) => void;

export function sender(descriptor: number): Send {
  return (header, payload = new Uint8Array(0)) => {
    const head = Buffer.from(' '.repeat(LENGTHS) + JSON.stringify(header));
    head.writeUInt32LE(head.length - LENGTHS, 0);
    head.writeUInt32LE(payload.length, 4);
    writeFully(descriptor, head);
    writeFully(descriptor, payload);
  };
}

/** Gives false only at the very end of the input. */
async function fill(source: ByteSource, into: Buffer, mayEnd: boolean): Promise<boolean> {
  for (let at = 0; at < into.length; ) {
    const count = await source.read(into.subarray(at));
    if (count === 0 && at === 0 && mayEnd) return false;
    if (count === 0) throw new RunError("a task's input was cut short");
    at += count;
  }
  return true;
}

/** The caller owns each payload and must return it to the pool. Nothing is read ahead. */
export async function* framesOf<H>(source: ByteSource): AsyncGenerator<{ header: H; payload: Buffer }> {
  const lengths = Buffer.alloc(LENGTHS);
  while (await fill(source, lengths, true)) {
    const text = Buffer.alloc(lengths.readUInt32LE(0));
    const payload = takeBuffer(lengths.readUInt32LE(4)).subarray(0, lengths.readUInt32LE(4));
    await fill(source, text, false);
    await fill(source, payload, false);
    yield { header: JSON.parse(text.toString()), payload };
  }
}
