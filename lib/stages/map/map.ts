// Calls a job's map function on each row of a block. What goes wrong is reported with lines counted from the start of
// the block, because only a reader of all reports, in order, knows how many lines lie above it.

import { recycle } from '../../bytes/pool.js';
import type { RowTarget } from '../../formats/input/block.js';
import { type Block, NOT_A_ROW, type Rows } from '../../formats/input/block.js';
import type { OpenBlock } from '../../formats/input/block-reader.js';
import { BlockReader } from '../../formats/input/block-reader.js';
import { loopsOverWords, namesRead } from '../../formats/input/names-read.js';
import type { Output, OutputBuffer } from '../../formats/output/output-buffer.js';
import type { OutputSpec } from '../../formats/output/output-spec.js';
import type { MapContext } from '../../job/context.js';
import { YIELDING_MAP } from '../../job/emit-rules.js';
import type { Mapping, StepInput } from '../../job/job.js';
import { isThenable } from '../../job/steps.js';
import { BadValue, DataError, MisreadValue } from '../../support/errors.js';
import { isBusyTooLong } from '../../support/gate.js';
import type { Loan } from '../../support/loan.js';
import { lending } from '../../support/loan.js';
import type { Vector } from '../../types/fields.js';
import type { Batch } from '../batch.js';
import { outputBufferOf } from '../format.js';
import type { StageHost } from '../host.js';
import { hostedStage } from '../host.js';
import { PairVectors } from '../pair-vectors.js';
import { isAsyncGenerator, isGenerator } from '../reduce/values.js';
import type { Stage } from '../stage.js';
import type { StepContext } from '../step-context.js';
import type { Workspace } from '../workspace.js';
import type { Emitter } from './emitter.js';
import { RecordEmitter } from './emitter.js';
import { PairEmitter } from './pair-emitter.js';
import { RowsAhead } from './rows-ahead.js';

const MOST_BAD_RECORDS_HELD = 1000;

export interface BadRow {
  line: number;
  reason: string;
  column?: string | undefined;
  text?: string | undefined;
  /** Whether the reason names an option that would read the row. */
  hasRemedy?: boolean;
}

/** What mapping a block, or the next stretch of one, has found. Plain data, but for `thrown`. */
export interface BlockReport extends Pick<Block, 'file' | 'fileNumber' | 'preamble'> {
  badRows: BadRow[];
  candidates: Uint8Array | undefined;
  /** In a block's last report. */
  lineCount?: number;
  /** The input cannot be read past this line. */
  fault?: BadRow;
  /** The map function failed on this line. */
  failure?: BadRow & { thrown: unknown };
}

/** A block, and the priority below which its keys are offered to the sampler. */
export interface MapInput {
  block: Block;
  threshold: number;
}

export async function* unsampled(blocks: AsyncIterable<Block>): AsyncGenerator<MapInput> {
  for await (const block of blocks) yield { block, threshold: 0 };
}

/** What one of a job's inputs is mapped with. */
interface InputMapping {
  reader: BlockReader;
  target: RowTarget;
}

/** Undefined only gives other work a turn. */
type Mapped = PairVectors | Batch | Output | BlockReport | undefined;

class Mapper {
  private readonly inputs: InputMapping[];
  private readonly emitter: Emitter;
  private readonly context: MapContext;
  /** Whether the next stage adds pairs up in any order, and so can take one for many that are equal. */
  private readonly mayWeigh: boolean;
  private block!: Block;
  private rows!: Rows;
  private offset = 0;
  private rowsRead = 0;
  private hasReturned = false;
  private badRows: BadRow[] = [];
  private rejection: Omit<BadRow, 'line'> | undefined = undefined;
  private ending: Pick<BlockReport, 'lineCount' | 'fault' | 'failure'> | undefined = undefined;

  constructor(
    private readonly stepContext: StepContext,
    workspace: Workspace,
    buffer: OutputBuffer | undefined,
    lendsVectors: boolean,
  ) {
    this.mayWeigh = lendsVectors && workspace.combiner.totals?.plan.leavesFirsts === false;
    const { params, side, state, stateOf, count, warn } = stepContext.context;
    this.emitter = buffer
      ? new RecordEmitter(stepContext, workspace, buffer)
      : new PairEmitter(stepContext, workspace, lendsVectors);
    const mapper = this;

    this.context = {
      params,
      side,
      state,
      stateOf,
      count,
      warn,
      get file() {
        return mapper.block.file?.toWellFormed();
      },
      get offset() {
        return stepContext.settings.isFirst ? mapper.offset + mapper.rows.offset() : 0;
      },
      get raw() {
        return mapper.rows.raw();
      },
      get rawBytes() {
        return mapper.rows.rawBytes();
      },
      reject(reason) {
        mapper.rejection ??= { reason: String(reason) };
      },
    };
    this.inputs = stepContext.step.inputs.map((input, index) => ({
      reader: new BlockReader(
        input.format,
        stepContext.settings.formatOptions,
        { warn, observe: (observation) => stepContext.context.observe({ ...observation, input: index }) },
        workspace.reading,
        input.format.columns || input.format.lineType ? undefined : namesRead(input.map),
      ),
      target: this.targetOf(input),
    }));
  }

