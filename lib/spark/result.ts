// Reads what driver.py leaves behind.

import { existsSync, readFileSync } from 'node:fs';
import { deserialize } from 'node:v8';
import { messageOf, RunError } from '../errors.js';
import { addTallies } from '../job/context.js';
import { type Books, bookGroups, openBooks } from '../run/books.js';
import { fromPortable, type PortableError } from '../run/portable-error.js';

const LOG_LINES_SHOWN = 12;

interface Result {
  error?: PortableError;
  /** Each task's books, serialised, in base64. */
  reports: string[];
  parts: number;
  points: string[] | null;
}

function addReport(books: Books, { part, books: more }: { part: number; books: Books }): void {
  for (const [step, { tallies, ledger }] of books.steps.entries()) {
    addTallies(tallies, more.steps[step]!.tallies);
    ledger.badRecords += more.steps[step]!.ledger.badRecords;
    ledger.titleLines += more.steps[step]!.ledger.titleLines;
  }
  const { records, bytes, inputRecords } = more.partitions[0]!;
  if (records + inputRecords === 0) return;
  books.partitions[part] = { records, bytes, inputRecords };
  bookGroups(books, {
    largest: more.largestGroups.map((group) => ({ ...group, partition: part })),
    records: new Map(),
  });
}

/** Throws what failed the job. Without a result, Spark itself has failed, and the end of its log says why. */
export function readResult(
  file: string,
  steps: number,
  exit: { code: number | string; log: string },
): { books: Books; points: Buffer[] } {
  if (!existsSync(file)) {
    const lines = exit.log.split('\n').filter((line) => !/^\s*(at |\.\.\. \d+ more|$)| INFO /.test(line));
    throw new RunError(
      [
        `spark-submit failed (${exit.code}); --verbose shows its whole log, which ends:`,
        ...lines.slice(-LOG_LINES_SHOWN),
      ].join('\n'),
    );
  }
  const result: Result = JSON.parse(readFileSync(file, 'utf8'));
  if (result.error) {
    const error = fromPortable(result.error);
    throw error instanceof RunError ? error : new RunError(messageOf(error), { cause: error });
  }
  const books = openBooks(steps, result.parts);
  for (const report of result.reports) addReport(books, deserialize(Buffer.from(report, 'base64')));
  return { books, points: result.points?.map((point) => Buffer.from(point, 'latin1')) ?? [] };
}
