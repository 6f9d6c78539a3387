// What the Parquet kernels and the TypeScript code must agree on. Both compile this file, so it holds only numbers.

/** The size of the word that gives the length of a text or of a staged row. */
export const LENGTH_SIZE = 4;
/** The size of an unpacked index into a dictionary. */
export const INDEX_SIZE = 4;

// A cell of a staged row starts with one of these.
export const STAGED_NULL = 0;
/** A float follows. */
export const STAGED_NUMBER = 1;
/** A length and UTF-8 follow, which is how Parquet stores text too. */
export const STAGED_TEXT = 2;
/** Likewise, for the JSON of any other value. */
export const STAGED_JSON = 3;

// How a value is stored in the plain encoding.
export const PLAIN_TEXT = 0;
export const PLAIN_INT32 = 1;
export const PLAIN_UINT32 = 2;
export const PLAIN_INT64 = 3;
export const PLAIN_UINT64 = 4;
export const PLAIN_FLOAT = 5;
export const PLAIN_DOUBLE = 6;
/** The old form of a timestamp. */
export const PLAIN_INT96 = 7;
/** A signed integer of a fixed size, with its highest byte first. */
export const PLAIN_BIG_ENDIAN = 8;
/** The size of those that are written. */
export const BIG_ENDIAN_SIZE = 16;
