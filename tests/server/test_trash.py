"""Dropped tables and views wait in the trash; a purge takes their files and nothing else."""

from datetime import datetime, timedelta

from harness.api import BAD_REQUEST, EXISTS, FORBIDDEN, NO_NAMESPACE, NO_TABLE, eventually, message, ok, refusal
from harness.background import KEY_HORIZON_SECONDS, age_tables, await_jobs
from harness.storage import ALLOWED
from harness.tenant import id_of, ids_in, on_table, rows, table_path


def undrop(who, table_id, **fields):
    return who.api("POST", f"/tables/{table_id}/undrop", fields)


def test_undrop_restores_id_grants_and_history(tenant, owner):
    table = tenant.table_with_rows()
    table.append(rows(3))
    table_id = table.config["carbon.table-id"]
    reader = tenant.holder_of("TABLE_READ_DATA", on=on_table("sales.orders"))
    ok(owner.drop("sales.orders", purge=True))
    assert refusal(reader.load(["sales", table_id])) == NO_TABLE
    assert refusal(owner.rest("GET", table_path(["sales", table_id]) + "/credentials")) == NO_TABLE
    trash = ok(owner.api("GET", f"/tables/{table_id}"))["trash"]
    assert datetime.fromisoformat(trash["expires_at"]) - datetime.fromisoformat(trash["dropped_at"]) == timedelta(
        days=7
    )

    assert refusal(undrop(reader, table_id)) == FORBIDDEN
    assert refusal(undrop(tenant.principal(), table_id)) == NO_TABLE
    assert (
        tenant.server.cli("table", "undrop", "sales.orders", "--tenant", tenant.name).stdout
        == "Brought back sales.orders\n"
    )
    back = reader.catalog().load_table("sales.orders")
    assert (back.config["carbon.table-id"], back.history(), ids_in(back)) == (table_id, table.history(), [1, 2, 3])
    assert refusal(undrop(owner, table_id)) == EXISTS


def test_the_name_is_free_at_once_and_undrop_takes_another_if_need_be(tenant, owner):
    first = id_of(tenant.table())
    ok(owner.drop("sales.orders"))
    second = id_of(tenant.table())
    assert refusal(undrop(owner, first)) == EXISTS
    ok(owner.drop("sales.orders"))
    assert (
        "dropped more than once" in tenant.server.cli("table", "undrop", "sales.orders", "--tenant", tenant.name).stderr
    )

    ok(owner.rest("DELETE", "/namespaces/sales"))
    assert refusal(undrop(owner, first)) == NO_NAMESPACE
    ok(owner.create_namespace("other"))
    assert ok(undrop(owner, first, namespace=["other"]))["name"] == "orders"
    assert (
        tenant.server.cli_json("table", "undrop", second, "--to", "other.second", "--tenant", tenant.name)["id"]
        == second
    )
    assert owner.names_in("other") == ["orders", "second"]


def test_undrop_may_not_widen_the_callers_access(tenant, owner):
    table_id = id_of(tenant.table())
    ok(owner.create_namespace("mine"))
    who = tenant.holder_of("CATALOG_MANAGE_CONTENT")
    tenant.grant(who, "TABLE_READ_DATA", {"namespace": ["mine"]})
    ok(who.drop("sales.orders"))
    assert "CATALOG_MANAGE_ACCESS" in message(undrop(who, table_id, namespace=["mine"]))
    ok(undrop(who, table_id))


def test_undrop_says_so_if_the_engine_deleted_the_files(tenant, owner):
    table = tenant.table_with_rows()
    ok(owner.drop("sales.orders"))
    table.io.delete(table.current_snapshot().manifest_list)
    said = tenant.server.cli("table", "undrop", "sales.orders", "--tenant", tenant.name).stdout
    assert "its files were deleted" in said
    assert said.endswith(f"Missing: {table.current_snapshot().manifest_list}\n")


def test_a_view_comes_back_too(owner):
    view = ok(owner.create_view("sales.recent"))
    ok(owner.rest("DELETE", table_path("sales.recent", "views")))
    assert ok(undrop(owner, id_of(view)))["missing_files"] == []
    assert ok(owner.rest("GET", table_path("sales.recent", "views"))) == view


