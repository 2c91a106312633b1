"""The embedded engine reads what other engines leave in a table, as Iceberg's specification says."""

import itertools
import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest
from harness.api import ok
from harness.lake import DATA, POSITIONS, Lake, live_files, long_unless
from harness.payloads import updates
from pyiceberg import types

FORMAT_3 = "WITH ('format-version' = 3)"


@pytest.fixture
def lake(server):
    return Lake(server)


def add_files(lake, rows, **options):
    """A file without field ids, which PyIceberg adds under a name mapping."""
    lake.table().add_files([lake.put(rows, **options)[0]])


def evolve(lake):
    return lake.table().update_schema()


# Columns


@pytest.mark.parametrize("compliant", [True, False], ids=["element", "item"])
def test_a_file_without_ids_is_read_by_the_name_mapping_at_every_depth(lake, compliant):
    point = pa.struct({"x": pa.int32(), "y": pa.string()})
    schema = pa.schema({"m": pa.map_(pa.string(), point), "l": pa.list_(point), "s": point, "id": pa.int32()})
    first = {"x": 1, "y": "a"}
    lake.sql(
        "CREATE TABLE t (id INT, s STRUCT(y VARCHAR, x INT), l STRUCT(y VARCHAR, x INT)[], "
        "m MAP(VARCHAR, STRUCT(y VARCHAR, x INT)), absent INT)"
    )
    rows = pa.table([[[("k", first)], None], [[first, None], []], [first, None], [1, 2]], schema=schema)
    if compliant:
        add_files(lake, rows)
    else:
        mapping = lake.table().schema().name_mapping.model_dump_json()
        lake.sql(f"ALTER TABLE t SET ('schema.name-mapping.default' = '{mapping}')")
        lake.commit(lake.file(rows, use_compliant_nested_type=False))
    assert lake.rows() == [(1, first, [first, None], [("k", first)], None), (2, None, [], None, None)]
    lake.assert_filters("s.x = 1", "s.y IS NULL", "l[1].y = 'a'", "m['k'].x = 1", "absent IS NULL")
    lake.sql("ALTER TABLE t RENAME COLUMN s.x TO z", "ALTER TABLE t RENAME COLUMN l TO points")
    lake.sql("UPDATE t SET absent = s.z + points[1].x WHERE id = 1")
    assert lake.rows("SELECT id, s.z, absent FROM t") == [(1, 1, 2), (2, None, None)]


def test_a_name_mapping_has_aliases_and_leaves_other_columns_out(lake):
    mapping = [{"field-id": 1, "names": ["id", "key"]}, {"field-id": 2, "names": []}, {"names": ["extra"]}]
    lake.sql("CREATE TABLE t (id INT, v VARCHAR)")
    unmapped = lake.file(pa.table({"extra": ["e"], "v": ["not mapped"], "key": pa.array([1], pa.int32())}))
    lake.commit(unmapped, lake.file(pa.table({"id": pa.array([2], pa.int32())})))
    lake.run("FROM t").fails("EXECUTION_FAILED", "schema.name-mapping.default")
    lake.sql(f"ALTER TABLE t SET ('schema.name-mapping.default' = '{json.dumps(mapping)}')")
    assert lake.rows() == [(1, None), (2, None)]


def test_a_mapped_column_that_is_dropped_and_added_again_is_empty(lake):
    lake.sql("CREATE TABLE t (id BIGINT, v VARCHAR)")
    add_files(lake, pa.table({"id": [1], "v": ["old"]}))
    lake.sql("ALTER TABLE t DROP COLUMN v", "ALTER TABLE t ADD COLUMN v VARCHAR")
    assert lake.rows() == [(1, None)]


def test_files_can_be_added_with_the_columns_that_the_door_has_added_and_renamed(lake):
    lake.sql("CREATE TABLE t (id BIGINT, v VARCHAR)")
    add_files(lake, pa.table({"id": [1], "v": ["a"]}))
    lake.sql("ALTER TABLE t RENAME COLUMN v TO w", "ALTER TABLE t ADD COLUMN n BIGINT")
    add_files(lake, pa.table({"id": [2], "w": ["b"], "n": [7]}))
    lake.assert_holds([(1, "a", None), (2, "b", 7)])


@pytest.mark.parametrize(
    ("kind", "stored", "options"),
    [
        ("INT", pa.array([-128, 127], pa.int8()), {}),
        ("BIGINT", pa.array([1, 2**32 - 1], pa.uint32()), {}),
        ("DECIMAL(9, 2)", pa.array([Decimal("-1.28"), Decimal("2.55")], pa.decimal128(9, 2)), {}),
        ("TIMESTAMP", pa.array([-1, 1], pa.timestamp("ms")), {}),
        ("TIMESTAMP", pa.array([-1, 1], pa.timestamp("us")), {"use_deprecated_int96_timestamps": True}),
        ("TIMESTAMPTZ", pa.array([-1, 1], pa.timestamp("us", "UTC")), {"use_deprecated_int96_timestamps": True}),
        ("VARCHAR", pa.array([b"a", "é".encode()]), {}),
        ("TIME", pa.array([1, 2], pa.time32("ms")), {}),
        ("TIMESTAMPTZ", pa.array([-1, 1], pa.timestamp("us")), {}),
        ("TIMESTAMP", pa.array([-1000, 1000], pa.timestamp("ns")), {}),
        ("VARCHAR", pa.array(["a", "b"]), {"use_dictionary": False, "column_encoding": {"c": "DELTA_BYTE_ARRAY"}}),
        ("BOOLEAN", pa.array([False, True]), {"data_page_version": "2.0", "compression": "gzip"}),
    ],
    ids=lambda each: str(getattr(each, "type", each)),
)
def test_a_column_is_read_in_each_form_that_older_writers_gave_it(lake, kind, stored, options):
    lake.sql(f"CREATE TABLE t (id INT, c {kind})")
    schema = lake.table().schema().as_arrow()
    rows = pa.table([[0, 1], stored], schema=schema.set(1, schema.field(1).with_type(stored.type)))
    lake.commit(lake.file(rows, **options))
    assert lake.rows() == list(enumerate(stored.cast(schema.field(1).type).to_pylist()))
    [[first], [second]] = lake.sql("SELECT c::VARCHAR FROM t ORDER BY id")
    lake.assert_filters(f"c = '{first}'", f"c > '{first}'", f"c < '{second}'", f"c >= '{second}'")


