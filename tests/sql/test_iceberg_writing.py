"""What the embedded engine writes is what the statement and the table's properties say, for every reader."""

import itertools
import re
import signal
import time
from collections import Counter
from os import kill
from pathlib import Path

import pytest
from harness.api import at_least, eventually, ok
from harness.background import restart
from harness.lake import DATA, EVERY_WAY_TO_WRITE, POSITIONS, Lake, live_files, long_unless, modes
from harness.plans import health, maintain
from harness.sizes import sizes
from pyiceberg import types
from pyiceberg.table.sorting import NullOrder, SortDirection, SortField, SortOrder
from pyiceberg.transforms import IdentityTransform, TruncateTransform

MIB = 1 << 20
every_way = pytest.mark.parametrize("way", EVERY_WAY_TO_WRITE.values(), ids=EVERY_WAY_TO_WRITE)


@pytest.fixture
def lake(server):
    return Lake(server)


def cpu_ticks(process):
    return int(Path(f"/proc/{process}/stat").read_text().split()[13])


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


# Rows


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


# Properties


@pytest.mark.parametrize("by", ["", "PARTITIONED BY (p)"], ids=["whole", "partitioned"])
def test_files_are_near_their_target_size(lake, by):
    target = 200_000
    lake.sql(
        f"CREATE TABLE t {by} WITH ('write.target-file-size-bytes' = {target}) AS "
        "SELECT i AS id, i % 2 AS p, md5(i::VARCHAR) AS v FROM range(100000) r(i)"
    )
    found = sorted(file.file_size_in_bytes for file in live_files(lake.table()))
    assert target / 2 < found[2] <= found[-1] < 2 * target, found
    assert lake.sql("SELECT count(DISTINCT id), count(*) FROM t") == [["100000", "100000"]]


@pytest.mark.parametrize("kind", [types.BinaryType(), types.FixedType(1)], ids=str)
def test_files_are_compressed_as_the_table_says(lake, kind):
    lake.create(types.NestedField(1, "id", types.IntegerType()), types.NestedField(2, "c", kind))
    codecs = ["ZSTD", "SNAPPY", "GZIP", "BROTLI", "LZ4", "UNCOMPRESSED"]
    for id, codec in enumerate(codecs):
        lake.sql(f"ALTER TABLE t SET ('write.parquet.compression-codec' = '{codec.lower()}')")
        lake.sql(f"INSERT INTO t VALUES ({id}, 'x')")
    written = {file.read()["id"][0].as_py(): file.metadata for file in map(lake.parquet, live_files(lake.table()))}
    assert [written[id].row_group(0).column(0).compression.removesuffix("_RAW") for id in range(6)] == codecs
    lake.assert_holds([(id, b"x") for id in range(6)])


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("write.parquet.compression-codec", "zip"),
        ("write.target-file-size-bytes", "large"),
        ("write.metadata.metrics.default", "truncate(0)"),
        ("write.update.mode", "in-place"),
        ("write.update.isolation-level", "none"),
    ],
)
def test_a_property_that_makes_no_sense_fails_a_write_by_its_name(lake, key, value):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id", f"ALTER TABLE t SET ('{key}' = '{value}')")
    files = lake.stored()
    lake.run("UPDATE t SET id = 2").fails("BAD_REQUEST", key)
    assert lake.stored() == files
    lake.sql(f"ALTER TABLE t RESET ('{key}')", "UPDATE t SET id = id + 2")
    assert lake.ids() == [3]


def test_files_go_to_the_folders_that_the_table_names(lake):
    lake.sql("CREATE TABLE t (id INT)")
    location = lake.table().location()
    lake.sql(f"ALTER TABLE t SET ('write.data.path' = '{location}/rows/', 'write.metadata.path' = '{location}/lists')")
    before = lake.stored()
    lake.sql("INSERT INTO t VALUES (1), (2)", "DELETE FROM t WHERE id = 1")
    written = {(str(path.parent), path.suffix) for path in map(Path, lake.stored() - before) if path.suffix != ".json"}
    assert written == {("rows", ".parquet"), ("lists", ".avro")}
    lake.assert_holds([(2,)])


