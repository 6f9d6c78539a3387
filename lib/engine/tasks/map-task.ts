import type { Duplex } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { Run } from '../../sort/run-store.js';
import type { MapInput, MapListener } from '../../stages/map/map.js';
import type { StepContext } from '../../stages/step-context.js';
import { Gate } from '../../support/gate.js';
import { mapPipeline } from './pipelines.js';

/** Numbered blocks in, sorted runs out. One pipeline serves all of a thread's blocks, so that its combiner sees them all. */
export class MapTask {
  private readonly entrance: Duplex;
  private readonly runs: Run[] = [];
  private readonly flowing: Promise<void>;
  private readonly gate = new Gate();
  private isOver = false;

  constructor(stepContext: StepContext, listener: MapListener) {
    this.entrance = mapPipeline(stepContext, listener, 'runs').on('data', (runs: Run[]) => this.runs.push(...runs));
    this.flowing = finished(this.entrance);
    const end = (): void => {
      this.isOver = true;
      this.entrance.destroy();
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
