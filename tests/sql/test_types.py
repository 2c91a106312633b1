"""Each type of each engine gives its value or an error, in every format and at any depth."""

import csv
import io
import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

SAME = object()  # in Arrow it is that text
REFUSED = object()  # Arrow cannot hold it

# An expression, its type in the manifest, its text, and its value in Arrow.
DUCKDB = [
    ("'12:00:00.5+02'::TIMETZ", "STRING", "12:00:00.5+02", SAME),
    ("'101'::BIT", "STRING", "101", SAME),
    (f"'{2**128 - 1}'::UHUGEINT", "STRING", str(2**128 - 1), SAME),
    (f"'{10**50}'::BIGNUM", "STRING", str(10**50), SAME),
    ("{'a': [9007199254740993, NULL], 'b': 1.50}::VARIANT", "STRING", '{"a":[9007199254740993,null],"b":1.50}', SAME),
    (
        """{'a': -0.5::DECIMAL(2,2), 'b': ['-inf'::DOUBLE], 'c': '",.5,NaN'}::VARIANT""",
        "STRING",
        r'{"a":-0.50,"b":["-Infinity"],"c":"\",.5,NaN"}',
        SAME,
    ),
    ("TIMESTAMP '2024-02-29 12:00:00'::VARIANT", "STRING", '"2024-02-29 12:00:00"', SAME),
    ("unhex('00FF')::VARIANT", "STRING", r'"\\x00\\xFF"', SAME),
    ("'{\"a\": 1}'::JSON", "STRING", '{"a": 1}', SAME),
    ("'b'::ENUM('a', 'b')", "STRING", "b", SAME),
    (f"'{'f' * 32}'::UUID", "STRING", "ffffffff-ffff-ffff-ffff-ffffffffffff", SAME),
    ("'POINT(0 0)'::GEOMETRY", "BINARY", "AQEAAAAAAAAAAAAAAAAAAAAAAAAA", b"\1\1" + bytes(19)),
    (f"{10**38 - 1}::HUGEINT", "DECIMAL(38,0)", "9" * 38, Decimal("9" * 38)),
    (f"'{-(2**127)}'::HUGEINT", "DECIMAL(38,0)", str(-(2**127)), REFUSED),
    ("255::UTINYINT", "SMALLINT", "255", 255),
    ("65535::USMALLINT", "INT", "65535", 65535),
    ("4294967295::UINTEGER", "BIGINT", "4294967295", 2**32 - 1),
    (f"{2**64 - 1}::UBIGINT", "DECIMAL(20,0)", str(2**64 - 1), 2**64 - 1),
    ("INTERVAL '1 month -2 days 3.5 seconds'", "INTERVAL", "P1M-2DT3.5S", pa.MonthDayNano([1, -2, 3_500_000_000])),
    ("INTERVAL 3000000 HOUR", "INTERVAL", "PT10800000000S", REFUSED),
    ("-INTERVAL 3000000 HOUR", "INTERVAL", "PT-10800000000S", REFUSED),
    ("'23:59:59.000001'::TIME_NS", "TIME", "23:59:59.000001", time(23, 59, 59, 1)),
    ("'24:00:00'::TIME", "TIME", "24:00:00", REFUSED),
    ("'1969-12-31 23:59:59'::TIMESTAMP_S", "TIMESTAMP_NTZ", "1969-12-31T23:59:59", datetime(1969, 12, 31, 23, 59, 59)),
    ("'1500-01-01'::TIMESTAMP_MS", "TIMESTAMP_NTZ", "1500-01-01T00:00:00", datetime(1500, 1, 1)),
    ("'infinity'::DATE", "DATE", "infinity", REFUSED),
    ("'-infinity'::TIMESTAMPTZ", "TIMESTAMP", "-infinity", REFUSED),
    ("'infinity'::TIMESTAMP_S", "TIMESTAMP_NTZ", "infinity", REFUSED),
    ("'infinity'::TIMESTAMP_NS", "TIMESTAMP_NTZ", "infinity", REFUSED),
]
DOCUMENT = (
    '{"a":[9007199254740993,-1,300,70000,null,true,false],"b":-1.5,"c":-12345678901234567890.123456789,'
    f'"d":1e+300,"e":"é\\"","f":"{"x" * 300}","g":[{",".join(["{}"] * 300)}],"h":1234567890.12}}'
)
SPARK = [
    (f"parse_json(r'{DOCUMENT}')", "STRING", DOCUMENT, SAME),
    ("CAST(DATE '2024-02-29' AS VARIANT)", "STRING", '"2024-02-29"', SAME),
    ("CAST(TIMESTAMP '1969-12-31 23:59:59.5' AS VARIANT)", "STRING", '"1969-12-31T23:59:59.5Z"', SAME),
    ("CAST(X'00FF' AS VARIANT)", "STRING", '"AP8="', SAME),
    ("CAST(CAST('NaN' AS FLOAT) AS VARIANT)", "STRING", '"NaN"', SAME),
    ("parse_json('null')", "STRING", "null", SAME),
    ("'a' COLLATE UTF8_LCASE", "STRING", "a", SAME),
    ("-128Y", "TINYINT", "-128", -128),
    ("INTERVAL '-106751991' DAY", "INTERVAL", "P-106751991D", timedelta(days=-106751991)),
    ("INTERVAL '1 00:00:03.5' DAY TO SECOND", "INTERVAL", "P1DT3.5S", timedelta(days=1, seconds=3.5)),
    ("make_interval(0, 1, 0, -2, 0, 0, 3.5)", "INTERVAL", "P1M-2DT3.5S", pa.MonthDayNano([1, -2, 3_500_000_000])),
    ("TIMESTAMP '1500-01-01'", "TIMESTAMP", "1500-01-01T00:00:00Z", datetime(1500, 1, 1, tzinfo=UTC)),
]
VALUES = {"duckdb": DUCKDB, "spark": SPARK}


