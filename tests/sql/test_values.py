"""Values come back exactly, and as the same text from each engine."""

import csv
import io
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest
from pyiceberg import types
from pyiceberg.schema import Schema

# A type, what Carbon calls it, and each value with its text.
VALUES = [
    (types.BooleanType(), "BOOLEAN", [(True, "true"), (False, "false")]),
    (types.IntegerType(), "INT", [(-(2**31), "-2147483648"), (2**31 - 1, "2147483647")]),
    (types.LongType(), "BIGINT", [(-(2**63), "-9223372036854775808"), (2**63 - 1, "9223372036854775807")]),
    (types.FloatType(), "FLOAT", [(0.1, "0.1"), (float("-inf"), "-Infinity")]),
    (types.DoubleType(), "DOUBLE", [(0.1 + 0.2, "0.30000000000000004"), (float("nan"), "NaN")]),
    (types.DecimalType(38, 0), "DECIMAL(38,0)", [(Decimal("9" * 38), "9" * 38), (Decimal(0), "0")]),
    (
        types.DecimalType(20, 10),
        "DECIMAL(20,10)",
        [(Decimal("-1E-10"), "-0.0000000001"), (Decimal("1.5"), "1.5000000000")],
    ),
    (types.DateType(), "DATE", [(date(1, 1, 1), "0001-01-01"), (date(9999, 12, 31), "9999-12-31")]),
    (
        types.TimestampType(),
        "TIMESTAMP_NTZ",
        [
            (datetime(1969, 12, 31, 23, 59, 59, 999999), "1969-12-31T23:59:59.999999"),
            (datetime(1500, 3, 1), "1500-03-01T00:00:00"),
        ],
    ),
    (
        types.TimestamptzType(),
        "TIMESTAMP",
        [
            (datetime.fromisoformat("2024-03-31T02:30:00.5+05:45"), "2024-03-30T20:45:00.5Z"),
            (datetime(9999, 12, 31, tzinfo=UTC), "9999-12-31T00:00:00Z"),
        ],
    ),
    (types.StringType(), "STRING", [('"a"\\\0\n😀', '"a"\\\0\n😀'), ("", "")]),
    (types.BinaryType(), "BINARY", [(b"\0\xff", "AP8="), (b"", "")]),
    (types.FixedType(2), "BINARY", [(b"\0\xff", "AP8="), (b"ab", "YWI=")]),
    (types.UUIDType(), "STRING", [(uuid.UUID(int=n).bytes, str(uuid.UUID(int=n))) for n in (1, 2**128 - 1)]),
    (
        types.ListType(101, types.LongType(), False),
        "ARRAY<BIGINT>",
        [([2**53 + 1, None], '["9007199254740993",null]'), ([], "[]")],
    ),
    (
        types.MapType(102, types.StringType(), 103, types.DateType(), False),
        "MAP<STRING, DATE>",
        [([('"', date(2024, 2, 29))], '{"\\"":"2024-02-29"}'), ([], "{}")],
    ),
    (
        types.StructType(types.NestedField(104, "x", types.ListType(105, types.StringType(), False))),
        "STRUCT<x: ARRAY<STRING>>",
        [({"x": ["a"]}, '{"x":["a"]}'), ({"x": None}, '{"x":null}')],
    ),
]
TIMES = (types.TimeType(), "TIME", [(time(23, 59, 59, 1), "23:59:59.000001"), (time(0), "00:00:00")])


def write(owner, name, columns):
    """With PyIceberg: two rows, and one of nulls."""
    fields = [types.NestedField(n + 1, f"c{n}", kind) for n, (kind, _, _) in enumerate(columns)]
    table = owner.catalog().create_table(name, Schema(*fields, types.NestedField(99, "n", types.IntegerType())))
    data = [[value for value, _ in values] + [None] for _, _, values in columns]
    table.append(pa.table([*data, [0, 1, 2]], schema=table.schema().as_arrow()))


def assert_reads(owner, name, columns):
    done = owner.run(f"SELECT * FROM {name} ORDER BY n")
    assert list(zip(*done.rows(), strict=True))[:-1] == [
        (*(text for _, text in values), None) for _, _, values in columns
    ]
    assert [column["type_text"] for column in done.manifest["schema"]["columns"]][:-1] == [
        name for _, name, _ in columns
    ]


