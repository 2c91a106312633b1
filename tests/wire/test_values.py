"""Values cross the wire as they do from a real PostgreSQL, byte for byte."""

import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import psycopg
import psycopg2
import pytest
from harness.wire import refused, rows

EVERY = "SELECT * FROM sales.every ORDER BY id"


def bytes_of(settings, statement, form, *first):
    with psycopg.connect(**settings, autocommit=True) as connection:
        for each in first:
            connection.execute(each)
        result = connection.pgconn.exec_params(statement.encode(), [], result_format=form)
        assert result.error_message == b""
        columns = range(result.nfields)
        types = [(result.ftype(n), result.fsize(n)) for n in columns]
        return types, [[result.get_value(row, n) for n in columns] for row in range(result.ntuples)]


@pytest.mark.parametrize("form", [0, 1], ids=["text", "binary"])
@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "Asia/Kathmandu", "America/St_Johns"])
def test_each_type_has_the_bytes_that_postgresql_gives(alike, form, zone):
    _, values = alike(lambda settings: bytes_of(settings, EVERY, form, f"SET TIME ZONE '{zone}'"))
    assert (len(values), values[0][6]) == (4, [b"12.50", bytes.fromhex("0002 0000 0000 0002 000c 1388")][form])


@pytest.mark.parametrize("form", [0, 1], ids=["text", "binary"])
def test_far_and_odd_values_do_too(alike, form):
    items = [
        f"'{word}'::{kind}"
        for word in ("infinity", "-infinity")
        for kind in ("date", "timestamp", "timestamptz", "float8")
    ]
    items += [
        "'NaN'::float4",
        "'-0'::float8",
        "1e15::float8",
        "1e6::float4",
        "0.0001::float8",
        "'24:00:00'::time",
        "1::int2",
    ]
    items += [
        "'0001-01-01'::date - 400",
        "'0001-01-01'::timestamptz - INTERVAL '1 hour'",
        "'20000-01-01 01:02:03'::timestamptz",
    ]
    items += [
        f"INTERVAL '{span}'"
        for span in ("0 days", "14 months 3 days 00:00:01.5", "-1 months 1 days -25 hours", "-1 days 2 hours")
    ]
    items += [
        "ARRAY['2024-01-01 10:00'::timestamp]",
        "ARRAY[1.50::numeric(4,2), NULL]",
        "'\\x00ff5c'::bytea",
        "'{1,2}'::int[]",
    ]
    alike(lambda settings: bytes_of(settings, "SELECT " + ", ".join(items), form))


@pytest.mark.parametrize("form", [0, 1], ids=["text", "binary"])
def test_random_numerics_do_too(alike, form):
    chance, items = random.Random(25), []
    for _ in range(300):
        scale = chance.randrange(39)
        number = chance.randrange(10 ** chance.randrange(1, 30)) * 10 ** chance.randrange(9) * chance.choice([1, -1])
        items.append(f"'{Decimal(f'{number}e-{scale}'):f}'::numeric(38,{scale})")
    alike(lambda settings: bytes_of(settings, "SELECT " + ", ".join(items), form))


@pytest.mark.parametrize(
    "options", ["", "(FORMAT csv, HEADER)", "CSV DELIMITER ';' NULL 'x' QUOTE '|'", "(FORMAT binary)"]
)
def test_copy_gives_the_file_that_postgresql_gives(alike, options):
    def copied(settings):
        with psycopg.connect(**settings) as connection, connection.cursor() as cursor:
            with cursor.copy(f"COPY ({EVERY}) TO STDOUT {options}") as copy:
                blocks = [bytes(block) for block in copy]
            with cursor.copy(f"COPY sales.every (id) TO STDOUT {options}") as copy:
                return blocks, sorted(map(bytes, copy)), cursor.rowcount

    assert alike(copied)[2] == 4


