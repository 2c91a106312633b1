"""When checks run, with whose rights, and what they make of a tier. tests/sql has what each kind counts."""

import os
import signal
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from harness.api import BAD_REQUEST, EXISTS, FORBIDDEN, NO_TABLE, NOT_FOUND, at_least, eventually, message, ok, refusal
from harness.facts import add_check, describe, findings, label, settled
from harness.payloads import set_properties
from harness.plans import table_route
from harness.tables import manifests
from harness.tenant import on_table, rows
from pyiceberg.types import StringType

ID = {"columns": ["id"]}


@pytest.fixture
def own_server(own_server):
    return lambda *flags: own_server(*flags, CARBON_CHECK_DELAY_MS="100")


@pytest.fixture
def tenant(own_server):
    return own_server().tenant()


def tier(principal, name="sales.orders"):
    return ok(describe(principal, name))["tier"]


def gaps(principal):
    settled(principal)
    return [(gap["check"], gap["state"], gap["count"]) for gap in tier(principal)["gaps"]]


def run_now(principal):
    return principal.api("POST", table_route(principal, "sales.orders") + "/quality/run")


def test_a_bad_append_turns_gold_to_unverified_and_the_repair_turns_it_back(tenant, owner):
    table = tenant.table_with_rows()
    ok(label(owner, tier="gold"))
    assert gaps(owner) == [(None, "missing", None)]
    ok(add_check(owner, "not_null", **ID))
    ok(add_check(owner, "unique", tier="gold", **ID))
    settled(owner)
    assert tier(owner) == {"claim": "gold", "verified": True, "gaps": []}

    table.append(rows(2, 2, 3, None))
    bad = str(table.current_snapshot().snapshot_id)
    assert not tier(owner)["verified"]
    assert gaps(owner) == [("not_null_id", "failed", 1), ("unique_id", "failed", 2)]
    events = [event["data"] for event in ok(owner.api("GET", "/events")) if event["type"] == "carbon.check.failed"]
    assert [(each["snapshot_id"], each["detail"]["check"], each["detail"]["count"]) for each in events] == [
        (bad, "not_null_id", 1),
        (bad, "unique_id", 2),
    ]

    table.delete("id IS NULL")
    assert gaps(owner) == [("unique_id", "failed", 2)]
    assert ok(label(owner, tier="silver"))["tier"] == "silver"
    assert tier(owner)["verified"]
    ok(label(owner, tier="gold"))
    table.overwrite(rows(1, 2, 3))
    assert (gaps(owner), tier(owner)["verified"]) == ([], True)
    verdicts = ok(describe(owner, part="/verdicts"))["verdicts"]
    assert [each["outcome"] for each in verdicts if each["check"] == "unique_id"] == [
        "passed",
        "failed",
        "failed",
        "passed",
    ]


def test_a_burst_of_commits_is_one_run_and_a_property_is_none(own_server):
    tenant = own_server("--check-delay-ms", "600000").tenant()
    owner, table = tenant.owner, tenant.table_with_rows()
    ok(label(owner, tier="bronze"))
    ok(add_check(owner, "not_null", **ID))
    settled(owner)
    ok(owner.commit("sales.orders", set_properties({"comment": "x"})))
    assert (ok(describe(owner, part="/quality"))["running"], tier(owner)["verified"]) == (False, True)
    for row in range(5):
        table.append(rows(row))
    assert [gap["state"] for gap in tier(owner)["gaps"]] == ["pending"]
    tenant.server.stop()
    tenant.server.sql("UPDATE jobs SET due_ms = due_ms - 600000 WHERE kind = 'checks'")  # rather than wait
    tenant.server.start()
    assert (gaps(owner), len(tenant.ledger(type="check.passed"))) == ([], 2)
    ok(run_now(owner))
    assert (gaps(owner), len(tenant.ledger(type="check.passed"))) == ([], 3)


@pytest.mark.parametrize("obstacle", ["revoked", "disabled", "column", "manifest", "engine", "predicate"])
@pytest.mark.only_on("sqlite")
def test_a_check_that_could_not_run_never_counts_as_passed(own_server, obstacle):
    tenant = own_server("--manifest-cache-bytes", "0", "--check-retry-seconds", "1").tenant()
    owner, table, ada = tenant.owner, tenant.table_with_rows(), tenant.principal("ada")
    grant = tenant.grant(ada, "TABLE_WRITE_DATA")
    with table.update_schema() as update:
        update.add_column("city", StringType())
    ok(label(owner, tier="gold"))
    ok(add_check(ada, "unique", name="it", **ID))
    assert gaps(owner) == []

    manifest = tenant.server.path_of(manifests(table)[0])
    mend = None
    if obstacle == "revoked":
        tenant.revoke(grant)
        cause, mend = "does not exist", lambda: tenant.grant(ada, "TABLE_READ_DATA")
    elif obstacle == "disabled":
        tenant.carbon("principal", "disable", "ada")
        cause, mend = "disabled", lambda: tenant.carbon("principal", "enable", "ada")
    elif obstacle == "manifest":
        away = manifest.rename(manifest.with_suffix(".away"))
        cause, mend = manifest.name, lambda: away.rename(manifest)
    elif obstacle == "engine":
        tenant.carbon("tenant", "update", "--engine", "spark")
        cause, mend = "--spark-url", lambda: tenant.carbon("tenant", "update", "--engine", "duckdb")
    elif obstacle == "column":
        with table.update_schema() as update:
            update.delete_column("id")
        with table.update_schema() as update:
            update.add_column("id", StringType())
        cause = "has been dropped"
    else:
        ok(owner.api("DELETE", table_route(owner, "sales.orders") + "/checks/it"))
        ok(add_check(ada, "sql", name="it", predicate="cty = 'Oslo'"))
        cause = "cty"
    ok(run_now(owner))
    assert (gaps(owner), tier(owner)["verified"]) == ([("it", "could_not_run", None)], False)
    assert cause in settled(owner)["checks"]["it"]["verdict"]["cause"]
    assert settled(tenant.holder_of("TABLE_READ_PROPERTIES"))["checks"]["it"]["verdict"]["cause"] is None
    assert cause not in str(tenant.ledger(type="check.could-not-run"))
    if mend:
        mend()
        eventually(lambda: tier(owner), until=lambda now: now["verified"])