def test_a_uuid_is_read_from_plain_bytes_and_any_type_from_a_column_of_nulls(lake):
    lake.sql("CREATE TABLE t (id INT, u UUID, n DATE)")
    id, u, n = lake.table().schema().as_arrow()
    schema = pa.schema([id, u.with_type(pa.binary(16)), n.with_type(pa.null())])
    lake.commit(lake.file(pa.table([[1, 2], [b"\1" * 16, b"\xf1" * 16], [None, None]], schema=schema)))
    low, high = (str(UUID(pair * 16)) for pair in ("01", "f1"))
    assert lake.rows() == [(1, low, None), (2, high, None)]
    lake.assert_filters(f"u = '{high}'", f"u > '{low}'", f"u < '{high}'", "n IS NULL", "n > '2024-01-01'")


@pytest.mark.parametrize(
    ("kind", "stored"),
    [
        ("INT", pa.array([1.5])),
        ("INT", pa.array([2**40])),
        ("DECIMAL(9, 1)", pa.array([Decimal("1.25")])),
        ("DATE", pa.array([1], pa.timestamp("us"))),
        ("VARCHAR", pa.array([b"\xff"])),
        ("BLOB", pa.array([r"\x41"])),
        ("TIME", pa.array([1], pa.timestamp("us"))),
        ("INT[]", pa.array(["[1]"])),
    ],
    ids=lambda each: str(getattr(each, "type", each)),
)
def test_a_stored_value_that_its_column_cannot_hold_is_an_error(lake, kind, stored):
    lake.sql(f"CREATE TABLE t (c {kind})")
    [column] = lake.table().schema().as_arrow()
    lake.commit(file := lake.file(pa.table([stored], schema=pa.schema([column.with_type(stored.type)]))))
    answer = lake.run("FROM t").answer
    assert file.file_path in answer["status"].get("error", {}).get("message", ""), answer.get("result")


@pytest.mark.parametrize(
    ("kind", "stored", "value"),
    [
        ("VARCHAR", "a/b", "a/b"),
        ("VARCHAR", None, None),
        ("BOOLEAN", True, True),
        ("BIGINT", -(2**40), -(2**40)),
        ("FLOAT", 2.5, 2.5),
        ("DECIMAL(4, 2)", Decimal("-1.28"), Decimal("-1.28")),
        ("DECIMAL(30, 2)", Decimal("-1.28"), Decimal("-1.28")),
        ("DATE", -1, date(1969, 12, 31)),
        ("TIME", 1, time(0, 0, 0, 1)),
        ("TIMESTAMPTZ", -1, datetime(1969, 12, 31, 23, 59, 59, 999999, UTC)),
        ("BLOB", b"\0\xff", b"\0\xff"),
    ],
)
def test_a_partitions_column_that_a_file_lacks_has_the_partitions_value(lake, kind, stored, value):
    lake.sql(f"CREATE TABLE t (id INT, p {kind}) PARTITIONED BY (p)")
    lake.commit(lake.file({"id": [1, 2]}, partition=[stored]))
    lake.sql("ALTER TABLE t RESET PARTITIONED BY")
    assert lake.rows() == [(1, value), (2, value)]
    assert lake.rows("SELECT count(p) FROM t") == [(0 if value is None else 2,)]
    lake.assert_filters("p IS NULL", "p IS NOT NULL", "p = (SELECT max(p) FROM t)")
    lake.sql("UPDATE t SET id = 3 WHERE id = 2")
    assert lake.rows() == [(1, value), (3, value)]


def test_a_nested_field_partitions_and_fills_a_file_that_lacks_it(lake):
    lake.sql("CREATE TABLE t (id INT, s STRUCT(p INT, q INT)) PARTITIONED BY (s.p) SORTED BY (s.q)")
    lake.sql("INSERT INTO t VALUES (1, {'p': 1, 'q': 1}), (2, NULL), (3, {'p': NULL, 'q': 3})")
    without_p = pa.table({"id": [4], "s": [{"q": 4}]}, lake.table().schema().select("id", "s.q").as_arrow())
    lake.commit(lake.file(without_p, partition=[7]))
    assert lake.rows("SELECT id, s.p FROM t") == [(1, 1), (2, None), (3, None), (4, 7)]
    lake.assert_filters("s.p = 1", "s.p = 7", "s.p IS NULL", "s IS NULL", "s.q > 2")


@pytest.mark.parametrize("name", ["p=9/id=9/x", "a%2Fb c+d", "[a]*", "größe"])
def test_a_files_path_says_nothing_about_its_rows(lake, name):
    lake.sql("CREATE TABLE t (id INT, p INT)")
    lake.commit(file := lake.file({"id": [1, 2]}, name=name))
    lake.sql("DELETE FROM t WHERE id = 2")
    assert lake.rows("SELECT *, _file FROM t") == [(1, None, file.file_path)]


