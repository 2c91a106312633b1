"""What the commits show of tables, and the sums of that."""

import pytest
from harness.api import FORBIDDEN, NO_NAMESPACE, NO_TABLE, ok, refusal
from harness.facts import describe
from harness.payloads import append, set_properties, updates
from harness.plans import plan
from harness.tenant import id_of, on_table, rows
from pyiceberg.types import IntegerType, LongType, StringType


def facts(principal, name="sales.orders"):
    return ok(describe(principal, name))["facts"]


def write(principal, name="sales.orders", **summary):
    summary = {key.replace("_", "-"): str(value) for key, value in summary.items()}
    return ok(principal.commit(name, append(principal.metadata(name), **summary)))["metadata"]


def totals(principal, space=""):
    return principal.api("GET", "/facts", params={"namespace": space})


def whole(count, deletes=0):
    return {"total_records": count, "total_data_files": 1, "total_files_size": 100, "total_delete_files": deletes}


def test_the_facts_say_when_a_count_is_an_upper_bound_or_was_left_out(tenant, owner):
    tenant.table()
    for summary, expected in [
        (whole(5), (5, False, [])),
        (whole(5, deletes=2), (5, True, [])),
        ({"total_records": 5}, (5, True, ["files", "bytes"])),
        ({"total_records": -1}, (None, False, ["rows", "files", "bytes"])),
    ]:
        write(owner, **summary)
        assert tuple(facts(owner)[key] for key in ("rows", "rows_are_upper_bound", "missing_totals")) == expected


def test_only_a_change_of_rows_counts_as_a_write(tenant, owner):
    tenant.table()
    ada, bob = (tenant.principal(roles=["editor"]) for _ in range(2))
    assert (facts(owner)["last_write_at"], facts(owner)["last_writer"]) == (None, None)
    first = write(ada)["current-snapshot-id"]
    written = facts(owner)["last_write_at"]
    assert written == tenant.ledger()[-1]["time"]

    write(bob, operation="replace")
    ok(bob.commit("sales.orders", set_properties({"a": "b"})))
    assert (facts(owner)["last_write_at"], facts(owner)["last_writer"]) == (written, ada.client_id)
    ok(
        bob.commit(
            "sales.orders",
            updates({"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": first}),
        )
    )
    assert facts(owner)["last_writer"] == bob.client_id


def test_the_history_of_a_schema_outlives_its_metadata(tenant, owner):
    table, ada = tenant.table_with_rows(), tenant.principal(roles=["editor"])
    with table.update_schema() as update:
        update.add_column("n", IntegerType()).add_column("city", StringType())
    ok(owner.commit("sales.orders", set_properties({"comment": "no new schema"})))
    with ada.catalog().load_table("sales.orders").update_schema() as update:
        update.update_column("n", LongType()).rename_column("id", "key").delete_column("city")
    ok(owner.commit("sales.orders", updates({"action": "remove-schemas", "schema-ids": [1]})))

    history = ok(describe(owner, part="/schemas"))["schemas"]
    assert [(each["schema_id"], each["principal"]) for each in history] == [
        (0, owner.client_id),
        (1, owner.client_id),
        (2, ada.client_id),
    ]
    assert [(each["change"], each["column"], each["from"], each["to"]) for each in history[2]["changes"]] == [
        ("renamed", "key", "id", "key"),
        ("retyped", "n", "int", "long"),
        ("dropped", "city", "string", None),
    ]
    assert [column["name"] for column in ok(describe(owner, part="/columns"))["columns"]] == ["key", "n"]
    stranger = tenant.principal()
    assert refusal(describe(stranger, part="/schemas")) == refusal(describe(stranger, part="/columns")) == NO_TABLE


def test_usage_counts_plans_and_statements(tenant, owner):
    tenant.table_with_rows()
    plan(owner, "sales.orders")
    for _ in range(2):
        owner.sql("SELECT count(*) FROM sales.orders a, sales.orders b")
    usage = ok(describe(owner))["usage"]
    assert (usage["plans"], usage["statements"]) == (1, 2)


def test_a_total_that_no_table_has_is_unknown(tenant, owner):
    def sums():
        return [ok(totals(owner, "sales"))["totals"][key] for key in ("rows", "files", "bytes")]

    tenant.table("sales.empty")
    assert sums() == [0, 0, 0]
    tenant.table()
    write(owner, total_records=5, total_data_files=1)
    assert sums() == [5, 1, None]
    assert tenant.carbon("facts", "totals").splitlines()[-1].split()[3:6] == ["5", "1", "unknown"]
    write(owner, **whole(5))
    assert sums() == [5, 1, 100]