def test_freshness_fails_by_time_alone_and_passes_with_the_next_write(tenant, owner):
    table = tenant.table_with_rows()
    ok(label(owner, tier="gold"))
    ok(add_check(owner, "freshness", max_age_seconds=2))
    eventually(lambda: tenant.ledger(type="check.failed"))
    [(_, state, age)] = gaps(owner)
    assert (state, age >= 2) == ("failed", True)
    passed = len(tenant.ledger(type="check.passed"))

    def passes_after_a_write():
        table.append(rows(3))
        settled(owner)
        return len(tenant.ledger(type="check.passed"))

    eventually(passes_after_a_write, until=at_least(passed + 1))  # on a busy machine, a write can be old when checked


def test_a_commit_to_the_referenced_table_runs_the_check_again_and_that_table_stays_hidden(tenant, owner):
    tenant.table_with_rows()
    parent = tenant.table_with_rows("sales.secret")
    editor = tenant.holder_of("TABLE_WRITE_DATA", on=on_table("sales.orders"))
    reference = {"references": on_table("sales.secret"), **ID}
    assert refusal(add_check(editor, "references", **reference)) == NO_TABLE
    ok(add_check(owner, "references", **reference))
    assert findings(owner) == {"references_id": ("passed", 0, "duckdb")}
    parent.delete("id = 2")
    assert findings(owner) == {"references_id": ("failed", 1, "duckdb")}
    assert settled(owner)["checks"]["references_id"]["references"]["name"] == "secret"

    parent_id = ok(describe(owner, "sales.secret"))["id"]
    ok(owner.drop("sales.secret"))
    assert findings(owner) == {"references_id": ("could_not_run", None, None)}
    seen = describe(editor, part="/quality").text + describe(editor, part="/verdicts").text
    assert ("secret" in seen, parent_id in seen) == (False, False)


@pytest.mark.only_on("sqlite")
def test_a_tier_can_require_kinds_of_check(tenant, owner):
    tenant.table_with_rows()
    editor = tenant.principal(roles=["editor"])
    ok(label(editor, tier="gold"))
    ok(add_check(editor, "row_count", min=1))
    ok(add_check(editor, "row_count", min=5, tier="none"))
    assert refusal(editor.api("PATCH", "/tiers", {"silver": []})) == FORBIDDEN
    assert gaps(owner) == []
    tenant.carbon("tier", "require", "Silver", "not-null", "row_count")
    assert [gap["message"] for gap in tier(owner)["gaps"]] == ["silver requires a not_null check"]
    ok(add_check(editor, "not_null", tier="gold", **ID))
    assert gaps(owner) == []
    assert ok(editor.api("GET", "/tiers")) == {"bronze": [], "silver": ["not_null", "row_count"], "gold": []}


def test_who_may_add_run_and_see_checks(tenant, owner):
    tenant.table()
    reader, alterer, stranger = (
        tenant.principal(roles=["reader"]),
        tenant.holder_of("TABLE_WRITE_PROPERTIES"),
        tenant.principal(),
    )
    assert refusal(add_check(reader, "unique", **ID)) == refusal(add_check(alterer, "unique", **ID)) == FORBIDDEN
    ok(add_check(owner, "unique", name="key", **ID))
    assert refusal(add_check(owner, "not_null", name="key", **ID)) == EXISTS
    route = table_route(owner, "sales.orders") + "/checks/key"
    assert refusal(run_now(reader)) == refusal(reader.api("DELETE", route)) == FORBIDDEN
    assert {refusal(describe(stranger, part=part)) for part in ("/quality", "/verdicts")} == {NO_TABLE}
    ok(run_now(alterer))
    assert findings(reader) == {"key": ("passed", 0, "statistics")}
    ok(alterer.api("DELETE", route))
    assert (refusal(alterer.api("DELETE", route)), settled(reader)["checks"]) == (NOT_FOUND, {})