@pytest.mark.parametrize(
    ("kind", "first", "later"),
    [
        ("INT", "7", "8"),
        ("BOOLEAN", "true", "false"),
        ("DOUBLE", "0.1", "-2"),
        ("DECIMAL(20, 3)", "-1.5", "2"),
        ("VARCHAR", 'é"', ""),
        ("BLOB", r"\x00\xFF", "a"),
        ("UUID", "f" * 32, "0" * 32),
        ("DATE", "1969-12-31", "2024-02-29"),
        ("TIME", "01:02:03.000004", "00:00:00"),
        ("TIMESTAMPTZ", "1969-12-31 23:59:59.5+02", "2024-01-01"),
        ("TIMESTAMP_NS", "1969-12-31 23:59:59.999999999", "2024-01-01"),
    ],
)
def test_old_rows_keep_a_columns_first_default_and_new_ones_get_its_latest(lake, kind, first, later):
    lake.sql(
        f"CREATE TABLE t {FORMAT_3} AS SELECT 1 AS id",
        f"ALTER TABLE t ADD COLUMN c {kind} DEFAULT '{first}'",
        "INSERT INTO t (id) VALUES (2)",
        f"ALTER TABLE t ALTER COLUMN c SET DEFAULT '{later}'",
        "INSERT INTO t VALUES (3, DEFAULT), (4, NULL)",
        "ALTER TABLE t ALTER COLUMN c DROP DEFAULT",
        "INSERT INTO t BY NAME SELECT 5 AS id",
    )
    expected = lake.sql(f"SELECT unnest(['{first}', '{first}', '{later}', NULL, NULL])::{kind}")
    assert lake.sql("SELECT c FROM t ORDER BY id") == expected
    lake.assert_filters(f"c = '{first}'", f"c <> '{first}'", f"c = '{later}'", "c IS NULL", "c IS NOT NULL")


def test_a_nested_default_fills_only_the_structs_that_are_there(lake):
    lake.sql(f"CREATE TABLE t (id INT, s STRUCT(a INT), l STRUCT(a INT)[]) {FORMAT_3}")
    lake.sql("INSERT INTO t VALUES (1, {'a': 1}, [{'a': 1}, NULL]), (2, NULL, NULL)")
    with evolve(lake) as update:
        for parent in ("s", "l"):
            update.add_column((parent, "b"), types.IntegerType(), default_value=7)
    assert lake.rows() == [(1, {"a": 1, "b": 7}, [{"a": 1, "b": 7}, None]), (2, None, None)]
    assert lake.rows("SELECT id, s.b FROM t") == [(1, 7), (2, None)]
    assert (lake.ids("WHERE s.b = 7"), lake.ids("WHERE s.b IS NULL")) == ([1], [2])


@pytest.mark.parametrize(
    ("kind", "wrap", "inner", "parent"),
    [
        ("{}", lambda point: point, "c", "c"),
        ("{}[]", lambda point: [point], "c[1]", "c"),
        ("MAP(INT, {})", lambda point: [(1, point)], "c[1]", "c"),
        ("STRUCT(n {}[])", lambda point: {"n": [point]}, "c.n[1]", "c.n"),
    ],
    ids=["struct", "list", "map", "deep"],
)
def test_nested_fields_follow_their_ids_through_every_change(lake, kind, wrap, inner, parent):
    lake.sql(f"CREATE TABLE t (id INT, c {kind.format('STRUCT(a INT, b VARCHAR, gone INT)')})")
    lake.add((1, wrap({"a": 1, "b": "x", "gone": 9})), (2, wrap(None)), (3, None))
    path = lake.table().schema().find_column_name(lake.table().schema().highest_field_id).removesuffix(".gone")
    with evolve(lake) as update:
        update.update_column(f"{path}.a", types.LongType()).delete_column(f"{path}.gone")
    for old, new in (("a", "swap"), ("b", "a"), ("swap", "b")):
        evolve(lake).rename_column(f"{path}.{old}", new).commit()
    evolve(lake).add_column((*parent.split("."), "gone"), types.IntegerType()).move_first(f"{path}.a").commit()
    lake.append((4, wrap({"a": "y", "b": 2**40, "gone": 5})))
    first, last = wrap({"a": "x", "b": 1, "gone": None}), wrap({"a": "y", "b": 2**40, "gone": 5})
    assert lake.rows() == [(1, first), (2, wrap(None)), (3, None), (4, last)]
    tests = "b = 1", f"b > {2**33}", "a = 'x'", "a IS NULL", "gone = 9", "gone IS NULL", "gone IS NOT NULL"
    lake.assert_filters(*(f"({inner}).{test}" for test in tests), "c IS NULL", "c IS NOT NULL")
    lake.sql("UPDATE t SET id = -id")
    assert lake.in_files() == [(-4, last), (-3, None), (-2, wrap(None)), (-1, first)]


def test_a_struct_whose_every_field_was_replaced_is_still_there_or_null(lake):
    lake.sql("CREATE TABLE t (id INT, s STRUCT(a INT), l STRUCT(a INT)[])")
    lake.add((1, {"a": 1}, [{"a": 1}, None]), (2, None, None))
    with evolve(lake) as update:
        update.add_column(("s", "b"), types.IntegerType()).add_column(("l", "b"), types.IntegerType())
    evolve(lake).delete_column("s.a").delete_column("l.element.a").commit()
    assert lake.rows() == [(1, {"b": None}, [{"b": None}, None]), (2, None, None)]
    assert lake.ids("WHERE s IS NULL") == [2]
    lake.assert_filters("list_contains(l, {b: NULL::INT})", "l[1] IS NOT NULL", "s = {b: NULL::INT}")


