// Where things lie in memory. Both the kernels and the TypeScript code compile this file, so it holds only numbers.

// A record is a header, a key and a value.
/** u32. */
export const KEY_LENGTH = 0;
/** u32. */
export const VALUE_LENGTH = 4;
/** u32: the number of the input block, above the flags. Equal keys are ordered by block. */
export const ORIGIN = 8;
/** u16, big-endian, so that it and the key after it sort as one string. */
export const PARTITION = 12;
export const HEADER = 14;

export const FLAG_BITS = 2;
/** The value is a fold's state, made by the combiner. */
export const PARTIAL = 1;
export const STARTS_GROUP = 2;

// The radix sort moves entries: a prefix of the key, and then the record's address.
export const SORT_ENTRY = 16;
export const SORT_ENTRY_ADDRESS = 8;

// What a merge returns in place of the index of a cursor that needs a frame.
export const OUTPUT_FULL = -1;
export const FINISHED = -2;
/** The memory that a merge needs for each cursor. */
export const MERGE_BYTES_PER_CURSOR = 36;

// The declared fields of a JSON row are a tree of nodes. Each part of a node is 32 bits.
export const NODE_NAME = 0;
export const NODE_NAME_LENGTH = 4;
/** The array index that the name stands for, or -1. */
export const NODE_INDEX = 8;
export const NODE_SLOT = 12;
export const NODE_CHILD = 16;
export const NODE_SIBLING = 20;
export const NODE = 24;
/** The memory in which the JSON scanner remembers the names of the line before. */
export const LABELS_ROOM = 6144;
export const MAX_NESTING = 1000;

// Why the JSON scanner stopped short.
export const INVALID_JSON = 1;
export const NESTED_TOO_DEEP = 2;
export const ESCAPED_NAME = 3;

// The first byte of a stored integer. From SMALL_INTEGER to LAST_SMALL_INTEGER it is the value itself, from 0.
// Its distance above or below those is how many bytes of magnitude follow.
export const SMALL_INTEGER = 0x80;
export const LAST_SMALL_INTEGER = 0xbf;
/** A magnitude of up to this many bytes is always a safe integer. */
export const SAFE_INTEGER_BYTES = 6;
