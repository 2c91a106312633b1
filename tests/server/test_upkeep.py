"""Policies, health and runs. What upkeep deletes is in test_cleaning.py, and compaction in tests/sql."""

import pytest
from harness.api import (
    BAD_REQUEST,
    FORBIDDEN,
    NO_TABLE,
    NOT_FOUND,
    UNAVAILABLE,
    eventually,
    exchange,
    message,
    ok,
    refusal,
)
from harness.background import await_jobs
from harness.plans import finished, health, maintain, set_policy, start_upkeep
from harness.tables import by_id, rows_by_snapshot, with_history
from harness.tenant import on_table, rows

ORDERS, SALES = on_table("sales.orders"), {"namespace": ["sales"]}
MAINTENANCE = "carbon:maintenance"


def policy_of(owner, name="sales.orders"):
    return ok(health(owner, name))["policy"]


def runs(principal, **query):
    return ok(principal.api("GET", "/upkeep/runs", params=query))["runs"]


def test_each_field_of_a_policy_comes_from_the_nearest_object_that_sets_it(tenant, owner):
    ok(owner.create_namespace("hr"))
    for name in ("sales.orders", "sales.invoices", "hr.people"):
        tenant.table(name)
    defaults = policy_of(owner)
    assert (defaults["enabled"], defaults["orphan_age_seconds"]) == (False, 3 * 86400)

    ok(set_policy(owner, min_snapshots_to_keep=2, compact=False))
    ok(set_policy(owner, SALES, min_snapshots_to_keep=3, interval_seconds=60))
    own = ok(set_policy(owner, ORDERS, min_snapshots_to_keep=4))
    of_tenant = defaults | {"min_snapshots_to_keep": 2, "compact": False}
    of_sales = of_tenant | {"min_snapshots_to_keep": 3, "interval_seconds": 60}
    assert (own["policy"], own["effective"]) == ({"min_snapshots_to_keep": 4}, of_sales | own["policy"])
    assert (policy_of(owner, "sales.invoices"), policy_of(owner, "hr.people")) == (of_sales, of_tenant)

    ok(owner.rename("sales.orders", "hr.orders"))
    assert policy_of(owner, "hr.orders") == of_tenant | own["policy"]
    ok(owner.api("DELETE", f"/upkeep/policies/{own['id']}"))
    ok(set_policy(owner, compact=None))
    assert policy_of(owner, "hr.orders") == defaults | {"min_snapshots_to_keep": 2}
    listed = ok(owner.api("GET", "/upkeep/policies"))["policies"]
    assert [policy["on"] for policy in listed] == [{}, SALES]
    assert refusal(owner.api("DELETE", f"/upkeep/policies/{own['id']}")) == NOT_FOUND
    assert (len(tenant.ledger(type="upkeep-policy.set")), len(tenant.ledger(type="upkeep-policy.removed"))) == (4, 1)


@pytest.mark.only_on("sqlite")
def test_a_bad_policy_is_told_what_is_wrong_and_changes_nothing(owner):
    ok(owner.create_view("sales.recent"))
    for on, fields, cause in [
        ({}, {"enable": True}, 'did you mean "enabled"'),
        ({}, {"enabled": "yes"}, "true or false"),
        ({}, {"enabled": True, "min_snapshots_to_keep": 0}, "from 1"),
        ({}, {"interval_seconds": 1.5}, "whole number"),
        ({}, {"orphan_age_seconds": 3600}, "min_orphan_age_seconds"),
        ({}, {}, "Say what to set"),
        (on_table("sales.recent"), {"enabled": True}, "is a view"),
    ]:
        answer = set_policy(owner, on, **fields)
        assert (refusal(answer), cause in message(answer)) == (BAD_REQUEST, True), message(answer)
    assert ok(owner.api("GET", "/upkeep/policies"))["policies"] == []
    assert ok(set_policy(owner, orphan_age_seconds=86400))["effective"]["orphan_age_seconds"] == 86400


