import { Gate } from '../../support/gate.js';

/** Of the children that run side by side, only the earliest may hold a large line. It waits for none of the others. */
export class Turns {
  private readonly gate = new Gate();
  private readonly ended = new Set<number>();
  private earliest = 0;

  /** Gives what `work` does, and tells it how to wait for its turn. Works are numbered from 0, with none left out. */
  async *of<Item>(number: number, work: (awaitTurn: () => Promise<void>) => AsyncIterable<Item>): AsyncGenerator<Item> {
    try {
      yield* work(() => this.gate.until(() => this.earliest >= number));
    } finally {
      for (this.ended.add(number); this.ended.delete(this.earliest); ) this.earliest++;
      this.gate.open();
    }
  }
}
