// AssemblyScript, compiled to WebAssembly by scripts/build.mjs. lib/bytes/kernels.ts declares these for TypeScript.

export { copy, copyText, find, wordEnds } from './bytes';
export { checksum } from './checksum';
export { scanJson } from './json';
export { loadCursor, merge, mergedEnd, openMerge, resumeMerge, skipBelow, startMerge } from './merge';
export { gather, gatheredEnd, sortRecords } from './radix';
export { scannedLines, scanTable } from './scan';
export { clearTable, numberKeys, openTable, tableSize } from './table';
export { addTotals, stoppedAt, touchCells } from './totals';
