"""The embedded engine reads the columns that other engines leave in a table, as Iceberg's specification says."""

import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest
from pyiceberg import types

FORMAT_3 = "WITH ('format-version' = 3)"


def add_files(lake, rows, **options):
    """A file without field ids, which PyIceberg adds under a name mapping."""
    lake.table().add_files([lake.put(rows, **options)[0]])


def evolve(lake):
    return lake.table().update_schema()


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


def test_a_struct_that_is_written_without_a_field_gets_its_default(lake):
    lake.sql(f"CREATE TABLE t (id INT, s STRUCT(a INT), twin STRUCT(a INT), l STRUCT(a INT)[]) {FORMAT_3}")
    with evolve(lake) as update:
        for parent, default in (("s", 7), ("twin", 8), ("l", 9)):
            update.add_column((parent, "b"), types.IntegerType(), default_value=default)
    lake.sql(
        "INSERT INTO t (id, s) VALUES (1, {'a': 1}), (2, {'a': 2, 'b': NULL}), (3, NULL), (4, NULL)",
        "INSERT INTO t SELECT 5, {'a': 5}, {'a': 5}, [{'a': 5}, NULL]",
        "UPDATE t SET twin = {'a': id} WHERE id = 4",
        "MERGE INTO t USING (SELECT 6 AS n) ON id = n WHEN NOT MATCHED THEN INSERT (id, s) VALUES (n, {'a': n})",
    )
    assert lake.rows() == [
        (1, {"a": 1, "b": 7}, None, None),
        (2, {"a": 2, "b": None}, None, None),
        (3, None, None, None),
        (4, None, {"a": 4, "b": 8}, None),
        (5, {"a": 5, "b": 7}, {"a": 5, "b": 8}, [{"a": 5, "b": 9}, None]),
        (6, {"a": 6, "b": 7}, None, None),
    ]
    assert lake.sql("SELECT ({'a': 1}::STRUCT(a INT, b INT)).b") == [[None]]
    before = lake.rows()
    lake.sql("ALTER TABLE t SET ('write.delete.mode' = 'copy-on-write')", "DELETE FROM t WHERE id = 1")
    assert lake.rows() == before[1:]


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


def test_a_default_deep_in_a_struct_does_not_show_where_the_struct_is_null(lake):
    rows = "VALUES (1, {p: {a: 1}}), (2, {p: NULL}), (3, NULL)"
    lake.sql(f"CREATE TABLE t WITH ('format-version' = 3) AS FROM ({rows}) AS v(id, s)")
    lake.sql("ALTER TABLE t ADD COLUMN s.p.b INT DEFAULT 7")
    assert lake.rows("SELECT id, s.p.b FROM t") == [(1, 7), (2, None), (3, None)]
    assert lake.ids("WHERE s.p.b = 7") == [1]
