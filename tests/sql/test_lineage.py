"""What a write through the SQL door records of its inputs."""

import uuid
from datetime import UTC, datetime

import pytest
from harness.api import ok
from harness.facts import describe, edges
from harness.payloads import view_version
from harness.tenant import rows
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import dataset_version_dataset
from openlineage.client.transport.http import HttpConfig, HttpTransport


def snapshot_of(principal, name):
    return ok(describe(principal, name))["facts"]["snapshot_id"]


def test_a_pipeline_through_the_door_and_openlineage_gives_one_graph_that_survives_a_rename(tenant, owner, orders):
    tenant.table_with_rows("sales.customers")
    tenant.table_with_rows("sales.unrelated")
    first = owner.run("CREATE TABLE sales.joined AS SELECT id FROM sales.orders JOIN sales.customers USING (id)")

    joined, scored = owner.catalog().load_table("sales.joined"), tenant.table_with_rows("sales.scored")
    config = HttpConfig.from_dict(
        {"url": owner.url, "compression": "gzip", "auth": {"type": "api_key", "apiKey": owner.token}}
    )
    client, run = OpenLineageClient(transport=HttpTransport(config)), Run(str(uuid.uuid4()))

    def as_dataset(kind, table):
        version = dataset_version_dataset.DatasetVersionDatasetFacet(str(table.current_snapshot().snapshot_id))
        return kind("s3://lakehouse", table.location().removeprefix("s3://lakehouse/"), facets={"version": version})

    for state, ends in [
        (RunState.START, {"inputs": [as_dataset(InputDataset, joined)]}),
        (RunState.COMPLETE, {"outputs": [as_dataset(OutputDataset, scored)]}),
    ]:
        client.emit(
            RunEvent(eventType=state, eventTime=datetime.now(UTC).isoformat(), run=run, job=Job("ml", "score"), **ends)
        )

    tenant.table("sales.report")
    owner.sql("INSERT INTO sales.report SELECT id FROM sales.scored")
    ok(owner.rename("sales.joined", "sales.enriched"))
    tenant.table("sales.joined")

    graph = edges(owner, "sales.report")
    assert {ends: edge["known_by"] for ends, edge in graph.items()} == {
        ("sales.orders", "sales.enriched"): "sql",
        ("sales.customers", "sales.enriched"): "sql",
        ("sales.enriched", "sales.scored"): "openlineage",
        ("sales.scored", "sales.report"): "sql",
    }
    for (source, target), edge in graph.items():
        assert (edge["source_snapshot_id"], edge["target_snapshot_id"]) == (
            snapshot_of(owner, source),
            snapshot_of(owner, target),
        )
    assert graph["sales.orders", "sales.enriched"]["run_id"] == first.id
    assert edges(owner, "sales.report", snapshot_id=snapshot_of(owner, "sales.report")) == graph
    assert (len(edges(owner, "sales.orders", "downstream")), edges(owner, "sales.joined")) == (3, {})


def test_each_write_has_its_own_inputs_and_one_that_fails_has_none(tenant, owner, orders):
    tenant.table("sales.copy")
    tenant.table_with_rows("sales.other", ids=[1])
    owner.sql("SELECT * FROM sales.other")
    assert owner.run("INSERT INTO sales.copy SELECT CAST('x' || id AS BIGINT) FROM sales.other").state == "FAILED"
    owner.sql("INSERT INTO sales.copy SELECT * FROM sales.orders")
    read, written = snapshot_of(owner, "sales.orders"), snapshot_of(owner, "sales.copy")
    orders.append(rows(3))
    owner.sql("INSERT INTO sales.copy SELECT * FROM sales.orders UNION ALL SELECT * FROM sales.copy")
    assert {ends: edge["source_snapshot_id"] for ends, edge in edges(owner, "sales.copy").items()} == {
        ("sales.orders", "sales.copy"): snapshot_of(owner, "sales.orders")
    }
    [older] = edges(owner, "sales.orders", "downstream", snapshot_id=read).values()
    assert older["target_snapshot_id"] == written

    owner.sql("DELETE FROM sales.copy WHERE id IN (SELECT id FROM sales.other)")
    assert set(edges(owner, "sales.copy", snapshot_id=snapshot_of(owner, "sales.copy"))) == {
        ("sales.other", "sales.copy")
    }


@pytest.mark.also_on_spark
def test_a_view_is_an_input_beside_its_tables_and_time_travel_names_no_snapshot(tenant, owner, orders, engine):
    first = orders.current_snapshot().snapshot_id
    orders.append(rows(3))
    ok(owner.create_view("sales.recent", **{"view-version": view_version(**{engine: "SELECT id FROM sales.orders"})}))
    owner.sql("CREATE TABLE sales.a AS SELECT * FROM sales.recent")
    assert set(edges(owner, "sales.a")) == {("sales.recent", "sales.a"), ("sales.orders", "sales.a")}
    then = f"VERSION AS OF {first}" if engine == "spark" else f"AT (VERSION => {first})"
    owner.sql(f"CREATE TABLE sales.b AS SELECT * FROM sales.orders {then}")
    assert [edge["source_snapshot_id"] for edge in edges(owner, "sales.b").values()] == [None]


def test_the_inputs_are_known_when_sparks_requests_go_to_another_replica(postgres, minio, start_replicas, spark):
    [other] = start_replicas(postgres, count=1)
    [first] = start_replicas(
        postgres, "--public-url", other.url, "--spark-url", spark.url, count=1, database=other.database
    )
    first.set_defaults()
    first.use(minio)
    tenant = first.tenant(engine="spark")
    tenant.table("sales.orders")
    tenant.owner.sql("CREATE TABLE sales.copy AS SELECT * FROM sales.orders")
    assert set(edges(tenant.owner, "sales.copy")) == {("sales.orders", "sales.copy")}
    assert first.sql("SELECT * FROM engine_loads") == []
