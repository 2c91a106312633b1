"""Upkeep's steps that Spark carries out, and who may call them."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.api import eventually, ok
from harness.payloads import set_properties
from harness.plans import finished, health, maintain, set_policy, start_upkeep
from harness.tables import data_files, files_reached, manifests, rows_by_snapshot
from harness.tenant import ids_in, rows
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.types import TimeType

pytestmark = pytest.mark.usefixtures("spark")


@pytest.fixture
def tenant(server):
    """Spark compacts whatever the tenant's engine is."""
    return server.tenant(engine="duckdb")


def in_small_files(tenant, name="sales.orders", count=6):
    table = tenant.table_with_rows(name, ids=[0])
    for row in range(1, count):
        table.append(rows(row))
    return table


@pytest.mark.parametrize("planning", ["client", "server"])
def test_small_files_are_compacted_by_the_maintenance_identity_and_expire_in_the_next_run(tenant, owner, planning):
    tenant.configure(scan_planning=planning)
    ok(owner.create_namespace(["it's `odd`"]))
    table = in_small_files(tenant, name := ("it's `odd`", "a.b"))
    ok(set_policy(owner, max_snapshot_age_seconds=0))
    foretold = maintain(owner, name, apply=False)["compact"]
    assert (foretold["outcome"], len(data_files(table.refresh()))) == ("would_do", 6)

    step = maintain(owner, name)["compact"]
    assert step == foretold | {"outcome": "done", "files_added": 1}
    assert (len(data_files(table.refresh())), rows_by_snapshot(table)) == (
        1,
        [[0, 1, 2, 3, 4, 5]] * len(table.snapshots()),
    )
    summary = table.current_snapshot().summary
    assert (summary.operation.value, summary["carbon.principal"]) == ("replace", "carbon:maintenance")

    assert [step["outcome"] for step in maintain(owner, name)["steps"]] == ["done"] + ["nothing_to_do"] * 3
    assert set(tenant.server.files(table.location())) == files_reached(table)
    assert ok(health(owner, name))["advice"] == []


def test_files_of_which_no_two_fit_in_one_are_left_alone(tenant, owner):
    table = in_small_files(tenant)
    size = next(iter(table.scan().plan_files())).file.file_size_in_bytes
    for target, outcome in ((size * 3 // 2, "nothing_to_do"), (size * 3, "would_do")):
        ok(owner.commit("sales.orders", set_properties({"write.target-file-size-bytes": str(target)})))
        assert maintain(owner, apply=False)["compact"]["outcome"] == outcome


def test_a_table_that_spark_cannot_read_is_skipped(tenant, owner):
    with in_small_files(tenant).update_schema() as update:
        update.add_column("at", TimeType())
    run = maintain(owner)
    assert (run["state"], run["compact"]["message"]) == ("succeeded", "Spark cannot read the type time")


def test_deletion_vectors_are_compacted_once_they_hold_much_of_a_partition(server):
    owner = server.tenant(engine="spark").owner
    owner.sql("""CREATE TABLE sales.orders TBLPROPERTIES ('format-version' = 3, 'write.delete.mode' = 'merge-on-read')
                 AS SELECT id FROM range(0, 100, 1, 1)""")
    for below, outcome in ((20, "nothing_to_do"), (40, "done")):
        owner.sql(f"DELETE FROM sales.orders WHERE id < {below}")
        assert maintain(owner)["compact"]["outcome"] == outcome
    assert ok(health(owner))["delete_files"]["vectors"]["files"] == 0
    assert owner.sql("SELECT count(id) FROM sales.orders") == [["60"]]


def test_manifests_are_rewritten_on_their_own(tenant, owner):
    table = in_small_files(tenant)
    files = data_files(table)
    ok(set_policy(owner, compact=False))
    step = maintain(owner)["rewrite_manifests"]
    assert (step["outcome"], step["files_removed"], step["files_added"]) == ("done", 6, 1)
    assert (len(manifests(table.refresh())), data_files(table)) == (1, files)


def test_a_table_that_duckdb_wrote_loses_its_delete_files_and_no_row(tenant, owner):
    owner.sql("CREATE TABLE sales.orders (id BIGINT)")
    for row in range(5):
        owner.sql(f"INSERT INTO sales.orders FROM range({row}, 20, 5)")
        owner.sql(f"DELETE FROM sales.orders WHERE id = {row}")
        owner.sql(f"UPDATE sales.orders SET id = id + 100 WHERE id = {row + 5}")
    assert ok(health(owner))["delete_files"]["position"]["files"] >= 5
    ok(set_policy(owner, max_snapshot_age_seconds=0))
    assert [maintain(owner)["state"] for _ in range(2)] == ["succeeded"] * 2

    found = ok(health(owner))
    assert found["data_files"]["files"] == 1
    assert found["delete_files"]["position"]["files"] <= 1  # Iceberg keeps those of the last commit
    assert owner.sql("SELECT count(*), sum(id) FROM sales.orders") == [["15", str(sum(range(5, 20)) + 500)]]


def test_a_writer_loses_no_row_to_compaction(tenant, owner):
    table, stopping, written = in_small_files(tenant), threading.Event(), list(range(6))

    def write():
        while not stopping.wait(0.1):
            try:
                table.refresh().append(rows(len(written)))
            except CommitFailedException:
                continue
            written.append(len(written))

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            eventually(lambda: maintain(owner)["compact"]["outcome"], 120, equals="done")
        finally:
            stopping.set()
    writer.result()
    assert ids_in(table.refresh()) == written
    assert 1 <= len(data_files(table)) < len(written)


def test_when_spark_is_down_its_steps_are_deferred(own_server):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        tenant = own_server(CARBON_SPARK_URL=f"sc://127.0.0.1:{unused.getsockname()[1]}").tenant()
        in_small_files(tenant)
        ok(set_policy(tenant.owner, max_snapshot_age_seconds=0))
        run = finished(tenant.owner, ok(start_upkeep(tenant.owner)))
    assert [step["outcome"] for step in run["steps"]] == ["done", "nothing_to_do", "deferred", "deferred"]


def test_only_the_role_maintenance_may_call_and_only_those_two_procedures(server):
    tenant = server.tenant(engine="spark")
    table, keeper = in_small_files(tenant), tenant.principal(roles=["maintenance"])
    compact = "CALL system.rewrite_data_files(table => 'sales.orders'{})"
    tenant.owner.run(compact.format("")).fails("PERMISSION_DENIED", "Without the role maintenance")
    for refused in [
        "CALL system.expire_snapshots('sales.orders')",
        "CALL system.remove_orphan_files('sales.orders')",
        compact.format(""", where => 'reflect("java.lang.System", "getenv") IS NULL'"""),
        compact.format(", options => map('min-input-files', reflect('java.lang.System', 'getenv'))"),
        compact.format(", 'sort', 'id'"),
        "CALL system.rewrite_manifests(concat('sales.', 'orders'))",
    ]:
        keeper.run(refused).fails("PERMISSION_DENIED", "not allowed")
    assert len(table.refresh().snapshots()) == 6

    assert keeper.sql("CALL system.rewrite_manifests('sales.orders')") == [["6", "1"]]
    assert keeper.sql(compact.format(", options => map('min-input-files', '2')"))[0][:2] == ["6", "1"]
    assert ids_in(table.refresh()) == [0, 1, 2, 3, 4, 5]