def test_after_the_window_a_purge_takes_that_tables_files_and_nothing_else(own_server):
    tenant = own_server().tenant()
    server, owner = tenant.server, tenant.owner
    tenant.configure(trash_seconds=KEY_HORIZON_SECONDS // 2)
    doomed, elsewhere = f"{tenant.root}/orders", f"{tenant.root}/orders-data"
    ids = [
        id_of(tenant.table(location=doomed, properties={"write.data.path": elsewhere})),
        id_of(tenant.table("sales.unasked", location=doomed + "2")),
        id_of(tenant.table("sales.shared", properties={"gc.enabled": "false"})),
    ]
    tenant.table("sales.undropped")
    kept = {name: data for name, data in server.files(tenant.root).items() if not name.startswith("orders/")}
    key = owner.key("sales.orders")
    assert key.put(f"{elsewhere}/x") == ALLOWED

    ok(owner.drop("sales.undropped", purge=True))
    server.cli_json("table", "undrop", "sales.undropped", "--tenant", tenant.name)
    for name, purge in (("sales.orders", True), ("sales.unasked", False), ("sales.shared", True)):
        ok(owner.drop(name, purge))
    await_jobs(server, "expiry", "purge")
    assert tenant.ledger(type="table.purged") == []
    age_tables(server, KEY_HORIZON_SECONDS // 2)
    eventually(lambda: tenant.ledger(type="table.purged"))
    await_jobs(server, "expiry", "purge")
    assert server.files(tenant.root) == kept
    assert refusal(undrop(owner, ids[0])) == NO_TABLE

    # The place is held, and swept again, for as long as a key from before the drop can write to it.
    assert key.put(f"{doomed}/late") == ALLOWED
    assert "last storage key" in message(owner.create("sales.next", location=doomed))
    age_tables(server, KEY_HORIZON_SECONDS // 2)
    eventually(lambda: server.sql("SELECT name, stage FROM tables WHERE stage <> 'live'"), equals=[])
    assert server.files(tenant.root) == kept
    ok(owner.create("sales.next", location=doomed))
    assert refusal(owner.create("sales.over", location=doomed + "2")) == BAD_REQUEST
    assert refusal(owner.create(["sales", ids[0]])) == EXISTS


def test_a_protected_table_cannot_be_dropped_by_anyone(tenant, owner):
    table = tenant.table()
    ingest = tenant.principal(roles=["ingest"])
    tenant.server.cli_json("table", "protect", "sales.orders", "--tenant", tenant.name)
    for response in (
        ingest.drop("sales.orders"),
        owner.drop("sales.orders"),
        owner.rest("POST", table_path("sales.orders") + "/unregister"),
        owner.register("sales.orders", table["metadata-location"], overwrite=True),
    ):
        assert refusal(response) == FORBIDDEN
        assert "is protected" in message(response)
    assert tenant.count(object_id=id_of(table), outcome="denied") == 4
    assert refusal(ingest.api("PATCH", f"/tables/{id_of(table)}", {"protected": False})) == FORBIDDEN
    tenant.server.cli_json("table", "unprotect", "sales.orders", "--tenant", tenant.name)
    ok(ingest.drop("sales.orders"))


def test_an_access_manager_can_purge_from_the_trash_at_once(tenant, owner):
    table, view = tenant.table(), ok(owner.create_view("sales.recent"))
    ingest = tenant.principal(roles=["ingest"])
    assert refusal(owner.api("POST", f"/tables/{id_of(table)}/purge")) == EXISTS
    ok(ingest.drop("sales.orders"))
    ok(ingest.rest("DELETE", table_path("sales.recent", "views")))
    assert refusal(ingest.api("POST", f"/tables/{id_of(table)}/purge")) == FORBIDDEN
    assert tenant.server.cli_json("table", "purge", "sales.orders", "--tenant", tenant.name)["dry_run"]
    assert ok(owner.api("GET", f"/tables/{id_of(table)}"))["trash"]["purge"] is False

    for dropped in (table, view):
        tenant.server.cli_json("table", "purge", id_of(dropped), "--yes", "--tenant", tenant.name)
        assert refusal(undrop(owner, id_of(dropped))) == NO_TABLE
    eventually(lambda: tenant.server.files(tenant.root), equals={})
