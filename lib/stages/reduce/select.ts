/** Moves the numbers below `bound`, or up to it if it `isIncluded`, to the front. Gives where they end. It has no branch to mispredict. */
function partition(numbers: Float64Array, start: number, end: number, bound: number, isIncluded: number): number {
  let front = start;
  for (let at = start; at < end; at++) {
    const number = numbers[at]!;
    numbers[at] = numbers[front]!;
    numbers[front] = number;
    front += +(number < bound) | (isIncluded & +(number === bound));
  }
  return front;
}

/**
 * Quickselect: gives the number that would be at `rank` if the first `count` were sorted, and leaves none that is less
 * after that place. None may be NaN. The pivots are random, so that no input is slow.
 */
export function select(numbers: Float64Array, count: number, rank: number): number {
  let [start, end] = [0, count];
  while (true) {
    const pivot = numbers[start + Math.floor(Math.random() * (end - start))]!;
    const below = partition(numbers, start, end, pivot, 0);
    if (rank < below) end = below;
    else if (below > start) start = below;
    else {
      // The pivot is the least that is left.
      start = partition(numbers, start, end, pivot, 1);
      if (rank < start) return pivot;
    }
  }
}

export function leastOf(numbers: Float64Array, start: number, end: number): number {
  let least = Infinity;
  for (let at = start; at < end; at++) if (numbers[at]! < least) least = numbers[at]!;
  return least;
}
