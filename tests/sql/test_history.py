"""A table's history in SQL: who wrote it, its metadata tables, branches and tags, and going back."""

from datetime import UTC, datetime

import pytest
from harness.plans import table_route
from harness.policies import NAME, analyst, customers, regional, regional_policy, rows_of
from harness.tenant import ids_in

both_engines = pytest.mark.also_on_spark


def ids(principal, table="sales.orders"):
    return [int(row[0]) for row in principal.sql(f"SELECT id FROM {table} ORDER BY id")]


@both_engines
def test_the_history_says_who_wrote_each_snapshot_and_a_restore_goes_back_and_forth(tenant, owner, orders):
    ana = tenant.principal(roles=["editor"])
    insert = ana.run("INSERT INTO sales.orders VALUES (3)")
    newest, oldest = owner.sql("DESCRIBE HISTORY sales.orders")
    assert newest[2:] == ["append", ana.client_id, None, insert.id, "1", "3", oldest[0], "true"]
    assert (oldest[3], oldest[-1]) == (owner.client_id, "false")

    back = f"RESTORE TABLE sales.orders TO VERSION AS OF {oldest[0]}"
    tenant.principal(roles=["reader"]).run(back).fails("PERMISSION_DENIED", "TABLE_WRITE_DATA")
    restored = ana.run(back)
    assert (restored.rows(), len(restored.answer["commits"])) == ([[oldest[0], newest[0]]], 1)
    assert ids(owner) == ids_in(orders.refresh()) == [1, 2]
    assert [row[-1] for row in owner.sql("DESCRIBE HISTORY sales.orders")] == ["false", "true"]
    ana.sql(f"RESTORE sales.orders TO TIMESTAMP AS OF '{newest[1]}'")
    assert ids(owner) == [1, 2, 3]
    ana.run("RESTORE TABLE sales.orders TO VERSION AS OF 7").fails("BAD_REQUEST", "no snapshot 7")
    ana.run("RESTORE TABLE sales.orders TO TIMESTAMP AS OF '2001-01-01'").fails("BAD_REQUEST", "starts later")


def test_a_restore_undoes_a_replace_with_its_columns_and_by_command_too(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, 'a' AS name")
    first = lake.snapshot_id()
    lake.sql("CREATE OR REPLACE TABLE t PARTITIONED BY (side) SORTED BY (side) AS SELECT 'x' AS id, 2 AS side")
    second = lake.snapshot_id()
    assert f"--snapshot {second} undoes" in lake.tenant.carbon("table", "restore", lake.name(), "--snapshot", first)
    lake.sql("INSERT INTO t VALUES (2, 'b')")
    lake.assert_holds([(1, "a"), (2, "b")])
    route = table_route(lake.owner, lake.name()) + "/restore"
    assert lake.owner.api("POST", route, {"snapshot_id": str(second), "ref": "main"}).status_code == 400
    assert lake.owner.api("POST", route, {"snapshot_id": str(second)}).json()["snapshot_id"] == str(second)
    lake.assert_holds([("x", 2)])


def test_a_column_that_a_restore_brings_back_is_masked_as_it_was(tenant, owner):
    first = customers(tenant, 1, 2).current_snapshot().snapshot_id
    regional_policy(tenant)
    owner.sql(f"CREATE OR REPLACE TABLE {NAME} AS SELECT id, region FROM {NAME}")
    owner.sql(f"RESTORE TABLE {NAME} TO VERSION AS OF {first}")
    assert rows_of(analyst(tenant, "EU")) == regional(1)


@both_engines
def test_a_branch_is_written_apart_and_a_tag_stays_where_it_is(tenant, owner, orders):
    tenant.principal(roles=["reader"]).run("ALTER TABLE sales.orders CREATE TAG mine").fails("PERMISSION_DENIED")
    owner.sql("ALTER TABLE sales.orders CREATE TAG `v1` RETAIN 7 DAYS")
    owner.sql("ALTER TABLE sales.orders CREATE BRANCH dev WITH SNAPSHOT RETENTION 3 SNAPSHOTS 2 HOURS")
    owner.sql("ALTER TABLE sales.orders CREATE BRANCH IF NOT EXISTS dev")
    owner.sql("INSERT INTO sales.orders.branch_dev VALUES (3)")
    owner.sql("DELETE FROM sales.orders.branch_dev WHERE id = 1")
    owner.sql("UPDATE sales.orders SET id = id + 10")
    assert ids(owner, "sales.orders.branch_dev") == ids(owner, "sales.orders VERSION AS OF 'dev' o") == [2, 3]
    assert (ids(owner), ids(owner, "sales.orders.tag_v1")) == ([11, 12], [1, 2])
    assert ids_in(orders.refresh(), snapshot_id=orders.refs()["dev"].snapshot_id) == [2, 3]
    assert owner.run("INSERT INTO sales.orders.tag_v1 VALUES (4)").state == "FAILED"
    assert owner.sql(
        "SELECT name, type, max_reference_age_in_ms, min_snapshots_to_keep, max_snapshot_age_in_ms"
        " FROM sales.orders.refs ORDER BY 1"
    ) == [
        ["dev", "BRANCH", None, "3", "7200000"],
        ["main", "BRANCH", None, None, None],
        ["v1", "TAG", "604800000", None, None],
    ]
    owner.sql("RESTORE TABLE sales.orders TO VERSION AS OF 'dev'")
    owner.sql("ALTER TABLE sales.orders DROP BRANCH dev")
    owner.sql("ALTER TABLE sales.orders DROP TAG IF EXISTS v2")
    assert (ids(owner), set(orders.refresh().refs())) == ([2, 3], {"main", "v1"})


@both_engines
def test_metadata_tables_agree_with_pyiceberg(owner):
    owner.sql("CREATE TABLE sales.t (id INT, side STRING) PARTITIONED BY (side)")
    owner.sql("INSERT INTO sales.t VALUES (1, 'a'), (2, 'b'), (3, 'b')")
    owner.sql("INSERT INTO sales.t VALUES (4, 'b')")
    inspect = owner.catalog().load_table("sales.t").inspect
    for table, columns in {
        "snapshots": "snapshot_id parent_id operation manifest_list",
        "history": "snapshot_id parent_id is_current_ancestor",
        "manifests": "path length added_snapshot_id added_data_files_count",
        "files": "file_path content record_count file_size_in_bytes",
        "partitions": "record_count file_count total_data_file_size_in_bytes",
    }.items():
        rows = getattr(inspect, table)().select(columns.split()).to_pylist()
        texts = [
            [None if value is None else str(value).replace("True", "true") for value in row.values()] for row in rows
        ]
        assert sorted(owner.sql(f"SELECT {', '.join(columns.split())} FROM sales.t.{table}")) == sorted(texts), table
    assert owner.sql("SELECT sum(record_count) FROM sales.t.files WHERE partition.side = 'b'") == [["3"]]
    now = datetime.now(UTC).isoformat()
    assert owner.sql(f"SELECT count(*) FROM sales.t TIMESTAMP AS OF '{now}'") == [["4"]]
