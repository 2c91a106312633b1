"""Statements that run at the times of a cron."""

import json

import pytest
from harness.api import eventually, ok
from harness.background import await_jobs, metric
from harness.pipelines import Pipeline

only_duckdb = pytest.mark.parametrize("engine", ["duckdb"])
YEARLY = "CRON '0 0 1 1 *' AT TIME ZONE 'Asia/Tokyo'"


@pytest.fixture
def shop(tenant):
    return Pipeline(tenant).with_orders()


def runs_of(principal, count):
    return eventually(
        lambda: ok(principal.api("GET", "/schedules/s/runs"))["runs"], 90, until=lambda runs: len(runs) == count
    )


def make_due(tenant):
    """As if the server had been down since its time."""
    tenant_id = tenant.record["id"].replace("-", "")
    tenant.server.sql("UPDATE schedules SET next_ms = 0, due_ms = 0 WHERE tenant_id = ? AND is_paused = 0", tenant_id)


def test_it_runs_once_when_its_time_has_come_and_not_while_it_is_paused(tenant, shop):
    shop.sql(f"CREATE SCHEDULE s {YEARLY} AS INSERT INTO orders SELECT max(id) + 1, 'EU', 0 FROM orders")
    first = ok(tenant.owner.api("GET", "/schedules/s"))
    assert (first["state"], first["next_run_at"][5:16]) == ("scheduled", "12-31T15:00")
    make_due(tenant)
    [run] = runs_of(tenant.owner, 1)
    assert shop.snapshots("orders")[-1]["summary"]["carbon.operation-id"] == run["statement_id"]
    assert ok(tenant.owner.api("GET", "/schedules/s"))["next_run_at"] == first["next_run_at"]

    assert shop.sql("ALTER SCHEDULE s SUSPEND")[0][:2] == ["s", "paused"]
    make_due(tenant)
    await_jobs(tenant.server, "scheduled-statement")
    assert shop.sql("SELECT max(id) FROM orders") == [["4"]]
    shop.sql("EXECUTE SCHEDULE s")
    runs_of(tenant.owner, 2)
    assert shop.sql("SELECT max(id) FROM orders") == [["5"]]
    shop.sql("DROP SCHEDULE s", "DROP SCHEDULE IF EXISTS s")
    assert shop.sql("SHOW SCHEDULES") == []


@only_duckdb
@pytest.mark.only_on("sqlite", "postgresql")
def test_a_failure_is_tried_again_and_is_an_event_and_a_metric(tenant, shop):
    block = "BEGIN ATOMIC DELETE FROM orders; INSERT INTO later VALUES (1); END"
    tenant.carbon(
        "sql",
        "--namespace",
        "sales",
        f"CREATE SCHEDULE s {YEARLY} RETRIES 2 RETRY_DELAY '1 second' AS {block}; EXECUTE SCHEDULE s",
    )
    runs = runs_of(tenant.owner, 3)
    assert [(run["attempt"], run["outcome"]) for run in runs] == [(3, "failed"), (2, "failed"), (1, "failed")]
    assert "later" in runs[0]["error"]
    assert [entry["detail"]["tries_again"] for entry in tenant.ledger(type="schedule.failed")] == [True, True, False]
    assert metric(tenant.server, "carbon_schedule_failing", tenant=tenant.name) == 1
    assert shop.rows("orders").total() == 3

    shop.sql("CREATE TABLE later (id INT)")
    tenant.carbon("schedule", "run", "s")
    assert runs_of(tenant.owner, 4)[0]["outcome"] == "succeeded"
    assert metric(tenant.server, "carbon_schedule_failing", tenant=tenant.name) == 0
    assert not shop.rows("orders")


@only_duckdb
def test_it_has_its_principals_rights_and_others_neither_see_nor_replace_it(tenant, shop):
    reader, other = tenant.principal(roles=["reader"]), tenant.principal(roles=["editor"])
    tenant.carbon(
        "schedule", "create", "s", "DELETE FROM sales.orders", "--cron", "@yearly", "--run-as", reader.client_id
    )
    tenant.carbon("schedule", "run", "s")
    assert "TABLE_WRITE_DATA" in runs_of(reader, 1)[0]["error"]
    assert shop.rows("orders").total() == 3
    assert ok(other.api("GET", "/schedules")) == {"schedules": []}
    assert other.api("POST", "/schedules/s/run").status_code == 404
    shop.by(other).run("CREATE OR REPLACE SCHEDULE s CRON '@daily' AS SELECT 1").fails("BAD_REQUEST", "already")

    ok(tenant.owner.api("PATCH", f"/principals/{reader.client_id}", {"disabled": True}))
    tenant.carbon("schedule", "run", "s")
    assert "disabled" in runs_of(tenant.owner, 2)[0]["error"]
    assert [each["state"] for each in json.loads(tenant.carbon("schedule", "list", "--json"))] == ["failing"]


@only_duckdb
def test_it_cannot_start_another(tenant, shop):
    shop.sql(f"CREATE SCHEDULE t {YEARLY} AS SELECT 1", f"CREATE SCHEDULE s {YEARLY} AS EXECUTE SCHEDULE t")
    shop.sql("EXECUTE SCHEDULE s")
    assert "cannot start another" in runs_of(tenant.owner, 1)[0]["error"]


@only_duckdb
def test_mistakes_name_their_cause(shop):
    for rest, words in {
        "s AS SELECT 1": "CRON",
        "s CRON '* * *' AS SELECT 1": "five fields",
        "s CRON '@daily' AT TIME ZONE 'Nowhere' AS SELECT 1": "no time zone Nowhere",
        "s CRON '@daily' RETRIES 11 AS SELECT 1": "0 to 10",
        "s CRON '@daily' AS SELECT 1; SELECT 2": "one statement",
        "\"a b\" CRON '@daily' AS SELECT 1": "lower-case letters",
    }.items():
        shop.run(f"CREATE SCHEDULE {rest}").fails("BAD_REQUEST", words)
