"""A materialized view equals its query, by the cheapest method that gives that."""

import json

import pyarrow as pa
import pytest
from harness.api import eventually, ok
from harness.background import await_jobs, metric
from harness.origins import Origin
from harness.payloads import append
from harness.pipelines import TOTALS, Pipeline
from harness.tenant import ids_in

LARGE = "SELECT id, amount * 2 AS twice FROM orders WHERE amount >= 10"
only_duckdb = pytest.mark.parametrize("engine", ["duckdb"])


@pytest.fixture
def shop(tenant):
    return Pipeline(tenant).with_orders()


@pytest.mark.also_on_spark
def test_a_view_is_filled_when_it_returns_and_follows_appends_from_the_changes_alone(tenant, shop):
    shop.sql("CREATE TABLE regions AS SELECT 'EU' AS region, 'Europe' AS title")
    joined = (
        "WITH r AS (SELECT * FROM regions) SELECT o.id, r.title FROM orders o JOIN r ON o.region = r.region"
        " UNION ALL SELECT -id, 'all' FROM orders"
    )
    shop.create("joined", joined)
    shop.create("totals", TOTALS)
    assert ids_in(tenant.owner.catalog().load_table("sales.joined")) == [-3, -2, -1, 1, 2]
    shop.refresh("joined", "none", "No source has changed")
    assert len(shop.snapshots("joined")) == 1

    shop.sql("INSERT INTO orders VALUES (4, 'US', 1), (5, NULL, NULL)", "INSERT INTO regions VALUES ('US', 'States')")
    shop.refresh("joined", "append", "sales.orders, sales.regions")
    shop.refresh("totals", "merge", "merged into their groups")
    shop.assert_equals("joined", joined)
    shop.assert_equals("totals", TOTALS)
    summary = shop.snapshots("joined")[-1]["summary"]
    assert (summary["operation"], summary["added-records"]) == ("append", "4")
    assert {each["name"]: each["snapshot-id"] for each in json.loads(summary["refresh-state"])["source-states"]} == {
        name: tenant.owner.metadata(f"sales.{name}")["current-snapshot-id"] for name in ("orders", "regions")
    }
    assert [(run["method"], run["rows_added"]) for run in shop.runs("joined")] == [
        ("append", 4),
        ("none", None),
        ("full", 5),
    ]
    shop.sql("INSERT INTO orders VALUES (6, 'EU', 1)")
    assert "refresh-state" not in shop.snapshots("orders")[-1]["summary"]
    tenant.assert_stamped("sales.joined", tenant.owner)


@pytest.mark.also_on_spark
def test_updates_and_deletes_are_merged_but_on_spark_and_full_is_taken_on_request(shop, engine):
    shop.create("large", LARGE)
    shop.sql("UPDATE orders SET amount = 50 WHERE id = 3", "DELETE FROM orders WHERE id = 1")
    shop.refresh("large", *(("merge",) if engine == "duckdb" else ("full", "on Spark only appends")))
    shop.assert_equals("large", LARGE)
    assert shop.sql("REFRESH MATERIALIZED VIEW large FULL")[0][:3] == ["full", "A full refresh was asked for", "2"]
    shop.sql("DELETE FROM orders WHERE true")
    shop.refresh("large")
    assert not shop.rows("large")