  private targetOf({ format, map, concurrency, passedColumns, passedLine }: StepInput): RowTarget {
    const { emitter, context } = this;
    const { states } = this.stepContext;
    // Only a run that can be stopped from outside pays for the check.
    const checked: Mapping = (row, emit, context) => {
      states.check();
      return map(row, emit, context);
    };
    const mapper = this;
    const passed = (columns: readonly Vector[]): Vector[] => passedColumns!.map((column) => columns[column]!);
    const takeTally: RowTarget['takeTally'] = (page, columns, tally) => {
      const isTaken = (emitter as PairEmitter).copyTally(page, passed(columns), tally);
      if (isTaken) mapper.rowsRead += tally.rows;
      return isTaken;
    };
    const takeColumns: RowTarget['takeColumns'] = (page, columns, start, end) => {
      const count = passedLine
        ? emitter.copyLines(page, columns[0]!, start, end, passedLine.keyFields)
        : (emitter as PairEmitter).copyColumns(page, passed(columns), start, end);
      mapper.rowsRead += count;
      return count;
    };
    return {
      map: concurrency > 1 ? RowsAhead.replay : states.ended ? checked : map,
      emit: emitter.emit,
      context,
      beginRow: () => emitter.beginRow(),
      countRows(count) {
        mapper.rowsRead += count;
      },
      mustPause: () => emitter.isFull || mapper.rejection !== undefined,
      // Not for a table's cells. Those with quotes come as slices, and a loop that gets both kinds is slower than with either.
      loopsOverWords: !!format.lineType?.holdsSlices && loopsOverWords(map),
      recentCellsIn: (heap) => (emitter instanceof PairEmitter ? emitter.recentCellsIn(heap) : undefined),
      takeColumns: (passedColumns ?? passedLine) && takeColumns,
      takeTally: this.mayWeigh ? passedColumns && takeTally : undefined,
    };
  }

  async *map({ block, threshold }: MapInput): AsyncGenerator<Mapped> {
    const { reader } = this.inputs[block.input]!;
    for await (const inner of reader.blocksWithin(block, this.stepContext.budget.block)) {
      yield* this.mapBlock(inner, threshold);
      if (this.ending?.lineCount === undefined) return;
    }
  }

  private async *mapBlock(block: Block, threshold: number): AsyncGenerator<Mapped> {
    const { emitter, stepContext } = this;
    const { reader, target } = this.inputs[block.input]!;
    const opened = reader.open(block);
    const { offset, fault, close } = opened;
    const ahead = this.rowsAhead(block, opened);
    const rows = ahead ?? opened.rows;
    if (block.bytes) recycle(block.bytes.buffer);
    [this.block, this.rows, this.offset] = [block, rows, offset];
    this.ending = fault === undefined ? undefined : { fault: { line: 0, reason: fault } };
    emitter.beginBlock(block, { ...opened, rows }, threshold);
    try {
      do {
        await this.fill(target);
        stepContext.context.record('mapInputRecords', this.rowsRead);
        this.rowsRead = 0;
        yield* emitter.take();
        const [{ badRows, ending }, candidates] = [this, emitter.takeCandidates()];
        if (!ending && !candidates && badRows.length === 0) {
          yield undefined;
          continue;
        }
        this.badRows = [];
        yield {
          file: block.file,
          fileNumber: block.fileNumber,
          preamble: block.preamble,
          badRows,
          candidates,
          ...ending,
        };
      } while (!this.ending);
    } finally {
      ahead?.close();
      close();
    }
  }

  private rowsAhead({ input: index, file }: Block, { rows, offset }: OpenBlock): RowsAhead | undefined {
    const { step, context, states } = this.stepContext;
    const { params, side, state, stateOf, count, warn } = context;
    const input = step.inputs[index]!;
    return input.concurrency > 1
      ? new RowsAhead(
          rows,
          input,
          { params, side, state, stateOf, count, warn, file, offset },
          states,
          this.stepContext.settings.isFirst,
        )
      : undefined;
  }

