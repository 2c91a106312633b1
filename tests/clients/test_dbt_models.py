"""What a rebuild keeps, and what a change of materialization does."""

import pytest
from harness.api import ok
from harness.clients import login_of
from harness.dbt_project import DbtProject
from harness.policies import set_policy
from harness.tenant import on_table


def kind_of(db, name):
    [(kind,)] = db.sql("SELECT table_type FROM information_schema.tables WHERE table_name = :n", {"n": name})
    return kind


def test_a_rebuild_keeps_the_id_the_grants_and_the_policies_and_needs_no_right_to_drop(tenant, tmp_path):
    ok(tenant.owner.api("POST", "/roles", {"name": "builders"}))
    dbt = DbtProject(tmp_path, tenant.principal(roles=["editor", "builders"]))
    names, reader = ["seeded", "whole", "growing", "fresh"], tenant.principal()

    def define(number):
        query = f"select {number} as id, 'secret' as email"
        dbt.write("seeds/seeded.csv", f"id,email\n{number},secret\n")
        dbt.model("whole", query)
        dbt.model("growing", query, "incremental")
        dbt.model("fresh", query, "materialized_view")
        dbt.model("seen", "from {{ ref('whole') }}", "view")
        dbt.write("tests/stored.sql", "{{ config(store_failures=true) }} select 1 as id where false")

    define(1)
    dbt.run()
    for name in names:
        set_policy(tenant, masks={"email": "mask-alphanum"}, table=f"marts.{name}", except_roles=["admin", "builders"])
    for name in [*names, "seen"]:
        tenant.grant(reader, "TABLE_READ_DATA", on_table(f"marts.{name}"))
    ids = [dbt.id_of(name) for name in names]
    for number, flags in (2, []), (3, ["--full-refresh"]):
        define(number)
        dbt.run("build", *flags)
        for name in [*names, "seen"]:
            assert reader.sql(f"FROM marts.{name} ORDER BY id DESC LIMIT 1") == [[str(number), "xxxxxx"]]
    assert [dbt.id_of(name) for name in names] == ids
    assert [change for change in dbt.changes() if change.endswith(("dropped", "renamed"))] == []


def test_a_change_of_materialization_trashes_the_old_object_only_if_the_new_one_builds(dbt, db):
    dbt.model("m", "select 1 as id")
    dbt.run()
    table = dbt.id_of("m")
    dbt.model("m", "select 2 as id", "incremental")
    dbt.run()
    dbt.model("m", "select missing", "view")
    dbt.fails("missing")
    assert (dbt.id_of("m"), sorted(db.sql("FROM marts.m"))) == (table, [(1,), (2,)])

    for number, kind in enumerate(["view", "materialized_view", "incremental"]):
        dbt.model("m", f"select {number} as id", kind)
        assert "The old one is in the trash, with its grants" in dbt.run()
        assert (kind_of(db, "m"), list(db.sql("FROM marts.m"))) == (
            ["VIEW", "MATERIALIZED VIEW", "BASE TABLE"][number],
            [(number,)],
        )


def test_a_tables_policy_outlives_a_time_as_a_view(dbt, tenant):
    for kind in "table", "view", "table":
        dbt.model("m", "select 'secret' as email", kind)
        dbt.run()
        if not tenant.ledger(type="policy.created"):
            set_policy(tenant, masks={"email": "mask-alphanum"}, table="marts.m")
    assert tenant.principal(roles=["reader"]).sql("FROM marts.m") == [["xxxxxx"]]


def test_a_materialized_view_is_refreshed_until_its_definition_changes(dbt, db):
    db.sql("CREATE TABLE source AS SELECT 1 AS id")
    dbt.model("m", "select id from sales.source -- all of them", "materialized_view")
    dbt.run()
    db.sql("INSERT INTO source VALUES (2)")
    dbt.changes()
    dbt.run()
    assert [change for change in dbt.changes() if "view" in change] == ["materialized-view.refreshed"]
    assert sorted(db.sql("FROM marts.m")) == [(1,), (2,)]

    dbt.model("m", "select -id as id from sales.source", "materialized_view", on_configuration_change="fail")
    dbt.fails("definition of")
    dbt.model("m", "select -id as id from sales.source", "materialized_view")
    dbt.run()
    assert sorted(db.sql("FROM marts.m")) == [(-2,), (-1,)]
    dbt.model("m", "select -id as id from sales.source", "materialized_view", target_lag="5 minutes")
    dbt.run()
    assert list(db.sql("SELECT target_lag_seconds FROM information_schema.materialized_views")) == [(300,)]


