"""A materialized view runs as its principal, and shows nobody more than its sources would."""

import pytest
from harness.api import eventually, ok
from harness.facts import label
from harness.payloads import view_version
from harness.pipelines import TOTALS, Pipeline
from harness.policies import analyst, customers, regional, regional_policy, rows_of
from harness.tenant import on_table

only_duckdb = pytest.mark.parametrize("engine", ["duckdb"])
GOLD = {"namespace": ["gold"]}


@pytest.fixture
def shop(tenant):
    ok(tenant.owner.create_namespace("gold"))
    return Pipeline(tenant).with_orders()


def builder(tenant):
    """Who may do all in `gold`, and nothing in `sales`."""
    privileges = "TABLE_CREATE", "TABLE_WRITE_DATA", "TABLE_WRITE_PROPERTIES", "TABLE_READ_DATA", "TABLE_DROP"
    return tenant.holder_of(*privileges, on=GOLD)


@pytest.mark.also_on_spark
def test_it_runs_as_its_principal_with_the_rights_of_the_time(tenant, shop):
    etl, gold = builder(tenant), Pipeline(tenant, space="gold")
    create = f"CREATE MATERIALIZED VIEW gold.totals RUN AS '{etl.client_id}' AS {TOTALS}"
    shop.run(create).fails("NOT_FOUND", "orders")
    grant = tenant.grant(etl, "TABLE_READ_DATA", on_table("sales.orders"))
    shop.sql(create, "INSERT INTO orders VALUES (4, 'US', 1)")
    asker = gold.by(tenant.holder_of("TABLE_WRITE_DATA", on=on_table("gold.totals")))
    asker.refresh("totals", "merge")
    tenant.assert_stamped("gold.totals", etl)
    assert gold.runs("totals")[0]["requested_by"] == asker.principal.client_id
    assert asker.get("totals")["sources"] == []

    tenant.revoke(grant)
    shop.sql("INSERT INTO orders VALUES (5, 'US', 1)")
    gold.run("REFRESH MATERIALIZED VIEW totals").fails("NOT_FOUND", "orders")
    assert "orders" not in asker.run("REFRESH MATERIALIZED VIEW totals").fails("NOT_FOUND", "are told why")
    assert "orders" not in asker.runs("totals")[0]["error"]
    assert len(gold.snapshots("totals")) == 2
    gold.sql(f"ALTER MATERIALIZED VIEW totals SET RUN AS '{tenant.owner.client_id}'")
    gold.refresh("totals", "full", "Its principal has changed")


@only_duckdb
def test_nobody_names_a_principal_that_they_may_not_act_for(tenant, shop):
    author, owner = builder(tenant), tenant.owner.client_id
    own = Pipeline(tenant, author, "gold")
    own.create("mine", "SELECT 1 AS x", f"RUN AS '{author.client_id}'")
    stealing = f"CREATE MATERIALIZED VIEW stolen RUN AS '{owner}' AS FROM sales.orders"
    for text in (
        stealing,
        f"ALTER MATERIALIZED VIEW mine SET RUN AS '{owner}'",
        f"CREATE SCHEDULE s CRON '@daily' RUN AS '{owner}' AS SELECT 1",
    ):
        own.run(text).fails("PERMISSION_DENIED", "ACT_AS")
    # With ACT_AS alone, only the rights that both have count.
    tenant.grant(author, "ACT_AS")
    own.run(stealing).fails("NOT_FOUND", "orders")
    tenant.grant(author, "TABLE_READ_DATA", on_table("sales.orders"))
    own.sql(stealing)
    assert own.snapshots("stolen")[0]["summary"]["carbon.acting-for"] == owner
    shop.run("CREATE MATERIALIZED VIEW v RUN AS 'carbon:maintenance' AS FROM orders").fails("PERMISSION_DENIED")


