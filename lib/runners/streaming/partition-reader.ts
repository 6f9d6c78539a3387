import type { Output } from '../../formats/output/output-buffer.js';

interface Piece {
  partition: number;
  bytes: Uint8Array;
}

async function* piecesOf(outputs: AsyncIterable<Output>): AsyncGenerator<Piece> {
  for await (const { spans, bytes } of outputs) {
    let start = 0;
    for (const { partition, end } of spans) {
      yield { partition, bytes: bytes!.subarray(start, end) };
      start = end;
    }
  }
}

/** Takes a run's output apart, partition by partition. */
export class PartitionReader {
  private readonly pieces: AsyncIterator<Piece, undefined>;
  /** Undefined after the last. */
  private piece: Piece | undefined = { partition: -1, bytes: new Uint8Array(0) };

  constructor(outputs: AsyncIterable<Output>) {
    this.pieces = piecesOf(outputs);
  }

  /** Passes over whatever is left of earlier partitions. */
  async reach(partition: number): Promise<void> {
    while (this.piece && this.piece.partition < partition) this.piece = (await this.pieces.next()).value;
  }

  /** After `reach`. Each piece is valid until the next is asked for. */
  async *bytesOf(partition: number): AsyncGenerator<Uint8Array> {
    for (; this.piece?.partition === partition; this.piece = (await this.pieces.next()).value) yield this.piece.bytes;
  }
}
