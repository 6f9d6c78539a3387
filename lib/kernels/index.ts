// AssemblyScript, compiled to WebAssembly by scripts/build.mjs. lib/bytes/kernels.ts declares these for TypeScript.

export { copy, copyText, find, wordEnds } from './bytes';
export { checksum } from './checksum';
export { jsonFailure, scanJson } from './json';
export { loadCursor, merge, mergedEnd, openMerge, resumeMerge, skipBelow, startMerge } from './merge';
export { gather, gatheredEnd, openSort, sortFurther } from './radix';
export { scannedLines, scanTable } from './scan';
export { clearTable, numberKeys, openTable, tableSize } from './table';
export { addTotals, stoppedAt } from './totals';
