// AssemblyScript, compiled to WebAssembly by scripts/build.mjs. The build also declares these for TypeScript.
// An address is a position in the instance's own memory.

export {
  addChunk,
  addedBound,
  addUsualChunks,
  leaveOutFirsts,
  measureChunk,
  openAdding,
  pairsSaved,
  weighChunk,
} from './adding';
export { heldSize, holdRecords, listContenders, openBest, sweepHeld, takeHeld } from './best';
export { fillOffsetsTable } from './bit-offsets';
export { copy, copyText, cutAtNth, find, findAll, findWords } from './bytes';
export { checksum } from './checksum';
export { readColumn, readJsonColumn } from './columns';
export { numberTexts } from './dictionary';
export { copyUnseen, spanRecords } from './distinct';
export { jsonFailure, scanJson } from './json';
export { loadCursor, markGroups, merge, openMerge, resumeMerge, skipBelow, skipGroup, startMerge } from './merge';
export { assignRows, openPacks, sortRows, writePacks, writeRows } from './packs';
export { decodePairs, encodeKeys, encodePairs, keepPairs } from './pairs';
export { countCodes, extendCodes, listCodes, lookUpCells, takeDigits } from './parquet-indexes';
export { findTexts, readIndexes, readLevels, readNumbers, spreadCells, spreadIndexes } from './parquet-pages';
export { unpackSnappy } from './parquet-snappy';
export { copyStagedCells, listStagedRows, skipKnownCells, skipStagedCells, stagedEnd } from './parquet-staged';
export { printTimes } from './parquet-times';
export { checkNumbers, flagOtherCells, shiftTexts } from './parquet-windows';
export { partitionTexts } from './partition';
export { openPrinter, printedGroups, printedLines, printedRecords, printGroups, printRecords } from './print';
export { gather, openSort, sortFurther } from './radix';
export { haveRanks, rankByPresence } from './ranks';
export { writtenEnd } from './record';
export { countRepeats, takeRepeatsWritten, writeRepeats } from './repeats';
export { scannedCr, scannedLines, scannedOnlyAscii, scanTable } from './scan';
export {
  emptyTable,
  findSlots,
  indexSlots,
  longKeyBytes,
  numberSlots,
  openTable,
  slotAt,
  slotKeyLength,
  slotKeyStart,
  tableSize,
} from './table';
export { readTimes } from './times';
export { largestTotal, writeMissed, writeTotals } from './totals';
export { checkTableRows, nextFlaggedRow, openRows, openWindow } from './window';