  /** Maps rows until there is something to hand on. */
  private async fill(target: RowTarget): Promise<void> {
    const { emitter } = this;
    emitter.open();
    // Under a limit, it matters whether a bad row came before or after each record.
    const mostBadRows = this.stepContext.step.limit === undefined ? MOST_BAD_RECORDS_HELD : 1;
    while (!this.ending && this.badRows.length < mostBadRows) {
      if (emitter.isFull && (!emitter.makeRoom() || isBusyTooLong())) break;
      try {
        const pending = this.mapRows(target);
        if (pending) this.noteReturned(await pending);
      } catch (error) {
        this.onMapError(error);
      }
      if (this.rejection) this.dropRow(this.rejection);
    }
    if (this.ending) emitter.makeRoom();
    // Not awaited before this, so a callback that map left behind finds it closed.
    emitter.close();
  }

  /** Stops at whatever needs more care, which may be a promise from `map`. */
  private mapRows(target: RowTarget): PromiseLike<unknown> | undefined {
    const { emitter, context, rows } = this;
    const { map, emit } = target;
    while (!target.mustPause()) {
      let result = rows.mapPlainRows?.(target);
      if (result === undefined && !target.mustPause()) {
        emitter.beginRow();
        const row = this.nextRow();
        if (row === NOT_A_ROW) return undefined;
        result = (map as Mapping)(row, emit, context);
      }
      if (result === undefined) continue;
      if (isThenable(result)) return result;
      if (isGenerator(result) || isAsyncGenerator(result)) throw new TypeError(YIELDING_MAP);
      this.noteReturned(result);
    }
    return undefined;
  }

  /** If the step ends up emitting nothing, this is the likely reason. */
  private noteReturned(result: unknown): void {
    if (
      this.hasReturned ||
      !result ||
      (typeof result !== 'object' && typeof result !== 'string') ||
      (Array.isArray(result) && result.length === 0)
    )
      return;
    this.hasReturned = true;
    this.stepContext.context.observe({ trait: 'returned', column: '' });
  }

  private nextRow(): unknown {
    const { rows } = this;
    try {
      if (rows.next()) {
        const row = rows.read();
        if (row !== NOT_A_ROW) this.rowsRead++;
        return row;
      }
      this.ending = { lineCount: rows.lineCount() };
    } catch (error) {
      this.onReadError(error);
    }
    return NOT_A_ROW;
  }

  private onReadError(error: unknown): void {
    if (error instanceof DataError) this.ending = { fault: { line: this.rows.line(), reason: error.reason } };
    else if (error instanceof BadValue) {
      this.rowsRead++;
      this.rejection = error;
    } else throw error;
  }

  private onMapError(thrown: unknown): void {
    if (thrown instanceof DataError || thrown instanceof BadValue) this.rejection ??= thrown;
    // After `reject`, the rest of the function may well trip over the same row.
    else if (!this.rejection)
      this.ending = { failure: { line: this.rows.line(), reason: '', text: this.rows.raw(), thrown } };
  }

  private dropRow(rejection: Omit<BadRow, 'line'>): void {
    const { reason, column } = rejection;
    this.rejection = undefined;
    this.emitter.undoRow();
    this.badRows.push({
      line: this.rows.line(),
      reason,
      column,
      text: this.rows.raw(),
      hasRemedy: rejection instanceof MisreadValue,
    });
    if (!this.stepContext.settings.skipsBadRecords) this.ending = {};
  }
}

export interface MapListener {
  /** How a map-only step writes its records. With none, they stay objects. */
  spec?: OutputSpec | undefined;
  onReport(report: BlockReport): unknown;
  /** Takes a map-only step's output in turn with its reports. Without it, the stage gives that output. */
  onOutput?(output: Output): unknown;
  /** Whether the next stage is a combine stage of the same step, which can borrow pairs as vectors. */
  lendsVectors?: boolean;
}

/** Blocks in, batches out. A map-only step gives output instead. */
export function mapStage(host: StageHost, listener: MapListener): Stage {
  return hostedStage<MapInput, Loan<PairVectors> | Batch | Output>(host, async function* (stepContext, inputs) {
    const isMapOnly = stepContext.step.reducers === 0;
    const workspace = stepContext.acquireWorkspace();
    const mapper = new Mapper(
      stepContext,
      workspace,
      isMapOnly ? outputBufferOf(stepContext, listener.spec) : undefined,
      !!listener.lendsVectors,
    );
    for await (const input of inputs) {
      for await (const item of mapper.map(input)) {
        if (item === undefined) yield item;
        else if (item instanceof PairVectors) yield* listener.lendsVectors ? lending([item]) : item.batches();
        else if ('badRows' in item) await listener.onReport(item);
        else if ('spans' in item && listener.onOutput) await listener.onOutput(item);
        else yield item;
      }
    }
    workspace.release();
  });
}
