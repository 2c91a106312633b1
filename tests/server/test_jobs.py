"""Background work as users meet it, and what a tenant leaves behind."""

import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from harness.api import eventually, ok, refusal
from harness.background import DAY_SECONDS, age_tables, await_jobs, await_poll, metric
from harness.server import ROOT
from harness.services import Postgres
from harness.tenant import id_of, on_table

ORDERS = "sales.orders"
NOT_FOUND = (404, "NotFoundException")
FORBIDDEN = (403, "ForbiddenException")


def jobs(caller, **query):
    return ok(caller.api("GET", "/jobs", params=query))["jobs"]


@pytest.fixture
def waiting_check(own_server):
    """A tenant, and a job that waits for an hour after a commit."""
    tenant = own_server("--check-delay-ms", "3600000").tenant()
    table = tenant.table_with_rows(ORDERS)
    path = f"/tables/{id_of(ok(tenant.owner.load(ORDERS)))}/checks"
    ok(tenant.owner.api("POST", path, {"kind": "not_null", "columns": ["id"]}))
    eventually(lambda: [job["state"] for job in jobs(tenant.owner)], equals=["succeeded"])
    table.delete("id = 1")
    [job] = jobs(tenant.owner, state="pending")
    return tenant, job


def test_the_suite_of_the_runner_passes_on_postgresql(postgres):
    program = [ROOT / "build/release/bin/carbon-unit-tests", "--gtest_brief=1", "--gtest_filter=EveryKind/*"]
    database = postgres.create_database()
    run = subprocess.run(program, env={"CARBON_TEST_POSTGRES": postgres.url(database)}, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert int(re.search(r"PASSED  . (\d+) tests", run.stdout)[1]) > 100
    assert postgres.sql(database, "SELECT name FROM tenants") == [("jobs",)]


def test_a_job_is_seen_with_its_table_and_canceled_with_the_right_of_its_kind(waiting_check):
    tenant, job = waiting_check
    path = f"/jobs/{job['id']}"
    assert (job["kind"], job["on"]) == ("checks", on_table(ORDERS))
    stranger, reader = tenant.principal(), tenant.holder_of("TABLE_READ_DATA", on=on_table(ORDERS))
    assert jobs(stranger) == []
    assert refusal(stranger.api("GET", path)) == refusal(stranger.api("POST", path + "/cancel")) == NOT_FOUND
    assert refusal(tenant.server.tenant().owner.api("GET", path)) == NOT_FOUND
    assert refusal(reader.api("POST", path + "/cancel")) == FORBIDDEN
    assert ok(reader.api("GET", path))["state"] == "pending"

    editor = tenant.holder_of("TABLE_WRITE_PROPERTIES", on=on_table(ORDERS))
    with ThreadPoolExecutor() as pool:
        waited = pool.submit(reader.api, "GET", path + "?wait_timeout=50s")
        ok(editor.api("POST", path + "/cancel"))
        assert ok(waited.result())["state"] == "canceled"
    [entry] = tenant.ledger(type="checks.canceled")
    assert (entry["principal"], entry["detail"]["run"]) == (editor.client_id, job["id"])

    [again] = jobs(tenant.owner, state="pending")
    assert datetime.fromisoformat(again["due_at"]) - datetime.fromisoformat(again["created_at"]) == timedelta(
        minutes=10
    )
    tenant.server.sql("UPDATE jobs SET due_ms = 0 WHERE kind = 'checks' AND state = 'pending'")  # rather than wait
    assert ok(reader.api("GET", f"/jobs/{again['id']}?wait_timeout=50s"))["state"] == "succeeded"


def test_checks_that_a_replica_of_the_release_before_has_queued_are_run(waiting_check):
    tenant, job = waiting_check
    tenant.server.sql(
        "INSERT INTO check_queue (tenant_id, table_id, due_ms, forced_seq) SELECT tenant_id, table_id, 1, 0 FROM checks"
    )
    assert ok(tenant.owner.api("GET", f"/jobs/{job['id']}?wait_timeout=50s"))["state"] == "succeeded"
    assert tenant.server.sql("SELECT 1 FROM check_queue") == []


def test_a_canceled_purge_spares_the_files_for_ten_minutes(own_server):
    server = own_server()
    tenant = server.tenant()
    table = tenant.table_with_rows(ORDERS)
    table_id = id_of(ok(tenant.owner.load(ORDERS)))
    ok(tenant.owner.drop(ORDERS, purge=True))
    server.configure(paused=True)
    age_tables(server, 8 * DAY_SECONDS)
    [job] = eventually(lambda: jobs(tenant.owner, kind="purge"))
    assert job["key"] == table_id
    ok(tenant.owner.api("POST", f"/jobs/{job['id']}/cancel"))
    server.configure(paused=False)
    await_jobs(server, "purge")
    assert sorted(each["state"] for each in jobs(tenant.owner, kind="purge")) == ["canceled", "pending"]
    assert server.files(table.location()) != {}
    server.sql("UPDATE jobs SET due_ms = 0 WHERE kind = 'purge' AND state = 'pending'")
    eventually(lambda: server.files(table.location()), equals={})


def test_the_command_lists_waits_and_cancels(waiting_check):
    tenant, job = waiting_check
    server, flags = tenant.server, ["--tenant", tenant.name]
    pending, done = server.cli_json("job", "list", "--kind", "checks", "--table", ORDERS, *flags)
    assert pending["id"] == job["id"]
    assert server.cli_json("job", "list", "--kind", "upkeep", *flags) == []
    assert "one of checks" in server.cli("job", "list", "--kind", "upkep", *flags).stderr
    assert server.cli("job", "wait", done["id"], *flags).returncode == 0
    assert server.cli_json("job", "cancel", job["id"], *flags)["state"] == "canceled"
    waited = server.cli("job", "wait", job["id"], *flags)
    assert (waited.returncode, "admin canceled the run" in waited.stderr) == (1, True)
    assert metric(server, "carbon_job_runs_total", name="checks", outcome="ok") == 1


def test_a_removed_tenant_leaves_its_ledger_and_nothing_else(own_server):
    server = own_server("--max-poll-ms", "50")
    kept, tenant = server.tenant(), server.tenant()
    for each in (kept, tenant):
        each.table_with_rows(ORDERS)
        ok(each.owner.api("POST", "/upkeep/policies", {"on": {}, "enabled": True}))
        ok(each.owner.api("POST", "/sql/queries", {"name": "one", "statement": "SELECT 1"}))
        assert len(each.owner.sql("SELECT * FROM range(100000)")) == 100000  # so that its result is in files
    ok(tenant.owner.drop(ORDERS, purge=True))
    age_tables(server, 8 * DAY_SECONDS)
    eventually(lambda: [job["state"] for job in jobs(tenant.owner, kind="purge")], equals=["succeeded"])
    ok(tenant.owner.rest("DELETE", "/namespaces/sales"))
    listing = (
        "SELECT table_name FROM information_schema.columns WHERE column_name = 'tenant_id'"
        if server.postgres
        else "SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE c.name = 'tenant_id'"
    )

    def tables_of(which):
        key = which.record["id"].replace("-", "")
        counts = " UNION ALL ".join(f"SELECT '{t}' FROM {t} WHERE tenant_id = '{key}'" for (t,) in server.sql(listing))
        return {name for (name,) in server.sql(counts)}

    assert {"statements", "saved_queries", "jobs", "subjects", "access_batches"} <= tables_of(tenant)
    ok(kept.owner.api("GET", "/tables"))
    in_memory = metric(server, "carbon_tenants_in_memory")
    ok(server.operator.request("DELETE", f"/api/v1/tenants/{tenant.name}"))
    server.sql("UPDATE jobs SET due_ms = 0 WHERE kind = 'removed-tenant'")
    eventually(lambda: tables_of(tenant), equals={"ledger", "revisions"})
    assert server.files(tenant.root + ".results") == {}
    assert server.files(kept.root + ".results") != {}
    assert {"statements", "saved_queries", "tables"} <= tables_of(kept)
    eventually(lambda: metric(server, "carbon_tenants_in_memory"), equals=in_memory - 1)


def test_an_idle_replica_sends_at_most_three_queries_a_second(tmp_path, keep, start_replicas):
    postgres = keep(Postgres(tmp_path, "log_statement=all"))
    [server] = start_replicas(postgres, "--max-poll-ms", "60000", count=1)
    server.set_defaults()
    server.tenant().table_with_rows(ORDERS)
    await_jobs(server)

    def queries():
        return len(re.findall(r"LOG:  (?:execute|statement)", postgres.log.read_text()))

    # Scraping the metrics would send queries too. A slow machine only makes them fewer.
    await_poll(server, "audit")
    first = queries()
    eventually(queries, until=lambda count: count >= first + 12)
    began, before = time.monotonic(), queries()
    after = eventually(queries, until=lambda count: count >= before + 15)
    assert after - before <= 3 * (time.monotonic() - began)
