"""The embedded engine reads the right files of the right snapshot, and names one that it cannot read."""

import itertools

import pyarrow as pa
import pytest
from harness.api import ok
from harness.lake import DATA, POSITIONS, live_files, long_unless
from harness.payloads import updates


def add_files(lake, rows, **options):
    """A file without field ids, which PyIceberg adds under a name mapping."""
    lake.table().add_files([lake.put(rows, **options)[0]])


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


def test_an_alias_can_stand_before_its_table(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    assert lake.rows(f"SELECT t.id, b.id AS other FROM t: t JOIN b: {lake.name()} USING (id)") == [(1, 1)]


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
