"""Every type under every transform: each engine finds the rows that another wrote, whatever it skips."""

import math
import uuid
from datetime import datetime

import pyarrow as pa
import pytest
from harness.api import ok
from harness.lake import DATA, live_files, long_unless, modes, tuples
from harness.payloads import updates
from pyiceberg import types
from pyiceberg.conversions import from_bytes, to_bytes
from pyiceberg.expressions import EqualTo

LONG = "the same sixteen bytes, and then "
MOMENTS = ["1950-06-01 12:00:00", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00", "2024-02-29 23:00:00.000001"]
NANOSECONDS = ["1950-06-01 12:00:00", "1969-12-31 23:59:59.999999999", "2024-01-01 00:00:00", "2024-01-01 00:00:01"]
FLOATS = ["-inf", "-2.5", "-0.0", "0.0", "0.375", "inf", "nan"]
BY_TIME = ["c", "year(c)", "month(c)", "day(c)", "hour(c)", "bucket(16, c)"]
BY_WIDTH = ["c", "truncate(3, c)", "bucket(16, c)"]

# A type, values at its edges, and what it can be partitioned by.
TYPES = {
    "BOOLEAN": (["false", "true"], ["c"]),
    "INT": (["-2147483646", "-4", "-1", "0", "3", "2147483647"], BY_WIDTH),
    "BIGINT": (["-9223372036854775806", "-1", "0", "4294967296", "9223372036854775807"], BY_WIDTH),
    "FLOAT": (FLOATS, ["c"]),
    "DOUBLE": (FLOATS, ["c"]),
    "DECIMAL(4, 2)": (["-99.99", "-1.28", "-0.01", "0", "1.28", "99.99"], BY_WIDTH),
    "DECIMAL(18, 3)": (["-" + "9" * 15, "-0.129", "0", "32.768", "9" * 15], BY_WIDTH),
    "DECIMAL(38, 10)": (["-" + "9" * 17, "-0.0000000001", "0", "0.0000000255", "9" * 17], BY_WIDTH),
    "DATE": (["0001-01-01", "1969-12-31", "1970-01-01", "2024-02-29", "9999-12-31"], [*BY_TIME[:4], BY_TIME[5]]),
    "TIME": (["00:00:00", "12:00:00.5", "23:59:59.999999"], ["c", "bucket(16, c)"]),
    "TIMESTAMP": (MOMENTS, BY_TIME),
    "TIMESTAMPTZ": ([moment + "+05:45" for moment in MOMENTS], BY_TIME),
    "TIMESTAMP_NS": (NANOSECONDS, BY_TIME[1:]),
    "VARCHAR": (
        [
            "",
            "NULL",
            "a/b=c %2F+?#",
            "Universidad de Ávila",
            "日本語のとても長い名前がここに続いています",
            LONG + "a",
            LONG + "b",
            "😀" * 17,
            "\U0010ffff" * 17,
        ],
        [*BY_WIDTH, "truncate(40, c)"],
    ),
    "BLOB": (["", r"\x00", r"\x7F\x80", r"\xFF" * 17, "a" * 15 + r"\xFF\xFF"], BY_WIDTH),
    "UUID": ([f"{first}{n:031x}" for n, first in enumerate("0178ef")], ["c", "bucket(16, c)"]),
}
CASES = [(kind, by) for kind, (_, transforms) in TYPES.items() for by in transforms]
# Each is much like another type.
KINDRED = "BIGINT", "FLOAT", "DECIMAL(18, 3)", "TIMESTAMPTZ"
BEYOND_PYICEBERG = ("FLOAT", "c"), ("DOUBLE", "c"), ("UUID", "c"), ("TIME", "bucket(16, c)"), ("BLOB", "truncate(3, c)")


def literals(kind):
    return [f"'{text}'::{kind}" for text in TYPES[kind][0]]


def source(kind):
    rows = ", ".join(f"({n}, {value})" for n, value in enumerate([*literals(kind), "NULL"]))
    return f"(VALUES {rows}) AS v(id, c)"


def create(lake, kind, by):
    version = 3 if kind == "TIMESTAMP_NS" else 2
    lake.sql(f"CREATE TABLE t (id INT, c {kind}) PARTITIONED BY ({by}) WITH ('format-version' = {version})")


def as_stored(column, kind):
    """An Arrow column's values as Iceberg's transforms and bounds take them."""
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.int32() if column.type == pa.date32() else pa.int64())
    return [uuid.UUID(str(value)) if kind == "UUID" and value else value for value in column.to_pylist()]


