import { pipeline } from 'node:stream/promises';
import type { Output, Sink } from '../formats/sinks.js';
import type { Run } from '../sort/run-store.js';
import type { Batch } from '../stages/batch.js';
import { combining } from '../stages/combine.js';
import { Gate } from '../stages/gate.js';
import type { StepKit } from '../stages/kit.js';
import { type BlockReport, type MapInput, mapping } from '../stages/map.js';
import { partitioning } from '../stages/partition.js';
import { sortingIntoRuns } from '../stages/sort.js';
import { Stage } from '../stages/stage.js';

export interface MapTaskListener {
  /** Only a map-only step has one. */
  sink: Sink | undefined;
  onReport(report: BlockReport): Promise<void>;
  onOutput(output: Output): Promise<void>;
}

/** Numbered blocks in, sorted runs out. One pipeline serves all of a thread's blocks, so that its combiner sees them all. */
export class MapTask {
  private readonly entrance: Stage<MapInput, Batch>;
  private readonly runs: Run[] = [];
  private readonly flowing: Promise<void>;
  private readonly gate = new Gate();
  private isOver = false;

  constructor(kit: StepKit, listener: MapTaskListener) {
    this.entrance = new Stage(async function* (inputs) {
      for await (const item of mapping(kit, inputs, listener)) {
        if ('spans' in item) await listener.onOutput(item);
        else yield item;
      }
    });
    this.flowing = pipeline(
      this.entrance,
      new Stage<Batch, Batch>((batches) => combining(kit, batches)),
      new Stage<Batch, Batch>((batches) => partitioning(kit, batches)),
      new Stage<Batch, Run[]>((batches) => sortingIntoRuns(kit, batches)),
      async (results) => {
        for await (const runs of results) this.runs.push(...runs);
      },
    );
    const end = (): void => {
      this.isOver = true;
      this.gate.open();
    };
    this.flowing.then(end, end);
  }

  /** Resolves when the block's rows have all been mapped and reported. */
  async feed(input: MapInput): Promise<void> {
    let isMapped = false;
    this.entrance.write(input, (error) => {
      isMapped = !error;
      this.gate.open();
    });
    await this.gate.until(() => isMapped || this.isOver);
    if (this.isOver) await this.flowing;
  }

  async end(): Promise<Run[]> {
    this.entrance.end();
    await this.flowing;
    return this.runs;
  }

  abort(): void {
    this.entrance.destroy();
  }
}
