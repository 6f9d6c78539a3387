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

export const FLAG_BITS = 3;
/** The value is a fold's state, made by the combiner. */
export const PARTIAL = 1;
export const STARTS_GROUP = 2;
/** The value is the totals of the job's fold: each a stored integer, or 8 bytes for a least or greatest value. */
export const TOTALS = 4;
/** Both flags together. The value is a pack of many values, each a float for each of its fields, with NaN for null. */
export const PACK = 5;
/** In a step with no fold: the record stands for several equal pairs, and its value is followed by how many. */
export const REPEATED = 1;
/** The size of that count. */
export const REPEAT_COUNT = 2;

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
/** Where a row has several routes to one slot, the value at the highest rank is kept. */
export const NODE_RANK = 24;
export const NODE = 28;
/** The memory in which the JSON scanner remembers the names of the line before. */
export const LABELS_ROOM = 6144;
export const LINES_AT_ONCE = 64;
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

// The first byte of a stored `t.any`. Those up to ANY_ARRAY are in the order that kinds of value sort.
export const ANY_NULL = 1;
export const ANY_FALSE = 2;
export const ANY_TRUE = 3;
export const ANY_NUMBER = 4;
export const ANY_STRING = 5;
export const ANY_ARRAY = 6;
export const ANY_INTEGER = 7;

// A vector has a cell of 8 bytes for each row, and a tag of one byte that says what the cell holds.
export const CELL = 8;
/** A float. */
export const NUMBER_CELL = 0;
/** Where some UTF-8 starts and ends. */
export const TEXT_CELL = 1;
export const NULL_CELL = 2;
/** In an input's column, a cell for the general reader. In a field of a pair, where its stored bytes start and end. */
export const OTHER_CELL = 3;
/** In a numeral's vector: a float with more digits than a NUMBER_CELL may have. Its size is below EXACT_LIMIT. */
export const LONG_CELL = 4;
/** Below this size, it is whole when multiplied by EXACT_LIMIT. */
export const LEAST_LONG = 1e-5;
/** No cell of a pair spans more bytes than this. */
export const LONGEST_SPAN = 16384;
/** Every decimal with fewer units than this survives a trip through a float. */
export const EXACT_LIMIT = 1e15;
/** A numeral in a NUMBER_CELL has no more decimals than this. One in a LONG_CELL may have so many more. */
export const FRACTION_DIGITS = 8;
export const FINE_DIGITS = 13;

// A column has a word for each decimal mark. Its low bits each allow the mark before so many decimals.
/** The mark may come before more decimals than FRACTION_DIGITS. */
export const MANY_DECIMALS = 1 << 28;
/** In the point's word: the column takes any number that a float holds, and whether such a one is a LONG_CELL. */
export const TAKES_FLOATS = 1 << 29;
export const TAKES_LONG_CELLS = 1 << 30;

/** So many pairs become records at a time, which takes two cells of scratch for each. */
export const PAIRS_AT_ONCE = 128;

/** One search finds no more words than this. */
export const MOST_WORDS = 2048;

/** The three bytes of a byte order mark, as a little-endian number. */
export const UTF8_MARK = 0xbfbbef;

// Flags for each row of a window.
/** The general reader has to read all of it. */
export const IRREGULAR_ROW = 1;
/** It has a cell that cannot be copied straight into a pair. */
export const NEEDS_MAP = 2;
export const ANY_ROW_FLAG = 0xff;

// What may be around a cell. A line has nothing.
export const IN_TABLE = 1;
export const MAY_BE_QUOTED = 2;
export const IS_PADDED = 4;

/** The slots of the dictionary that numbers a column's repeated texts. Each is 16 bytes. */
export const DICTIONARY_SLOTS = 4096;

// A JSON field's slot holds its value's start, its end, the number of escapes in it and its rank, as 32-bit words.
export const JSON_SLOT = 16;

// Each field of a key or a value has a descriptor.
export const FIELD_KIND = 0;
export const FIELD_FLAGS = 4;
/** The addresses of its vector. */
export const FIELD_CELLS = 8;
export const FIELD_TAGS = 12;
/** f64: how many units an exact number has in 1. */
export const FIELD_FACTOR = 16;
export const FIELD = 24;

export const TEXT_FIELD = 0;
export const EXACT_FIELD = 1;
export const NUMERAL_FIELD = 2;
export const FLOAT_FIELD = 3;
export const BOOL_FIELD = 4;
export const ANY_KEY_FIELD = 5;
export const ANY_VALUE_FIELD = 6;
/** As ANY_KEY_FIELD, but its numbers are stored as numerals. In a cell they are integers. */
export const JSON_KEY_FIELD = 8;
/** Only its type's own code can store or read it. */
export const OPAQUE_FIELD = 7;