def test_looking_needs_reading_running_needs_writing_and_a_policy_needs_an_access_manager(tenant, owner):
    with_history(tenant)
    tenant.table("sales.invoices")
    viewer, reader, writer, manager = (
        tenant.holder_of(privilege, on=ORDERS)
        for privilege in ("TABLE_READ_PROPERTIES", "TABLE_READ_DATA", "TABLE_WRITE_DATA", "CATALOG_MANAGE_ACCESS")
    )
    assert refusal(health(viewer)) == refusal(start_upkeep(viewer, apply=False)) == FORBIDDEN
    assert refusal(start_upkeep(reader)) == refusal(set_policy(writer, ORDERS, compact=False)) == FORBIDDEN
    assert refusal(health(reader, "sales.invoices")) == NO_TABLE
    assert ok(health(reader))["snapshots"]["total"] == 3
    assert maintain(reader, apply=False)["state"] == maintain(writer)["state"] == "succeeded"

    policy = ok(set_policy(manager, ORDERS, compact=False))
    hidden = ok(set_policy(owner, on_table("sales.invoices"), compact=False))
    assert refusal(writer.api("DELETE", f"/upkeep/policies/{policy['id']}")) == FORBIDDEN
    assert refusal(manager.api("DELETE", f"/upkeep/policies/{hidden['id']}")) == NOT_FOUND
    assert [ok(who.api("GET", "/upkeep/policies"))["policies"] for who in (viewer, manager)] == [[policy]] * 2

    other = maintain(owner, "sales.invoices")
    [seen] = runs(viewer)
    assert (seen["name"], seen["requested_by"], len(runs(owner))) == ("orders", writer.client_id, 2)
    assert refusal(viewer.api("GET", f"/upkeep/runs/{other['id']}")) == NOT_FOUND
    assert refusal(reader.api("POST", f"/upkeep/runs/{seen['id']}/cancel")) == FORBIDDEN
    assert refusal(tenant.server.tenant().owner.api("GET", f"/upkeep/runs/{seen['id']}")) == NOT_FOUND


def test_nothing_runs_until_it_is_enabled_and_then_under_the_maintenance_identity(tenant, owner):
    orders, invoices = with_history(tenant), with_history(tenant, name="sales.invoices")
    ok(set_policy(owner, max_snapshot_age_seconds=0, interval_seconds=1))
    ok(set_policy(owner, ORDERS, enabled=True))
    eventually(lambda: [run["state"] for run in runs(owner)], until=lambda states: states.count("succeeded") >= 2)
    ok(set_policy(owner, ORDERS, enabled=False))
    assert (rows_by_snapshot(orders), rows_by_snapshot(invoices)) == ([[2]], [[0], [1], [2]])
    first = finished(owner, runs(owner)[-1])
    assert {(run["name"], run["requested_by"]) for run in runs(owner)} == {("orders", None)}
    assert first["expire_snapshots"]["snapshots_expired"] == 2
    deeds = tenant.ledger(operation_id=first["id"])
    assert [(entry["type"], entry["principal"]) for entry in deeds] == [
        ("table.committed", MAINTENANCE),
        ("table.files-deleted", MAINTENANCE),
    ]
    assert deeds[1]["detail"]["files"] == first["expire_snapshots"]["files_removed"] > 0


@pytest.mark.only_on("sqlite")
def test_nobody_can_pass_for_the_maintenance_identity(tenant, owner):
    tenant.table()
    assert refusal(owner.api("POST", "/principals", {"name": MAINTENANCE})) == BAD_REQUEST
    maintain(owner)
    app = tenant.holder_of("ACT_AS")
    ok(exchange(tenant.server.url, subject_token=app.token, requested_subject="owner"))
    refused = exchange(tenant.server.url, subject_token=app.token, requested_subject=MAINTENANCE)
    assert "Nobody may act for" in refused.json()["error_description"]
    assert refusal(owner.api("POST", f"/principals/{MAINTENANCE}/rotate")) == BAD_REQUEST


@pytest.mark.only_on("sqlite")
def test_disabling_the_maintenance_identity_stops_upkeep(tenant, owner, server):
    table = with_history(tenant)
    maintain(owner)
    ok(set_policy(owner, max_snapshot_age_seconds=0))
    server.cli_json("principal", "disable", MAINTENANCE, "--tenant", tenant.name)
    assert (maintain(owner)["error"], len(rows_by_snapshot(table))) == (f"The principal {MAINTENANCE} is disabled", 3)
    server.cli_json("principal", "enable", MAINTENANCE, "--tenant", tenant.name)
    assert (maintain(owner)["error"], len(rows_by_snapshot(table))) == (None, 1)


