"""Carbon drops no real entry until it has seen that the upstream's drop keeps files."""

import pytest
from harness.api import ok, refusal
from harness.tenant import ids_in, rows
from harness.upstream import error

TABLE = "sales.orders"


def real_drops(gateway):
    return [line for line in gateway.seen if line.startswith("DELETE /namespaces/sales/")]


@pytest.mark.parametrize("fault", ["deletes a table's files", "No right to create"])
def test_nothing_is_dropped_unless_a_probe_has_kept_its_files(upstream, gateway, tenant, cutover, fault):
    owner = tenant.owner
    upstream.table_with_rows(TABLE)
    cutover("front", "--upstream", gateway.url)
    gateway.delete_files_on_drop()
    if fault == "No right to create":
        gateway.on("POST /namespaces$", lambda _: error(403, "ForbiddenException", fault))
    [table] = ok(tenant.operator.api("GET", "/cutover/tables"))["tables"]
    take = f"/cutover/tables/{table['id']}/take"

    assert fault in tenant.operator.api("POST", take).text
    assert fault in owner.drop(TABLE).text
    for flags in ([], ["--without-rollback"]):
        said = cutover.refused("apply", *flags)
        assert (fault in said, "--keep carbon" in said, "--without-rollback" in said) == (True, True, False)
    assert tenant.ledger(type="table.held") == []

    assert "--abandon-entries" in cutover.problems("apply", "--keep", "carbon", "--without-rollback")[TABLE]
    owner.catalog().load_table(TABLE).append(rows(3))
    assert refusal(tenant.operator.api("POST", take))[0] == 409
    assert fault in cutover.problems("detach", "--yes")[TABLE]
    cutover.refused("rollback")
    ok(owner.rename(TABLE, "sales.new"))
    assert fault in ok(tenant.operator.api("POST", "/cutover/withdraw", {}))["problems"][0]
    cutover("detach", "--yes", "--abandon-entries")

    assert (real_drops(gateway), upstream.namespaces()) == ([], [["sales"]])
    assert ids_in(upstream.catalog().load_table(TABLE)) == [1, 2]
    assert ids_in(owner.catalog().load_table("sales.new")) == [1, 2, 3]


def test_a_detach_probes_before_it_removes_an_entry_that_was_left(server, upstream, gateway, tenant, cutover):
    file = upstream.table_with_rows(TABLE).metadata_location
    cutover("apply", "--upstream", gateway.url)
    ok(upstream.register(TABLE, file))
    server.stop()
    server.sql("UPDATE remains SET dropped_by_ms = 0")
    server.start()

    gateway.delete_files_on_drop()
    assert "deletes a table's files" in cutover.problems("detach", "--yes")[TABLE]
    assert upstream.names_in("sales") == ["orders"]

    gateway.rules.clear()
    cutover("apply")
    assert (upstream.names_in("sales"), ids_in(tenant.owner.catalog().load_table(TABLE))) == ([], [1, 2])


def test_a_drop_that_deletes_files_in_spite_of_the_probe_is_the_last(server, upstream, gateway, tenant, cutover):
    for leaf in ("a", "b"):
        upstream.table_with_rows(f"sales.{leaf}")
    gateway.delete_files_on_drop("sales")
    assert "Carbon has stopped" in cutover.refused("apply", "--upstream", gateway.url)
    server.stop()
    server.start()
    assert "has deleted a table's files" in cutover.refused("apply", "--without-rollback")

    [spared] = upstream.names_in("sales")
    assert ids_in(tenant.owner.catalog().load_table(f"sales.{spared}")) == [1, 2]
    assert len(real_drops(gateway)) == len(tenant.ledger(type="tenant.upstream-deleted-files")) == 1