def nested(engine, values):
    """Two rows, of which the second has nulls. Each value stands alone, and inside a struct, a map and a list."""
    deep = (
        "{{'s': MAP {{'k': [{0}, NULL]}}}}" if engine == "duckdb" else "named_struct('s', map('k', array({0}, NULL)))"
    )
    cells = [f"CASE WHEN i = 0 THEN {each} END" for each, *_ in values]
    return f"SELECT {', '.join([*cells, *map(deep.format, cells)])} FROM range(2) AS t(i) ORDER BY i"


def in_arrow(owner, query):
    done = owner.run(query, format="ARROW_STREAM")
    table = pa.concat_tables(pa.ipc.open_stream(chunk).read_all() for chunk in done.chunks())
    table.validate(full=True)
    return table


@pytest.mark.also_on_spark
def test_every_type_has_its_text_in_json_and_csv(owner, engine):
    values = VALUES[engine]
    texts = [text for _, _, text, _ in values]
    done = owner.run(nested(engine, values))
    types = [name for _, name, *_ in values]
    assert [column["type_text"] for column in done.manifest["schema"]["columns"]] == types + [
        f"STRUCT<s: MAP<STRING, ARRAY<{name}>>>" for name in types
    ]
    for row, wanted in zip(done.rows(), [texts, [None] * len(texts)], strict=True):
        assert row[: len(texts)] == wanted
        assert [json.loads(cell) for cell in row[len(texts) :]] == [{"s": {"k": [each, None]}} for each in wanted]
    [data] = owner.run(nested(engine, values), format="CSV").chunks()
    _, *lines = csv.reader(io.StringIO(data.decode()))
    assert [[cell.removeprefix("'") or None for cell in line] for line in lines] == done.rows()


@pytest.mark.also_on_spark
def test_every_type_has_its_value_in_arrow_or_is_refused(owner, engine):
    held = [each for each in VALUES[engine] if each[3] is not REFUSED]
    wanted = [text if value is SAME else value for _, _, text, value in held]
    columns = [column.to_pylist() for column in in_arrow(owner, nested(engine, held)).columns]
    assert columns[: len(held)] == [[each, None] for each in wanted]
    assert columns[len(held) :] == [[{"s": [("k", [each, None])]}, {"s": [("k", [None, None])]}] for each in wanted]
    for expression, *_ in (each for each in VALUES[engine] if each[3] is REFUSED):
        for shape in ("{}", "[{{'s': {}}}]"):
            owner.run("SELECT " + shape.format(expression), format="ARROW_STREAM").fails("BAD_REQUEST", "cast it to")


@pytest.mark.parametrize("engine", ["duckdb"])
def test_a_value_in_a_row_past_the_row_limit_fails_nothing(owner):
    for shape in ("[d]", "array_value(d, d)", "{'s': d}", "MAP {'k': d}", "[{'s': [d, d]}]"):
        query = f"SELECT {shape} FROM (VALUES (DATE '2024-02-29'), ('infinity')) AS t(d) ORDER BY d"
        [chunk] = owner.run(query, format="ARROW_STREAM", row_limit=1).chunks()
        assert pa.ipc.open_stream(chunk).read_all().to_pylist() == in_arrow(owner, query + " LIMIT 1").to_pylist()
        owner.run(query, format="ARROW_STREAM", row_limit=2).fails("BAD_REQUEST", "infinity")