@pytest.mark.parametrize(
    ("query", "because"),
    [
        ("SELECT id, rank() OVER (ORDER BY amount) AS place FROM orders", "a window function"),
        ("SELECT a.id FROM orders a LEFT JOIN orders b ON a.id = b.id + 1", "a join other than an inner one"),
        ("SELECT id FROM orders ORDER BY id DESC LIMIT 2", "a LIMIT"),
        ("SELECT id FROM orders WHERE amount > (SELECT avg(amount) FROM orders)", "a subquery"),
        ("SELECT count(*) AS n FROM orders GROUP BY region", "a key of its groups"),
        ("SELECT id FROM orders WHERE current_date > DATE '2020-01-01'", "whose value varies"),
    ],
)
def test_any_other_query_is_refreshed_whole_says_why_and_is_refused_in_strict_mode(shop, query, because):
    [[method, reason]] = shop.sql(f"EXPLAIN CREATE MATERIALIZED VIEW v AS {query}")
    assert (method, because in reason) == ("full", True)
    shop.run(f"CREATE MATERIALIZED VIEW v REFRESH_MODE = INCREMENTAL AS {query}").fails("BAD_REQUEST", because)
    shop.create("strict", LARGE, "REFRESH_MODE = INCREMENTAL")
    shop.create("v", query)
    shop.run("ALTER MATERIALIZED VIEW v SET REFRESH_MODE = INCREMENTAL").fails("BAD_REQUEST", because)
    shop.sql("INSERT INTO orders VALUES (4, 'US', 100)")
    shop.refresh("v", "full", because)
    shop.assert_equals("v", query)


VARYING = {
    "duckdb": [
        "SELECT id FROM orders WHERE DATE '2020-01-01' + id < current_date - 7",
        "SELECT id, year(now()) AS y FROM orders",
        "SELECT id FROM orders WHERE TIMESTAMP '2020-01-01' < localtimestamp",
        "SELECT id FROM orders WHERE TIMESTAMP '2020-01-01' < ago(INTERVAL 1 DAY)",
        "SELECT year(age(TIMESTAMP '2020-01-01' + to_days(id))) AS y FROM orders",
        "FROM generate_series(DATE '2026-01-01', today(), INTERVAL 1 YEAR)",
        "FROM orders USING SAMPLE 50%",
    ],
    "spark": [
        "SELECT id, year(now()) AS y FROM orders",
        "SELECT id FROM orders WHERE DATE '2020-01-01' < DATE 'yesterday'",
        "SELECT id FROM orders WHERE id < (SELECT rand())",
    ],
}


@pytest.mark.also_on_spark
def test_a_query_that_can_change_without_a_commit_is_known_for_one_also_behind_a_view(shop, engine):
    for query in [*VARYING[engine], "SELECT id, _pos AS place FROM orders"]:
        shop.sql(f"CREATE OR REPLACE VIEW plain AS {query}")
        for text in (query, "SELECT * FROM plain"):
            shop.sql(f"CREATE OR REPLACE MATERIALIZED VIEW v AS {text}")
            shop.refresh("v", "full", "hidden column" if "_pos" in query else "whose value varies")
    shop.create("steady", "SELECT id, year(DATE '2020-01-01' + id) AS y, upper(region) AS r FROM orders")
    shop.refresh("steady", "none")


@only_duckdb
def test_the_two_zeros_are_told_apart(shop):
    shop.sql("CREATE TABLE z AS SELECT 1 AS id, 0::DOUBLE AS f, [0::DOUBLE] AS l UNION ALL SELECT 2, 0, [0]")
    shop.create("v", "SELECT f, l FROM z")
    for change in (
        "UPDATE z SET f = -f WHERE id = 2",
        "UPDATE z SET l = [-l[1]] WHERE id = 1",
        "DELETE FROM z WHERE id = 2",
    ):
        shop.sql(change)
        shop.refresh("v", "merge")
        shop.assert_equals("v", "SELECT f, l FROM z")


@only_duckdb
def test_a_table_that_takes_a_sources_name_in_another_letter_case_is_noticed(shop):
    shop.create("v", "SELECT id FROM Orders")
    shop.sql('CREATE TABLE "Orders" AS SELECT 9 AS id')
    shop.refresh("v", "full", "a name like")
    assert shop.sql("FROM v") == [["9"]]


