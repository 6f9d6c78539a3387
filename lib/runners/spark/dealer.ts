// Gathers a task's records into pieces, each for one partition. They keep their order: only the reducer sorts.

import { aligned, Heap, SLACK } from '../../bytes/heap.js';
import { viewOf } from '../../bytes/pool.js';
import { KB, MB } from '../../bytes/size.js';
import { PARTITION, SORT_ENTRY, SORT_ENTRY_ADDRESS } from '../../kernels/layouts.js';
import { recordEnd } from '../../sort/record.js';
import type { Send } from './protocol.js';

const PIECE = 512 * KB;
/** Little enough to be dealt within the cache. Many partitions need more, or their pieces would be small. */
const LEAST_HELD = 8 * MB;

export class Dealer {
  private readonly room: number;
  private readonly heap: Heap;
  private size = 0;
  private count = 0;

  constructor(
    private readonly partitions: number,
    memory: number,
    private readonly send: Send,
  ) {
    this.room = Math.min(memory, Math.max(LEAST_HELD, partitions * PIECE));
    // A piece is put together after the records and their entries. Its last record may be of any size.
    this.heap = Heap.lease('sort', 2 * this.room + PIECE + 2 * SLACK);
  }

  /** Each record's header has its partition. */
  add(records: Buffer, count: number): void {
    const needed = records.length + count * SORT_ENTRY;
    if (this.partitions > 1 && needed <= this.room) {
      if (this.size + this.count * SORT_ENTRY + needed > this.room) this.flush();
      this.heap.bytes.set(records, this.size);
      this.size += records.length;
      this.count += count;
      return;
    }
    const view = viewOf(records);
    if (this.partitions === 1 || count === 1) {
      this.flush();
      this.send({ kind: 'piece', partition: view.getUint16(PARTITION), count }, records);
      return;
    }
    for (let record = 0; record < records.length; record = recordEnd(view, record))
      this.add(records.subarray(record, recordEnd(view, record)), 1);
  }

  flush(): void {
    if (this.count === 0) return;
    const { bytes, kernels } = this.heap;
    let entry = aligned(this.size + SLACK);
    const piece = entry + this.count * SORT_ENTRY;
    for (const [partition, end] of this.listByPartition(entry).entries()) {
      while (entry < end) {
        const next = kernels.gather(entry, end, piece, piece + PIECE);
        const count = (next - entry) / SORT_ENTRY;
        this.send({ kind: 'piece', partition, count }, bytes.subarray(piece, kernels.writtenEnd()));
        entry = next;
      }
    }
    this.size = 0;
    this.count = 0;
  }

  /** A counting sort of the records' addresses. Gives where each partition's entries end. */
  private listByPartition(entries: number): Int32Array {
    const { size, heap } = this;
    const { view, words } = heap;
    const next = new Int32Array(this.partitions);
    for (let record = 0; record < size; record = recordEnd(view, record))
      next[view.getUint16(record + PARTITION)]! += SORT_ENTRY;
    for (let partition = 0, start = entries; partition < next.length; partition++)
      [next[partition], start] = [start, start + next[partition]!];
    for (let record = 0; record < size; record = recordEnd(view, record)) {
      const partition = view.getUint16(record + PARTITION);
      words[(next[partition]! + SORT_ENTRY_ADDRESS) >> 2] = record;
      next[partition]! += SORT_ENTRY;
    }
    return next;
  }
}