export const IS_OPTIONAL = 1;
export const IS_DESCENDING = 2;
/** Nothing follows it, so text needs no end mark. */
export const IS_LAST = 4;

// A slot of the combiner's table is a key of 16 bytes, and then its state.
export const SLOT_KEY = 16;
/** The table takes this many keys at a time. */
export const CHUNK = 512;
/** How many random bytes a table's hash takes. */
export const TABLE_SEEDS = 48;
/** Four entries of a table's index. */
export const BUCKET = 16;
/** The most bytes of slots that those can lead to. */
export const SLOTS_REACH = 1 << 27;
/** The working memory of a table. */
export const TABLE_WORKSPACE = TABLE_SEEDS + 3 * CHUNK * 4 + (CHUNK + 2 * SLOT_KEY) * SLOT_KEY;
/** How many entries there are for the cells whose slots are known, and the size of one. */
export const KNOWN_ENTRIES = 2048;
export const KNOWN_ENTRY = 16;

/** What a group's slot takes to rank its best records, and what each of those records takes. */
export const BEST_STATE = 16;
export const BEST_ENTRY = 12;
// What makes one record of a group better than another. Of equals the earlier is better, but for BY_LATEST_RANK.
export const BY_KEY = 0;
export const BY_RANK = 1;
export const BY_LATEST_RANK = 2;

// What a total measures of each value. All are 64-bit integers that are added up, but for the last two.
export const MEASURE_ROWS = 0;
export const MEASURE_COUNT = 1;
export const MEASURE_UNITS = 2;
/** A numeral or a float, less its fraction. */
export const MEASURE_WHOLE = 3;
/** A numeral's fraction, in units of its last decimal. It cannot measure a LONG_CELL. */
export const MEASURE_FRACTION = 4;
/** The first and the second FLOAT_PART_BITS of a float's fraction. */
export const MEASURE_HIGH_BITS = 5;
export const MEASURE_LOW_BITS = 6;
export const MEASURE_NON_INTEGERS = 7;
/** These two can: the fraction rounded to FRACTION_DIGITS, and what that leaves out, in units of the last of FINE_DIGITS. */
export const MEASURE_COARSE = 8;
export const MEASURE_FINE = 9;
/** It adds nothing. It is 1 once the key's first value that is not null has been left out, for `first` to find. */
export const MEASURE_SEEN = 10;
/** These keep the highest of a float's stored bytes, inverted for the least. Zero means that there was no value. */
export const MEASURE_LEAST = 11;
export const MEASURE_GREATEST = 12;
export const FLOAT_PART_BITS = 40;
/** 2^60. One chunk adds no more than this to a total, whose 63 bits hold several times as much. */
export const LARGEST_BOUND = 1.152921504606847e18;

// A line of output is a list of items. Each part of an item is 32 bits.
export const ITEM_SOURCE = 0;
/** The address of the descriptor of the field that it shows, or is a total of. */
export const ITEM_FIELD = 4;
/** The address and length of the text that comes before it. */
export const ITEM_PREFIX = 8;
export const ITEM_PREFIX_LENGTH = 12;
export const ITEM_FLAGS = 16;
/** Indexes among the totals, or -1. */
export const ITEM_COUNT = 20;
export const ITEM_TOTAL = 24;
export const ITEM_FRACTION = 28;
export const ITEM_LOW_BITS = 32;
export const ITEM = 36;

export const FROM_KEY = 0;
export const FROM_VALUE = 1;
export const FROM_COUNT = 2;
export const FROM_SUM = 3;
export const FROM_MEAN = 4;
export const FROM_LEAST = 5;
export const FROM_GREATEST = 6;
/** Only the prefix, which ends the line. */
export const FROM_NOTHING = 7;

export const MAY_BE_NULL = 1;
export const KEEPS_ZEROS = 2;

export const TEXT_STYLE = 0;
export const VERBATIM_STYLE = 1;
export const TABLE_STYLE = 2;
export const JSON_STYLE = 3;

/** A text is scanned in pieces of this size, in which a lane of one byte can count all the line breaks. */
export const SCANNED_PIECE = 63 * 64;
/** The scan's room has a table of this size, and then two bytes for each field of a piece. */
export const OFFSETS_TABLE = 4096;
export const SCAN_ROOM = OFFSETS_TABLE + 2 * SCANNED_PIECE;