@pytest.mark.parametrize(
    ("narrow", "wide", "old", "new", "between", "by"),
    [
        ("INT", "BIGINT", "-5", str(2**40), str(2**32 - 5), "c"),
        ("INT", "BIGINT", "-5", str(2**40), str(-(2**40)), "bucket(4, c), truncate(10, c)"),
        ("FLOAT", "DOUBLE", "0.1", "1e300", "0.1", "c"),
        ("DECIMAL(4, 2)", "DECIMAL(30, 2)", "-1.28", "1e20", "100", "c"),
        ("DATE", "TIMESTAMP", "1969-12-31", "2024-01-01 12:00", "1969-12-31 12:00", "day(c)"),
        ("DATE", "TIMESTAMP_NS", "2024-01-01", "2025-01-01 12:00", "2024-01-01 00:00:00.000000001", "month(c)"),
    ],
)
def test_a_widened_column_is_filtered_and_changed_in_its_old_files(lake, narrow, wide, old, new, between, by):
    lake.sql(
        f"CREATE TABLE t (id INT, c {narrow}) PARTITIONED BY ({by}) {FORMAT_3}",
        f"INSERT INTO t VALUES (1, '{old}'), (2, '{old}')",
        f"ALTER TABLE t ALTER COLUMN c TYPE {wide}",
        f"INSERT INTO t VALUES (3, '{new}')",
    )
    values = f"'{old}'::{narrow}::{wide}", f"'{new}'::{wide}", f"'{between}'::{wide}"
    tests = [f"c {operator} {value}" for value in values for operator in ("=", "<>", "<", "<=", ">", ">=")]
    like = f"(VALUES (1, {values[0]}), (2, {values[0]}), (3, {values[1]})) v(id, c)"
    lake.assert_filters(*tests, f"c IN ({values[1]}, {values[2]})", like=like)
    lake.sql(f"DELETE FROM t WHERE c = {values[0]} AND id = 1")
    lake.assert_holds([(2,), (3,)], columns=("id",))


def test_joins_and_limits_find_rows_by_a_widened_or_a_new_column(lake):
    lake.sql(
        f"CREATE TABLE t {FORMAT_3} AS SELECT i::INT AS id, (i % 5 - 2)::INT AS n, (i % 5)::DECIMAL(4, 1) AS d, "
        "(i % 5 / 10)::FLOAT AS x, DATE '2024-01-01' + i::INT % 5 AS day FROM range(500) r(i)",
        *(
            f"ALTER TABLE t ALTER {change}"
            for change in ("n TYPE BIGINT", "d TYPE DECIMAL(20, 1)", "x TYPE DOUBLE", "day TYPE TIMESTAMP")
        ),
        "ALTER TABLE t ADD COLUMN added INT DEFAULT 7",
        "INSERT INTO t VALUES (500, -1, 1, 0.1::FLOAT, '2024-01-02', 8), (501, 1e12, 1e12, 0.1, '2024-01-04 12:00', 6)",
        "CREATE TABLE u AS FROM t WHERE id IN (1, 501)",
    )
    lake.assert_filters("n = -1", "d = 1", "x = 0.1::FLOAT", "day = '2024-01-02'")
    for column, count in {"n": 102, "d": 102, "x": 102, "day": 102, "added": 501}.items():
        assert lake.rows(f"SELECT count(*) FROM t JOIN u USING ({column})") == [(count,)], column
        top = f"SELECT id FROM t ORDER BY {column} DESC, id LIMIT 2"
        assert lake.rows(top) == lake.rows(
            f"SELECT id FROM t QUALIFY row_number() OVER (ORDER BY {column} DESC, id) < 3"
        )


def test_a_file_may_have_a_columns_name_in_another_letter_case_under_another_id(lake):
    lake.sql("CREATE TABLE t (id INT, a INT, s STRUCT(b INT))")
    with evolve(lake) as update:
        update.add_column("A", types.IntegerType()).add_column(("s", "B"), types.IntegerType())
    lake.commit(lake.file({"id": [1], "a": [1], "s": [{"b": 2, "B": 3}], "A": [4]}))
    lake.run("FROM t").fails("BAD_REQUEST", "letter case")
    evolve(lake).rename_column("A", "c").rename_column("s.B", "d").commit()
    assert lake.rows() == [(1, 1, {"b": 2, "d": 3}, 4)]


# Filters