def test_each_column_has_the_metrics_that_the_table_asks_for(lake):
    asked = {"default": "counts", "column.a": "none", "column.b": "full", "column.s.c": "truncate(2)"}
    properties = ", ".join(f"'write.metadata.metrics.{key}' = '{mode}'" for key, mode in asked.items())
    text = "é" * 20
    lake.sql(
        f"CREATE TABLE t (a VARCHAR, b VARCHAR, s STRUCT(c VARCHAR), x DOUBLE) WITH ({properties})",
        f"INSERT INTO t VALUES ('{text}', '{text}', {{'c': '{text}'}}, 'nan'), (NULL, NULL, NULL, 1)",
    )
    table = lake.table()
    [file], (b, c, x) = live_files(table), (table.schema().find_field(name).field_id for name in ("b", "s.c", "x"))
    assert dict(file.value_counts) == {b: 2, c: 2, x: 2}
    assert (dict(file.null_value_counts), dict(file.nan_value_counts)) == ({b: 1, c: 1, x: 0}, {x: 1})
    assert dict(file.lower_bounds) == {b: text.encode(), c: "éé".encode()}
    assert dict(file.upper_bounds) == {b: text.encode(), c: "éê".encode()}
    assert set(file.column_sizes) == {b, c, x}


def test_a_column_without_metrics_has_none_after_it_is_renamed(lake):
    lake.sql(
        "CREATE TABLE t (id INT, secret VARCHAR) WITH ('write.metadata.metrics.column.secret' = 'none')",
        "ALTER TABLE t RENAME COLUMN secret TO hidden",
        "INSERT INTO t VALUES (1, 'x')",
    )
    assert [list(file.lower_bounds) for file in live_files(lake.table())] == [[1]]