VALUES = [
    True,
    -32768,
    2**31,
    -(2**63),
    10**30,
    0.1,
    float("inf"),
    Decimal("-0.0100"),
    Decimal("1E+5"),
    "it's \\ 🌍",
    "",
]
VALUES += [
    b"\0\xff\\",
    date(1, 1, 1),
    time(1, 2, 3, 4),
    datetime(2024, 2, 29, 1, 2, 3, 4),
    datetime(1969, 1, 1, tzinfo=UTC),
]
VALUES += [
    timedelta(-1, 5, 7),
    UUID(int=7),
    [1, None],
    [0.5],
    [date(2024, 1, 1)],
    [Decimal("1.5"), Decimal("100")],
    [b"\0"],
    None,
]


@pytest.mark.parametrize("marker", ["%t", "%b"])
def test_a_parameter_comes_back_as_it_was_sent(connect, owner, marker):
    assert list(rows(connect(owner), "SELECT " + ", ".join([marker] * len(VALUES)), *VALUES)[0]) == VALUES


def test_a_driver_that_writes_values_into_the_text_gets_them_back_too(twins):
    values = [
        b"\0\xff\\ab",
        "it's \\",
        0.1,
        float("-inf"),
        Decimal("1.23456"),
        [1, 2],
        date(2024, 1, 1),
        timedelta(1, 2),
    ]
    with psycopg2.connect(**twins.carbon) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT " + ", ".join(["%s"] * len(values)), values)
        first, second, third, *rest = cursor.fetchone()
    assert [bytes(first), second, float(third), *rest] == values


def test_a_parameter_without_a_type_takes_that_of_its_place(db):
    db.execute("CREATE TABLE sales.u (day DATE, id BIGINT, bytes BLOB, words TEXT[], note TEXT, local TIMESTAMP)")
    db.execute(
        "INSERT INTO sales.u VALUES (%s, %s, %s, %s, %s, %s)",
        ["2024-01-02 +05", "7", "\\x00ff", ["a,b"], "{a}", "2024-01-02 03:04:05+05"],
    )
    stored = date(2024, 1, 2), 7, b"\0\xff", ["a,b"], "{a}", datetime(2024, 1, 2, 3, 4, 5)
    assert rows(db, "FROM sales.u WHERE day > %s AND note = ANY(%s) AND note <> '$1'", "2024-01-01", ["{a}", "b"]) == [
        stored
    ]


def test_hex_digits_in_quotes_are_bytes_only_where_bytes_belong(db):
    db.execute("CREATE TABLE sales.u (bytes BLOB, note TEXT)")
    db.execute(r"INSERT INTO sales.u VALUES ('\x6162', '\x6162'), ('\x00ff', '\x00ff')")
    assert rows(db, r"SELECT *, CAST('\x0102' AS bytea) FROM sales.u WHERE bytes = '\x6162'") == [
        (b"ab", r"\x6162", b"\1\2")
    ]
    with refused("0A000", "::bytea"):
        db.execute(r"CREATE VIEW sales.v AS FROM sales.u WHERE bytes = '\x6162'")


@pytest.mark.parametrize(
    ("condition", "value", "found"),
    [
        ("money > %s", "12.496", [0]),
        ("money = %s", "12.504", []),
        ("money = '12.504' OR money IN ('0.001', '-999999999.99') OR words = '1.5'", None, [1]),
        ("money BETWEEN '12.501' AND '13.0' OR single = '1.1'", None, [0]),
        ("id + %s = 3", "1", [2]),
        ("money * %s = 5", "0.4", [0]),
        ("id = ANY(%s)", "{0,2}", [0, 2]),
        ("id <> ALL(%s)", "{}", [0, 1, 2, 3]),
        ("day - 739000 < %s", "0044-03-15 BC +00", [1]),
        (r"words || '_' LIKE '%%' || %s", r"\_", [0, 1, 2]),
        (r"(words NOT ILIKE 'z\o%%')AND'a_b' LIKE 'a!_b' ESCAPE '!'", None, [1, 2]),
        ("words ~ %s AND words !~ '^b'", "b.,", [2]),
        (r"bytes = ANY('{\\x6162}'::bytea[]) AND numeric '1.23456' > 1.2345", None, [0]),
    ],
)
def test_a_condition_as_a_tool_writes_it_finds_the_rows_that_postgresql_finds(alike, condition, value, found):
    def ids(settings):
        with psycopg.connect(**settings) as connection:
            return connection.execute(
                f"SELECT id FROM sales.every WHERE {condition} ORDER BY id", [value] * bool(value)
            ).fetchall()

    assert alike(ids) == [(number,) for number in found]