@pytest.mark.also_on_spark
def test_every_type_is_read_and_written_exactly(owner, engine):
    columns = VALUES + ([TIMES] if engine == "duckdb" else [])
    write(owner, "sales.typed", columns)
    assert_reads(owner, "sales.typed", columns)
    copy = owner.catalog().create_table("sales.copy", owner.catalog().load_table("sales.typed").schema())
    owner.sql("INSERT INTO sales.copy SELECT * FROM sales.typed")
    assert_reads(owner, "sales.copy", columns)
    tables = (copy.refresh(), owner.catalog().load_table("sales.typed"))
    # DuckDB writes a fixed as a binary, which PyIceberg does not take for one.
    names = [
        field.name for field in copy.schema().fields if engine == "spark" or field.field_type != types.FixedType(2)
    ]
    copied, first = (str(table.scan(selected_fields=names).to_arrow().sort_by("n").to_pylist()) for table in tables)
    assert copied == first


@pytest.mark.also_on_spark
def test_a_time_zone_in_a_literal_is_kept_as_its_instant(owner, engine):
    zoned = "TIMESTAMPTZ" if engine == "duckdb" else "TIMESTAMP"
    owner.sql(f"CREATE TABLE sales.events AS SELECT {zoned} '2024-07-01 00:30:00 Europe/Oslo' AS seen")
    [row] = owner.catalog().load_table("sales.events").scan().to_arrow().to_pylist()
    assert row == {"seen": datetime(2024, 6, 30, 22, 30, tzinfo=UTC)}
    assert owner.sql("SELECT seen, CAST(seen AS DATE) FROM sales.events") == [["2024-06-30T22:30:00Z", "2024-06-30"]]


@pytest.mark.also_on_spark
def test_a_large_result_comes_whole_in_each_format(owner):
    count = 300_000
    query = f"SELECT i, 'row number ' || CAST(i AS STRING) AS name FROM range({count}) AS t(i) ORDER BY i"
    wanted = [[str(i), f"row number {i}"] for i in range(count)]
    as_json, as_csv, as_arrow = (owner.run(query, format=name) for name in ("JSON_ARRAY", "csv", "ARROW_STREAM"))
    assert all(each.manifest["total_chunk_count"] > 2 for each in (as_json, as_csv, as_arrow))
    assert as_json.rows() == wanted
    assert list(csv.reader(io.StringIO(b"".join(as_csv.chunks()).decode()))) == [["i", "name"], *wanted]
    table = pa.concat_tables(pa.ipc.open_stream(chunk).read_all() for chunk in as_arrow.chunks())
    assert table["i"].to_pylist() == list(range(count))


@pytest.mark.also_on_spark
def test_a_row_limit_says_whether_it_cut_and_never_cuts_a_write(owner, orders):
    for limit, truncated in [(0, True), (1, True), (2, False), (3, False)]:
        done = owner.run("SELECT id FROM sales.orders ORDER BY id", row_limit=limit)
        assert (done.rows(), done.manifest["truncated"]) == ([["1"], ["2"]][:limit], truncated)
        assert [column["name"] for column in done.manifest["schema"]["columns"]] == ["id"]
    assert len(owner.sql("SELECT * FROM range(1000000000000)", row_limit=5)) == 5
    owner.sql("INSERT INTO sales.orders SELECT * FROM range(5000)", row_limit=0)
    assert len(orders.refresh().scan().to_arrow()) == 5002


def test_csv_is_safe_in_a_spreadsheet_and_tells_null_from_empty(owner, engine):
    texts = ["=1+1", "+1", "-1", "@a", "\t=1", " =1", 'a,"b"\r\nc', "a;=1", "", None, "plain"]
    bound = [{"name": f"p{n}", "value": text} for n, text in enumerate(texts)]
    names = ", ".join(f":p{n} AS c{n}" for n in range(len(texts)))
    header = '"=sum"' if engine == "duckdb" else "`=sum`"
    [data] = owner.run(f"SELECT -1 AS {header}, {names}", parameters=bound, format="CSV").chunks()
    head, row = data.decode().split("\r\n", 1)
    assert head.startswith('"\'=sum",c0,')
    assert row == """-1,"'=1+1","'+1","'-1","'@a","'\t=1","' =1","a,""b""\r\nc","a;=1","",,plain\r\n"""


@pytest.mark.parametrize("engine", ["duckdb"])
def test_nanoseconds_and_variants_of_format_3(owner):
    owner.sql("CREATE TABLE sales.fine (seen TIMESTAMP_NS, v VARIANT) WITH ('format-version' = '3')")
    owner.sql("INSERT INTO sales.fine VALUES ('1969-12-31 23:59:59.000000001', {'a': 9007199254740993}::VARIANT)")
    assert owner.sql("SELECT seen, v::JSON FROM sales.fine") == [
        ["1969-12-31T23:59:59.000000001", '{"a":9007199254740993}']
    ]
    assert owner.sql("SELECT v FROM sales.fine") == [['{"a":9007199254740993}']]