@pytest.mark.only_on("sqlite")
def test_a_bad_check_is_told_what_is_wrong(tenant, owner):
    tenant.table()
    for kind, fields, cause in [
        ("positive", ID, "one of not_null"),
        ("unique", {}, "needs columns"),
        ("unique", {"columns": ["idd"]}, 'did you mean "id"'),
        ("unique", {"columns": ["id", "ID"]}, "twice"),
        ("unique", {"min": 1, **ID}, "takes no min"),
        ("range", ID, "min, max or both"),
        ("range", {"min": 0.5, **ID}, '"0.5" is not a value of the type long'),
        ("range", {"min": 2, "max": "1", **ID}, "min is above max"),
        ("accepted_values", {"values": [None], **ID}, "a text, a number"),
        (
            "references",
            {"references": on_table("sales.orders") | {"columns": ["x"]}, **ID},
            "Cannot reference sales.orders",
        ),
        ("freshness", {"max_age_seconds": 0}, "from 1"),
        ("sql", {"predicate": " "}, "A predicate is SQL"),
        ("sql", {"predicate": "id IN (SELECT id FROM sales.other)"}, "subquery"),
        ("sql", {"predicate": "id IN ( /* ' */ FROM sales.other)"}, "subquery"),
        ("row_count", {"min": 1, "tier": "tin"}, "tin"),
    ]:
        answer = add_check(owner, kind, **fields)
        assert (refusal(answer), cause in message(answer)) == (BAD_REQUEST, True), message(answer)


@pytest.mark.concurrent
def test_a_run_that_loses_its_server_is_made_by_another(postgres, minio, start_replicas):
    [first] = start_replicas(postgres, count=1)
    first.set_defaults()
    first.use(minio)
    tenant = first.tenant()
    tenant.table_with_rows(ids=[1, 1])
    tenant.owner.sql("SELECT 1")
    [engine] = first.workers()
    os.kill(engine, signal.SIGSTOP)
    ok(add_check(tenant.owner, "unique", **ID))
    eventually(lambda: first.sql("SELECT 1 FROM statements WHERE state = 'RUNNING'"))
    first.stop(signal.SIGKILL)
    with suppress(ProcessLookupError):
        os.kill(engine, signal.SIGKILL)
    first.sql("UPDATE jobs SET lease_ms = 0 WHERE state = 'running'")  # rather than wait
    [second] = start_replicas(postgres, count=1, database=first.database)
    tenant.owner = tenant.owner.via(second.url)
    assert findings(tenant.owner) == {"unique_id": ("failed", 1, "duckdb")}


@pytest.mark.only_on("sqlite")
def test_the_commands(tenant):
    table, carbon = tenant.table_with_rows(), tenant.carbon
    tenant.table_with_rows("sales.keys", ids=range(-5, 9))
    carbon("label", "sales.orders", "--tier", "gold")
    carbon("check", "add", "sales.orders", "range", "--column", "id", "--min", "-1", "--max", "5")
    carbon("check", "add", "sales.orders", "freshness", "--max-age-seconds", "6h")
    carbon("check", "add", "sales.orders", "references", "--column", "id", "--references", "sales.keys")
    assert "Tier: gold, verified" in carbon("check", "run", "sales.orders")
    table.append(rows(6, 7))
    failed = tenant.server.cli("check", "run", "sales.orders", "--tenant", tenant.name)
    assert (failed.returncode, failed.stdout.splitlines()[-2:]) == (
        1,
        ["Tier: gold, unverified", "  range_id: 2 rows out of range"],
    )
    assert "2 rows out of range" in carbon("check", "verdicts", "sales.orders")
    carbon("check", "remove", "sales.orders", "range_id")
    assert "in sales.keys (id)" in carbon("check", "list", "sales.orders")
    assert "gold, verified" in carbon("table", "list")


def test_making_a_column_required_does_not_hide_its_nulls(tenant, owner):
    table = tenant.table_with_rows(ids=[1, None])
    with table.update_schema(allow_incompatible_changes=True) as update:
        update.update_column("id", required=True)
    ok(add_check(owner, "not_null", **ID))
    assert findings(owner) == {"not_null_id": ("failed", 1, "statistics")}


def test_a_rollback_does_not_make_rows_fresh(tenant, owner):
    table = tenant.table_with_rows()
    first = table.current_snapshot()
    table.append(rows(3))
    table.manage_snapshots().rollback_to_snapshot(first.snapshot_id).commit()
    ok(add_check(owner, "freshness", max_age_seconds=3600))
    written = datetime.fromtimestamp(first.timestamp_ms // 1000, UTC).strftime("%FT%T")
    assert f"{written}.{first.timestamp_ms % 1000:03}Z" in settled(owner)["checks"]["freshness"]["verdict"]["message"]


def test_a_predicate_that_makes_no_sense_does_not_pass_on_an_empty_table(tenant, owner):
    tenant.table()
    for predicate in ("id > 0", "nosuch > 0"):
        ok(add_check(owner, "sql", predicate=predicate))
    assert [state for state, *_ in findings(owner).values()] == ["passed", "could_not_run"]
