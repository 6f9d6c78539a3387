/** Below this length, sorting is as quick. */
const SHORT = 8;

function sortByInsertion(numbers: Float64Array, first: number, last: number): void {
  for (let next = first + 1; next <= last; next++) {
    const number = numbers[next]!;
    let at = next;
    for (; at > first && numbers[at - 1]! > number; at--) numbers[at] = numbers[at - 1]!;
    numbers[at] = number;
  }
}

/**
 * Quickselect: gives the number that would be at `rank` if `numbers[start, end)` were sorted, and leaves none that is
 * less after that place. None may be NaN. The pivots are random, so that no input is slow.
 */
export function select(numbers: Float64Array, start: number, end: number, rank: number): number {
  let first = start;
  let last = end - 1;
  while (last - first >= SHORT) {
    const pivot = numbers[first + Math.floor(Math.random() * (last - first + 1))]!;
    let low = first;
    let high = last;
    while (low <= high) {
      while (numbers[low]! < pivot) low++;
      while (numbers[high]! > pivot) high--;
      if (low > high) break;
      const number = numbers[low]!;
      numbers[low++] = numbers[high]!;
      numbers[high--] = number;
    }
    if (rank <= high) last = high;
    else if (rank >= low) first = low;
    else return pivot;
  }
  sortByInsertion(numbers, first, last);
  return numbers[rank]!;
}

export function leastOf(numbers: Float64Array, start: number, end: number): number {
  let least = Infinity;
  for (let at = start; at < end; at++) if (numbers[at]! < least) least = numbers[at]!;
  return least;
}