@pytest.mark.also_on_spark
def test_a_commit_of_any_engine_wakes_a_chain_and_nothing_runs_without_one(tenant, shop):
    shop.create("large", LARGE)
    shop.create("total", "SELECT sum(twice) AS total FROM large", "TARGET_LAG = '1 second'")
    table = tenant.owner.catalog().load_table("sales.orders")
    table.append(pa.Table.from_pylist([{"id": 9, "region": "EU", "amount": 100}], table.schema().as_arrow()))
    assert shop.reaches("total", "fresh")["last_run"]["requested_by"] is None
    assert shop.sql("SELECT total FROM total") == [["260"]]

    shop.sql("COMMENT ON TABLE orders IS 'no row has changed'")
    await_jobs(tenant.server, "view-refresh")
    before = shop.statements()
    await_jobs(tenant.server, "view-refresh")
    assert shop.statements() == before
    assert [len(shop.runs(name)) for name in ("large", "total")] == [2, 2]


@only_duckdb
def test_a_compaction_is_no_change_and_expiry_keeps_what_the_next_refresh_needs(tenant, shop):
    shop.create("large", LARGE)
    shop.sql("INSERT INTO orders VALUES (4, 'US', 40)")
    shop.refresh("large", "append")
    shop.sql("OPTIMIZE orders FULL")
    assert shop.snapshots("orders")[-1]["summary"]["operation"] == "replace"
    assert shop.get("large")["state"] == "fresh"
    shop.refresh("large", "none")

    shop.sql("INSERT INTO orders VALUES (5, 'US', 50)", "OPTIMIZE orders FULL", "OPTIMIZE large FULL")
    shop.sql("INSERT INTO orders VALUES (6, 'US', 60)")
    tenant.carbon("upkeep", "set", "sales.orders", "--max-snapshot-age-seconds", "0", "--compact", "false")
    tenant.carbon("table", "maintain", "sales.orders", "--apply")
    assert len(shop.snapshots("orders")) == 4
    shop.refresh("large", "append")
    assert shop.runs("large")[0]["rows_added"] == 2
    shop.assert_equals("large", LARGE)
    tenant.carbon("table", "maintain", "sales.orders", "--apply")
    assert len(shop.snapshots("orders")) == 1


@only_duckdb
def test_a_source_that_is_rolled_back_altered_replaced_or_gone_is_followed(tenant, shop):
    shop.create("copy", "SELECT * FROM orders")
    first = shop.snapshots("orders")[0]["snapshot-id"]
    shop.sql("INSERT INTO orders VALUES (4, 'US', 40)", "REFRESH MATERIALIZED VIEW copy")
    tenant.owner.catalog().load_table("sales.orders").manage_snapshots().rollback_to_snapshot(first).commit()
    shop.refresh("copy", "merge")
    shop.assert_equals("copy", "orders")

    shop.sql("INSERT INTO orders VALUES (5, 'US', 50)")
    table = tenant.owner.catalog().load_table("sales.orders")
    table.maintenance.expire_snapshots().by_id(first).commit()
    shop.refresh("copy", "full", "The history of sales.orders")
    shop.sql("ALTER TABLE orders ADD COLUMN note STRING")
    shop.refresh("copy", "full", "The columns of sales.orders have changed")
    shop.assert_equals("copy", "orders")

    kept = shop.rows("copy")
    shop.sql("DROP TABLE orders")
    shop.run("REFRESH MATERIALIZED VIEW copy").fails("NOT_FOUND", "orders")
    assert (shop.rows("copy"), shop.get("copy")["state"]) == (kept, "failing")
    shop.sql("CREATE TABLE orders AS SELECT 'x' AS id")
    shop.refresh("copy", "full", "Another table")
    assert shop.sql("FROM copy") == [["x"]]