@only_duckdb
def test_each_statement_needs_its_privilege_and_a_replacement_runs_as_its_author(tenant, shop):
    shop.sql("CREATE MATERIALIZED VIEW gold.v AS FROM orders")
    reader, stranger = shop.by(tenant.principal(roles=["reader"])), shop.by(tenant.principal())
    for text in (
        "REFRESH MATERIALIZED VIEW gold.v",
        "ALTER MATERIALIZED VIEW gold.v SUSPEND",
        "DROP MATERIALIZED VIEW gold.v",
        "CREATE OR REPLACE MATERIALIZED VIEW gold.v AS SELECT 1 AS x",
    ):
        reader.run(text).fails("PERMISSION_DENIED", "it needs")
        stranger.run(text).fails("NOT_FOUND")
    assert [len(each.sql("SHOW MATERIALIZED VIEWS")) for each in (reader, stranger)] == [1, 0]
    author = shop.by(builder(tenant))
    author.run("CREATE OR REPLACE MATERIALIZED VIEW gold.v AS SELECT id FROM orders").fails("NOT_FOUND")
    author.sql("CREATE OR REPLACE MATERIALIZED VIEW gold.v AS SELECT 1 AS x")
    assert Pipeline(tenant, space="gold").get("v")["run_as"] == author.principal.client_id


@only_duckdb
def test_whoever_changes_a_plain_view_cannot_have_the_principal_publish_what_they_may_not_read(tenant, shop):
    gold, editor = Pipeline(tenant, space="gold"), Pipeline(tenant, builder(tenant), "gold")
    editor.sql("CREATE TABLE open AS SELECT 0 AS id", "CREATE VIEW plain AS SELECT id FROM open")
    gold.create("v", "FROM plain", "TARGET_LAG = '1 second'")
    editor.sql("CREATE OR REPLACE VIEW plain AS SELECT id - 1 AS id FROM open")
    eventually(lambda: gold.sql("FROM v"), equals=[["-1"]])

    grant = tenant.grant(editor.principal, "TABLE_READ_DATA", on_table("sales.orders"))
    gold.sql("ALTER MATERIALIZED VIEW v SUSPEND")
    editor.sql("CREATE OR REPLACE VIEW plain AS SELECT id FROM sales.orders")
    tenant.revoke(grant)
    editor.sql("ALTER MATERIALIZED VIEW v RESUME")
    assert editor.principal.client_id in gold.reaches("v", "waiting")["last_run"]["reason"]
    editor.run("REFRESH MATERIALIZED VIEW v FULL").fails("PERMISSION_DENIED", "accepts that")
    assert gold.sql("FROM v") == [["-1"]]
    gold.refresh("v", "full")
    gold.assert_equals("v", "SELECT id FROM sales.orders")


def plain_over_orders(principal, name):
    """By the Iceberg API, which does not read a view's query."""
    version = view_version(duckdb="SELECT CAST(id AS BIGINT) AS id FROM sales.orders") | {"default-namespace": ["gold"]}
    ok(principal.create_view(name, **{"view-version": version}))


def while_in_the_trash(gold, other):
    other.sql("DROP MATERIALIZED VIEW v", "DROP TABLE open")
    plain_over_orders(other.principal, "gold.open")
    other.sql("UNDROP TABLE v")


def in_another_letter_case(gold, other):
    plain_over_orders(other.principal, "gold.Open")


def by_a_rename(gold, other):
    gold.sql("CREATE TABLE secret AS SELECT id FROM sales.orders")
    other.sql("DROP TABLE open", "ALTER TABLE secret RENAME TO open")


def below_a_view_that_is_new_to_it(gold, other):
    gold.sql("DROP TABLE open", "CREATE TABLE theirs AS SELECT 0::BIGINT AS id", "CREATE VIEW open AS FROM theirs")
    other.sql("DROP TABLE theirs")
    plain_over_orders(other.principal, "gold.theirs")


@only_duckdb
@pytest.mark.parametrize(
    "swap", [while_in_the_trash, in_another_letter_case, by_a_rename, below_a_view_that_is_new_to_it]
)
def test_nor_can_they_by_giving_a_name_another_meaning(tenant, shop, swap):
    gold = Pipeline(tenant, space="gold")
    other = gold.by(tenant.holder_of("TABLE_CREATE", "TABLE_DROP", on=GOLD))
    gold.sql("CREATE TABLE open AS SELECT 0 AS id")
    gold.create("v", "SELECT id FROM Open")
    tenant.grant(other.principal, "TABLE_WRITE_DATA", on_table("gold.v"))
    swap(gold, other)
    other.run("REFRESH MATERIALIZED VIEW v").fails("PERMISSION_DENIED", other.principal.client_id)
    gold.run("CREATE MATERIALIZED VIEW above AS FROM v").fails("EXECUTION_FAILED", "It waits for gold.v")
    assert gold.sql("FROM v") == [["0"]]
    gold.refresh("v", "full")
    gold.assert_equals("v", "SELECT id FROM sales.orders")


