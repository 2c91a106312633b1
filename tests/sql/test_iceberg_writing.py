"""What the embedded engine writes is what the statement says, for every reader."""

import itertools
from collections import Counter

import pytest
from harness.api import ok
from harness.lake import DATA, EVERY_WAY_TO_WRITE, POSITIONS, live_files, long_unless, modes
from harness.plans import health, maintain
from pyiceberg import types

every_way = pytest.mark.parametrize("way", EVERY_WAY_TO_WRITE.values(), ids=EVERY_WAY_TO_WRITE)


def figures(files):
    """What a summary counts of these files."""
    sums = Counter()
    for file in files:
        is_data, is_vector = file.content == DATA, file.file_format == "PUFFIN"
        sums["data-files" if is_data else "delete-files"] += 1
        sums["records" if is_data else "position-deletes"] += file.record_count
        sums["dvs"] += is_vector
        sums["position-delete-files"] += not is_data and not is_vector
        sums["files-size"] += file.file_size_in_bytes
    return sums


def assert_exact_summaries(lake):
    table, before = lake.table(), {}
    for snapshot in sorted(table.snapshots(), key=lambda each: each.timestamp_ms):
        entries = [entry for each in snapshot.manifests(table.io) for entry in each.fetch_manifest_entry(table.io)]
        now = {(entry.data_file.file_path, repr(entry.data_file.partition)): entry.data_file for entry in entries}
        total = figures(now.values())
        added, removed = (figures(a[key] for key in a.keys() - b.keys()) for a, b in ((now, before), (before, now)))
        stated = snapshot.summary.additional_properties
        # A vector counts with its own size, which PyIceberg does not read.
        for name in total.keys() - ({"files-size"} if total["dvs"] or removed["dvs"] else set()):
            went = "deleted" if name in ("records", "data-files") else "removed"
            assert int(stated.get(f"added-{name}", 0)) == added[name], (name, stated)
            assert int(stated.get(f"{went}-{name}", 0)) == removed[name], (name, stated)
            assert name in ("dvs", "position-delete-files") or int(stated[f"total-{name}"]) == total[name], name
        assert stated["total-equality-deletes"] == "0"
        before = now
    for file in before.values():
        assert lake.server.path_of(file.file_path).stat().st_size == file.file_size_in_bytes
    ok(health(lake.owner, lake.name()))


@every_way
def test_each_write_changes_its_rows_and_states_exact_figures(lake, way):
    assert (
        lake.changes(f"CREATE TABLE t PARTITIONED BY (p) {way} AS SELECT i AS id, i % 2 AS p FROM range(8) r(i)") == 8
    )
    assert lake.changes("DELETE FROM t WHERE id = 0") == lake.changes("DELETE FROM t WHERE id IN (0, 2)") == 1
    assert lake.changes("UPDATE t SET p = 2 WHERE id IN (3, 4)") == 2
    assert lake.changes("INSERT INTO t (p, id) SELECT p, id + 10 FROM t WHERE p = 2") == 2
    assert lake.changes("UPDATE t SET id = p, p = id WHERE id = 14") == 1
    lake.assert_holds([(1, 1), (2, 14), (3, 2), (4, 2), (5, 1), (6, 0), (7, 1), (13, 2)])
    assert bool(live_files(lake.table(), POSITIONS)) == ("merge-on-read" in way)
    assert lake.changes("DELETE FROM t") == 8
    assert live_files(lake.table()) == []
    lake.sql("INSERT INTO t VALUES (1, NULL)")
    lake.assert_holds([(1, None)])
    assert_exact_summaries(lake)


@every_way
@pytest.mark.parametrize(
    "changes",
    [
        ["SET PARTITIONED BY (day(d))"],
        ["RESET PARTITIONED BY", "SET PARTITIONED BY (bucket(2, id), month(d))"],
    ],
    ids=["finer", "away-and-back"],
)
def test_rows_of_an_older_partition_spec_are_deleted_for_every_reader(lake, way, changes):
    lake.sql(f"CREATE TABLE t (id INT, d DATE) PARTITIONED BY (month(d)) {way}")
    for n, change in enumerate(changes):
        lake.sql(f"INSERT INTO t SELECT {10 * n} + i, '2024-03-05' FROM range(1, 4) r(i)", f"ALTER TABLE t {change}")
    lake.sql("INSERT INTO t VALUES (91, '2024-03-05'), (93, '2024-03-05')")
    lake.sql("DELETE FROM t WHERE id % 10 = 1", "UPDATE t SET id = -id WHERE id % 10 = 2 AND d = '2024-03-05'")
    left = [93, *(id for n in range(len(changes)) for id in (-10 * n - 2, 10 * n + 3))]
    lake.assert_holds([(id,) for id in sorted(left)], columns=("id",))