@pytest.mark.also_on_spark
def test_only_its_refresh_writes_it(tenant, shop):
    shop.create("large", LARGE)
    kept, first = shop.rows("large"), shop.snapshots("large")[0]["snapshot-id"]
    shop.sql("INSERT INTO orders VALUES (4, 'US', 40)", "REFRESH MATERIALIZED VIEW large")
    for text in (
        "INSERT INTO large VALUES (7, 7)",
        "DELETE FROM large WHERE id = 1",
        "ALTER TABLE large ADD COLUMN x INT",
        "CREATE OR REPLACE TABLE large AS SELECT 1 AS id",
        f"RESTORE TABLE large TO VERSION AS OF {first}",
    ):
        shop.run(text).fails("PERMISSION_DENIED", "only its refresh")
    metadata, key = tenant.owner.metadata("sales.large"), tenant.owner.key("sales.large")
    assert key.put(metadata["location"] + "/data/x") == (403, "AccessDenied")
    for operation in ("append", "replace"):
        assert tenant.owner.commit("sales.large", append(metadata, operation=operation)).status_code == 403
    shop.sql("COMMENT ON TABLE large IS 'a'", "COMMENT ON COLUMN large.id IS 'b'", "OPTIMIZE large")
    assert shop.rows("large") - kept == {("4", "80"): 1}
    shop.refresh("large", "none")


@pytest.mark.also_on_spark
def test_a_new_definition_takes_the_old_ones_place_whole_or_not_at_all(tenant, shop):
    shop.create("v", LARGE)
    shop.create("above", "SELECT count(*) AS n FROM v")
    before = shop.get("v")["table_id"], shop.rows("v")
    shop.run("CREATE MATERIALIZED VIEW v AS SELECT 1 AS x").fails("BAD_REQUEST", "exists already")
    assert shop.sql("CREATE MATERIALIZED VIEW IF NOT EXISTS v AS SELECT 1 AS x")[0][0] == "none"
    shop.run("CREATE OR REPLACE MATERIALIZED VIEW orders AS SELECT 1 AS x").fails("BAD_REQUEST", "is a table")
    for source in ("v", "above"):
        shop.run(f"CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT * FROM {source}").fails("BAD_REQUEST", "a cycle")
    failing = shop.run("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT CAST(region AS INT) AS x FROM orders")
    assert failing.state == "FAILED"
    assert (shop.get("v")["table_id"], shop.rows("v")) == before

    shop.sql(
        "CREATE OR REPLACE MATERIALIZED VIEW v (area) COMMENT 'Areas' PARTITIONED BY (area)"
        " AS SELECT region FROM orders"
    )
    assert (shop.get("v")["table_id"], shop.rows("v")) == (before[0], {("EU",): 2, ("US",): 1})
    assert shop.sql("SELECT table_type, comment FROM information_schema.tables WHERE table_name = 'v'") == [
        ["MATERIALIZED VIEW", "Areas"]
    ]
    shop.refresh("above", "full")
    assert shop.sql("SELECT n FROM above") == [["3"]]


@only_duckdb
def test_mistakes_name_their_cause_and_place(shop):
    for rest, words in {
        "v AS\nSELECT nope FROM orders": "(line 2, column 8)",
        "v TARGET_LAG = 'soon' AS FROM orders": '"soon" is no whole number',
        "v TARGET_LAG = '0 seconds' AS FROM orders": "from 1 second to 365 days",
        "v TARGET_LAG = '1h' TARGET_LAG = '2h' AS FROM orders": "given twice",
        "v (a, b) AS FROM orders": "names 2 columns, and its query has 3",
        "v (a, A, b) AS FROM orders": "two columns",
        "v (CHECK (id > 0)) AS FROM orders": "needs a name",
        "v (a INT) AS SELECT 1": "a name alone",
        "v AS DELETE FROM orders": "is a query",
        "v AS SELECT 1; SELECT 2": "one statement",
        "v AS SELECT 1) AS a, (SELECT 2": "syntax error",
        "v (CONSTRAINT c CHECK (nope > 0)) AS FROM orders": "The check c cannot be applied",
        "v (CONSTRAINT c UNIQUE (id) ON VIOLATION SET ASIDE) AS FROM orders": "not about single rows",
    }.items():
        shop.run(f"CREATE MATERIALIZED VIEW {rest}").fails("BAD_REQUEST", words)
    shop.run("REFRESH MATERIALIZED VIEW orders").fails("BAD_REQUEST", "not a materialized view")
    assert shop.sql("SHOW MATERIALIZED VIEWS") == []
    assert sum(shop.rows("orders").values()) == 3