def test_a_table_that_another_engine_made_sorted_gets_sorted_files(lake):
    order = SortOrder(
        SortField(2, TruncateTransform(10), SortDirection.DESC, NullOrder.NULLS_FIRST),
        SortField(1, IdentityTransform(), SortDirection.ASC, NullOrder.NULLS_LAST),
    )
    lake.create(
        *(types.NestedField(n + 1, name, types.LongType()) for n, name in enumerate(("id", "k", "p"))), sort_order=order
    )
    lake.sql(
        "ALTER TABLE t SET PARTITIONED BY (p)",
        "ALTER TABLE t SET ('write.update.mode' = 'copy-on-write', 'write.parquet.row-group-size-bytes' = 30000)",
        "INSERT INTO t SELECT i * 7919 % 20000, nullif(i % 61 - 30, 0), i % 2 FROM range(20000) r(i)",
        "UPDATE t SET k = -k WHERE id % 3 = 0 AND p = 1",
    )
    table = lake.table()
    for file in live_files(table):
        keys = [
            (row["k"] is not None, -((row["k"] or 0) // 10), row["id"]) for row in lake.parquet(file).read().to_pylist()
        ]
        assert keys == sorted(keys)
        assert file.sort_order_id == table.sort_order().order_id
    assert lake.ids() == list(range(20_000))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_small_manifests_are_merged_as_commits_go_unless_the_table_says_no(lake, version):
    for name, merges in (("t", "true"), ("u", "false")):
        lake.sql(
            f"CREATE TABLE {name} (id INT) WITH ('format-version' = {version}, "
            f"'commit.manifest-merge.enabled' = '{merges}', 'commit.manifest.min-count-to-merge' = 3)",
            *(f"INSERT INTO {name} VALUES ({id})" for id in range(11)),
        )
    merged, unmerged = (len(table.current_snapshot().manifests(table.io)) for table in map(lake.table, "tu"))
    assert merged <= 6 < unmerged == 11
    lake.assert_holds([(id,) for id in range(11)])
    assert_exact_summaries(lake)


def test_merged_manifests_keep_which_rows_a_delete_is_newer_than(lake):
    lake.sql("CREATE TABLE t (id INT, v INT) WITH ('commit.manifest.min-count-to-merge' = 2)")
    for v in range(4):
        lake.commit(lake.equality_delete({"id": [1]}))
        lake.sql(f"INSERT INTO t VALUES (1, {v}), ({v + 2}, {v})")
    lake.sql("INSERT INTO t VALUES (6, 4)", "INSERT INTO t VALUES (7, 5)")
    assert lake.rows() == [(1, 3), *((v + 2, v) for v in range(6))]


@sizes("count", 100, 5000)
def test_many_partitions_are_written_in_little_memory(own_server, count):
    lake = Lake(server := own_server("--duckdb-memory-bytes", str(128 * MIB)))
    lake.sql(
        f"CREATE TABLE t PARTITIONED BY (p) AS SELECT i AS id, i % {count} AS p, repeat(md5(i::VARCHAR), 4) AS v "
        f"FROM range({400 * count}) r(i)"
    )
    assert lake.changes(f"UPDATE t SET v = '' WHERE id < {count}") == count
    assert lake.sql("SELECT count(*), count(DISTINCT _file) FROM t") == [[str(400 * count), str(2 * count)]]
    [peak] = (re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{id}/status").read_text())[1] for id in server.workers())
    assert int(peak) * 1024 < 512 * MIB


@pytest.mark.parametrize(
    "statement", ["CREATE TABLE u AS {}", pytest.param("UPDATE t SET id = ({})", marks=pytest.mark.long)]
)
def test_a_write_outlasts_its_storage_keys(own_server, statement):
    lake = Lake(server := own_server())
    lake.sql("CREATE TABLE t AS SELECT 1::BIGINT AS id")
    restart(server, "--key-seconds", "2")

    def loads():
        return sum(line.get("path", "").endswith(("/resolve", "/tables")) for line in server.logged())

    before, slow = loads(), "SELECT max(i % 7 + id) AS id FROM range(100000000) r(i), t"
    running = lake.owner.start(statement.format(slow), namespace=[lake.space])
    eventually(loads, until=lambda now: now >= before + 1 + statement.startswith("CREATE"))
    [engine] = server.workers()
    eventually(lambda: cpu_ticks(engine), until=at_least(cpu_ticks(engine) + 10))  # past its first reads
    kill(engine, signal.SIGSTOP)
    time.sleep(2.1)  # a key's end is signed into it, so no stored time can be moved
    paused = running.poll().state
    kill(engine, signal.SIGCONT)
    assert paused == "RUNNING"
    assert running.wait().rows() == [["1"]]
    assert lake.sql(f"SELECT max(id) FROM {'u' if 'CREATE' in statement else 't'}") == [["7"]]


# ALTER


@pytest.mark.parametrize("version", [1, 2, 3])
def test_altered_columns_keep_their_values_for_every_reader(lake, version):
    lake.sql(
        "CREATE TABLE t (id INT NOT NULL, a VARCHAR, b VARCHAR, gone INT, s STRUCT(x INT, y INT)) "
        f"PARTITIONED BY (truncate(1, a)) SORTED BY (b) WITH ('format-version' = {version})",
        "INSERT INTO t VALUES (1, 'a', 'b', 9, {'x': 1, 'y': 2})",
    )
    for change in (
        *("RENAME COLUMN a TO c", "RENAME COLUMN b TO a", "RENAME COLUMN c TO b"),
        *(
            "DROP COLUMN gone",
            "DROP COLUMN IF EXISTS gone",
            "ADD COLUMN gone INT[]",
            "ADD COLUMN IF NOT EXISTS gone INT",
        ),
        *("DROP COLUMN s.x", "RENAME COLUMN s.y TO x", "ADD COLUMN s.y MAP(INT, INT)"),
        *("ALTER COLUMN id TYPE BIGINT", "ALTER COLUMN id DROP NOT NULL", "SET SORTED BY (id DESC)"),
    ):
        lake.sql(f"ALTER TABLE t {change}")
    lake.sql(f"INSERT INTO t BY NAME SELECT {2**40} AS id, 'A' AS a, [1] AS gone, {{'x': 3, 'y': MAP {{4: 5}}}} AS s")
    lake.assert_holds([(1, "a", "b", {"x": 2, "y": None}, None), (2**40, None, "A", {"x": 3, "y": [(4, 5)]}, [1])])
    assert lake.ids("WHERE b = 'a'") == [1]
    [order] = lake.table().sort_order().fields
    assert (order.source_id, order.direction) == (1, SortDirection.DESC)


def test_a_required_column_can_be_added_where_no_row_is_left_without_a_value(lake):
    lake.sql("CREATE TABLE t (id INT) WITH ('format-version' = 3)", "ALTER TABLE t ADD COLUMN a INT NOT NULL")
    lake.sql("INSERT INTO t VALUES (1, 2)", "ALTER TABLE t ADD COLUMN b INT NOT NULL DEFAULT 3")
    lake.run("ALTER TABLE t ADD COLUMN c INT NOT NULL").fails("BAD_REQUEST", "NOT NULL")
    assert [field.required for field in lake.table().schema().fields] == [False, True, True]
    lake.assert_holds([(1, 2, 3)])


def test_an_alter_that_would_break_the_table_is_refused(lake):
    lake.sql(
        "CREATE TABLE t (id BIGINT, p DATE, k INT, v VARCHAR, d DECIMAL(9, 2)) PARTITIONED BY (p) SORTED BY (k)",
        "INSERT INTO t VALUES (1, '2024-01-01', 1, NULL, 1)",
    )
    before = lake.owner.metadata(lake.name())
    for change in (
        *("ALTER id TYPE INT", "ALTER id TYPE VARCHAR", "ALTER d TYPE DECIMAL(12, 3)", "ALTER p TYPE TIMESTAMP"),
        *(
            "ALTER k TYPE BIGINT USING k + 1",
            "ALTER v SET NOT NULL",
        ),
        *("ADD COLUMN n INT DEFAULT 1", "ADD COLUMN n TIMESTAMP_NS", "ADD COLUMN V INT", "RENAME COLUMN v TO K"),
        *("DROP COLUMN p", "DROP COLUMN k", "DROP COLUMN nothing", "ADD PRIMARY KEY (id)"),
        *("SET PARTITIONED BY (hour(p))", "SET PARTITIONED BY (bucket(0, id))", "SET PARTITIONED BY (id + 1)"),
        *("SET PARTITIONED BY (day(v))", "SET SORTED BY (nothing)", "SET ('format-version' = 1)"),
    ):
        lake.run(f"ALTER TABLE t {change}").fails("BAD_REQUEST")
    assert lake.owner.metadata(lake.name()) == before
    lake.sql("ALTER TABLE t ALTER k SET NOT NULL")
    lake.run("UPDATE t SET k = NULL").fails("EXECUTION_FAILED", "NOT NULL")


def test_the_values_of_a_map_can_evolve_and_its_keys_cannot(lake):
    lake.sql("CREATE TABLE t (m MAP(STRUCT(a INT), STRUCT(a INT)))", "ALTER TABLE t ADD COLUMN m.value.b INT")
    for change in ("ADD COLUMN m.key.b INT", "RENAME COLUMN m.key.a TO b", "ALTER m.key DROP NOT NULL"):
        lake.run(f"ALTER TABLE t {change}").fails("BAD_REQUEST", "keys of the map m")
    assert [field.name for field in lake.table().schema().find_type("m.value").fields] == ["a", "b"]


def test_a_table_is_sorted_by_nothing_inside_a_list(lake):
    lake.run("CREATE TABLE t (a INT[]) SORTED BY (a.element)").fails("BAD_REQUEST", "inside a list")


def test_a_column_cannot_become_required_while_a_branch_has_a_null_in_it(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, NULL::INT AS x")
    lake.table().manage_snapshots().create_branch(lake.snapshot_id(), "audit").commit()
    lake.sql("DELETE FROM t", "INSERT INTO t VALUES (2, 2)")
    lake.run("ALTER TABLE t ALTER x SET NOT NULL").fails("BAD_REQUEST", "branch audit")
    lake.table().manage_snapshots().remove_branch("audit").commit()
    lake.sql("ALTER TABLE t ALTER x SET NOT NULL")
    assert lake.table().schema().find_field("x").required


def test_one_who_may_only_create_tables_makes_empty_ones(lake):
    maker = lake.tenant.principal()
    lake.tenant.grant(maker, "TABLE_CREATE", {"namespace": [lake.space]})
    lake.run("CREATE TABLE filled AS SELECT 1 AS id", by=maker).fails("PERMISSION_DENIED", "TABLE_WRITE_DATA")
    lake.run("CREATE TABLE empty (id INT)", by=maker)
    assert lake.owner.names_in(lake.space) == ["empty"]


def test_a_table_can_be_inserted_into_itself(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id", "INSERT INTO t TABLE t")
    assert lake.ids() == [1, 1]


def test_equality_deletes_count_against_the_memory_of_a_statement(own_server):
    lake = Lake(own_server("--duckdb-memory-bytes", str(64 * MIB)))
    lake.sql("CREATE TABLE t AS FROM range(-1, 2) AS r(id)")
    lake.commit(lake.equality_delete({"id": range(1, 100_000)}))
    assert lake.ids() == [-1, 0]
    lake.commit(lake.equality_delete({"id": range(1_000_000)}))
    lake.run("FROM t").fails("RESOURCE_EXHAUSTED")


def test_a_row_that_is_deleted_from_the_partition_of_nan_is_gone_for_pyiceberg(lake):
    lake.sql(
        "CREATE TABLE t (id INT, x FLOAT) PARTITIONED BY (x) WITH ('format-version' = 3)",
        "INSERT INTO t VALUES (1, 'nan'), (2, 'nan')",
        "DELETE FROM t WHERE id = 1",
    )
    assert lake.table().scan().to_arrow()["id"].to_pylist() == [2]