@pytest.mark.parametrize("metrics", ["full", "none"])
def test_no_kind_of_filter_loses_a_row(lake, metrics):
    lake.sql(
        "CREATE TABLE t (id INT, v VARCHAR, ts TIMESTAMPTZ, b BOOLEAN, l INT[], m MAP(VARCHAR, INT), s STRUCT(a INT)) "
        f"PARTITIONED BY (id, day(ts), truncate(2, v)) WITH ('write.metadata.metrics.default' = '{metrics}')",
        "INSERT INTO t VALUES (1, 'Abc', '2024-01-01 23:30Z', true, [1], MAP {'k': 1}, {'a': 1}), "
        "(2, 'abd', '2024-01-02 00:00Z', false, [], MAP {}, {'a': NULL}), (3, NULL, NULL, NULL, NULL, NULL, NULL), "
        "(4, '10', '1969-12-31 00:00Z', true, [NULL], MAP {'k': NULL}, {'a': 4})",
    )
    lake.assert_filters(
        *(
            f"{column} IS {test}"
            for column in ("v", "b", "l", "m", "s", "s.a", "l[1]")
            for test in ("NULL", "NOT NULL")
        ),
        *(
            "lower(v) = 'abc'",
            "v COLLATE NOCASE = 'ABC'",
            "v ILIKE 'a%'",
            "v LIKE 'a%'",
            "v LIKE 'abd%'",
            "v LIKE '_b%'",
        ),
        *("v NOT LIKE 'ab%'", "starts_with('abde', v)", "TRY_CAST(v AS INT) > 9", "coalesce(v, 'x') = 'x'"),
        *("(CASE WHEN v = 'abd' THEN 1 END) IS NULL", "v IS DISTINCT FROM 'abd'", "v IS NOT DISTINCT FROM NULL"),
        *("v IN ('abd', NULL)", "v NOT IN ('abd', NULL)", "v = 'abd' OR id = 3", "NOT (id > 1 AND b)", "b", "NOT b"),
        *(
            "b IS NOT TRUE",
            "id < 1.5",
            "id::VARCHAR > '10'",
            "-id < -2",
            "id NOT BETWEEN 2 AND 3",
            "3 > id",
            "id = s.a",
        ),
        *("ts::DATE = '2024-01-01'", "ts < DATE '2024-01-02'", "ts > '2024-01-01 23:29:59.9Z'", "year(ts) = 1969"),
        *("date_trunc('day', ts) = '2024-01-01'", "(ts AT TIME ZONE 'Asia/Tokyo')::DATE = '2024-01-02'"),
        *("m['k'] = 1", "l = []", "list_contains(l, 1)", "s = {'a': 4}", "s.a > 1", "_pos = 0", "_file LIKE 's3%'"),
    )


def test_counts_that_leave_out_the_rows_of_null_structs_hide_none_of_them(lake):
    lake.sql("CREATE TABLE t (id INT, s STRUCT(x DOUBLE))")
    file = lake.file({"id": [1, 2], "s": [{"x": 1.0}, None]})
    x = lake.table().schema().find_field("s.x").field_id
    file[7], file[8] = {x: 1}, {x: 0}  # values and nulls
    lake.commit(file)
    assert lake.ids("WHERE s.x IS NULL") == [2]


def test_a_scan_keeps_only_the_files_that_its_filter_can_match(lake):
    lake.sql(
        "CREATE TABLE t PARTITIONED BY (day(d)) AS SELECT i::INT AS id, DATE '1969-12-28' + i::INT AS d, "
        "{'a': i} AS s, 'k' || i AS v FROM range(8) r(i)"
    )
    kept = {
        "true": 8,
        "d = '1969-12-31'": 1,
        "id > 5": 2,
        "s.a IN (1, 7)": 2,
        "v LIKE 'k3%'": 1,
        "id = 0 OR v = 'k7'": 2,
    }
    assert {where: lake.files_scanned(f"FROM t WHERE {where}") for where in kept} == {
        where: [count] for where, count in kept.items()
    }


def test_joins_limits_and_aggregates_see_no_deleted_row(lake):
    lake.sql("CREATE TABLE t PARTITIONED BY (p) AS SELECT i AS id, nullif(i % 3, 0) AS p FROM range(9000) r(i)")
    lake.sql("CREATE TABLE u AS FROM t", "DELETE FROM t WHERE id < 10 OR id > 8990 OR id BETWEEN 2000 AND 8000")
    model = "WITH t AS MATERIALIZED (FROM u WHERE NOT (id < 10 OR id > 8990 OR id BETWEEN 2000 AND 8000))"
    for query in (
        "SELECT count(*) FROM t",
        "SELECT min(id), max(id), count(p) FROM t",
        "FROM t ORDER BY id DESC LIMIT 3 OFFSET 1",
        "FROM t ORDER BY p NULLS FIRST, id LIMIT 2",
        "SELECT count(*) FROM (FROM t LIMIT 2500)",
        "SELECT count(*) FROM t JOIN (VALUES (1), (NULL)) v(p) ON t.p IS NOT DISTINCT FROM v.p",
        "SELECT a.id FROM t a JOIN t b ON a.id = b.id + 1 WHERE b.id IN (9, 10, 1999)",
        "SELECT count(*) FROM u ANTI JOIN t USING (id)",
        "SELECT sum(id) FROM t WHERE p = 1 UNION ALL SELECT sum(id) FROM t WHERE p = 2 UNION ALL SELECT sum(id) FROM u",
    ):
        assert lake.rows(query) == lake.rows(f"{model} {query}"), query


def test_a_table_without_rows_has_its_columns(lake):
    lake.sql("CREATE TABLE t (id INT, l VARCHAR[], s STRUCT(a INT)) PARTITIONED BY (id)")
    assert lake.rows("SELECT count(*), max(s.a), max(l[1]) FROM t") == [(0, None, None)]
    lake.commit(lake.file({"id": []}, partition=[1]))
    assert lake.rows() == []
    assert lake.changes("DELETE FROM t") == 0


# Deletes


def test_an_equality_delete_reaches_its_own_partition_or_all_and_only_older_rows(lake):
    lake.sql("CREATE TABLE t (id INT, side VARCHAR)", "ALTER TABLE t SET PARTITIONED BY (side)")
    lake.sql("INSERT INTO t VALUES (1, 'east'), (1, 'west'), (1, NULL), (2, 'east'), (2, 'west')")
    lake.commit(lake.equality_delete({"id": [1]}, partition=["east"]))
    assert lake.rows("SELECT side FROM t WHERE id = 1 AND side IS NOT NULL") == [("west",)]
    lake.commit(lake.equality_delete({"id": [1]}, partition=[None]))
    same_commit = lake.file({"id": [2], "side": ["north"]}, partition=["north"])
    lake.commit(lake.equality_delete({"id": [2]}, spec_id=0), same_commit)
    lake.sql("INSERT INTO t VALUES (1, 'east')")
    assert lake.rows() == [(1, "east"), (1, "west"), (2, "north")]


