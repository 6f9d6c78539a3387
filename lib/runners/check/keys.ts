// Tries a job's own compare, sameGroup and partition functions on the sample's keys.

import { Reader } from '../../bytes/reader.js';
import { Writer } from '../../bytes/writer.js';
import { keyPartitioner } from '../../job/partitioners.js';
import type { StepContext } from '../../stages/step-context.js';
import { messageOf, show } from '../../support/errors.js';
import type { Finding } from './finding.js';

/** Every three keys are tried together. Half are neighbours as bytes, and half are from all over. */
const MOST_KEYS = 120;
const USUAL_REDUCERS = [2, 3, 5, 7];
const ORDER_ADVICE = 'It must give a number below, at or above 0, as for Array.prototype.sort.';

interface Key {
  bytes: Buffer;
  value: unknown;
}

function distinctKeys({ step, order }: StepContext, pairs: readonly unknown[][]): Key[] {
  const encoded = pairs.map(([key]) => {
    const out = new Writer();
    step.key.write(out, key, true);
    return out.bytes.toString('latin1', 0, out.at);
  });
  const all = [...new Set(encoded)].sort();
  const stride = Math.ceil((2 * all.length) / MOST_KEYS);
  const chosen = all.filter((_, index) => index < MOST_KEYS / 2 || index % stride === 0 || all.length <= MOST_KEYS);
  return chosen
    .map((latin1) => Buffer.from(latin1, 'latin1'))
    .map((bytes) => ({ bytes, value: order.decode(Reader.over(bytes)) }));
}

function orderFault(keys: readonly Key[], compare: (a: unknown, b: unknown) => number): string | undefined {
  const signs = keys.map((a) => keys.map((b) => Math.sign(compare(a.value, b.value))));
  const name = (index: number): string => show(keys[index]!.value);
  const relation = (a: number, b: number): string =>
    `${name(a)} ${['before', 'equal to', 'after'][signs[a]![b]! + 1]} ${name(b)}`;
  for (const [a, row] of signs.entries()) {
    if (row[a] !== 0) return `it puts ${relation(a, a)}, which is itself`;
    for (const b of keys.keys())
      if (row[b] !== -signs[b]![a]!) return `it puts ${relation(a, b)}, and also ${relation(b, a)}`;
  }
  for (const [a, row] of signs.entries()) {
    for (const b of keys.keys()) {
      const c = row[b]! > 0 ? -1 : signs[b]!.findIndex((sign, at) => sign <= 0 && row[at] !== Math.min(row[b]!, sign));
      if (c >= 0) return `it puts ${relation(a, b)} and ${relation(b, c)}, but ${relation(a, c)}`;
    }
  }
  return undefined;
}

/** Two keys of one group that some number of reducers would part. */
function partitionFault(stepContext: StepContext, a: Key, b: Key): string | undefined {
  const { step, settings, context } = stepContext;
  const { reducers: own, partitioner } = settings.partitioning;
  for (const reducers of own > 1 ? [own] : step.sameGroup && !step.partition ? [] : USUAL_REDUCERS) {
    const partitionOf = keyPartitioner(step, { reducers, partitioner }, context);
    try {
      const [first, second] = [a, b].map(({ bytes }) => partitionOf?.(Reader.over(bytes)));
      if (first !== second)
        return `with ${reducers} reducers ${show(a.value)} goes to partition ${first} and ${show(b.value)} to ${second}`;
    } catch {
      // The function need not work for a number that the job does not use.
    }
  }
  return undefined;
}

function checkGroups(
  stepContext: StepContext,
  sorted: readonly Key[],
  isSame: (a: Key, b: Key) => boolean,
): Finding | undefined {
  for (const [index, a] of sorted.entries()) {
    let between: Key | undefined;
    for (const b of sorted.slice(index + 1)) {
      if (!isSame(a, b)) {
        between ??= b;
        continue;
      }
      const fault = partitionFault(stepContext, a, b);
      if (fault) {
        return {
          kind: 'partitioner',
          message: `the partitioner splits a group: ${fault}, though they are one group. Partition by only what makes the group.`,
        };
      }
      if (!between) continue;
      const example = `${show(a.value)} and ${show(b.value)} are one group, but ${show(between.value)} sorts between them`;
      return {
        kind: 'grouping',
        message: `sameGroup disagrees with the order: ${example}. Sort first by what makes the group.`,
      };
    }
  }
  return undefined;
}

export function checkKeys(stepContext: StepContext, pairs: readonly unknown[][]): Finding | undefined {
  const { compare, sameGroup, groupKey } = stepContext.step;
  if (!compare && !sameGroup) return undefined;
  const keys = distinctKeys(stepContext, pairs);
  const { comparator } = stepContext.order;
  let fault: string | undefined;
  try {
    fault = comparator && orderFault(keys, comparator.compare);
  } catch (error) {
    fault = messageOf(error);
  }
  if (fault) return { kind: 'comparator', message: `compare is not an order: ${fault}. ${ORDER_ADVICE}` };
  if (groupKey) return undefined;
  const sorted = comparator ? keys.toSorted((a, b) => comparator.compare(a.value, b.value)) : keys;
  return checkGroups(stepContext, sorted, (a, b) =>
    sameGroup ? sameGroup(a.value, b.value, stepContext.context) : comparator!.compare(a.value, b.value) === 0,
  );
}
