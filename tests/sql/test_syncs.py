"""Syncs by whole copies and by a cursor, and what all modes share."""

import psycopg
import pytest
from harness.api import FORBIDDEN, eventually, message, ok, refusal
from harness.background import metric
from harness.facts import column_edges, edges
from harness.syncs import Sync, create_sync

ON_POSTGRES = pytest.mark.parametrize("product", ["postgres"])
ITEMS = "CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(20), version BIGINT);"
ITEMS += "INSERT INTO items VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', NULL)"


@pytest.fixture
def engine():
    return "duckdb"


@pytest.fixture(autouse=True)
def no_sync_left(owner):
    yield
    owner.api("DELETE", "/syncs/s")


def test_whole_copies_follow_any_change_in_one_commit_for_all_tables(tenant, owner, origin):
    origin.sql(ITEMS + "; CREATE VIEW seen AS SELECT 1 AS one")
    sync = Sync(origin, "full", interval_seconds=3600)
    assert [table["name"] for table in sync.reaches("following")["tables"]] == ["customers", "items"]
    owner.sql("ALTER TABLE copy.customers SET PARTITIONED BY (city)")
    origin.sql("DELETE FROM customers WHERE id = 1; ALTER TABLE items DROP COLUMN name; CREATE TABLE more (id INT)")
    now = sync.steer("resume").get()["seen_at"]
    eventually(sync.get, until=lambda seen: len(seen["tables"]) == 3 and seen["seen_at"] >= now)
    for table in ("customers", "items", "more"):
        assert sorted(owner.sql(f"FROM copy.{table}")) == sorted(owner.sql(f"FROM {origin.prefix}.{table}"))
    assert len({sync.snapshots(table)[-1]["summary"]["carbon.operation-id"] for table in ("customers", "items")}) == 1
    assert owner.metadata("copy.customers")["default-spec-id"] == 1
    tenant.assert_stamped("copy.items", owner)
    assert (f"{origin.prefix}.items", "copy.items") in edges(owner, "copy.items")
    assert column_edges(owner, "copy.items")[f"{origin.prefix}.items.id", "copy.items.id"] == "copy"


def test_a_cursor_brings_inserts_updates_and_new_columns_and_commits_only_for_those(origin):
    origin.sql(ITEMS)
    sync = Sync(origin, "cursor", "items", cursor="version")
    sync.assert_equal("items")
    sync.caught_up().caught_up()
    assert len(sync.snapshots("items")) == 1
    origin.sql("INSERT INTO items VALUES (4, 'tie', 2), (5, 'e', 5), (6, 'f', NULL)")
    origin.sql("UPDATE items SET name = NULL, version = 6 WHERE id = 1")
    sync.assert_equal("items")
    eventually(lambda: origin.logged(sync.caught_up), until=lambda log: ">= 6" in log)
    origin.change("ALTER TABLE items ADD COLUMN more INT DEFAULT 7")
    sync.assert_equal("items")

    origin.change("ALTER TABLE items DROP COLUMN name")
    sync.stops("has lost its column name")
    sync.steer("recopy").assert_equal("items")


@ON_POSTGRES
def test_a_cursor_waits_for_a_transaction_that_commits_late(origin):
    origin.sql(ITEMS)
    sync = Sync(origin, "cursor", "items", cursor="version").caught_up()
    with psycopg.connect(origin.server.url(origin.name)) as slow:
        slow.execute("INSERT INTO items VALUES (4, 'late', 4)")
        origin.sql("INSERT INTO items VALUES (5, 'early', 5)")
        sync.caught_up().caught_up().assert_equal("items")
    sync.assert_equal("items")


@ON_POSTGRES
def test_what_cannot_work_is_refused_when_the_sync_is_made(tenant, owner, origin):
    origin.sql("CREATE TABLE log (at INT)")
    owner.sql("CREATE SCHEMA copy")
    owner.sql("CREATE TABLE copy.customers AS SELECT 1 AS mine")
    for mode, table, fields, words in [
        ("cursor", "log", {"cursor": "at"}, "no primary key"),
        ("cursor", "customers", {"cursor": "seen"}, "has no column seen"),
        ("cursor", "customers", {"cursor": "name"}, "not as an exact number"),
        ("cursor", "customers", {}, "needs a cursor column"),
        ("full", "none", {}, "does not exist"),
        ("full", None, {"except": ["customers", "lgo"]}, "no table lgo"),
        ("full", None, {}, "copy.customers exists already"),
        ("cdc", "customers", {}, "REPLICATION"),
    ]:
        assert words in message(create_sync(origin, mode, table, **fields))
    assert (ok(owner.api("GET", "/syncs"))["syncs"], owner.sql("FROM copy.customers")) == ([], [["1"]])
    Sync(origin, "full", replace=True, **{"except": ["log"]}).assert_equal("customers")
    assert "already" in message(create_sync(origin, "full", "log"))
    assert "has the sync s" in message(owner.api("DELETE", "/connections/crm"))


@ON_POSTGRES
def test_a_sync_has_its_owners_rights_as_they_are_at_the_time(tenant, owner, origin, server):
    maker, stranger = tenant.principal(roles=["editor"]), tenant.principal(roles=["editor"])
    assert create_sync(origin, "full", "customers", maker).status_code == 404
    reading = tenant.grant(maker, "TABLE_READ_DATA", origin.on("customers"))
    assert create_sync(origin, "full", None, maker).status_code == 404
    assert refusal(create_sync(origin, "cdc", "customers", maker)) == FORBIDDEN
    sync = Sync(origin, "full", "customers", maker)
    sync.assert_equal("customers")
    tenant.assert_stamped("copy.customers", maker)
    assert ok(stranger.api("GET", "/syncs"))["syncs"] == []
    assert stranger.api("POST", "/syncs/s/pause").status_code == 404

    tenant.revoke(reading)
    error = sync.reaches("failing")["error"]
    manager = tenant.holder_of("CONNECTION_MANAGE")
    assert ok(owner.api("GET", "/syncs/s"))["error"] == error != ok(manager.api("GET", "/syncs/s"))["error"]
    assert metric(server, "carbon_sync_failing", tenant=tenant.name, sync="s") == 1
    tenant.grant(maker, "TABLE_READ_DATA", origin.on("customers"))
    sync.steer("resume").assert_equal("customers")
    assert metric(server, "carbon_sync_failing", tenant=tenant.name, sync="s") == 0


@ON_POSTGRES
def test_the_command_steers_a_sync(tenant, owner, origin):
    flags = "--from", f"{origin.prefix}.customers", "--to", "copy", "--mode", "full", "--every", "2h"
    assert "has caught up" in tenant.carbon("sync", "create", "s", *flags, "--wait")
    assert "following" in tenant.carbon("sync", "list")
    tenant.carbon("sync", "pause", "s")
    assert "paused" in tenant.carbon("sync", "show", "s")
    origin.sql("DELETE FROM customers WHERE id > 1")
    tenant.carbon("sync", "recopy", "s", "--wait")
    assert owner.sql("SELECT id FROM copy.customers") == [["1"]]
    tenant.carbon("sync", "delete", "s")
    events = [entry["type"] for entry in tenant.ledger() if entry["type"].startswith("sync.")]
    assert events == ["sync.created", "sync.paused", "sync.recopied", "sync.deleted"]
    assert owner.names_in("copy") == ["customers"]
