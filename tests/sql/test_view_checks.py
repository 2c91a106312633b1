"""A materialized view's checks come before its rows are published."""

import pytest
from harness.api import eventually, ok
from harness.background import await_jobs
from harness.pipelines import Pipeline
from harness.tenant import id_of

POSITIVE = "(CONSTRAINT positive CHECK (amount > 0) ON VIOLATION {})"
only_duckdb = pytest.mark.parametrize("engine", ["duckdb"])


@pytest.fixture
def shop(tenant):
    return Pipeline(tenant).with_orders()


def checks_path(tenant, name, rest=""):
    return f"/tables/{id_of(ok(tenant.owner.load(f'sales.{name}')))}/checks{rest}"


@pytest.mark.also_on_spark
def test_a_block_keeps_the_last_good_snapshot_and_what_depends_on_it_waits(tenant, shop):
    shop.create("clean", "SELECT * FROM orders", POSITIVE.format("BLOCK"))
    shop.create("above", "SELECT count(*) AS n FROM clean JOIN orders USING (id)", "TARGET_LAG = '1 second'")
    shop.sql("INSERT INTO orders VALUES (4, 'US', -1), (5, 'US', 1)")
    waiting = shop.reaches("above", "waiting")["last_run"]
    assert waiting["reason"] == "It waits for sales.clean, which a check has blocked"
    assert shop.get("clean")["state"] == "blocked"
    assert "1 row breaks it" in shop.runs("clean")[0]["error"]
    assert [len(shop.snapshots(name)) for name in ("clean", "above")] == [1, 1]
    await_jobs(tenant.server, "view-refresh")
    assert shop.get("above")["next_refresh_at"] is None
    assert len(tenant.ledger(type="materialized-view.blocked")) == 1
    shop.run("REFRESH MATERIALIZED VIEW clean").fails("EXECUTION_FAILED", "The check positive has failed")

    shop.sql("DELETE FROM orders WHERE amount < 0")
    shop.reaches("above", "fresh")
    assert shop.sql("SELECT n FROM above") == [["4"]]


def test_a_view_whose_first_rows_fail_is_not_made_and_a_key_holds_across_refreshes(tenant, shop):
    create = "CREATE MATERIALIZED VIEW v (CONSTRAINT key UNIQUE ({})) AS SELECT * FROM orders"
    shop.run(create.format("region")).fails("EXECUTION_FAILED", "The check key has failed")
    assert tenant.owner.names_in("sales") == ["orders"]
    shop.sql(create.format("id"), "INSERT INTO orders VALUES (1, 'US', 1)")
    shop.run("REFRESH MATERIALIZED VIEW v").fails("EXECUTION_FAILED", "The check key has failed")
    assert sum(shop.rows("v").values()) == 3


@pytest.mark.also_on_spark
def test_rows_that_are_set_aside_are_kept_with_their_reasons_until_they_are_mended(shop, engine):
    checks = (
        "(CONSTRAINT positive CHECK (amount > 0) ON VIOLATION SET ASIDE,"
        " CONSTRAINT `it's placed` EXPECT (region IS NOT NULL) ON VIOLATION DROP ROW)"
    )
    shop.create("clean", "SELECT * FROM orders", checks)
    shop.sql("INSERT INTO orders VALUES (4, 'US', -1), (5, NULL, 0), (6, 'US', NULL)")
    shop.refresh("clean", "append" if engine == "duckdb" else "full")
    assert set(shop.rows("SELECT id FROM clean")) == {("1",), ("2",), ("3",), ("6",)}
    assert set(shop.rows("SELECT id, failed_checks FROM clean_rejects")) == {
        ("4", "positive"),
        ("5", "positive, it's placed"),
    }
    shop.run("DELETE FROM clean_rejects WHERE id = 4").fails("PERMISSION_DENIED", "only its refresh")
    shop.sql("UPDATE orders SET amount = 1 WHERE id = 4", "REFRESH MATERIALIZED VIEW clean")
    assert shop.sql("SELECT id FROM clean_rejects") == [["5"]]
    assert ("4",) in shop.rows("SELECT id FROM clean")
    shop.sql("DROP TABLE clean_rejects")
    shop.refresh("clean", "full", "rejects")
    assert shop.sql("SELECT id FROM clean_rejects") == [["5"]]


@only_duckdb
def test_a_warning_publishes_and_gives_a_verdict(tenant, shop):
    shop.create("v", "FROM orders", POSITIVE.format("WARN"))
    shop.sql("INSERT INTO orders VALUES (4, 'US', -1)")
    shop.refresh("v", "append")
    quality = checks_path(tenant, "v").replace("checks", "quality")
    eventually(lambda: [check["state"] for check in ok(tenant.owner.api("GET", quality))["checks"]], equals=["failed"])


@only_duckdb
def test_a_check_that_is_added_later_gates_too_but_only_on_a_view_and_for_its_principal(tenant, shop):
    shop.create("v", "FROM orders")
    check = {"kind": "accepted_values", "columns": ["region"], "values": ["EU"], "on_failure": "set_aside", "name": "c"}
    assert tenant.owner.api("POST", checks_path(tenant, "orders"), check).status_code == 400
    editor = tenant.principal(roles=["editor"])
    assert editor.api("POST", checks_path(tenant, "v"), check).status_code == 403
    ok(editor.api("POST", checks_path(tenant, "v"), check | {"on_failure": "warn", "name": "w"}))
    tenant.carbon(
        "check",
        "add",
        "sales.v",
        "accepted_values",
        "--column",
        "region",
        "--value",
        "EU",
        "--on-failure",
        "set-aside",
        "--name",
        "c",
    )
    shop.refresh("v", "full", "Its checks have changed")
    assert shop.sql("SELECT id FROM v_rejects") == [["3"]]
    ok(tenant.owner.api("DELETE", checks_path(tenant, "v", "/c")))
    shop.refresh("v", "full")
    shop.assert_equals("v", "orders")
    shop.sql("DELETE FROM v_rejects")


@pytest.mark.also_on_spark
def test_each_row_of_a_query_that_is_never_the_same_twice_is_published_or_set_aside(shop, engine):
    query = "SELECT id, random() AS r FROM range(1000) AS t(id)"
    create = f"CREATE MATERIALIZED VIEW v (CONSTRAINT low CHECK (r < 0.5) ON VIOLATION SET ASIDE) AS {query}"
    if engine == "spark":
        shop.run(create).fails("BAD_REQUEST", "the same rows twice")
        return
    shop.sql(create)
    assert shop.rows("SELECT id FROM v") + shop.rows("SELECT id FROM v_rejects") == shop.rows("FROM range(1000)")


@only_duckdb
def test_a_declared_check_stays_and_a_block_ends_when_a_source_that_is_new_to_the_view_is_mended(tenant, shop):
    shop.sql("CREATE VIEW plain AS SELECT amount FROM orders", "CREATE TABLE other AS SELECT -1 AS amount")
    shop.create("v", "FROM plain", POSITIVE.format("BLOCK") + " TARGET_LAG = '1 second'")
    assert tenant.owner.api("DELETE", checks_path(tenant, "v", "/positive")).status_code == 400
    shop.sql("CREATE OR REPLACE VIEW plain AS FROM other")
    shop.reaches("v", "blocked")
    shop.sql("UPDATE other SET amount = 1")
    shop.reaches("v", "fresh")
    assert shop.sql("FROM v") == [["1"]]
