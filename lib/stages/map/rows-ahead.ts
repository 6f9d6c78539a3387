// Calls an async `map` for several rows at once. Each call's pairs are kept until its row's turn, so the map stage
// sees the rows one at a time, as it would without.

import { Slice, snapshot } from '../../bytes/slice.js';
import type { Rows } from '../../formats/input/block.js';
import { NOT_A_ROW } from '../../formats/input/block.js';
import type { MapContext } from '../../job/context.js';
import { lateEmit } from '../../job/emit-rules.js';
import type { Mapping, StepInput } from '../../job/job.js';
import type { JobStates } from '../../job/job-states.js';
import { BadValue } from '../../support/errors.js';

/** For each call in flight, this many may have ended and be waiting for an earlier one. */
export const CALLS_HELD = 16;

interface Call {
  raw: string;
  offset: number;
  line: number;
  /** What reading the row threw, and whether the rest can be read. */
  unread?: { error: unknown; isFatal: boolean };
  emitted: unknown[];
  rejection?: string;
  /** What `map` returned. */
  result?: Promise<unknown>;
}

export class RowsAhead implements Rows {
  private readonly calls: Call[] = [];
  private current!: Call;
  private pending = 0;
  private isOver = false;

  constructor(
    private readonly rows: Rows,
    private readonly input: Pick<StepInput, 'map' | 'concurrency'>,
    private readonly context: Omit<MapContext, 'raw' | 'rawBytes' | 'reject'>,
    private readonly states: JobStates,
    /** The rows of a later step have none. */
    private readonly hasOffsets: boolean,
  ) {}

  /** The `map` for these rows: it waits for the row's call, and does again what that did. */
  static readonly replay: Mapping = (row, emit, context) => {
    const call = row as Call;
    const { emitted } = call;
    return call.result!.finally(() => {
      if (call.rejection !== undefined) context.reject(call.rejection);
      else for (let at = 0; at < emitted.length; at += 2) emit(emitted[at], emitted[at + 1]);
    });
  };

  next(): boolean {
    this.startMore();
    const call = this.calls.shift();
    if (call) this.current = call;
    if (call?.unread?.isFatal) throw call.unread.error;
    return call !== undefined;
  }

  read(): unknown {
    if (this.current.unread) throw this.current.unread.error;
    return this.current;
  }

  raw(): string {
    return this.current.raw;
  }

  rawBytes(): Slice {
    return Slice.of(this.current.raw);
  }

  offset(): number {
    return this.current.offset;
  }

  line(): number {
    return this.current.line;
  }

  lineCount(): number {
    return this.rows.lineCount();
  }

  /** Starts no more calls. */
  close(): void {
    this.isOver = true;
  }

  private startMore(): void {
    const { rows, calls } = this;
    const { concurrency } = this.input;
    while (!this.isOver && this.pending < concurrency && calls.length < CALLS_HELD * concurrency) {
      let call: Call | undefined;
      try {
        this.states.check();
        this.isOver = !rows.next();
        if (this.isOver) return;
        call = { raw: rows.raw(), offset: rows.offset(), line: rows.line(), emitted: [] };
        const row = rows.read();
        if (row === NOT_A_ROW) continue;
        this.start(call, row);
      } catch (error) {
        this.isOver = !(error instanceof BadValue);
        call = { raw: '', offset: 0, line: rows.line(), emitted: [], ...call, unread: { error, isFatal: this.isOver } };
      }
      calls.push(call);
    }
  }

  private start(call: Call, row: unknown): void {
    let isOpen = true;
    const emit = (key: unknown, value?: unknown): void => {
      if (!isOpen) throw lateEmit();
      call.emitted.push(snapshot(key), snapshot(value));
    };
    const context: MapContext = {
      ...this.context,
      offset: this.hasOffsets ? this.context.offset + call.offset : 0,
      raw: call.raw,
      get rawBytes() {
        return Slice.of(call.raw);
      },
      reject(reason) {
        call.rejection ??= String(reason);
      },
    };
    const end = (): void => {
      isOpen = false;
      this.pending--;
      this.startMore();
    };
    this.pending++;
    call.result = (async () => this.input.map(row, emit, context))();
    call.result.then(end, end);
  }
}