def test_a_table_is_written_after_the_column_of_its_old_partitions_is_dropped(lake):
    lake.sql(
        "CREATE TABLE t (id INT, p VARCHAR) PARTITIONED BY (p) WITH ('commit.manifest.min-count-to-merge' = 2)",
        "INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b')",
        "INSERT INTO t VALUES (4, 'a')",
        "ALTER TABLE t RESET PARTITIONED BY",
        "ALTER TABLE t DROP COLUMN p",
        "INSERT INTO t VALUES (5)",
        "DELETE FROM t WHERE id IN (1, 3)",
    )
    assert lake.ids() == [2, 4, 5]


SOURCE = "(VALUES (2, 'B'), (3, 'C'), (4, 'D'), (NULL, 'N')) s(id, v)"
MERGES = {
    "WHEN MATCHED THEN UPDATE SET v = t.v || s.v": (2, "a bB cC"),
    "WHEN MATCHED THEN UPDATE": (2, "a B C"),
    "WHEN MATCHED THEN DELETE": (2, "a"),
    "WHEN NOT MATCHED THEN INSERT *": (2, "a b c D N"),
    "WHEN NOT MATCHED AND s.id > 0 THEN INSERT (v, id) VALUES (s.v, s.id)": (1, "a b c D"),
    "WHEN NOT MATCHED BY SOURCE THEN DELETE": (1, "b c"),
    "WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = 'z'": (1, "z b c"),
    "WHEN MATCHED AND s.id = 2 THEN DO NOTHING WHEN MATCHED THEN UPDATE SET v = DEFAULT": (1, "a b -"),
    "WHEN MATCHED AND s.id = 2 THEN UPDATE SET v = 'x' WHEN MATCHED THEN UPDATE SET id = 0": (2, "c a x"),
    "WHEN MATCHED AND t.v = 'b' THEN DELETE WHEN MATCHED THEN UPDATE SET * "
    "WHEN NOT MATCHED AND s.id = 4 THEN INSERT BY NAME WHEN NOT MATCHED THEN INSERT DEFAULT VALUES "
    "WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = upper(t.v)": (5, "A C D -"),
}


@pytest.mark.parametrize(
    ("way", "form"),
    long_unless(
        lambda way, form: way == "3-merge-on-read" or form == len(MERGES) - 1,
        itertools.product(EVERY_WAY_TO_WRITE, range(len(MERGES))),
    ),
)
def test_every_form_of_merge_is_one_commit(lake, way, form):
    clauses = list(MERGES)[form]
    lake.sql(
        f"CREATE TABLE t PARTITIONED BY (bucket(1, id)) SORTED BY (v) {EVERY_WAY_TO_WRITE[way]} AS "
        "FROM (VALUES (1, 'a'), (2, 'b'), (3, 'c')) v(id, v)"
    )
    count = lake.changes(f"MERGE INTO t USING {SOURCE} ON t.id = s.id {clauses}")
    [[values]] = lake.sql("SELECT string_agg(coalesce(v, '-'), ' ' ORDER BY id) FROM t")
    assert (count, values) == MERGES[clauses]
    table = lake.table()
    assert " ".join(v or "-" for v in table.scan().to_arrow().sort_by("id")["v"].to_pylist()) == values
    assert len(table.snapshots()) == 2