def test_a_run_does_what_health_advises_without_spark(tenant, owner):
    table = tenant.table_with_rows(ids=[0])
    for row in range(1, 6):
        table.append(rows(row))
    ok(set_policy(owner, max_snapshot_age_seconds=0))
    found = ok(health(owner))
    assert [found[kind]["files"] for kind in ("data_files", "small_files", "manifests")] == [6, 6, 6]
    assert found["snapshots"] == {"total": 6, "expired": 5}
    assert [advice.split()[0] for advice in found["advice"]] == ["Expire", "Compact", "Merge", "Upkeep"]

    run = maintain(owner)
    assert [step["outcome"] for step in run["steps"]] == ["done", "nothing_to_do", "done", "nothing_to_do"]
    assert run["expire_snapshots"]["bytes_removed"] == found["reclaimable"]["bytes"] > 0
    assert rows_by_snapshot(table) == [[0, 1, 2, 3, 4, 5]] * 2


@pytest.mark.only_on("sqlite")
def test_small_files_in_different_partitions_need_no_compaction(tenant, owner):
    by_id(tenant, range(8))
    found = ok(health(owner))
    assert (found["small_files"]["files"], found["advice"]) == (8, [])


def test_a_paused_catalog_runs_no_upkeep(own_server):
    server = own_server()
    tenant = server.tenant()
    table = with_history(tenant)
    server.configure(paused=True)
    ok(set_policy(tenant.owner, enabled=True, max_snapshot_age_seconds=0))
    assert refusal(start_upkeep(tenant.owner)) == UNAVAILABLE
    assert maintain(tenant.owner, apply=False)["expire_snapshots"]["outcome"] == "would_do"
    await_jobs(server, "schedule")
    assert (runs(tenant.owner), len(rows_by_snapshot(table))) == ([], 3)
    server.configure(paused=False)
    eventually(lambda: [run["state"] for run in runs(tenant.owner)], equals=["succeeded"])
    assert rows_by_snapshot(table) == [[2]]


def test_runs_come_in_pages_and_go_with_their_table(own_server):
    tenant = own_server("--key-seconds", "1").tenant()
    owner = tenant.owner
    tenant.table()
    ok(set_policy(owner, ORDERS, compact=False))
    made = [maintain(owner) for _ in range(3)]
    page = ok(owner.api("GET", "/upkeep/runs", params={"limit": 2, "table": made[0]["table_id"]}))
    assert [run["id"] for run in page["runs"] + runs(owner, after=page["next"])] == [run["id"] for run in made[::-1]]

    ok(owner.drop("sales.orders"))
    ok(owner.api("POST", f"/tables/{made[0]['table_id']}/purge"))
    eventually(
        lambda: tenant.server.sql("SELECT 1 FROM jobs WHERE kind = 'upkeep' UNION SELECT 1 FROM upkeep_policies"),
        equals=[],
    )
    assert runs(owner) == []


@pytest.mark.only_on("sqlite")
def test_the_commands(tenant, server):
    table, carbon = with_history(tenant), tenant.carbon
    tenant.table_with_rows("sales.plain")
    assert "Nothing needs doing" in carbon("table", "health", "sales.plain")
    assert "carbon table erase" in carbon("table", "health", "sales.orders")
    assert "604800" in carbon("upkeep", "set", "sales", "--max-snapshot-age-seconds", "7D")
    carbon("upkeep", "set", "sales", "--max-snapshot-age-seconds", "0", "--compact", "false")
    carbon("upkeep", "set", "sales", "--inherit", "compact")
    assert carbon("upkeep", "policies").split()[-3:] == ["sales", "false", "max_snapshot_age_seconds=0"]
    assert "Expire the snapshots that are past their retention (2)" in carbon("table", "health", "sales.orders")

    assert "dry run" in carbon("table", "maintain", "sales.orders")
    assert len(rows_by_snapshot(table)) == 3
    assert "succeeded" in carbon("table", "maintain", "sales.orders", "--apply")
    assert rows_by_snapshot(table) == [[2]]
    [_, line] = carbon("upkeep", "runs", "sales.orders").splitlines()
    assert "expire_snapshots: 6 files" in line
    assert "succeeded" in carbon("upkeep", "show", line.split()[0])
    carbon("upkeep", "unset", "sales")
    assert "no policy" in server.cli("upkeep", "unset", "sales", "--tenant", tenant.name).stderr

    server.path_of(table.current_snapshot().manifest_list).unlink()
    failed = server.cli("table", "maintain", "sales.orders", "--apply", "--tenant", tenant.name)
    assert (failed.returncode, table.current_snapshot().manifest_list in failed.stderr) == (1, True)
