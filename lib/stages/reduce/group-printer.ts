import type { Heap, HeapPlan } from '../../bytes/heap.js';
import { KB } from '../../bytes/size.js';
import type { ByteBuffer } from '../../formats/output/output-buffer.js';
import {
  CELL,
  FIELD,
  ITEM,
  ITEM_COUNT,
  ITEM_FIELD,
  ITEM_FLAGS,
  ITEM_FRACTION,
  ITEM_LOW_BITS,
  ITEM_PREFIX,
  ITEM_PREFIX_LENGTH,
  ITEM_SOURCE,
  ITEM_TOTAL,
} from '../../kernels/layouts.js';
import { describeFields } from '../../types/fields.js';
import type { GroupTracker } from './group-tracker.js';
import type { LinePlan } from './line-plan.js';

/** The most that a kernel prints for one number. */
const LONGEST_NUMBER = 48;
const LONGEST_POINT = 4 * KB;
/** What a kernel's argument can hold. No batch has as many. */
const MOST_LINES = 2 ** 31 - 1;

/** Has a kernel reduce and print as many plain groups as it can, with no JavaScript for any of them. */
export class GroupPrinter {
  private readonly places: {
    descriptors: number;
    items: number;
    prefixes: number[];
    measures: number;
    totals: number;
    point: number;
  };
  /** What a line may take, beside the text of its record. */
  private readonly lineOverhead: number;
  private heap: Heap | undefined;

  constructor(
    heapPlan: HeapPlan,
    private readonly plan: LinePlan,
    private readonly buffer: ByteBuffer,
    private readonly tracker: GroupTracker,
  ) {
    const { fields, items, measures } = plan;
    this.places = {
      descriptors: heapPlan.claim((fields.length + 1) * FIELD),
      items: heapPlan.claim(items.length * ITEM),
      prefixes: items.map(({ prefix }) => heapPlan.claim(Buffer.byteLength(prefix))),
      measures: heapPlan.claim(4 * measures.length),
      totals: heapPlan.claim(CELL * measures.length),
      point: heapPlan.claim(LONGEST_POINT),
    };
    this.lineOverhead = items.reduce((total, { prefix }) => total + Buffer.byteLength(prefix) + LONGEST_NUMBER, 0);
  }

  /** Prints from the group that starts at `record`, into an output buffer whose room ends at `limit`. Gives the first record left. */
  print(heap: Heap, record: number, end: number, limit: number): number {
    const { buffer, tracker } = this;
    const { out } = buffer;
    const { kernels } = heap;
    if (heap !== this.heap) this.layOut(heap);
    tracker.begin(heap.bytes, heap.view, record);
    const point = tracker.nextPoint;
    if (!out.isIn(heap) || limit < this.lineOverhead || (point && point.length > LONGEST_POINT)) return record;
    point?.copy(heap.bytes, this.places.point);
    buffer.aim(tracker.partition);
    const next = kernels.printGroups(
      record,
      end,
      point ? this.places.point : 0,
      point?.length ?? 0,
      tracker.toBeat,
      out.at,
      buffer.limit - out.length,
      limit - this.lineOverhead,
    );
    const [groups, records] = [kernels.printedGroups(), kernels.printedRecords()];
    out.at = kernels.writtenEnd();
    buffer.count += kernels.printedLines();
    tracker.add(groups, records);
    return next;
  }

  /** Prints on in a group that has had `seen` records. Gives the first record left, and how many it took. */
  printMore(heap: Heap, record: number, end: number, limit: number, seen: number): [next: number, records: number] {
    const { buffer } = this;
    const { out } = buffer;
    const { kernels } = heap;
    if (!out.isIn(heap) || limit < this.lineOverhead) return [record, 0];
    if (heap !== this.heap) this.layOut(heap);
    const lines = Math.min(Math.max(this.plan.mostLines - seen, 0), MOST_LINES);
    const next = kernels.printRecords(record, end, lines, out.at, buffer.limit - out.length, limit - this.lineOverhead);
    out.at = kernels.writtenEnd();
    buffer.count += kernels.printedLines();
    return [next, kernels.printedRecords()];
  }

  private layOut(heap: Heap): void {
    const { places } = this;
    const { fields, items, style, spec, measures } = this.plan;
    this.heap = heap;
    describeFields(heap, places.descriptors, fields);
    heap.words.set(measures, places.measures >> 2);
    for (const [index, item] of items.entries()) {
      const parts = {
        [ITEM_SOURCE]: item.source,
        [ITEM_FIELD]: places.descriptors + item.field * FIELD,
        [ITEM_PREFIX]: places.prefixes[index]!,
        [ITEM_PREFIX_LENGTH]: heap.bytes.write(item.prefix, places.prefixes[index]!),
        [ITEM_FLAGS]: item.flags,
        [ITEM_COUNT]: item.count ?? -1,
        [ITEM_TOTAL]: item.total ?? -1,
        [ITEM_FRACTION]: item.fraction ?? -1,
        [ITEM_LOW_BITS]: item.lowBits ?? -1,
      };
      heap.setParts(places.items + index * ITEM, parts);
    }
    heap.kernels.openPrinter(
      places.items,
      style,
      spec.delimiter.charCodeAt(0),
      spec.decimal.charCodeAt(0),
      places.measures,
      measures.length,
      places.totals,
      Math.min(this.plan.mostLines, MOST_LINES),
    );
  }
}