def test_totals_are_those_of_the_tables_that_the_caller_sees(tenant, owner):
    for space in ("sales.eu", "hr"):
        ok(owner.create_namespace(space))
    for name, summary in {"sales.orders": whole(5, 1), "sales.eu.orders": whole(7), "sales.vague": {}}.items():
        tenant.table(name)
        write(owner, name, **summary)
    ok(owner.create_view("sales.recent"))
    reader = tenant.holder_of("TABLE_READ_PROPERTIES", on=on_table("sales.eu.orders"))
    seen = [ok(totals(reader, space)) for space in ("", "sales")]
    assert (seen[0]["totals"]["tables"], seen[0]["totals"]["rows"]) == (1, 7)

    for name in ("hr.salaries", "sales.eu.secret", "sales.dropped"):
        tenant.table(name)
        write(owner, name, **whole(2**63 - 1 if name == "hr.salaries" else 100))
    ok(owner.drop("sales.dropped"))
    assert [ok(totals(reader, space)) for space in ("", "sales")] == seen
    assert refusal(totals(reader, "hr")) == NO_NAMESPACE

    sales = ok(totals(owner, "sales"))
    assert sales["totals"] == {
        **{"tables": 4, "views": 1, "rows": 112, "files": 3, "bytes": 300},
        **{"tables_with_upper_bound": 1, "tables_with_missing_totals": 1, "tables_with_missing_rows": 1},
        "last_write_at": facts(owner, "sales.eu.secret")["last_write_at"],
    }
    assert [(each["namespace"], each["totals"]["rows"]) for each in sales["namespaces"]] == [(["sales", "eu"], 107)]
    assert ok(totals(owner))["totals"]["rows"] == 2**63 - 1


def test_a_rebuild_finds_nothing_until_a_fact_is_damaged_and_then_mends_it(own_server):
    server = own_server()
    tenant = server.tenant()
    owner, table = tenant.owner, tenant.table_with_rows()
    table.append(rows(3))
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "written_ms").commit()
    ok(owner.create_view("sales.recent"))
    ok(owner.rename("sales.recent", "sales.latest", "views"))
    ok(owner.register("sales.adopted", tenant.table_with_rows("sales.adopted").metadata_location, overwrite=True))
    right = facts(owner)
    assert tenant.carbon("facts", "rebuild") == "3 tables and views, 0 differences\n"
    assert refusal(tenant.principal(roles=["editor"]).api("POST", "/facts/rebuild")) == FORBIDDEN

    server.sql("UPDATE tables SET total_rows = 99, written_by = 'eve' WHERE name = 'orders'")
    server.sql(f"DELETE FROM outlines WHERE table_id = '{id_of(ok(owner.load('sales.orders')))[3:]}'")
    server.crash_and_restart()
    reported = server.cli_json("facts", "rebuild", "--dry-run", "--tenant", tenant.name)["differences"]
    assert [(each["fact"], each["stored"], each["derived"]) for each in reported[:2]] == [
        ("rows", 99, 3),
        ("last_writer", "eve", owner.client_id),
    ]
    assert facts(owner)["rows"] == 99
    assert "3 differences, now mended" in tenant.carbon("facts", "rebuild")
    assert (facts(owner), tenant.ledger()[-1]["detail"]["differences"]) == (right, reported)
    assert "long" in tenant.carbon("facts", "columns", "sales.orders")
    assert "0 differences" in tenant.carbon("facts", "rebuild")


@pytest.mark.only_on("sqlite")
def test_the_commands(tenant, owner):
    tenant.table()
    write(owner, **whole(5, deletes=1))
    assert "<= 5" in tenant.carbon("table", "list")
    assert owner.client_id in tenant.carbon("facts", "show", "sales.orders")
    assert tenant.carbon("facts", "schemas", "sales.orders").split()[-4:] == ["added", "id", "-", "long"]
    [_, sales, everything] = tenant.carbon("facts", "totals").splitlines()
    assert (sales.split()[:4], "1 with deleted rows" in everything) == (["sales", "1", "0", "5"], True)


def test_an_empty_append_is_no_write(tenant, owner):
    table = tenant.table_with_rows()
    written = ok(describe(owner))["facts"]
    table.append(rows())
    now = ok(describe(owner))["facts"]
    assert now["snapshot_id"] != written["snapshot_id"]
    assert now["last_write_at"] == written["last_write_at"]
    table.append(rows(3))
    assert ok(describe(owner))["facts"]["last_write_at"] > written["last_write_at"]


def test_sizes_are_measured_from_manifests_for_those_who_may_read(tenant, owner):
    table = tenant.table_with_rows()
    table.append(rows(3, 4, 5))
    table.delete("id < 3")
    recorded = [(str(each.snapshot_id), int(each.summary["total-files-size"])) for each in table.snapshots()[::-1]]
    for history, expected in ((True, recorded), (False, recorded[:1])):
        sizes = ok(describe(owner, part="/sizes", history=history))["sizes"]
        assert [(each["snapshot_id"], each["bytes"]) for each in sizes] == expected
    assert refusal(describe(tenant.holder_of("TABLE_READ_PROPERTIES"), part="/sizes")) == FORBIDDEN