def test_two_source_rows_for_one_row_are_an_error_unless_both_delete_it(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS id, 0 AS v FROM range(2) r(i)")
    twice, files = "(VALUES (1, 1), (1, 2)) s(id, v)", lake.stored()
    for statement in (
        f"MERGE INTO t USING {twice} ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = s.v",
        f"MERGE INTO t USING {twice} ON t.id = s.id WHEN MATCHED AND s.v = 1 THEN DELETE WHEN MATCHED THEN UPDATE",
        f"MERGE INTO t USING {twice} ON t.id = s.id WHEN MATCHED AND s.v = 1 THEN UPDATE WHEN MATCHED THEN DELETE",
        f"UPDATE t SET v = s.v FROM {twice} WHERE t.id = s.id",
    ):
        lake.run(statement).fails("EXECUTION_FAILED", "more than one")
    assert lake.stored() == files
    assert lake.changes(f"DELETE FROM t USING {twice} WHERE t.id = s.id") == 1
    lake.assert_holds([(0, 0)])


@pytest.mark.parametrize("mode", ["merge-on-read", "copy-on-write"])
def test_a_large_merge_from_its_own_table_moves_rows_between_partitions(lake, mode):
    lake.sql(
        f"CREATE TABLE t PARTITIONED BY (p) {modes(mode, 3)} AS "
        "SELECT i AS id, i % 3 AS p, [i::VARCHAR] AS l FROM range(30000) r(i)",
        "MERGE INTO t USING (SELECT id + 10000 AS id, l FROM t WHERE _pos >= 0) s ON t.id = s.id "
        "WHEN MATCHED AND t.id % 2 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET p = t.p + 1, l = s.l "
        "WHEN NOT MATCHED THEN INSERT VALUES (s.id, 7, s.l)",
    )
    expected = [(n, n % 3, [str(n)]) for n in range(10_000)]
    expected += [(n, n % 3 + 1, [str(n - 10_000)]) for n in range(10_001, 30_000, 2)]
    lake.assert_holds(expected + [(n, 7, [str(n - 10_000)]) for n in range(30_000, 40_000)])
    assert lake.sql("SELECT count(DISTINCT _row_id) FROM t") == [["30000"]]


def test_a_write_removes_rows_of_its_own_table_whatever_else_it_reads(lake):
    lake.sql("CREATE TABLE t AS FROM range(6) r(id)", "CREATE TABLE u AS SELECT 5 - i AS id FROM range(6) r(i)")
    lake.sql(
        "DELETE FROM t WHERE id IN (SELECT id FROM u WHERE _pos = 0 AND _file <> '')",
        "UPDATE t SET id = t.id + 10 FROM u WHERE u.id = t.id AND u._pos = 1",
        "DELETE FROM t AS a WHERE EXISTS (FROM t b WHERE b.id = a.id + 1 AND b._pos = 1)",
        "WITH top AS (SELECT max(id) AS id FROM t WHERE id < 10) UPDATE t SET id = -id WHERE id = (FROM top)",
    )
    lake.assert_holds([(-3,), (1,), (2,), (14,)])
    assert len(lake.table("u").snapshots()) == 1


def test_a_write_of_no_rows_or_an_explained_one_leaves_nothing(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    files = lake.stored()
    lake.sql(
        "INSERT INTO t FROM t WHERE id > 1",
        "UPDATE t SET id = 2 WHERE id % 2 = 0",
        "DELETE FROM t WHERE false",
        "MERGE INTO t USING t s USING (id) WHEN NOT MATCHED THEN INSERT",
        "CREATE TABLE IF NOT EXISTS t AS SELECT 2 AS id",
        "EXPLAIN DELETE FROM t",
        "EXPLAIN INSERT INTO t VALUES (2)",
        "EXPLAIN CREATE TABLE explained AS FROM t",
        "EXPLAIN ALTER TABLE t ADD COLUMN v INT",
        "CREATE TABLE empty AS FROM t WHERE false",
    )
    assert (lake.stored(), sorted(lake.owner.names_in(lake.space))) == (files, ["empty", "t"])
    lake.assert_holds([], "empty")


@pytest.mark.parametrize("by", ["", "PARTITIONED BY (bucket(20, id))"], ids=["whole", "partitioned"])
def test_a_write_that_fails_on_a_late_row_leaves_no_file(lake, by):
    lake.sql(f"CREATE TABLE t (id BIGINT NOT NULL) {by} WITH ('write.target-file-size-bytes' = 10000)")
    files = lake.stored()
    lake.run("INSERT INTO t SELECT nullif(i, 50000) FROM range(50001) r(i)").fails("EXECUTION_FAILED", "NOT NULL")
    assert lake.stored() == files
    everything = lake.server.files(lake.tenant.root).keys()
    lake.run(
        f"CREATE TABLE u {by} WITH ('write.target-file-size-bytes' = 10000) AS "
        "SELECT if(i < 50000, i, error('late')) AS id FROM range(50001) r(i)"
    ).fails("EXECUTION_FAILED", "late")
    assert not [name for name in lake.server.files(lake.tenant.root).keys() - everything if name.endswith(".parquet")]
    assert lake.owner.names_in(lake.space) == ["t"]


def test_pyiceberg_reads_a_null_struct_with_a_required_field_in_a_list(lake):
    point = types.StructType(types.NestedField(11, "a", types.LongType(), required=True))
    lake.create(types.NestedField(1, "l", types.ListType(10, point, element_required=False)))
    lake.sql("INSERT INTO t VALUES ([{'a': 1}, NULL])")
    assert lake.table().scan().to_arrow().to_pylist() == [{"l": [{"a": 1}, None]}]


@pytest.mark.parametrize("fixed", [False, True], ids=["plain", "with-a-fixed"])
def test_not_null_holds_at_every_level_and_only_where_it_is_asked(lake, fixed):
    number, field = types.IntegerType(), types.NestedField
    lake.create(
        field(1, "id", number, required=True),
        field(2, "s", types.StructType(field(10, "a", number, required=True), field(11, "b", number))),
        field(3, "l", types.ListType(12, number, element_required=True)),
        field(4, "m", types.MapType(13, number, 14, types.StructType(field(15, "a", number, required=True)), True)),
        field(
            5,
            "whole",
            types.StructType(field(16, "a", number), field(17, "l", types.ListType(18, number, False))),
            True,
        ),
        field(6, "items", types.ListType(19, number, element_required=False), required=True),
        field(7, "other", types.FixedType(1) if fixed else number),
    )
    good = {"id": "1", "s": "NULL", "l": "[]", "m": "NULL", "whole": "{'a': NULL, 'l': [NULL]}", "items": "[NULL]"}
    lake.sql(f"INSERT INTO t VALUES ({', '.join(good.values())}, NULL)")
    files = lake.stored()
    insert, update = "INSERT INTO t VALUES ({row}, NULL)", "UPDATE t SET {column} = {value}"
    merge = "MERGE INTO t USING (SELECT 2 AS k) ON id = k WHEN NOT MATCHED THEN INSERT VALUES ({row}, NULL)"
    for statement, column, value in (
        (merge, "id", "NULL"),
        (insert, "s", "{'a': NULL, 'b': 1}"),
        (update, "l", "[1, NULL]"),
        (merge, "m", "MAP {1: NULL}"),
        (insert, "m", "MAP {1: {'a': NULL}}"),
        (update, "whole", "NULL"),
        (insert, "items", "NULL"),
    ):
        text = statement.format(row=", ".join((good | {column: value}).values()), column=column, value=value)
        lake.run(text).fails("EXECUTION_FAILED", f"NOT NULL constraint failed: {column}")
    assert lake.stored() == files
    lake.sql("INSERT INTO t SELECT 2, {'a': 1, 'b': NULL}, [1], MAP {1: {'a': 1}}, {'a': 1, 'l': NULL}, [], NULL")
    assert (
        lake.rows()
        == lake.in_files()
        == (
            [
                (1, None, [], None, {"a": None, "l": [None]}, [None], None),
                (2, {"a": 1, "b": None}, [1], [(1, {"a": 1})], {"a": 1, "l": None}, [], None),
            ]
        )
    )


def test_vectors_that_replace_each_other_leave_a_table_that_upkeep_can_work_on(lake):
    lake.sql("CREATE TABLE t WITH ('format-version' = 3) AS FROM range(100) r(id)")
    lake.sql("DELETE FROM t WHERE id = 1", "DELETE FROM t WHERE id > 2")
    assert [file.record_count for file in live_files(lake.table(), POSITIONS)] == [98]
    assert_exact_summaries(lake)
    assert maintain(lake.owner, lake.name())["state"] == "succeeded"
    lake.assert_holds([(0,), (2,)])


def test_one_who_may_only_create_tables_makes_empty_ones(lake):
    maker = lake.tenant.principal()
    lake.tenant.grant(maker, "TABLE_CREATE", {"namespace": [lake.space]})
    lake.run("CREATE TABLE filled AS SELECT 1 AS id", by=maker).fails("PERMISSION_DENIED", "TABLE_WRITE_DATA")
    lake.run("CREATE TABLE empty (id INT)", by=maker)
    assert lake.owner.names_in(lake.space) == ["empty"]


def test_a_table_can_be_inserted_into_itself(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id", "INSERT INTO t TABLE t")
    assert lake.ids() == [1, 1]


def test_a_row_that_is_deleted_from_the_partition_of_nan_is_gone_for_pyiceberg(lake):
    lake.sql(
        "CREATE TABLE t (id INT, x FLOAT) PARTITIONED BY (x) WITH ('format-version' = 3)",
        "INSERT INTO t VALUES (1, 'nan'), (2, 'nan')",
        "DELETE FROM t WHERE id = 1",
    )
    assert lake.table().scan().to_arrow()["id"].to_pylist() == [2]