def test_dates_before_christ_and_after_9999_are_numbered_as_iso_8601_does(owner):
    query = "SELECT DATE '0001-01-01' - 367, DATE '9999-12-31' + 1"
    assert owner.sql(query) == [["-0001-12-31", "+10000-01-01"]]
    days = [(day - date(1970, 1, 1)).days for day in (date.min, date.max)]
    assert [column[0].value for column in in_arrow(owner, query).columns] == [days[0] - 367, days[1] + 1]


@pytest.mark.parametrize("engine", ["duckdb"])
def test_values_that_become_text_keep_their_places_in_a_long_and_filtered_result(owner):
    bits = "(i % 256)::UTINYINT::BIT"
    query = (
        f"SELECT i, array_value({bits}, NULL), MAP {{{bits}: to_hours(i)}}, (i::UHUGEINT, [i::VARIANT]), l"
        " FROM (SELECT i, [n::BIGNUM FOR n IN range(i % 5)] AS l FROM range(9000) AS t(i)) WHERE len(l) <> 2 ORDER BY i"
    )
    assert [[json.loads(cell) for cell in row] for row in owner.sql(query)] == [
        [
            i,
            [f"{i % 256:08b}", None],
            {f"{i % 256:08b}": f"PT{i * 3600}S"},
            {"1": str(i), "2": [str(i)]},
            [str(n) for n in range(i % 5)],
        ]
        for i in range(9000)
        if i % 5 != 2
    ]


@pytest.mark.parametrize("format", ["JSON_ARRAY", "CSV", "ARROW_STREAM"])
@pytest.mark.also_on_spark
def test_what_no_result_can_hold_is_refused(owner, engine, format):
    refused = {
        "duckdb": [("[union_value(a := 1)]", "cast it to text")],
        "spark": [
            ("array(CAST(X'FF' AS STRING))", "not UTF-8"),
            (f"timestamp_micros({2**63 - 1})", "cast it to text"),
            ("make_interval(0, 0, 0, 0, 3000000)", "overflow"),
        ],
    }
    for expression, words in refused[engine]:
        status = owner.run(f"SELECT {expression}", format=format).answer["status"]
        assert (status["state"], words in status.get("error", {}).get("message", "")) == ("FAILED", True), status


@pytest.mark.parametrize("engine", ["spark"])
@pytest.mark.also_on_spark
def test_sparks_intervals_of_months(owner):
    assert owner.sql("SELECT INTERVAL '-1-2' YEAR TO MONTH, array(INTERVAL 1 MONTH)") == [["P-14M", '["P1M"]']]


@pytest.mark.also_on_spark
def test_a_parameter_is_the_same_value_on_each_engine_or_is_refused(owner):
    def run(*given):
        bound = [{"name": f"p{n}", "value": value, "type": kind} for n, (value, kind, *_) in enumerate(given)]
        return owner.run("SELECT " + ", ".join(f":{each['name']}" for each in bound), parameters=bound)

    taken = [
        ("0x7F", "TINYINT", "127"),
        ("1e38", "FLOAT", "1e+38"),
        ("5e-324", "DOUBLE", "5e-324"),
        ("-inf", "DOUBLE", "-Infinity"),
        ("NaN", "FLOAT", "NaN"),
        ("1e2", "DECIMAL(5,2)", "100.00"),
        ("0", "DECIMAL(2,2)", "0.00"),
        ("0000-01-01", "DATE", "0000-01-01"),
        ("2024-01-01T10:00+0200", "TIMESTAMP", "2024-01-01T08:00:00Z"),
        ("2024-01-01T00:00:00+00:00", "TIMESTAMP_NTZ", "2024-01-01T00:00:00"),
        ("1500-01-01T10", "TIMESTAMP", "1500-01-01T10:00:00Z"),
    ]
    assert run(*taken).rows() == [[text for *_, text in taken]]
    for value, kind in [
        ("0xFF", "TINYINT"),
        ("1e39", "FLOAT"),
        ("2024-01-01T00:00:00+02:00", "TIMESTAMP_NTZ"),
        ("1e400", "DOUBLE"),
        ("1e-400", "DOUBLE"),
        ("35" + "0" * 18, "DECIMAL(38,19)"),
        ("2024-01-01T00:00:00.0000001", "TIMESTAMP_NTZ"),
    ]:
        run((value, kind)).fails("BAD_REQUEST", f"is not of the type {kind}")
