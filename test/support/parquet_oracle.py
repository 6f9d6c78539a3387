"""What pyarrow makes of Parquet files.

same PARQUET JSONL   fails unless the JSON Lines hold the file's values, as mrstream spells them
alike A B            fails unless two Parquet files or folders have the same values; prints the types of B
make DIRECTORY       writes one awkward table in many ways
"""
import base64, datetime, decimal, json, math, random, sys, uuid
import pyarrow as pa, pyarrow.compute as pc, pyarrow.parquet as pq

DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def spelled(scalar):
    """Times become nanoseconds, so that no digit is lost on the way to a comparison."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        return ("time", scalar.value * 10 ** (9 - DIGITS[kind.unit]))
    if pa.types.is_map(kind):
        return {str(key.as_py()): spelled(item) for key, item in zip(*scalar.values.flatten())}
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return [spelled(item) for item in scalar.values]
    if pa.types.is_struct(kind):
        return {name: spelled(item) for name, item in scalar.items()}
    value = scalar.as_py()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return str(value) if isinstance(value, (datetime.date, uuid.UUID)) else value


def rows(path):
    table = pq.read_table(path)
    columns = [[spelled(cell) for cell in column] for column in table.columns]
    return [dict(zip(table.column_names, cells)) for cells in zip(*columns)]


def nanoseconds(text):
    whole, fraction = text.rstrip("Z").split(".")
    moment = datetime.datetime.fromisoformat(whole if "T" in whole else "1970-01-01T" + whole)
    return (moment - datetime.datetime(1970, 1, 1)) // datetime.timedelta(seconds=1) * 10**9 + int(fraction.ljust(9, "0"))


def agree(theirs, ours):
    if isinstance(theirs, tuple):
        return theirs[1] == nanoseconds(ours)
    if isinstance(theirs, dict):
        return isinstance(ours, dict) and theirs.keys() == ours.keys() and all(agree(theirs[name], ours[name]) for name in theirs)
    if isinstance(theirs, list):
        return isinstance(ours, list) and len(theirs) == len(ours) and all(map(agree, theirs, ours))
    if isinstance(theirs, float):
        return not isinstance(ours, (str, type(None))) and theirs == float(ours)
    return theirs == ours and isinstance(theirs, bool) == isinstance(ours, bool)


def compare(theirs, ours, equal):
    assert len(theirs) == len(ours) > 0, (len(theirs), len(ours))
    for number, (a, b) in enumerate(zip(theirs, ours)):
        assert equal(a, b), (number, a, b)


def same(parquet, jsonl):
    with open(jsonl, encoding="utf8") as lines:
        compare(rows(parquet), [json.loads(line, parse_float=decimal.Decimal) for line in lines], agree)


def alike(a, b):
    compare(rows(a), rows(b), lambda x, y: x == y)
    print(json.dumps({field.name: str(field.type) for field in pq.read_table(b).schema}))


def lz4(source, target):
    pq.write_table(pq.read_table(source), target, compression="lz4")


def make(directory):
    chance = random.Random(7)
    whole = chance.randint
    count = 5000

    def column(kind, value):
        return pa.array([None if chance.random() < 0.1 else value() for _ in range(count)], kind)

    word = lambda: chance.choice(["", "a", "Ünï", "with,comma", 'q"uote', "line\nbreak", "\x00\x01", "x" * 70, str(whole(0, 9999))])
    table = pa.table({
        "id": column(pa.int64(), lambda: whole(-(2**63), 2**63 - 1)),
        "small": column(pa.int64(), lambda: whole(-(2**40), 2**40)),
        "tiny": column(pa.int8(), lambda: whole(-128, 127)),
        "u32": column(pa.uint32(), lambda: whole(0, 2**32 - 1)),
        "u64": column(pa.uint64(), lambda: whole(0, 2**64 - 1)),
        "amount": column(pa.decimal128(38, 10), lambda: decimal.Decimal(f"{whole(-(10**33), 10**33)}e-10")),
        "price": column(pa.decimal128(9, 2), lambda: decimal.Decimal(whole(-99999, 99999)) / 100),
        "real": column(pa.float64(), lambda: chance.choice([chance.random(), 1e300, 2.0, math.nan, -math.inf])),
        "single": column(pa.float32(), chance.random),
        "flag": column(pa.bool_(), lambda: chance.random() < 0.5),
        "word": column(pa.string(), word),
        "blob": column(pa.binary(), lambda: chance.randbytes(whole(0, 5))),
        "day": column(pa.date32(), lambda: whole(-100000, 100000)),
        "at": column(pa.timestamp("ns", "UTC"), lambda: whole(-(2**62), 2**62)),
        "local": column(pa.timestamp("us"), lambda: whole(-(2**52), 2**52)),
        "clock": column(pa.time64("us"), lambda: whole(0, 86399999999)),
        "tags": column(pa.list_(pa.string()), lambda: [chance.choice([None, word()]) for _ in range(whole(0, 4))]),
        "place": column(pa.struct({"city": pa.string(), "at": pa.struct({"x": pa.int32()})}), lambda: {"city": word(), "at": chance.choice([None, {"x": whole(0, 9)}])}),
        "counts": column(pa.map_(pa.string(), pa.int64()), lambda: [(f"k{n}", whole(0, 2**62)) for n in range(whole(0, 3))]),
    })
    ways = {
        "default": {},
        "plain": {"use_dictionary": False, "compression": "none", "write_page_checksum": True},
        "small-pages": {"data_page_size": 200, "write_batch_size": 50, "row_group_size": 1234, "compression": "gzip"},
        "version-2": {"data_page_version": "2.0", "compression": "zstd", "data_page_size": 2000, "write_page_index": True},
        "brotli": {"compression": "brotli"},
        "lz4": {"compression": "lz4"},
        "int96": {"use_deprecated_int96_timestamps": True},
    }
    for name, options in ways.items():
        pq.write_table(table, f"{directory}/{name}.parquet", **options)
    import polars
    polars.from_arrow(table).write_parquet(f"{directory}/polars.parquet")
    print(pc.sum(table["amount"]).as_py().normalize(decimal.Context(prec=60)), sum(filter(None, table["id"].to_pylist())), sep=",")


globals()[sys.argv[1]](*sys.argv[2:])
