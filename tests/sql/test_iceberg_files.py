"""The embedded engine's files are as the table's properties say, and writing them keeps to its limits."""

import re
import signal
import time
from collections import Counter
from os import kill
from pathlib import Path

import pytest
from harness.api import at_least, eventually, ok
from harness.background import restart
from harness.lake import DATA, Lake, live_files
from harness.plans import health
from harness.sizes import sizes
from pyiceberg import types
from pyiceberg.table.sorting import NullOrder, SortDirection, SortField, SortOrder
from pyiceberg.transforms import IdentityTransform, TruncateTransform

MIB = 1 << 20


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


def test_equality_deletes_count_against_the_memory_of_a_statement(own_server):
    lake = Lake(own_server("--duckdb-memory-bytes", str(64 * MIB)))
    lake.sql("CREATE TABLE t AS FROM range(-1, 2) AS r(id)")
    lake.commit(lake.equality_delete({"id": range(1, 100_000)}))
    assert lake.ids() == [-1, 0]
    lake.commit(lake.equality_delete({"id": range(1_000_000)}))
    lake.run("FROM t").fails("RESOURCE_EXHAUSTED")
