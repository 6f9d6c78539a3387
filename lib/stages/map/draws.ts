import { Page } from '../../bytes/page.js';
import { Reader } from '../../bytes/reader.js';
import { Writer } from '../../bytes/writer.js';
import type { Block } from '../../formats/input/block.js';
import type { OpenBlock } from '../../formats/input/block-reader.js';
import { randomAt } from '../../job/partitioners.js';
import { writeCandidate } from '../../job/samplers.js';
import { HEADER, PARTITION } from '../../kernels/layouts.js';
import { keyEnd } from '../../sort/record.js';
import type { StepContext } from '../step-context.js';

function stirIn(hash: number, byte: number): number {
  return Math.imul(hash ^ byte, 0x01000193) >>> 0;
}

/**
 * Draws a number for each pair, for the random partitioner and for samplers. It depends only on the seed and on where
 * the row is or, in a later step, on the pair itself.
 */
export class Draws {
  readonly dealsRandomly: boolean;
  /** Keys for a sampler. */
  readonly candidates = new Writer();
  private readonly reader = new Reader();
  private block!: Block;
  private opened!: OpenBlock;
  private threshold = 0;

  constructor(private readonly stepContext: StepContext) {
    this.dealsRandomly = stepContext.settings.partitioning.partitioner === 'random';
  }

  get areNeeded(): boolean {
    return this.dealsRandomly || this.threshold > 0;
  }

  beginBlock(block: Block, opened: OpenBlock, threshold: number): void {
    [this.block, this.opened, this.threshold] = [block, opened, threshold];
  }

  /** For the last record of `out`, which is the `ordinal`th of its row, from 1. */
  draw(out: Writer, record: number, ordinal: number): void {
    const { seed, isFirst, partitioning } = this.stepContext.settings;
    const offset = isFirst ? this.opened.offset + this.opened.rows.offset() : 0;
    const position = isFirst ? offset : out.bytes.subarray(record + HEADER, out.at).reduce(stirIn, 0);
    const chance = randomAt(seed, this.block.fileNumber, position, ordinal);
    if (this.dealsRandomly) out.view.setUint16(record + PARTITION, Math.floor(chance * partitioning.reducers));
    if (chance >= this.threshold) return;
    if (this.reader.bytes !== out.bytes) this.reader.on(new Page(out.bytes));
    const point = this.stepContext.order.pointOf(this.reader.span(record + HEADER, keyEnd(out.view, record)));
    writeCandidate(this.candidates, point, offset, chance);
  }

  takeCandidates(): Uint8Array | undefined {
    const { candidates } = this;
    const taken = candidates.at > 0 ? new Uint8Array(candidates.bytes.subarray(0, candidates.at)) : undefined;
    candidates.at = 0;
    return taken;
  }
}