@pytest.mark.also_on_spark
def test_policies_follow_even_those_that_come_later(tenant):
    customers(tenant, 1, 2, 3)
    shop, european = Pipeline(tenant), analyst(tenant, "EU")
    shop.create("first", "SELECT * FROM customers")
    shop.create("second", "SELECT * FROM first", "TARGET_LAG = '1 second'")
    regional_policy(tenant)
    assert "policies" in shop.reaches("second", "fresh")["last_run"]["reason"]
    assert european.sql("SELECT id FROM sales.second ORDER BY id") == [["1"], ["3"]]
    assert rows_of(european, "sales.second") == regional(1, 3)
    assert shop.by(european).runs("second")[0]["rows_added"] is None


@only_duckdb
def test_a_tag_that_a_policy_follows_reaches_the_view(tenant):
    customers(tenant, 1)
    shop, reader = Pipeline(tenant), tenant.principal(roles=["reader"])
    shop.create("v", "SELECT email AS contact FROM customers", "TARGET_LAG = '1 second'")
    policy = {"on": {}, "tag": "pii", "masks": [{"action": "replace-with-null"}], "except_roles": ["admin"]}
    ok(tenant.owner.api("POST", "/policies", policy))
    assert reader.sql("FROM sales.v") == [["secret1@example.org"]]
    ok(label(tenant.owner, on_table("sales.customers"), column="email", tags=["pii"]))
    shop.reaches("v", "fresh")
    assert reader.sql("FROM sales.v") == [[None]]


@only_duckdb
def test_a_restricted_principal_publishes_only_what_it_sees_and_follows_a_change_of_that(tenant):
    customers(tenant, 1, 2)
    regional_policy(tenant)
    author = analyst(tenant, "EU", role="editor")
    shop, own = Pipeline(tenant), Pipeline(tenant, author)
    own.create("v", "SELECT id, region, email FROM customers")
    shop.sql("INSERT INTO customers VALUES (3, 'EU', 'a@b', NULL), (4, 'US', 'c@d', NULL)")
    shop.refresh("v", "append")
    shop.sql("DELETE FROM customers WHERE id IN (1, 2)")
    shop.refresh("v", "merge")
    assert shop.sql("FROM v") == [["3", "EU", "x@x"]]
    ok(tenant.owner.api("PATCH", f"/principals/{author.client_id}", {"attributes": {"region": "US"}}))
    assert shop.get("v")["state"] == "stale"
    shop.refresh("v", "full", "The policies on sales.customers")
    assert shop.sql("FROM v") == [["4", "US", "x@x"]]


@only_duckdb
def test_rejects_are_as_protected_as_the_view_and_an_erasure_reaches_its_history(tenant):
    customers(tenant, 1, 2, 3)
    regional_policy(tenant)
    shop = Pipeline(tenant)
    shop.create("v", "FROM customers", "(CONSTRAINT small CHECK (id < 2) ON VIOLATION SET ASIDE)")
    assert "secret" not in str(analyst(tenant, "EU").sql("FROM sales.v_rejects"))
    assert ("2",) not in shop.by(analyst(tenant, "EU")).rows("SELECT id FROM v_rejects")
    for name in ("customers", "v"):
        tenant.carbon("table", "erase", f"sales.{name}", "--where", "id = 1", "--yes")
    assert shop.sql("FROM v") == []
    shop.refresh("v", "full", "an erasure")
    assert shop.sql("FROM v") == []


@pytest.mark.also_on_spark
def test_a_policy_on_the_view_itself_reaches_its_rejects(tenant):
    customers(tenant, 1, 2)
    shop, european = Pipeline(tenant), analyst(tenant, "EU")
    shop.create("v", "SELECT * FROM customers", "(CONSTRAINT small CHECK (id < 2) ON VIOLATION SET ASIDE)")
    assert european.sql("SELECT email FROM sales.v_rejects") == [["secret2@example.org"]]
    regional_policy(tenant, table="sales.v")
    shop.sql("INSERT INTO customers VALUES (4, 'US', 'secret4@example.org', NULL)", "REFRESH MATERIALIZED VIEW v")
    assert european.sql("SELECT email FROM sales.v_rejects") == []
    assert shop.sql("SELECT id FROM v_rejects ORDER BY id") == [["2"], ["4"]]