def assert_door_finds_each(lake, kind):
    tests = [f"c {operator} {value}" for value in literals(kind) for operator in ("=", "<", ">=")]
    first, *_, last = literals(kind)
    others = [f"c <> {first}", f"c > {first}", f"c <= {last}", f"c IN ({first}, {last})", f"c NOT IN ({first}, {last})"]
    lake.assert_filters(*tests, *others, "c IS NULL", "c IS NOT NULL", like=source(kind))


def is_ordered(value):
    return value is not None and not (isinstance(value, float) and math.isnan(value))


def assert_described(lake, table, kind):
    """Each file's partition, counts and bounds are true of the rows in it."""
    column, [field] = table.schema().find_field("c"), table.spec().fields
    by = table.schema().find_field(field.source_id)
    transform, result = field.transform.transform(by.field_type), field.transform.result_type(by.field_type)

    def encoded(value):
        return None if value is None else to_bytes(result, value)

    for file in live_files(table, DATA):
        values = as_stored(lake.parquet(file).read()["c"], kind)
        if by == column:
            assert {encoded(transform(value)) for value in values} == {encoded(file.partition[0])}
        counts = file.record_count, file.value_counts[column.field_id], file.null_value_counts[column.field_id]
        assert counts == (len(values), len(values), values.count(None))
        ordered = [value.bytes if kind == "UUID" else value for value in filter(is_ordered, values)]
        if (lower := (file.lower_bounds or {}).get(column.field_id)) is not None:
            assert from_bytes(column.field_type, lower) <= min(ordered)
        if (upper := (file.upper_bounds or {}).get(column.field_id)) is not None:
            assert from_bytes(column.field_type, upper) >= max(ordered)


@pytest.mark.parametrize(
    ("kind", "by"),
    long_unless(lambda kind, _: kind not in KINDRED, [*CASES, *((kind, "bucket(2, id)") for kind in TYPES)]),
)
def test_what_the_door_writes_is_found_by_value_in_every_engine(lake, kind, by):
    create(lake, kind, by)
    lake.sql(f"INSERT INTO t FROM {source(kind)}")
    assert lake.sql("FROM t ORDER BY id") == lake.sql(f"FROM {source(kind)}")
    assert_door_finds_each(lake, kind)
    table, given = lake.table(), as_stored(lake.arrow(f"FROM {source(kind)}")["c"], kind)
    assert repr(as_stored(table.scan().to_arrow().sort_by("id")["c"], kind)) == repr(given)
    assert_described(lake, table, kind)
    if kind == "TIMESTAMP_NS" or (kind, by) == ("UUID", "c"):  # PyIceberg cannot look these up
        return
    planned = lake.planning_catalog.load_table(lake.name())
    for value, (_, path) in zip(given, lake.rows("SELECT id, _file FROM t"), strict=True):
        for reader in (table, planned) if is_ordered(value) and value not in (math.inf, -math.inf) else ():
            assert path in [task.file.file_path for task in reader.scan(EqualTo("c", value)).plan_files()], value


@pytest.mark.parametrize(
    ("kind", "by"),
    long_unless(
        lambda kind, by: kind not in KINDRED and by.startswith(("bucket", "day")),
        [case for case in CASES if case[0] != "TIMESTAMP_NS" and case not in BEYOND_PYICEBERG],
    ),
)
def test_what_pyiceberg_writes_is_found_and_deleted_by_value(lake, kind, by):
    create(lake, kind, by)
    table, given = lake.table(), lake.arrow(f"FROM {source(kind)}")
    if kind == "UUID":
        given = given.set_column(1, "c", pa.array([v and v.bytes for v in as_stored(given["c"], kind)], pa.binary(16)))
    table.append(pa.Table.from_pylist(given.to_pylist(), table.schema().as_arrow()))
    assert_door_finds_each(lake, kind)
    assert lake.changes(f"DELETE FROM t WHERE c = {literals(kind)[0]}") == 1
    lake.assert_holds([(id,) for id in range(1, len(given))], columns=("id",))