def test_equality_deletes_match_whole_keys_and_nulls_whatever_is_selected(lake):
    lake.sql("CREATE TABLE t (id INT, a INT, b VARCHAR)")
    lake.append((1, 1, "x"), (2, 1, "y"), (3, None, "x"), (4, None, None), (5, 2, ""), (6, 2, None), (7, 3, "z"))
    lake.commit(lake.equality_delete({"a": [1, None, 2], "b": ["x", None, None]}))
    lake.commit(lake.equality_delete({"id": [2], "a": [9], "b": ["z"]}, keys=["b"]))
    assert lake.rows("SELECT id, b, a, b AS again FROM t") == [(2, "y", 1, "y"), (3, "x", None, "x"), (5, "", 2, "")]
    assert (lake.ids("WHERE a = 1"), lake.ids("WHERE b = 'x'"), lake.ids("WHERE id > 3")) == ([2], [3], [5])
    assert lake.rows("SELECT count(*) FROM t") == [(3,)]
    assert lake.rows("SELECT _pos FROM t") == [(1,), (2,), (4,)]


@pytest.mark.parametrize(
    "change",
    [
        "DROP COLUMN k",
        "DROP COLUMN s",
        "DROP COLUMN s.k",
        "RENAME COLUMN s.k TO j",
        "RENAME COLUMN k TO j",
        "ALTER COLUMN k TYPE BIGINT",
        "SET ('format-version' = 3)",
    ],
)
def test_an_equality_delete_outlives_a_change_to_its_key(lake, change):
    lake.sql("CREATE TABLE t (id INT, k INT, s STRUCT(o INT, k INT))")
    lake.append(*((n, n, {"o": -n, "k": n}) for n in range(4)), (4, 4, None))
    lake.commit(lake.equality_delete({"k": [1]}))
    lake.commit(lake.equality_delete({"s": [{"o": 0, "k": 2}, {"o": 0, "k": None}]}, keys=["s.k"]))
    lake.sql(f"ALTER TABLE t {change}")
    assert lake.ids() == [row[0] for row in lake.rows()] == [0, 3]
    if change != "DROP COLUMN s":
        assert lake.rows("SELECT s.o FROM t WHERE s.o < 0") == [(-3,)]
    assert lake.changes("UPDATE t SET id = id + 10") == 2
    assert lake.ids() == [10, 13]


def test_an_equality_delete_on_a_new_column_takes_old_rows_for_null(lake):
    lake.sql(
        "CREATE TABLE t AS SELECT 1 AS id", "ALTER TABLE t ADD COLUMN k INT", "INSERT INTO t VALUES (2, 2), (3, 3)"
    )
    lake.commit(lake.equality_delete({"k": [3]}))
    assert lake.ids() == [1, 2]
    lake.commit(lake.equality_delete({"k": [None]}))
    assert lake.ids() == [2]


@pytest.mark.parametrize("mode", ["merge-on-read", "copy-on-write"])
def test_many_deletes_of_both_kinds_leave_the_few_other_rows_through_a_write(lake, mode):
    lake.sql(f"CREATE TABLE t (id INT) WITH ('write.delete.mode' = '{mode}')")
    data = lake.file({"id": range(20_000)}, row_group_size=7000)
    lake.commit(data, lake.position_delete(*((data, at) for at in range(1, 9000))))
    lake.commit(lake.equality_delete({"id": [n for n in range(9001, 19_999) if n != 14_000]}, row_group_size=3000))
    assert lake.ids() == [0, 9000, 14_000, 19_999]
    assert lake.changes("DELETE FROM t WHERE id BETWEEN 5 AND 9500") == 1
    assert lake.ids() == [0, 14_000, 19_999]


@pytest.mark.parametrize("version", [2, 3])
def test_a_position_delete_for_several_files_keeps_its_force_when_one_loses_more(lake, version):
    lake.sql("CREATE TABLE t (id INT)")
    first, second = lake.file({"id": [0, 1, 2]}), lake.file({"id": [3, 4, 5]})
    lake.commit(first, second)
    lake.commit(lake.position_delete((first, 0), (second, 1)), lake.position_delete((first, 0)))
    lake.sql(f"ALTER TABLE t SET ('format-version' = {version})", "DELETE FROM t WHERE id = 1")
    lake.assert_holds([(2,), (3,), (5,)])


def test_a_delete_reaches_a_file_of_many_row_groups_that_a_filter_skips_into(lake):
    lake.sql("CREATE TABLE t (id INT, k INT)")
    data = lake.file(
        {"id": range(30_000), "k": [n % 10 for n in range(30_000)]},
        row_group_size=5000,
        write_page_index=True,
        data_page_size=1000,
    )
    lake.commit(data, lake.position_delete((data, 3), (data, 27_001)))
    lake.commit(lake.equality_delete({"k": [2]}))
    lake.sql("ALTER TABLE t SET ('format-version' = 3)", "DELETE FROM t WHERE id = 27003")
    found = lake.rows("SELECT id, _pos, _row_id FROM t WHERE id BETWEEN 27000 AND 27004")
    assert found == [(27_000,) * 3, (27_004,) * 3]


# Row lineage


