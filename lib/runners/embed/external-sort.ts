import type { ResourceOptions } from '../../engine/options.js';
import { checkCallback, checkSettings } from '../../engine/settings.js';
import { warnOfUnusedOptions } from '../../engine/unused-options.js';
import { defineJob, Job } from '../../job/job.js';
import { eachValue } from '../../job/passing.js';
import { jobFailure, show, UsageError } from '../../support/errors.js';
import { checkedType, t, type Untyped } from '../../types/t.js';
import type { AnyType } from '../../types/type.js';
import { ItemType } from './item-type.js';
import type { RecordStream } from './map-reduce.js';
import { recordStream } from './map-reduce.js';

export interface ExternalSortOptions<T> extends ResourceOptions {
  /** Null, a boolean, a number, a Date, text, or an array of those. By default the object itself. */
  key?: ((object: T) => unknown) | undefined;
  /** The type of the keys, for other keys or other orders: `t.bigint`, `t.tuple(t.text, t.int.desc())`. */
  keyType?: AnyType | undefined;
  /** Compares keys, or whole objects when there is no `key`. It is several times slower. */
  compare?: ((a: Untyped, b: Untyped) => number) | undefined;
  descending?: boolean | undefined;
}

function orderable(key: unknown): unknown {
  if (typeof key !== 'object') return key;
  return key instanceof Date ? key.getTime() : Array.isArray(key) ? key.map(orderable) : key;
}

/** A stable sort of any number of objects. They come out as copies, such as `structuredClone` makes. */
export function externalSort<T = Untyped>(options: ExternalSortOptions<T> = {}): RecordStream<T> {
  if (typeof options !== 'object')
    throw new UsageError(`externalSort: expected options such as { key: (item) => item.id }, got ${show(options)}`);
  const { key = (object) => object, keyType, compare, descending, memory, tmpDir, compressSpills, signal } = options;
  const warnings = warnOfUnusedOptions(options, 'externalSort');
  checkCallback(key, 'key');
  checkCallback(compare, 'compare');
  const type = checkedType(keyType ?? t.any, 'keyType');
  const keyOf = keyType || compare ? key : (object: T) => orderable(key(object));
  const step = defineJob({
    key: descending && !compare ? type.desc() : type,
    value: new ItemType(),
    map(object, emit, context) {
      try {
        if (object === undefined) throw new TypeError('it is undefined');
        emit(keyOf(object as T), object);
      } catch (error) {
        throw jobFailure(`cannot sort item ${context.offset + 1}, ${show(object)}`, error);
      }
    },
    reduce: eachValue(),
  }).steps[0]!;
  // A comparator can order keys that have no order as bytes, which defineJob would refuse.
  const ordered = compare
    ? { ...step, key: type, compare: (a: unknown, b: unknown) => (descending ? compare(b, a) : compare(a, b)) }
    : step;
  const settings = { ...checkSettings({ memory, tmpDir, compressSpills }, 'externalSort'), warnings };
  return recordStream(new Job([{ ...ordered, givesDecoded: true }]), settings, { objectMode: true, signal });
}