@pytest.mark.parametrize("writer", ["door", "pyiceberg"])
@pytest.mark.parametrize("kind", ["FLOAT", "DOUBLE"])
def test_nan_and_negative_zero_are_filtered_as_the_select_list_says(lake, kind, writer):
    lake.sql(f"CREATE TABLE t (id INT, c {kind})")
    for n, values in enumerate([("2.5", "nan"), ("-0.0",) * 40, ("0.0", "-0.0") * 20, ("-nan",) * 40]):
        rows = [(100 * n + at, value) for at, value in enumerate(values)]
        if writer == "door":
            lake.sql("INSERT INTO t VALUES " + ", ".join(map(str, rows)))
        else:
            lake.append(*((id, float(value)) for id, value in rows))
    assert lake.sql("SELECT c FROM t WHERE id IN (100, 200, 201) ORDER BY id") == lake.sql(
        f"SELECT unnest(['-0.0', '0.0', '-0.0'])::{kind}"
    )
    assert lake.ids("WHERE c <> 2.5 AND id < 100") == [1]
    operators = "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"
    tests = [
        f"c {operator} '{value}'::{kind}" for operator in operators for value in ("2.5", "0.0", "-0.0", "9", "nan")
    ]
    lake.assert_filters(*tests, "isnan(c)", "c IN (0, 7)", "c NOT IN (0, 2.5)", "c BETWEEN 3 AND 'nan'")
    assert lake.sql("SELECT c FROM t ORDER BY c DESC LIMIT 1") == lake.sql("SELECT max(c) FROM t") == [["NaN"]]
    assert lake.sql(f"SELECT count(*) FROM t JOIN (VALUES ('nan'::{kind}), (0)) v(c) USING (c)") == [["121"]]