def test_layout_contracts_and_hooks_reach_the_table(dbt, db, owner):
    db.sql("CREATE TABLE log (word TEXT)")
    columns = [{"name": "id", "data_type": "int", "constraints": [{"type": "not_null"}]}]
    dbt.write("models/m.yml", {"models": [{"name": "m", "columns": columns}]})
    config = {
        "contract": {"enforced": True},
        "partition_by": "bucket(4, id)",
        "sort_by": ["id"],
        "tblproperties": {"owner": "it's me", "format-version": 3},
        "post_hook": {"sql": "insert into sales.log values ('after')", "transaction": False},
    }
    dbt.model("m", "select 1 as id", **config)
    dbt.run()
    table = owner.catalog().load_table("marts.m")
    assert (str(table.spec().fields[0].transform), len(table.sort_order().fields)) == ("bucket[4]", 1)
    assert (table.properties["owner"], table.format_version, table.schema().fields[0].required) == ("it's me", 3, True)
    for query, words in ("select null::int as id", "null"), ("select 'x' as id", "data type mismatch"):
        dbt.model("m", query, **config)
        dbt.fails(words)
    assert (list(db.sql("FROM marts.m")), list(db.sql("FROM log"))) == ([(1,)], [("after",)])


def test_descriptions_stay_text_and_are_sent_once(dbt, db):
    text = "it's \\' ); DROP TABLE t; -- :x $$ ☃"
    for kind in "table", "view", "materialized_view":
        dbt.model(f"a_{kind}", 'select 1 as "I""d", 2 as other', kind, persist_docs={"relation": True, "columns": True})
        described = {"name": f"a_{kind}", "description": text, "columns": [{"name": 'i"d', "description": text}]}
        dbt.write(f"models/{kind}.yml", {"models": [described]})
    dbt.run()
    assert list(db.sql("SELECT comment FROM information_schema.tables")) == [(text,)] * 3
    assert list(db.sql("SELECT comment FROM information_schema.columns WHERE ordinal_position = 1")) == [(text,)] * 3
    dbt.changes()
    dbt.run("run", "--select", "a_table")
    assert dbt.changes() == ["table.committed"]


def test_grants_are_made_equal_to_the_config_and_inherited_ones_stay(dbt, tenant):
    ada, bo, cy = (tenant.principal(name) for name in ("ada", "bo", "cy"))
    auditor, reader = (tenant.principal(roles=[role]) for role in ("auditor", "reader"))

    def readers():
        return [each.run("FROM marts.m").state == "SUCCEEDED" for each in (ada, bo, cy, auditor, reader)]

    writes = {privilege: ["cy"] for privilege in ("insert", "update", "delete")}
    dbt.model("m", "select 1 as id", grants={"select": ["ada", bo.client_id, "role auditor"], **writes})
    dbt.run()
    assert readers() == [True] * 5
    dbt.changes()
    dbt.run()
    assert dbt.changes() == ["table.committed"]
    dbt.model("m", "select 1 as id", grants={"TABLE_READ_DATA": ["bo"]})
    dbt.run()
    assert readers() == [False, True, False, False, True]

    dbt.model("m", "select 1 as id", grants={"select": ['ada", "cy']})
    dbt.fails('ada", "cy')
    dbt.profile(**login_of(tenant.principal(roles=["editor"])))
    dbt.model("m", "select 1 as id", grants={"select": []})
    dbt.fails("needs CATALOG_MANAGE_ACCESS")
    assert readers()[::2] == [False, False, True]


def test_a_nested_namespace_is_a_schema_and_a_database_is_refused(dbt, db, owner):
    dbt.profile(**login_of(owner), schema="Marts.daily")
    dbt.model("Days", "select 1 as id", "incremental")
    dbt.write("seeds/towns.csv", "id\n7\n")
    dbt.run()
    dbt.run()
    assert list(db.sql("FROM Marts.daily.Days, Marts.daily.towns")) == [(1, 7)] * 2
    dbt.model("Days", "select 1 as id", database="other")
    dbt.fails("Carbon has no databases")


def test_a_failed_model_keeps_its_rows(dbt, db):
    dbt.model("m", "select 1 as id")
    dbt.run()
    dbt.model("m", "select error('broken')::int as id")
    dbt.fails("broken")
    assert list(db.sql("FROM marts.m")) == [(1,)]


@pytest.mark.long
@pytest.mark.parametrize("product", ["postgres"])
def test_sources_may_be_foreign_or_checked_for_freshness_and_a_clone_is_a_view(dbt, db, owner, origin):
    db.sql("CREATE TABLE visits AS SELECT now() - INTERVAL 2 DAY AS seen")
    freshness = {"loaded_at_field": "seen", "freshness": {"warn_after": {"count": 1, "period": "day"}}}
    foreign = {"name": "crm", "schema": origin.prefix, "tables": [{"name": "customers"}]}
    own = {"name": "sales", "tables": [{"name": "visits", "config": freshness}]}
    dbt.write("models/sources.yml", {"sources": [foreign, own]})
    dbt.model("m", "from {{ source('crm', 'customers') }}")
    dbt.run("build", "--target-path", "built")
    assert "WARN freshness of sales.visits" in dbt.run("source", "freshness")
    dbt.profile(**login_of(owner), schema="copies")
    dbt.run("clone", "--state", str(dbt.folder / "built"))
    assert (owner.names_in("copies", "views"), list(db.sql("SELECT count(*) FROM copies.m"))) == (["m"], [(4,)])