@pytest.mark.parametrize("mode", ["merge-on-read", "copy-on-write"])
def test_a_row_keeps_its_id_and_tells_when_it_last_changed(lake, mode):
    properties = ", ".join(f"'write.{command}.mode' = '{mode}'" for command in ("update", "delete", "merge"))
    lake.sql(
        f"CREATE TABLE t (id INT, v INT) WITH ('format-version' = 3, {properties})",
        "INSERT INTO t VALUES (0, 0), (1, 0), (2, 0), (3, 0)",
        "UPDATE t SET v = 1 WHERE id = 1",
        "DELETE FROM t WHERE id = 0",
        "MERGE INTO t USING (VALUES (2), (9)) s(id) USING (id) "
        "WHEN MATCHED THEN UPDATE SET v = 2 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 9)",
    )
    *kept, (_, new_id, added_in) = lake.rows("SELECT id, _row_id, _last_updated_sequence_number FROM t")
    assert (kept, added_in) == ([(1, 1, 2), (2, 2, 4), (3, 3, 1)], 4)
    assert 4 <= new_id < lake.table().metadata.next_row_id
    lake.assert_filters("_row_id = 2", "_row_id > 3", "_row_id IS NULL", "_last_updated_sequence_number > 1")
    lake.assert_filters("_last_updated_sequence_number = 4", "_last_updated_sequence_number IS NULL")


@pytest.mark.parametrize("start", [1, 2])
def test_rows_get_ids_with_the_first_commit_after_an_upgrade_and_keep_them(lake, start):
    lake.sql(f"CREATE TABLE t (id INT) WITH ('format-version' = {start}, 'commit.manifest.min-count-to-merge' = 2)")
    lake.append((1,), (2,))
    lake.append((3,))
    lake.run("SELECT _row_id FROM t").fails("BAD_REQUEST", "_row_id")
    lake.sql("ALTER TABLE t SET ('format-version' = 3)")
    assert lake.rows("SELECT id, _row_id FROM t") == [(1, None), (2, None), (3, None)]
    lake.sql("INSERT INTO t VALUES (4)")
    first = lake.rows("SELECT id, _row_id FROM t")
    lake.sql(
        "INSERT INTO t VALUES (5)", "DELETE FROM t WHERE id = 1", "UPDATE t SET id = id", "INSERT INTO t VALUES (6)"
    )
    now = lake.rows("SELECT id, _row_id FROM t")
    assert now[:3] == first[1:]
    assert len({row_id for _, row_id in now + first} - {None}) == 6
    lake.assert_holds([(2,), (3,), (4,), (5,), (6,)])


# Time travel


def at(snapshot, later_ms=0):
    return f"AT (TIMESTAMP => make_timestamp_ms({snapshot.timestamp_ms + later_ms})::TIMESTAMPTZ)"


def test_a_snapshot_and_a_tag_have_their_own_columns_and_a_branch_the_tables(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, 'a' AS old")
    first = lake.snapshot_id()
    lake.table().manage_snapshots().create_tag(first, "2024").create_branch(first, "audit").commit()
    lake.append((2, "b"), branch="audit")
    lake.sql("ALTER TABLE t DROP COLUMN old", "ALTER TABLE t ADD COLUMN new INT", "UPDATE t SET new = 7")
    assert lake.rows() == lake.rows("FROM t AT (VERSION => 'main')") == [(1, 7)]
    assert lake.rows("FROM t AT (VERSION => 'audit')") == [(1, None), (2, None)]
    for version in (first, "'2024'"):
        assert lake.rows(f"FROM t AT (VERSION => {version}) WHERE old = 'a'") == [(1, "a")]
    assert lake.rows(f"SELECT old, new FROM t a JOIN t b AT (VERSION => {first}) USING (id)") == [("a", 7)]
    counts = " UNION ALL ".join(f"SELECT sum(id) FROM t AT (VERSION => '{ref}')" for ref in ("main", "audit"))
    assert lake.rows(counts) == [(1,), (3,)]
    assert lake.table().refs().keys() == {"main", "audit", "2024"}
    for version in ("'nowhere'", "5", "NULL"):
        lake.run(f"FROM t AT (VERSION => {version})").fails("BAD_REQUEST", "cannot be read at that version")


def test_a_time_has_the_snapshot_that_was_current_or_is_an_error(lake):
    lake.sql("CREATE TABLE t (id INT)", "CREATE TABLE target AS SELECT 1 AS id")
    lake.run("FROM t AT (TIMESTAMP => now())").fails("BAD_REQUEST", "no history")
    for id in range(4):
        lake.commit(lake.file({"id": [id]}), keeps_files=False)
    snapshots = lake.table().snapshots()
    assert [lake.ids(at(each)) for each in snapshots] == [[0], [1], [2], [3]]
    assert lake.ids(at(snapshots[2], -1)) == [1]
    lake.run(f"FROM t {at(snapshots[0], -1)}").fails("BAD_REQUEST", "history starts later")
    ok(
        lake.owner.commit(
            lake.name(), updates({"action": "remove-snapshots", "snapshot-ids": [snapshots[1].snapshot_id]})
        )
    )
    for gone in (at(snapshots[1]), f"AT (VERSION => {snapshots[1].snapshot_id})"):
        merge = f"MERGE INTO target USING (FROM t {gone}) s USING (id) WHEN NOT MATCHED BY SOURCE THEN DELETE"
        lake.run(merge).fails("BAD_REQUEST", "cannot be read at that version")
    assert (lake.ids(at(snapshots[2])), lake.rows("FROM target")) == ([2], [(1,)])


def test_a_rollback_is_what_is_read_and_written_on(lake):
    lake.sql("CREATE TABLE t AS FROM (VALUES (1), (2)) v(id)")
    first = lake.snapshot_id()
    lake.sql("UPDATE t SET id = 3 WHERE id = 1")
    undone = lake.snapshot_id()
    lake.table().manage_snapshots().rollback_to_snapshot(first).commit()
    assert lake.ids() == [1, 2]
    lake.sql(f"INSERT INTO t FROM t AT (VERSION => {undone}) WHERE id = 3", "DELETE FROM t WHERE id = 2")
    lake.assert_holds([(1,), (3,)])


@pytest.mark.parametrize("ahead_ms", [200, 30_000])
def test_the_current_snapshot_is_read_though_its_writers_clock_is_fast(lake, ahead_ms):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, 100 AS balance")
    lake.commit(lake.file({"id": [1], "balance": [200]}), clock_ahead_ms=ahead_ms, keeps_files=False)
    lake.sql("UPDATE t SET balance = balance + 1")
    lake.assert_holds([(1, 201)])


# Damage

DAMAGE = {
    "missing": lambda path: path.unlink(),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:20]),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
}
VICTIMS = {
    "data": "cut",
    "positions": "missing",
    "vector": "zeroed",
    "equality": "zeroed",
    "manifest": "cut",
    "list": "missing",
}


