"""`carbon pipeline plan` and `apply`."""

import json

import pytest
from harness.pipelines import Pipeline

FILES = {
    "gold/revenue.sql": """-- It comes first, and reads what is declared later.
CREATE MATERIALIZED VIEW gold.revenue TARGET_LAG = '1 hour' AS
SELECT region, sum(amount) AS revenue FROM silver.orders GROUP BY region;
CREATE SCHEDULE tidy CRON '@yearly' AS DELETE FROM sales.orders WHERE amount < 0""",
    "schemas.sql": "CREATE SCHEMA IF NOT EXISTS silver; CREATE SCHEMA gold;",
    "silver/orders.sql": """CREATE OR REPLACE MATERIALIZED VIEW silver.orders
(CONSTRAINT positive CHECK (amount > 0)) AS
SELECT * FROM sales.orders WHERE id > 1;""",
    ".hidden/old.sql": "nonsense",
}


class Folder:
    def __init__(self, tenant, path):
        self.tenant, self.path, self.shop = tenant, path, Pipeline(tenant).with_orders()
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name, text, encoding="utf-8"):
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_bytes(text.encode(encoding))

    def edit(self, name, old, new):
        self.write(name, (self.path / name).read_text().replace(old, new))

    def steps(self, verb):
        plan = json.loads(self.tenant.carbon("pipeline", verb, self.path, "--json"))
        return [(step["action"], step["name"]) for step in plan["steps"]]

    def failure(self, verb):
        run = self.tenant.server.cli("pipeline", verb, self.path, "--tenant", self.tenant.name)
        assert run.returncode == 1, run.stdout
        return run.stderr.replace(f"{self.path}/", "").splitlines()


@pytest.fixture
def folder(tenant, tmp_path):
    return Folder(tenant, tmp_path)


@pytest.mark.also_on_spark
def test_a_plan_says_what_apply_then_makes_changes_and_rebuilds(tenant, folder):
    names = "silver", "gold", "silver.orders", "gold.revenue", "tidy"
    assert folder.steps("plan") == [("create", name) for name in names]
    assert tenant.owner.namespaces() == [["sales"]]
    folder.steps("apply")
    assert folder.shop.rows("gold.revenue") == {("EU", "20"): 1, ("US", "5"): 1}

    folder.write(
        "silver/orders.sql", "/* saved otherwise */ " + FILES["silver/orders.sql"].replace("\n", "\r\n"), "utf-8-sig"
    )
    assert folder.steps("apply") == [("keep", name) for name in names[2:]]
    folder.edit("gold/revenue.sql", "1 hour", "2 hours")
    assert folder.steps("apply") == [("keep", "silver.orders"), ("alter", "gold.revenue"), ("keep", "tidy")]
    gold = Pipeline(tenant, space="gold")
    assert (gold.get("revenue")["target_lag_seconds"], len(gold.snapshots("revenue"))) == (7200, 1)

    folder.edit("silver/orders.sql", "id > 1", "id > 0")
    folder.edit("gold/revenue.sql", "@yearly", "0 0 1 2 *")
    assert folder.steps("apply") == [("rebuild", "silver.orders"), ("rebuild", "gold.revenue"), ("alter", "tidy")]
    assert folder.shop.rows("gold.revenue") == {("EU", "30"): 1, ("US", "5"): 1}
    assert {action for action, _ in folder.steps("plan")} == {"keep"}


@pytest.mark.also_on_spark
def test_each_mistake_has_its_file_and_line_and_nothing_is_applied(tenant, folder):
    folder.edit("gold/revenue.sql", "sum(amount)", "\n\nsum(amuont)")
    folder.write(
        "more.sql",
        """CREATE MATERIALIZED VIEW gold.a AS SELECT * FROM gold.b;
CREATE MATERIALIZED VIEW gold.b AS
  SELECT * FROM gold.a;
DROP TABLE sales.orders;
CREATE MATERIALIZED VIEW gold.revenue AS SELECT 1 AS x;
CREATE MATERIALIZED VIEW gold.c
  TARGET_LAG = 'never' AS SELECT 1 AS x;
CREATE MATERIALIZED VIEW gold.d AS SELECT * FROM gold.c;
CREATE MATERIALIZED VIEW nowhere.e AS SELECT 1 AS x;
CREATE MATERIALIZED VIEW gold.f AS SELECT 1 AS x
  FROM WHERE;""",
    )
    expected = {
        "gold/revenue.sql:5": "amuont",
        "more.sql:3": "a cycle",
        "more.sql:4": "take CREATE MATERIALIZED VIEW",
        "more.sql:5": "declared in gold/revenue.sql:2",
        "more.sql:7": '"never"',
        "more.sql:9": "The schema nowhere does not exist",
        "more.sql:11": "",
        "carbon": "7 mistakes",
    }
    lines = [line.split(": ", 1) for line in folder.failure("apply")]
    assert [place for place, _ in lines] == list(expected)
    assert all(expected[place] in words for place, words in lines), lines
    assert tenant.owner.namespaces() == [["sales"]]


@pytest.mark.parametrize("engine", ["duckdb"])
def test_a_change_that_breaks_a_reader_is_seen_beforehand_and_one_that_fails_leaves_the_old_view(folder):
    folder.steps("apply")
    folder.edit("silver/orders.sql", "SELECT *", "SELECT id, amount")
    assert folder.failure("plan")[0].startswith("gold/revenue.sql:3: ")
    folder.edit("silver/orders.sql", "SELECT id, amount", "SELECT id, region, -amount AS amount")
    assert "silver/orders.sql:1: The check positive has failed" in folder.failure("apply")[0]
    assert folder.shop.sql("SELECT min(amount) FROM silver.orders") == [["5"]]


@pytest.mark.parametrize("engine", ["duckdb"])
def test_a_bad_layout_a_long_chain_and_a_huge_mistake_are_reported(folder):
    chain = [
        f"CREATE MATERIALIZED VIEW gold.v{n} AS FROM {f'gold.v{n - 1}' if n else 'sales.orders'};" for n in range(34)
    ]
    layouts = [f"CREATE MATERIALIZED VIEW gold.{c} PARTITIONED BY ({c}) AS FROM sales.orders;" for c in ("id", "nope")]
    folder.write(
        "more.sql", "\n".join([*chain, *layouts, f"CREATE SCHEDULE s CRON ' line 1 pos {'1' * 200_000}' AS FROM t"])
    )
    too_long, layout, huge, _ = folder.failure("plan")
    assert too_long == "more.sql:33: A chain has at most 32 materialized views"
    assert (layout[:12], "nope" in layout, huge[:12]) == ("more.sql:36:", True, "more.sql:37:")
