// Files that people mistake for text, by their first bytes.

import { TAB } from '../../bytes/ascii.js';

/** How much of a file `binaryKind` looks at. */
export const SIGNATURE_SIZE = 512;

const UNPACK = 'unpack it first';
const EXPORT = 'save it as CSV first';
/** What a page's header, and a footer, starts with. */
const THRIFT_INTEGER = 0x15;
const PARQUET = /^PAR[1E]/;
const KINDS: [signature: RegExp, name: string, advice?: string][] = [
  [
    /^PK.*(?:\[Content_Types\]\.xml|xl\/|docProps\/|_rels\/|opendocument)/s,
    'a spreadsheet or document, such as xlsx',
    EXPORT,
  ],
  [/^PK/, 'a zip archive', UNPACK],
  [/^\xd0\xcf.\xe0/, 'an xls workbook or another old Office file', EXPORT],
  [/^ARROW1|^FEA1|^\xff{4}/, 'an Arrow file', EXPORT],
  [PARQUET, 'a Parquet file', 'it is read only as it is, by a job or command that reads columns'],
  [/^ORC/, 'an ORC file', EXPORT],
  [/^Obj/, 'an Avro file', EXPORT],
  [/^SEQ/, 'a Hadoop sequence file', EXPORT],
  [/^SQLite format|^.{8}DUCK/s, 'a database', EXPORT],
  [/^."M./s, 'an lz4 file', UNPACK],
  [/^7z\xbc\xaf|^Rar!|^.{257}ustar/s, 'an archive', UNPACK],
  [/^%PDF-/, 'a PDF file'],
  [/^\x89PNG|^\xff\xd8\xff|^GIF8[79]a/, 'an image'],
];

/** Why these first bytes cannot be read as text, if they are of a known kind. */
export function binaryKind(head: Buffer): string | undefined {
  const text = head.toString('latin1');
  const [signature, name, advice] = KINDS.find(([start]) => start.test(text)) ?? [];
  // Text may well start with the same letters, but it holds no control bytes beside them.
  const isBinary =
    signature &&
    (/^%PDF-\d/.test(text) || head.subarray(0, /ustar/.test(text) ? undefined : 24).some((byte) => byte < TAB));
  return isBinary ? `this is ${name}, not text${advice ? `; ${advice}` : ''}` : undefined;
}

export function isParquet(head: Buffer): boolean {
  return (
    PARQUET.test(head.toString('latin1', 0, 4)) &&
    head.subarray(0, 24).some((byte) => byte < TAB || byte === THRIFT_INTEGER)
  );
}