@only_duckdb
def test_it_is_renamed_dropped_and_brought_back_with_its_definition(shop):
    shop.create("v", LARGE, "TARGET_LAG = '1 second'")
    shop.sql("ALTER TABLE v RENAME TO w", "DROP MATERIALIZED VIEW w", "DROP MATERIALIZED VIEW IF EXISTS w")
    shop.sql("INSERT INTO orders VALUES (4, 'US', 40)")
    assert shop.sql("SHOW MATERIALIZED VIEWS") == []
    shop.sql("UNDROP TABLE w")
    assert shop.reaches("w", "fresh")["last_run"]["method"] == "append"
    shop.assert_equals("w", LARGE)


@only_duckdb
@pytest.mark.only_on("sqlite", "postgresql")
def test_a_paused_view_holds_up_those_above_it_and_a_missed_lag_is_an_event_and_a_metric(tenant, shop):
    shop.create("large", LARGE, "TARGET_LAG = '1 second'")
    shop.create("above", "SELECT count(*) AS n FROM large", "TARGET_LAG = '1 second'")
    assert ok(tenant.owner.api("POST", shop.path("large", "/pause")))["state"] == "paused"
    shop.sql("INSERT INTO orders VALUES (4, 'US', 40)")
    assert shop.reaches("above", "waiting")["last_run"]["reason"] == "It waits for sales.large, which is paused"
    [late] = eventually(lambda: tenant.ledger(type="materialized-view.late"))
    assert late["detail"]["name"] == "above"
    assert metric(tenant.server, "carbon_materialized_views_late", tenant=tenant.name) == 1
    assert metric(tenant.server, "carbon_materialized_views", tenant=tenant.name, outcome="waiting") == 1
    assert shop.sql("SELECT n FROM above") == [["2"]]
    shop.sql("ALTER MATERIALIZED VIEW large RESUME")
    shop.reaches("above", "fresh")
    assert shop.sql("SELECT n FROM above") == [["3"]]
    assert metric(tenant.server, "carbon_materialized_views_late", tenant=tenant.name) == 0


@only_duckdb
def test_a_failing_refresh_keeps_the_last_rows_and_is_tried_again_once_its_source_is_mended(tenant, shop):
    shop.sql("CREATE TABLE raw AS SELECT '1' AS text")
    shop.create("parsed", "SELECT CAST(text AS INT) AS n FROM raw", "TARGET_LAG = '1 second'")
    shop.sql("INSERT INTO raw VALUES ('two')")
    assert "'two'" in shop.reaches("parsed", "failing")["last_run"]["error"]
    assert "two" not in str(tenant.ledger(type="materialized-view.failed")[0])
    assert shop.sql("FROM parsed") == [["1"]]
    shop.sql("UPDATE raw SET text = '2' WHERE text = 'two'")
    shop.reaches("parsed", "fresh")
    assert shop.rows("parsed") == {("1",): 1, ("2",): 1}


def test_one_over_a_foreign_table_runs_on_a_schedule_and_so_does_one_above_it(tenant, origin_server):
    origin, shop = Origin(origin_server("postgres"), tenant).connect(), Pipeline(tenant)
    origin.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    shop.create("bronze", f"SELECT id FROM {origin.prefix}.t")
    shop.create("gold", "SELECT sum(id) AS total FROM bronze", "TARGET_LAG = '1 second'")
    assert shop.get("bronze")["sources"][0]["kind"] == "foreign_table"
    origin.sql("INSERT INTO t VALUES (2)")
    eventually(lambda: shop.sql("SELECT total FROM gold"), 90, equals=[["3"]])
    shop.sql("DROP MATERIALIZED VIEW gold")


@only_duckdb
def test_a_chain_has_a_limit(shop):
    shop.create("v0", "SELECT 1 AS x")
    for number in range(1, 32):
        shop.create(f"v{number}", f"FROM v{number - 1}")
    shop.run("CREATE MATERIALIZED VIEW v32 AS FROM v31").fails("RESOURCE_EXHAUSTED", "at most 32")
