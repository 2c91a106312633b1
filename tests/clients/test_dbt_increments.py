"""Incremental models and snapshots: one commit, no staging table, and no value changed in silence."""

from decimal import Decimal

import pytest
from harness.api import ok
from harness.policies import analyst, batch, customers, regional, regional_policy

NEWER = "from sales.source {% if is_incremental() %} where seen > (select max(seen) from {{ this }}) {% endif %}"


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("append", [(1, 1), (2, 2), (2, 3), (3, 4)]),
        ("merge", [(1, 1), (2, 3), (3, 4)]),
        ("delete+insert", [(1, 1), (2, 3), (3, 4)]),
        (None, [(1, 1), (2, 3), (3, 4)]),
    ],
)
def test_a_run_is_one_commit_and_reads_its_table_as_it_was(dbt, db, owner, strategy, expected):
    db.sql("CREATE TABLE source AS FROM (VALUES (1, 1), (2, 2)) t(id, seen)")
    dbt.model("m", NEWER, "incremental", incremental_strategy=strategy, unique_key="id")
    dbt.run()
    db.sql("INSERT INTO source VALUES (2, 3), (3, 4)")
    dbt.changes()
    dbt.run()
    assert sorted(db.sql("FROM marts.m")) == expected
    assert (dbt.changes(), len(owner.metadata("marts.m")["snapshots"])) == (["table.committed"], 2)


def test_delete_and_insert_replaces_all_rows_of_a_key_where_merge_refuses(dbt, db):
    def define(values, strategy):
        query = f"from (values {values}) t(a, b, n)"
        dbt.model("m", query, "incremental", incremental_strategy=strategy, unique_key=["a", "b"])

    define("(1, 1, 1), (1, 1, 2), (1, 2, 3)", "merge")
    dbt.run()
    define("(1, 1, 4), (1, 1, 5), (1, 1, 5)", "merge")
    dbt.fails("more than once")
    define("(1, 1, 4), (1, 1, 5), (1, 1, 5)", "delete+insert")
    dbt.run()
    assert sorted(db.sql("SELECT n FROM marts.m")) == [(3,), (4,), (5,), (5,)]


def test_columns_change_in_the_commit_of_the_rows_or_not_at_all(dbt, db, owner):
    def define(columns):
        dbt.model("m", f"select {columns}", "incremental", on_schema_change="sync_all_columns", partition_by="id")

    define("1 as id, 'a' as kept, 1 as gone, 7 as code")
    dbt.run()
    define("2::bigint as id, 'b' as KEPT, '007' as code, error('broken')::int as new")
    dbt.changes()
    dbt.fails("broken")
    assert dbt.changes() == []
    define("2::bigint as id, 'b' as KEPT, '007' as code, 0.5 as new")
    dbt.run()
    assert dbt.changes() == ["table.committed"]
    assert sorted(db.sql("FROM marts.m")) == [(1, "a", "7", None), (2, "b", "007", Decimal("0.5"))]
    assert len(owner.catalog().load_table("marts.m").spec().fields) == 1
    define("3::bigint as id, null as kept, 8 as code, 0.5 as new")
    dbt.fails("A value of code (VARCHAR) would change as INTEGER")


def test_types_that_iceberg_lacks_are_no_change_of_schema(dbt, db):
    columns = """sum(1) as a, 1::tinyint as b, 1::ubigint as c, '1'::json as d, null as e, 'x'::enum('x', 'y)') as f,
                 {'json': [1::smallint], 'n': 1::uinteger} as g, now()::timestamp_ms as h, [1, 2]::int[2] as i"""
    dbt.model("m", f"select {columns}", "incremental", on_schema_change="fail")
    dbt.run()
    dbt.run()
    dbt.model("m", f"select {columns}, 1 as more", "incremental", on_schema_change="fail")
    dbt.fails("more is new")
    assert list(db.sql("SELECT count(*) FROM marts.m")) == [(2,)]


@pytest.mark.parametrize("kind", ["incremental", "snapshot"])
def test_a_value_that_its_column_would_round_fails_the_run(dbt, db, kind):
    def run(price, outcome):
        query = f"select 1 as id, {price} as price"
        if kind == "snapshot":
            dbt.snapshot("m", query, strategy="check", check_cols="all", unique_key="id")
        else:
            dbt.model("m", query, kind)
        outcome()

    run("1", dbt.run)
    run("2.0", dbt.run)
    run("2.5", lambda: dbt.fails("A value of price (DECIMAL(2,1)) would change as INTEGER"))
    assert sorted(db.sql("SELECT price FROM marts.m")) == [(1,), (2,)]


def test_a_sources_policy_follows_its_rows_and_no_other_object_is_made(dbt, db, tenant, owner):
    source = customers(tenant, 1, 2)
    regional_policy(tenant)
    names = ["append", "merge", "delete_insert"]
    for name in names:
        query = "from sales.customers {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
        dbt.model(name, query, "incremental", incremental_strategy=name.replace("_", "+"), unique_key="id")
    dbt.snapshot("history", "from sales.customers", strategy="check", check_cols="all", unique_key="id")
    dbt.run()
    source.append(batch(3, 4))
    dbt.changes()
    dbt.run()
    assert [change for change in dbt.changes() if change != "table.protection-derived"] == ["table.committed"] * 4
    reader, expected = analyst(tenant, "EU"), [[str(value) for value in row] for row in regional(1, 3)]
    assert reader.sql("FROM marts.history") == []
    policies = ok(owner.api("GET", "/policies", params={"table": dbt.id_of("history")}))["policies"]
    [shutting] = [policy for policy in policies if policy["row_filter"] is False]
    ok(owner.api("DELETE", f"/policies/{shutting['id']}"))
    dbt.run()
    for name in [*names, "history"]:
        assert (name, reader.sql(f"SELECT id, region, email, born FROM marts.{name} ORDER BY id")) == (name, expected)
        assert list(db.sql(f"SELECT count(*) FROM marts.{name}")) == [(4,)]


def test_a_snapshot_gains_a_column_with_its_rows_and_survives_a_full_refresh(dbt, db):
    dbt.snapshot("s", "select 1 as id", strategy="check", check_cols="all", unique_key="id")
    dbt.run()
    dbt.snapshot("s", "select 1 as id, 'x' as more", strategy="check", check_cols="all", unique_key="id")
    dbt.changes()
    dbt.run("build", "--full-refresh")
    assert dbt.changes() == ["table.committed"]
    history = db.sql("SELECT more, dbt_valid_to IS NULL FROM marts.s ORDER BY dbt_valid_from")
    assert list(history) == [(None, False), ("x", True)]


def test_a_table_that_the_run_did_not_know_of_is_not_replaced(dbt, db):
    dbt.model("m", "select 2 as id", "incremental", pre_hook="create table if not exists {{ this }} as select 1 as id")
    dbt.fails("already exists")
    dbt.run()
    assert sorted(db.sql("FROM marts.m")) == [(1,), (2,)]