def test_what_an_engine_would_misread_is_refused(db):
    db.execute("CREATE TABLE sales.u (bytes BLOB, n numeric, f float, float INT)")
    for statement, value, sqlstate in [
        ("DELETE FROM sales.t WHERE id = %s", "0.5", "42000"),
        ("INSERT INTO sales.u (bytes) SELECT %s", r"\x4142", "0A000"),
        (r"INSERT INTO sales.u (bytes) SELECT '\x4142'", None, "0A000"),
        (r"SELECT E'\u00e9'", None, "0A000"),
        ("SELECT to_date('69', 'YY')", None, "0A000"),
    ]:
        with refused(sqlstate):
            db.execute(statement, [value] * bool(value))
    db.execute(r"INSERT INTO sales.u SELECT '\x4142'::bytea, 1.23456, 16777217, id FROM sales.t")
    assert rows(db, "FROM sales.u") == [(b"AB", Decimal("1.23456"), 16777217, 1)]


def test_times_are_read_and_written_by_postgresqls_formats(alike, db):
    statement = """SELECT TO_DATE('1982-01-31', 'YYYY-MM-DD'),
        to_timestamp('2024-07-01 13:02:03.000004', 'YYYY-MM-DD HH24:MI:SS.US'),
        to_char(local, 'Dy DD Mon YY, HH12:MI:SS.MS AM "day" DDD % FMMonth'), to_timestamp(0)
        FROM sales.every ORDER BY id"""
    assert alike(lambda settings: bytes_of(settings, statement, 0, "SET TIME ZONE 'Europe/Berlin'"))[1][0][
        2
    ].startswith(b"Thu 29 Feb 24")
    with refused("0A000", "strftime"):
        db.execute("SELECT to_char(now(), 'YYYY-Q')")


def test_a_cast_to_float_or_numeric_keeps_what_postgresql_keeps(db):
    assert rows(db, "SELECT CAST(16777217 AS float), 1.23456::numeric, 1.23456::numeric(3,2)") == [
        (16777217.0, Decimal("1.23456"), Decimal("1.23"))
    ]


def test_what_postgresql_has_no_type_for_is_json_or_text(db):
    statement = "SELECT {'a': 1, 'b': [2]}, MAP {'k': 1.5}, [[1]], '{\"a\": 1}'::JSON"
    statement += ", '2024-01-01 00:00:00.123456789'::TIMESTAMP_NS"
    assert rows(db, statement) == [
        ({"a": "1", "b": ["2"]}, {"k": "1.5"}, [["1"]], {"a": 1}, "2024-01-01T00:00:00.123456789")
    ]
    assert rows(db, "SELECT 18446744073709551615::UBIGINT, (-170141183460469231731687303715884105727)::HUGEINT") == [
        (2**64 - 1, 1 - 2**127)
    ]


def test_a_value_that_would_be_changed_is_refused(db):
    with refused("22000", "NUL"):
        db.execute("SELECT 'a' || chr(0) || 'b' AS cut")
    with refused("22003", "38 digits"):
        db.execute("SELECT %s", [Decimal("1e39")])
    assert rows(db, "SELECT encode('a' || chr(0)), %s", Decimal("1e37")) == [(b"a\0", 10**37)]


def test_the_catalog_names_the_types_that_results_have(db):
    types = (
        "TIMESTAMP_NS",
        "VARIANT",
        "STRUCT(a INT)",
        "STRUCT(a INT)[]",
        "INT[][]",
        "MAP(TEXT, INT)",
        "UUID[]",
        "DECIMAL(5,1)[]",
    )
    columns = ", ".join(f"c{n} {kind}" for n, kind in enumerate(types))
    db.execute(f"CREATE TABLE sales.odd ({columns}) WITH ('format-version' = 3)")
    result = db.execute("FROM sales.odd").pgresult
    listed = rows(
        db, "SELECT atttypid, atttypmod FROM pg_attribute WHERE attrelid = 'sales.odd'::regclass ORDER BY attnum"
    )
    assert listed == [(result.ftype(n), result.fmod(n)) for n in range(len(types))]