@pytest.mark.parametrize(
    ("victim", "damage"),
    long_unless(lambda victim, damage: VICTIMS[victim] == damage, itertools.product(VICTIMS, DAMAGE)),
)
def test_a_damaged_file_fails_reads_and_writes_by_its_name(lake, victim, damage):
    lake.sql("CREATE TABLE t (id INT)")
    data, equality = lake.file({"id": range(5)}), lake.equality_delete({"id": [0]})
    lake.commit(data)
    lake.commit(equality, lake.position_delete((data, 1)))
    if victim == "vector":
        lake.sql("ALTER TABLE t SET ('format-version' = 3)", "DELETE FROM t WHERE id = 2")
    table = lake.table()
    snapshot = table.current_snapshot()
    positions = max(live_files(table, POSITIONS), key=lambda file: file.record_count).file_path
    location = {
        "data": data.file_path,
        "equality": equality.file_path,
        "manifest": snapshot.manifests(table.io)[0].manifest_path,
        "list": snapshot.manifest_list,
    }.get(victim, positions)
    path = lake.server.path_of(location)
    whole = path.read_bytes()
    DAMAGE[damage](path)
    for statement in ("SELECT sum(id) FROM t", "UPDATE t SET id = 9"):
        error = lake.run(statement).answer["status"].get("error", {})
        assert error.get("error_code") in ("EXECUTION_FAILED", "BAD_REQUEST"), error
        assert path.name in error["message"]
    path.write_bytes(whole)
    assert lake.ids("WHERE id <> 2") == [3, 4]


def test_a_damaged_page_fails_by_its_files_name_and_a_join_that_skips_the_file_does_not(lake):
    lake.sql("CREATE TABLE t PARTITIONED BY (p) AS SELECT i AS id, i % 2 AS p FROM range(1000) r(i)")
    lake.sql("CREATE TABLE u AS SELECT 0::BIGINT AS p")
    [path] = [lake.server.path_of(file.file_path) for file in live_files(lake.table(), DATA) if file.partition[0] == 1]
    whole = path.read_bytes()
    path.write_bytes(whole[:4] + b"\xff" * 100 + whole[104:])
    assert lake.sql("SELECT count(id) FROM t JOIN u USING (p)") == [["500"]]
    assert path.name in lake.run("SELECT sum(id) FROM t").answer["status"]["error"]["message"]


def test_a_file_in_another_format_is_refused_by_its_name(lake):
    lake.sql("CREATE TABLE t (id INT, p INT) PARTITIONED BY (p)", "INSERT INTO t VALUES (1, 1)")
    file = lake.file({"id": [2]}, partition=[2])
    file[2] = "ORC"
    lake.commit(file)
    lake.run("SELECT count(*) FROM t").fails("EXECUTION_FAILED", file.file_path)
    assert lake.sql("SELECT id FROM t WHERE p = 1") == [["1"]]


def test_a_name_mapping_that_cannot_be_read_fails_only_the_files_that_need_it(lake):
    lake.sql("CREATE TABLE t AS SELECT 1::BIGINT AS id")
    add_files(lake, pa.table({"id": [2]}))
    lake.sql("ALTER TABLE t SET ('schema.name-mapping.default' = 'junk')")
    assert lake.sql("FROM t WHERE id = 1") == [["1"]]
    lake.run("FROM t").fails("BAD_REQUEST", "schema.name-mapping.default")
    lake.sql("""ALTER TABLE t SET ('schema.name-mapping.default' = '[{"field-id": 1, "names": ["id"]}]')""")
    assert lake.ids() == [1, 2]


def test_an_alias_can_stand_before_its_table(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    assert lake.rows(f"SELECT t.id, b.id AS other FROM t: t JOIN b: {lake.name()} USING (id)") == [(1, 1)]


def test_a_default_deep_in_a_struct_does_not_show_where_the_struct_is_null(lake):
    rows = "VALUES (1, {p: {a: 1}}), (2, {p: NULL}), (3, NULL)"
    lake.sql(f"CREATE TABLE t WITH ('format-version' = 3) AS FROM ({rows}) AS v(id, s)")
    lake.sql("ALTER TABLE t ADD COLUMN s.p.b INT DEFAULT 7")
    assert lake.rows("SELECT id, s.p.b FROM t") == [(1, 7), (2, None), (3, None)]
    assert lake.ids("WHERE s.p.b = 7") == [1]


def test_a_row_that_is_deleted_by_value_causes_no_error(lake):
    lake.sql("CREATE TABLE t AS FROM (VALUES (1, '1'), (2, 'no number'), (3, '3')) AS v(id, v)")
    lake.run("FROM t WHERE v::INT > 1").fails("BAD_REQUEST", "no number")
    lake.commit(lake.equality_delete({"id": [2]}))
    assert lake.ids("WHERE v::INT > 1") == [3]
