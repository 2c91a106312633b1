"""Statements of the embedded engine beside other writers: nothing is lost, doubled or half seen."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.api import eventually, ok
from harness.lake import EVERY_WAY_TO_WRITE, Lake, long_unless, modes
from harness.payloads import updates
from harness.policies import BY_REGION, NAME, analyst, batch, customers, set_policy
from harness.proxies import DatabaseLink
from harness.sizes import sizes
from harness.tables import files_reached
from harness.tenant import identifier


def together(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [job.result() for job in [pool.submit(job) for job in jobs]]


# Appends


@pytest.mark.concurrent
@sizes("each", 10, 200)
def test_every_insert_of_four_callers_lands_once(lake, each):
    lake.sql("CREATE TABLE t (id INT) WITH ('format-version' = 3)")

    def inserts(first):
        caller = lake.tenant.principal(roles=["admin"])
        return lambda: [lake.sql(f"INSERT INTO t VALUES ({first + n})", by=caller) for n in range(each)]

    together(*(inserts(n * each) for n in range(4)))
    lake.assert_holds([(id,) for id in range(4 * each)])
    assert lake.sql("SELECT count(DISTINCT _row_id) FROM t") == [[str(4 * each)]]


def test_an_insert_lands_however_often_it_is_overtaken(race):
    race.sql("CREATE TABLE t (id INT)")
    race.overtaken("INSERT INTO t VALUES (0)", *(f"INSERT INTO t VALUES ({id})" for id in range(1, 13))).rows()
    race.assert_holds([(id,) for id in range(13)])
    race.assert_no_stray_file()


@pytest.mark.parametrize(
    ("rival", "left"),
    [
        ("DELETE FROM t", [2]),
        ("ALTER TABLE t ADD COLUMN v INT", [1, 2]),
        ("ALTER TABLE t ALTER id TYPE BIGINT", [1, 2]),
        ("ALTER TABLE t SET PARTITIONED BY (bucket(4, id))", [1, 2]),
        ("ALTER TABLE t SET ('format-version' = 3)", [1, 2]),
        (lambda race: race.append((3,), branch="audit"), [1, 2]),
        (lambda race: race.commit(race.equality_delete({"id": [1, 2]})), [2]),
    ],
    ids=["delete", "column", "type", "spec", "format", "branch", "equality"],
)
def test_an_insert_lands_after_any_other_change(race, rival, left):
    race.sql("CREATE TABLE t AS SELECT 1 AS id")
    race.overtaken("INSERT INTO t (id) VALUES (2)", (lambda: rival(race)) if callable(rival) else rival).rows()
    assert (race.ids(), race.ids("WHERE id = 2")) == (left, [2])
    race.assert_no_stray_file()


def test_an_insert_is_held_to_a_constraint_that_overtook_it(race):
    race.sql("CREATE TABLE t AS SELECT 1 AS id")
    race.overtaken("INSERT INTO t VALUES (NULL)", "ALTER TABLE t ALTER id SET NOT NULL").fails(
        "EXECUTION_FAILED", "NULL"
    )
    race.assert_holds([(1,)])
    race.assert_no_stray_file()


def test_an_insert_gives_a_table_that_was_made_anew_no_file_of_the_old_one(race):
    race.sql("CREATE TABLE t AS SELECT 1 AS id")
    done = race.overtaken("INSERT INTO t VALUES (2)", lambda: race.sql("DROP TABLE t", "CREATE TABLE t (id INT)"))
    race.assert_holds([(2,)] if done.state == "SUCCEEDED" else [])
    assert files_reached(race.table()) <= race.stored()


def test_of_two_that_create_one_table_the_later_fails(race):
    race.overtaken("CREATE TABLE t AS SELECT 1 AS id", "CREATE TABLE t AS SELECT 2 AS id").fails(
        "BAD_REQUEST", "exists"
    )
    race.assert_holds([(2,)])


# Updates


@pytest.mark.parametrize(
    ("way", "isolation"),
    long_unless(
        lambda way, isolation: way.startswith("3" if isolation == "snapshot" else "2"),
        itertools.product(EVERY_WAY_TO_WRITE, ["serializable", "snapshot"]),
    ),
)
def test_no_update_is_lost_and_no_deleted_row_comes_back(race, way, isolation):
    race.sql(
        f"CREATE TABLE t {EVERY_WAY_TO_WRITE[way]} AS SELECT i AS id, 0 AS n FROM range(4) r(i)",
        f"ALTER TABLE t SET ('write.update.isolation-level' = '{isolation}')",
    )
    rivals = "DELETE FROM t WHERE id = 2", "DELETE FROM t WHERE id = 1", "UPDATE t SET n = n + 10 WHERE id = 0"
    assert race.overtaken("UPDATE t SET n = n + 1 WHERE id < 2", *rivals).rows() == [["1"]]
    race.assert_holds([(0, 11), (3, 0)])
    race.assert_no_stray_file()


@pytest.mark.parametrize("mode", ["merge-on-read", "copy-on-write"])
@pytest.mark.parametrize("rival", ["rewrite", "equality", "positions", "rollback"])
def test_an_update_sees_what_another_engine_did_to_its_rows(race, mode, rival):
    race.sql(f"CREATE TABLE t (id INT, n INT) {modes(mode, 2)}")
    race.commit(first := race.file({"id": [1], "n": [0]}))
    without_second = race.snapshot_id()
    race.commit(second := race.file({"id": [2, 3], "n": [0, 0]}))
    rivals = {
        "rewrite": lambda: race.commit(first, race.file({"id": [3], "n": [0]}), keeps_files=False),
        "equality": lambda: race.commit(race.equality_delete({"id": [2]})),
        "positions": lambda: race.commit(race.position_delete((second, 0))),
        "rollback": lambda: race.table().manage_snapshots().rollback_to_snapshot(without_second).commit(),
    }
    assert race.overtaken("UPDATE t SET n = 1 WHERE id < 3", rivals[rival]).rows() == [["1"]]
    assert race.rows() == [(1, 1)] + ([] if rival == "rollback" else [(3, 0)])


@pytest.mark.parametrize(("isolation", "on_call"), [("serializable", [(1,)]), ("snapshot", [])])
def test_write_skew_is_prevented_unless_the_table_asks_for_snapshot_isolation(race, isolation, on_call):
    race.sql(
        f"CREATE TABLE t PARTITIONED BY (id) WITH ('write.update.isolation-level' = '{isolation}') AS "
        "FROM (VALUES (1, true), (2, true)) v(id, on_call)"
    )
    leave = "UPDATE t SET on_call = false WHERE id = {} AND (SELECT count(*) FROM t WHERE on_call) > 1"
    race.overtaken(leave.format(1), leave.format(2)).rows()
    assert race.rows("SELECT id FROM t WHERE on_call") == on_call


UPSERT = "MERGE INTO t USING (SELECT 5 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = n + 1 "
UPSERT += "WHEN NOT MATCHED THEN INSERT VALUES (s.id, 1)"


@pytest.mark.parametrize("isolation", ["serializable", "snapshot"])
@pytest.mark.parametrize(
    ("statement", "serial", "overlapping"),
    [
        ("DELETE FROM t WHERE n = 0", [], [(5, 0)]),
        ("UPDATE t SET n = 1 WHERE id > 0", [(1, 1), (5, 1)], [(1, 1), (5, 0)]),
        (UPSERT, [(1, 0), (5, 1)], [(1, 0), (5, 0), (5, 1)]),
    ],
    ids=["delete", "update", "merge"],
)
def test_a_row_added_meanwhile_counts_under_serializable_isolation(race, isolation, statement, serial, overlapping):
    key = f"write.{statement.split()[0].lower()}.isolation-level"
    race.sql(f"CREATE TABLE t WITH ('{key}' = '{isolation}') AS SELECT 1 AS id, 0 AS n")
    race.overtaken(statement, "INSERT INTO t VALUES (5, 0)").rows()
    assert race.rows() == (serial if isolation == "serializable" else overlapping)


@pytest.mark.parametrize("start", ["", "INSERT INTO t VALUES (1, 0); DELETE FROM t"], ids=["new", "emptied"])
def test_two_upserts_of_one_key_into_an_empty_table_make_one_row(race, start):
    race.sql("CREATE TABLE t (id INT, n INT)", *filter(None, start.split(";")))
    race.overtaken(UPSERT, UPSERT).rows()
    race.assert_holds([(5, 2)])


def test_changes_to_other_rows_never_fail_an_update_and_endless_ones_to_its_own_are_a_write_conflict(race):
    race.sql("CREATE TABLE t PARTITIONED BY (id) AS FROM (VALUES (1, 0), (2, 0)) v(id, n)")
    add = "UPDATE t SET n = n + {} WHERE id = {}"
    race.overtaken(add.format(100, 1), *[add.format(1, 2)] * 11).rows()
    race.assert_holds([(1, 100), (2, 11)])
    race.overtaken(add.format(100, 1), *[add.format(1, 1)] * 50).fails("WRITE_CONFLICT", "Send it again")
    race.assert_holds([(1, 100 + len(race.link.runs)), (2, 11)])
    race.assert_no_stray_file()


def test_a_write_whose_right_is_taken_before_its_commit_changes_nothing(race):
    race.sql("CREATE TABLE t AS SELECT 1 AS id")
    writer = race.tenant.principal()
    grant = race.tenant.grant(writer, "TABLE_WRITE_DATA")
    race.sql("INSERT INTO t VALUES (2)", by=writer)
    refused = race.overtaken("INSERT INTO t VALUES (3)", lambda: race.tenant.revoke(grant), by=writer)
    assert refused.answer["status"]["error"]["error_code"] in ("PERMISSION_DENIED", "NOT_FOUND")
    race.assert_holds([(1,), (2,)])


# Reads


@pytest.mark.concurrent
@sizes("reads", 40, 1000)
def test_a_statement_reads_all_its_tables_and_views_at_one_moment(lake, reads):
    versions = {}
    for table in "tu":
        lake.sql(f"CREATE TABLE {table} AS SELECT 0 AS id")
        first = lake.snapshot_id(table)
        lake.sql(f"UPDATE {table} SET id = 1")
        versions[table] = first, lake.snapshot_id(table)
    lake.view("inner_view", "FROM u")
    lake.view("outer_view", "FROM inner_view")
    done = threading.Event()

    def flip():
        for turn in itertools.takewhile(lambda _: not done.is_set(), itertools.cycle((0, 1))):
            main = {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch"}
            changes = [
                {"identifier": identifier(lake.name(table)), **updates(main | {"snapshot-id": ids[turn]})}
                for table, ids in versions.items()
            ]
            ok(lake.owner.rest("POST", "/transactions/commit", {"table-changes": changes}))

    def read():
        seen = set()
        try:
            for count in itertools.count(1):
                seen.add(tuple(lake.sql("SELECT a.id, b.id, (FROM t) FROM t a, outer_view b")[0]))
                if count >= reads and len(seen) > 1:
                    return seen
        finally:
            done.set()

    assert together(flip, read)[1] == {("0", "0", "0"), ("1", "1", "1")}


@pytest.mark.concurrent
@sizes("appends", 4, 40)
def test_a_restricted_reader_joins_tables_that_are_being_appended_to(server, appends):
    tenant = server.tenant(engine="duckdb")
    tables = [customers(tenant, 1, 2, name=name) for name in (NAME, "sales.leads")]
    for table in tables:
        set_policy(tenant, BY_REGION, table=table.name(), name=table.name()[-1])
    reader, done = analyst(tenant, "EU"), threading.Event()
    join = f"SELECT count(*), max(id), max(a.region) FROM {NAME} a JOIN sales.leads USING (id)"

    def write():
        try:
            for n, table in itertools.product(range(1, appends + 1), tables):
                table.append(batch(2 * n + 1, 2 * n + 2))
        finally:
            done.set()

    def read():
        while not done.is_set():
            [[count, last, region]] = reader.sql(join)
            assert (int(last), region) == (2 * int(count) - 1, "EU")

    together(write, read)
    assert reader.sql(join) == [[str(appends + 1), str(2 * appends + 1), "EU"]]


# Unknown outcomes


@pytest.mark.parametrize("cut", ["before", "after", "late", "outage"])
def test_a_write_whose_commit_is_cut_off_keeps_its_files_and_lands_at_most_once(postgres, start_replicas, keep, cut):
    link, database = keep(DatabaseLink(postgres.port)), postgres.create_database()
    [server] = start_replicas(postgres, count=1, database=database, CARBON_DATABASE=postgres.url(database, link.port))
    server.set_defaults()
    lake = Lake(server)
    lake.sql("CREATE TABLE t AS FROM (VALUES (1), (2)) v(id)")

    def history():
        return lake.owner.api("GET", "/sql/statements").json().get("statements", [])

    def failed_requests():
        return sum(line.get("status", 0) >= 500 for line in server.logged())

    for statement in ("INSERT INTO t VALUES (3)", "UPDATE t SET id = id + 10 WHERE id > 1"):
        before, failed = len(history()), failed_requests()
        link.cut_next_commit(cut)
        with ThreadPoolExecutor() as pool:
            pool.submit(lake.owner.submit, statement, namespace=[lake.space], wait_timeout="0s")
            assert link.cut.wait(60)
            if cut == "outage":
                eventually(failed_requests, until=lambda now, failed=failed: now > failed + 1)
            link.is_down = False
        eventually(lambda: [each["status"]["state"] for each in history()], equals=["SUCCEEDED"] * (before + 1))
    lake.assert_holds([(1,), (12,), (13,)])