def test_text_that_a_bound_cuts_inside_a_letter_is_filtered_and_joined(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, 'Universidad de Ávila' AS v")
    lake.assert_filters("v = 'Universidad de Ávila'", "v LIKE 'Universidad de Áv%'", "v > 'Universidad de Á'")
    assert lake.rows("SELECT a.id FROM t a JOIN t b USING (v)") == [(1,)]
    assert tuples(lake.table().scan("v = 'Universidad de Ávila'").to_arrow()) == [(1, "Universidad de Ávila")]


@pytest.mark.parametrize(
    ("text", "upper"),
    [("a" * 15 + "\ud7ffz", "a" * 15 + "\ue000"), ("a" + "\U0010ffff" * 16, "b"), ("\U0010ffff" * 17, None)],
    ids=["surrogate", "carry", "none"],
)
def test_a_cut_upper_bound_is_text_above_the_value(lake, text, upper):
    lake.sql(f"CREATE TABLE t AS SELECT '{text}' AS v")
    [file] = live_files(lake.table())
    assert (file.upper_bounds or {}).get(1) == (upper and upper.encode())


@pytest.mark.parametrize("mode", ["merge-on-read", "copy-on-write"])
def test_the_types_of_format_3_survive_a_change_to_their_row(lake, mode):
    row = (
        "'1969-12-31 23:59:59.999999999'::TIMESTAMP_NS AS n, '2024-01-01 00:00:00.000000001+02'::TIMESTAMPTZ_NS AS z, "
        "{'a': [1, NULL], 'b': 'é'}::VARIANT AS v, 'POINT(1 2)'::GEOMETRY AS g"
    )
    lake.sql(f"CREATE TABLE t PARTITIONED BY (n, hour(z)) {modes(mode, 3)} AS SELECT id, {row} FROM range(2) r(id)")
    [schema] = lake.owner.metadata(lake.name())["schemas"]
    schema["fields"].append({"id": 99, "name": "nothing", "type": "unknown", "required": False})
    wider = updates({"action": "add-schema", "schema": schema}, {"action": "set-current-schema", "schema-id": -1})
    ok(lake.owner.commit(lake.name(), wider))
    lake.sql("INSERT INTO t (id) VALUES (2)", "UPDATE t SET id = -1 WHERE id = 1")
    assert lake.sql("SELECT * EXCLUDE (id) FROM t WHERE id < 2") == lake.sql(f"SELECT {row}, NULL") * 2
    lake.assert_filters(
        *(f"{column} IS {test}" for column in ("n", "z", "v", "g", "nothing") for test in ("NULL", "NOT NULL")),
        "n = '1969-12-31 23:59:59.999999999'",
        "z = '2023-12-31 22:00:00.000000001Z'",
        "z > '2023-12-31 22:00:00Z'",
        "v.b::VARCHAR = 'é'",
    )


def test_a_variant_keeps_each_kind_of_value_whatever_its_neighbours_are(lake):
    values = "1", f"{2**53 + 1}", "1.50", "0.1::DOUBLE", "'a'", "NULL", "DATE '1950-01-01'", "[1, NULL]", "{'a': 1}"
    values += "{'a': 'x', 'b': NULL}", "{'A': 2}", "'[]'::JSON", "'{}'::JSON", "true", "{'a': 1.5}", "{'a': 2}"
    rows = ", ".join(f"({n}, ({value})::VARIANT)" for n, value in enumerate(values))
    lake.sql("CREATE TABLE t (id INT, v VARIANT) WITH ('format-version' = 3)")
    lake.sql(f"INSERT INTO t VALUES {rows}", "INSERT INTO t SELECT id + 100, v FROM t WHERE id >= 8 AND id < 11")
    expected = lake.sql(f"SELECT v FROM (VALUES {rows}) r(id, v)")
    assert lake.sql("SELECT v FROM t ORDER BY id") == expected + expected[8:11]


def test_bounds_hold_over_many_row_groups(lake):
    lake.sql(
        "CREATE TABLE t WITH ('write.parquet.row-group-size-bytes' = 10000) AS "
        "SELECT i AS id, ((i - 3000) * 257)::DECIMAL(38, 0) AS c FROM range(9000) r(i)"
    )
    [file] = live_files(lake.table())
    assert lake.parquet(file).num_row_groups > 1
    bounds = [from_bytes(types.DecimalType(38, 0), each[2]) for each in (file.lower_bounds, file.upper_bounds)]
    assert bounds == [-3000 * 257, 5999 * 257]
    assert lake.ids(f"WHERE c IN ({-3000 * 257}, 0, {5999 * 257})") == [0, 3000, 8999]


@pytest.mark.parametrize(
    ("by", "misfit"),
    [("id", "NULL, {'f': 'abcd'}, NULL"), ("c", "'ab', NULL, NULL"), ("bucket(4, c)", "NULL, NULL, ['']")],
)
def test_a_fixed_stays_a_fixed_at_any_depth(lake, by, misfit):
    fixed = types.FixedType(3)
    lake.create(
        types.NestedField(1, "id", types.IntegerType()),
        types.NestedField(2, "c", fixed),
        types.NestedField(3, "s", types.StructType(types.NestedField(5, "f", fixed, required=True))),
        types.NestedField(4, "l", types.ListType(6, fixed, False)),
    )
    lake.sql(f"ALTER TABLE t SET PARTITIONED BY ({by})")
    lake.sql(r"INSERT INTO t VALUES (1, '\x00\xFFa', {'f': 'abc'}, ['def', NULL]), (2, NULL, NULL, NULL)")
    lake.sql(r"UPDATE t SET id = 3 WHERE c = '\x00\xFFa'")
    refusal = ("BAD_REQUEST", "fixed[3]") if by == "c" else ("EXECUTION_FAILED", "3 bytes")
    lake.run(f"INSERT INTO t VALUES (4, {misfit})").fails(*refusal)
    lake.assert_holds([(2, None, None, None), (3, b"\0\xffa", {"f": b"abc"}, [b"def", None])])


@pytest.mark.parametrize(
    ("value", "kind", "stored"),
    [
        ("255::UTINYINT", "int", 255),
        ("4294967295::UINTEGER", "long", 2**32 - 1),
        (f"{2**64 - 1}::UBIGINT", "decimal(20, 0)", 2**64 - 1),
        (f"{10**38 - 1}::HUGEINT", "decimal(38, 0)", 10**38 - 1),
        ("'1969-12-31 23:59:59'::TIMESTAMP_S", "timestamp", datetime(1969, 12, 31, 23, 59, 59)),
        ("'1969-12-31 23:59:59.5'::TIMESTAMP_MS", "timestamp", datetime(1969, 12, 31, 23, 59, 59, 500000)),
        ("'b'::ENUM('a', 'b')", "string", "b"),
        ("'[1]'::JSON", "string", "[1]"),
        ("[1, 2]::SMALLINT[2]", "list<int>", [1, 2]),
        ("NULL", "int", None),
    ],
)
def test_a_type_that_iceberg_lacks_is_stored_in_one_that_holds_its_values(lake, value, kind, stored):
    lake.sql(f"CREATE TABLE t AS SELECT 1 AS id, {value} AS c")
    assert str(lake.table().schema().find_type("c")) == kind
    lake.assert_holds([(1, stored)])


@pytest.mark.parametrize(
    "value",
    [
        f"'{10**38}'::HUGEINT",
        "'24:00:00'::TIME",
        "INTERVAL 1 DAY",
        "'12:00:00+02'::TIMETZ",
        "'2024-01-01 00:00:00.000000001'::TIMESTAMP_NS",
        "1::VARIANT",
    ],
)
def test_a_value_that_format_2_cannot_hold_makes_no_table(lake, value):
    refused = lake.run(f"CREATE TABLE t AS SELECT {value} AS c").answer["status"]
    assert refused.get("error", {}).get("error_code") in ("BAD_REQUEST", "EXECUTION_FAILED"), refused
    assert lake.owner.names_in(lake.space) == []


def test_an_infinite_time_is_stored_as_the_farthest_one_and_comes_back(lake):
    lake.sql("CREATE TABLE t AS SELECT 'infinity'::DATE AS d, '-infinity'::TIMESTAMP AS ts")
    assert lake.rows("SELECT d = 'infinity', ts = '-infinity' FROM t WHERE d > '9999-12-31'") == [(True, True)]
    stored = lake.table().scan().to_arrow()
    assert (stored["d"][0].value, stored["ts"][0].value) == (2**31 - 1, 1 - 2**63)


@pytest.mark.parametrize(
    "name", ["a key", "a.b", "1st", "größe", 'say "x"', "filename", "file_row_number", "rowid", "_file", "_pos"]
)
def test_a_column_of_any_name_partitions_and_changes(lake, name):
    column = '"' + name.replace('"', '""') + '"'
    lake.sql(
        f"CREATE TABLE t (id INT, {column} VARCHAR) PARTITIONED BY ({column}, bucket(2, {column}))",
        "INSERT INTO t VALUES (1, 'x'), (2, 'x'), (3, 'y')",
        f"UPDATE t SET {column} = 'z' WHERE id = 1",
        f"DELETE FROM t WHERE {column} = 'y'",
    )
    lake.assert_holds([(1, "z"), (2, "x")])


def test_sql_has_the_transforms_of_the_specification(lake):
    values = "34", "'iceberg'", "DATE '2017-11-16'", "'f79c3e09-677c-4bbd-a479-3f349cb785e7'::UUID", "NULL::INT"
    buckets = ", ".join(f"iceberg_bucket(2147483647, {value})" for value in values)
    assert lake.rows(f"SELECT {buckets}") == [(2017239379, 1210000089, 2**31 - 653330422, 1488055340, None)]
    truncated = "iceberg_truncate(10, -1), iceberg_truncate(2, 'ábc'), iceberg_truncate(50, 10.65)"
    assert lake.sql(f"SELECT {truncated}") == [["-10", "áb", "10.50"]]
    lake.run("SELECT iceberg_bucket(0, 34)").fails("BAD_REQUEST", "at least 1")
    lake.run("SELECT iceberg_bucket(2, 1.5::DOUBLE)").fails("BAD_REQUEST", "DOUBLE")


@pytest.mark.parametrize("year", [2020, 1950])
def test_the_last_nanosecond_of_a_year_is_in_that_year(lake, year):
    last = f"'{year}-12-31 23:59:59.999999999'::TIMESTAMP_NS"
    lake.sql(f"CREATE TABLE t WITH ('format-version' = 3) AS SELECT 1 AS id, {last} AS x")
    day, time = f"{year}-12-31", "23:59:59.999999"
    parts = "year(x), x::DATE, x::TIME, x::TIMESTAMP, x::TIMESTAMPTZ"
    assert lake.sql(f"SELECT {parts} FROM t") == [[str(year), day, time, f"{day}T{time}", f"{day}T{time}Z"]]
    lake.assert_filters(
        f"year(x) = {year}", f"x::DATE = '{day}'", f"x::TIMESTAMP = '{day} {time}'", f"x::DATE > '{day}'"
    )
