"""What SQL can do."""

import pytest
from harness.api import NO_TABLE, ok, refusal
from harness.payloads import view_version
from harness.tenant import id_of, ids_in, rows


def parameters(**values):
    return [{"name": name, "value": value, "type": kind} for name, (value, kind) in values.items()]


@pytest.mark.also_on_minio
@pytest.mark.also_on_spark
def test_each_write_lands_with_its_callers_stamp_and_its_statements_operation(tenant, engine):
    writer = tenant.principal(roles=["editor"])
    writer.sql("CREATE TABLE sales.items (id BIGINT, name STRING)")
    steps = [
        ("INSERT INTO sales.items VALUES (1, 'a'), (2, 'b'), (3, 'c')", {1: "a", 2: "b", 3: "c"}),
        ("UPDATE sales.items SET name = 'B' WHERE id = 2", {1: "a", 2: "B", 3: "c"}),
        ("DELETE FROM sales.items WHERE id = 1", {2: "B", 3: "c"}),
        (
            "MERGE INTO sales.items t USING (SELECT 3 AS id, 'C' AS name UNION ALL SELECT 4, 'd') s ON t.id = s.id"
            " WHEN MATCHED THEN UPDATE SET name = s.name WHEN NOT MATCHED THEN INSERT (id, name) VALUES (s.id, s.name)",
            {2: "B", 3: "C", 4: "d"},
        ),
    ]
    for text, wanted in steps:
        done = writer.run(text)
        done.rows()
        table = tenant.owner.catalog().load_table("sales.items")
        assert {row["id"]: row["name"] for row in table.scan().to_arrow().to_pylist()} == wanted
        assert table.current_snapshot().summary["carbon.operation-id"] == done.answer["operation_id"]
        assert [commit["snapshot_id"] for commit in done.answer["commits"]] == [
            str(table.current_snapshot().snapshot_id)
        ]
        assert [entry["channel"] for entry in tenant.ledger(operation_id=done.answer["operation_id"])] == ["sql"]
        assert done.answer["engine"] == engine
    assert writer.sql("SELECT * FROM sales.items ORDER BY id") == [["2", "B"], ["3", "C"], ["4", "d"]]
    tenant.assert_stamped("sales.items", writer)


@pytest.mark.also_on_spark
def test_tables_are_made_altered_shown_and_dropped(tenant, owner, orders):
    owner.sql("CREATE TABLE sales.twice AS SELECT id * 2 AS id FROM sales.orders")
    assert ids_in(owner.catalog().load_table("sales.twice")) == [2, 4]
    tenant.assert_stamped("sales.twice", owner)
    owner.sql("ALTER TABLE sales.twice ADD COLUMN note STRING")
    owner.sql("ALTER TABLE sales.twice RENAME COLUMN id TO number")
    assert [row[0] for row in owner.sql("DESCRIBE sales.twice")] == ["number", "note"]
    assert owner.sql("SELECT * FROM sales.twice ORDER BY number") == [["2", None], ["4", None]]
    owner.sql("ALTER TABLE sales.twice RENAME TO doubled")
    assert owner.names_in("sales") == ["doubled", "orders"]
    assert ["doubled" in row for row in owner.sql("SHOW TABLES FROM sales")] == [True, False]
    assert "scan" in str(owner.sql("EXPLAIN SELECT * FROM sales.doubled")).lower()
    owner.sql("DROP TABLE sales.doubled")
    assert refusal(owner.load("sales.doubled")) == NO_TABLE
    owner.run("SELECT * FROM sales.doubled").fails("NOT_FOUND", "doubled")
    owner.sql("CREATE SCHEMA extra")
    assert owner.sql("SHOW SCHEMAS") == [["extra"], ["sales"]]
    owner.sql("DROP SCHEMA extra")
    assert owner.namespaces() == [["sales"]]


@pytest.mark.also_on_spark
def test_names_of_two_and_three_parts_and_quoted_ones(tenant, owner, orders, engine):
    owner.sql("CREATE SCHEMA main")
    owner.sql('CREATE SCHEMA main."default"' if engine == "duckdb" else "CREATE SCHEMA main.default")
    owner.sql("CREATE TABLE main.default.items AS SELECT id + 10 AS id FROM sales.orders")
    assert ids_in(owner.catalog().load_table(("main", "default", "items"))) == [11, 12]
    owner.sql("INSERT INTO items VALUES (13)", namespace=["main", "default"])
    assert owner.sql("SELECT max(main.default.items.id) FROM main.default.items") == [["13"]]
    assert owner.sql("SELECT count(*) FROM items, sales.orders", namespace="main.default") == [["6"]]
    assert owner.sql("SELECT count(*) FROM orders", namespace="sales") == [["2"]]
    assert owner.run("SELECT count(*) FROM orders").state == "FAILED"

    ok(owner.create_namespace(["Über sales"]))
    tenant.table_with_rows(("Über sales", "it's; a -- table"), ids=[7])
    name = "`Über sales`.`it's; a -- table`".replace("`", '"' if engine == "duckdb" else "`")
    owner.sql(f"INSERT INTO {name} VALUES (8)")
    assert owner.sql(f"SELECT sum(id) FROM {name}") == [["15"]]


@pytest.mark.also_on_spark
def test_a_parameter_stays_a_value(owner, orders):
    owner.sql("CREATE TABLE sales.notes (id BIGINT, note STRING)")
    texts = ["'); DROP TABLE sales.orders; --", "\\' OR 1 = 1 --\\", ":id $1 ? ${env:HOME}", "naïve\n😀", "", None]
    for text in texts:
        bound = parameters(id=("9007199254740993", "BIGINT"), note=(text, "STRING"))
        assert owner.sql("SELECT :note, :id + 1, ':note'", parameters=bound) == [[text, "9007199254740994", ":note"]]
    bound = parameters(id=("1", "BIGINT"), note=(texts[0], "STRING"))
    owner.sql("INSERT INTO sales.notes VALUES (:id, :note)", parameters=bound)
    owner.sql("UPDATE sales.notes SET id = id + :id WHERE note = :note", parameters=bound)
    assert owner.sql("SELECT * FROM sales.notes WHERE note = :note", parameters=bound) == [["2", texts[0]]]
    owner.sql("DELETE FROM sales.orders WHERE id = :id", parameters=bound)
    assert ids_in(orders.refresh()) == [2]

    typed = parameters(
        a=("1.50", "decimal(5, 2)"), b=("2024-02-29", "DATE"), c=("2024-01-01T03:00:00+02:00", "TIMESTAMP")
    )
    assert owner.sql("SELECT :a, :b, :c", parameters=typed) == [["1.50", "2024-02-29", "2024-01-01T01:00:00Z"]]
    others = {"BOOLEAN": "true", "TINYINT": "-7", "SMALLINT": "300", "FLOAT": "0.1", "DOUBLE": "1e+300"}
    others |= {"DECIMAL(38,10)": "-0.0000000001", "TIMESTAMP_NTZ": "1500-01-01T00:00:00.000001"}
    typed = parameters(**{f"p{n}": (value, kind) for n, (kind, value) in enumerate(others.items())})
    assert owner.sql("SELECT " + ", ".join(f":{each['name']}" for each in typed), parameters=typed) == [
        [*others.values()]
    ]
    owner.sql("CREATE TABLE sales.bound AS SELECT :note AS note", parameters=bound)
    assert owner.sql("SELECT * FROM sales.bound") == [[texts[0]]]
    owner.run("SELECT :missing").fails("BAD_REQUEST", "missing")
    for value, kind in [
        ("nine", "INT"),
        ("7.5", "INT"),
        ("yes", "BOOLEAN"),
        ("1.005", "DECIMAL(5,2)"),
        ("2023-02-29", "DATE"),
    ]:
        owner.run("SELECT :n", parameters=parameters(n=(value, kind))).fails(
            "BAD_REQUEST", f"n is not of the type {kind}"
        )
    assert "parameter" in owner.run("SELECT :id, :other", parameters=bound).answer["status"]["error"]["message"]


@pytest.mark.also_on_spark
def test_a_view_runs_in_its_own_dialect_and_with_the_callers_rights(tenant, owner, orders, engine):
    def view(name, **sql):
        ok(owner.create_view(name, **{"view-version": view_version(**sql)}))

    view("sales.large", trino="SELECT 0", **{engine: "SELECT id FROM orders WHERE id > 1"})
    view("sales.outer_view", **{engine: "SELECT id + 1 AS id FROM sales.large"})
    view("sales.foreign_view", trino="SELECT id FROM orders")
    assert owner.sql("SELECT l.id, outer_view.id FROM sales.large l, sales.outer_view") == [["2", "3"]]
    owner.run("SELECT * FROM sales.foreign_view").fails(
        "BAD_REQUEST", f"dialect trino, which the engine {engine} cannot"
    )
    viewer = tenant.holder_of("TABLE_READ_DATA", on={"namespace": ["sales"], "table": "large"})
    viewer.run("SELECT * FROM sales.large").fails("NOT_FOUND", "orders")


@pytest.mark.also_on_spark
def test_an_error_says_where_and_leaves_the_session_in_order(owner, orders):
    assert "line 2" in owner.run("SELECT id\nFROM sales.orders WHERE id = = 1").fails("BAD_REQUEST")
    assert "_carbon" not in owner.run("SELECT nothing FROM sales.orders").fails("BAD_REQUEST", "nothing")
    owner.run("DELETE FROM sales.orders; SELECT 1").fails("BAD_REQUEST")
    assert owner.sql("\ufeff-- a comment\r\nselect COUNT(*)\r\nfrom sales.orders;\r\n") == [["2"]]


def test_each_table_that_a_statement_touches_is_an_access_event_under_its_operation(tenant, owner, orders):
    tenant.table_with_rows("sales.invoices")
    tenant.table_with_rows("sales.untouched")
    wanted = {id_of(ok(owner.load(name))) for name in ("sales.orders", "sales.invoices")}
    reader = tenant.principal(roles=["reader"])
    for _ in range(2):
        done = reader.run("SELECT count(*) FROM sales.orders JOIN sales.invoices USING (id)")
        assert done.rows() == [["2"]]
        events = tenant.events(operation_id=done.answer["operation_id"], action="table.load", outcome="allowed")
        assert {(event["object_id"], event["principal"]) for event in events} == {
            (id, reader.client_id) for id in wanted
        }


@pytest.mark.also_on_spark
def test_a_warm_session_sees_each_newer_commit_and_a_table_made_anew(tenant, owner, orders):
    assert owner.sql("SELECT sum(id) FROM sales.orders") == [["3"]]
    orders.append(rows(10))
    assert owner.sql("SELECT sum(id) FROM sales.orders") == [["13"]]
    ok(owner.drop("sales.orders"))
    owner.run("SELECT sum(id) FROM sales.orders").fails("NOT_FOUND")
    tenant.table_with_rows(ids=[100])
    assert owner.sql("SELECT sum(id) FROM sales.orders") == [["100"]]
    owner.sql("DROP TABLE IF EXISTS later.orders")
    ok(owner.create_namespace("later"))
    tenant.table_with_rows("later.orders", ids=[5])
    assert owner.sql("SELECT id FROM later.orders") == [["5"]]
    ok(owner.drop("later.orders"))
    ok(owner.rest("DELETE", "/namespaces/later"))
    owner.sql("CREATE SCHEMA IF NOT EXISTS later")
    assert ["later"] in owner.namespaces()


def test_the_demo_makes_the_same_shop_on_each_engine(tenant, server):
    made = server.cli_json("demo", "--tenant", tenant.name)
    assert {each["role"] for each in made} == {"admin", "auditor", "editor", "ingest", "maintenance", "reader"}
    [reader] = [each for each in made if each["client_id"].endswith("reader")]
    env = {"CARBON_CLIENT_ID": reader["client_id"], "CARBON_CLIENT_SECRET": reader["client_secret"]}
    query = (
        "SELECT count(*) AS n, sum(amount - quantity * price) AS off, sum(amount) AS total FROM shop.orders o"
        " JOIN shop.customers c ON c.id = customer_id JOIN shop.products p ON p.id = product_id"
    )
    total = sum((500 + (i * i % 997 % 40 + 1) * 53 % 190 * 100 + 95) * (i % 7 % 4 + 1) for i in range(1, 5001))
    assert server.cli_json("sql", query, env=env) == [{"n": "5000", "off": "0.00", "total": f"{total / 100:.2f}"}]
    entries = len(tenant.ledger())
    assert [each["client_secret"] for each in server.cli_json("demo", "--tenant", tenant.name)] == [None] * 7
    assert len(tenant.ledger()) == entries


@pytest.mark.also_on_spark
def test_names_that_differ_in_letter_case_are_different_objects(tenant, owner, orders):
    owner.run("SELECT * FROM `SALES`.orders").fails("NOT_FOUND")
    ok(owner.create_namespace("SALES"))
    tenant.table_with_rows("SALES.orders", ids=[10])
    tenant.table_with_rows("sales.Orders", ids=[100])
    for name, total in [("SALES.orders", "10"), ("sales.orders", "3"), ("sales.Orders", "100"), ("sales.orders", "3")]:
        assert owner.sql(f"SELECT sum(id) FROM {name}") == [[total]]
        owner.run("SELECT * FROM sales.missing").fails("NOT_FOUND")
    owner.run("DROP TABLE sales.ORDERS").fails("NOT_FOUND")
    both = owner.run("SELECT sum(a.id), sum(b.id) FROM sales.Orders a, SALES.orders b")
    assert both.fails("BAD_REQUEST", "letter case") if both.state == "FAILED" else both.rows() == [["100", "10"]]
    owner.sql("DROP TABLE sales.orders")
    assert (owner.names_in("sales"), owner.names_in("SALES")) == (["Orders"], ["orders"])


def test_a_create_that_fails_has_failed_though_it_made_the_opaque_namespace(tenant, owner):
    done = owner.run(
        f"CREATE TABLE dev.{tenant.prefix}.t AS SELECT CAST('x' || CAST(i AS STRING) AS INT) AS n FROM range(3) AS t(i)"
    )
    assert (done.state, done.answer["commits"]) == ("FAILED", [])


@pytest.mark.also_on_spark
def test_everyday_sql_is_inside_the_box(owner, orders, engine):
    for text, wanted in [
        ("SELECT first(id) > 0, last(id) > 0, any_value(id) > 0 FROM orders", ["true"] * 3),
        ("SELECT NULL IS UNKNOWN, true IS NOT UNKNOWN, 1 IS DISTINCT FROM 2", ["true"] * 3),
        ("SELECT sum(v) FROM (SELECT id AS a, id AS b FROM orders) UNPIVOT (v FOR k IN (a, b))", ["6"]),
        ("SELECT * FROM (SELECT id, id AS n FROM orders) PIVOT (sum(n) FOR id IN (1, 2))", ["1", "2"]),
        ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4) SELECT sum(i) FROM n", ["10"]),
        ("SELECT max(r) FROM (SELECT sum(id) OVER (ORDER BY id ROWS 1 PRECEDING) AS r FROM orders)", ["3"]),
        ("SELECT count(*) FROM (SELECT id FROM orders GROUP BY ROLLUP (id) HAVING count(*) > 0)", ["3"]),
        ("SELECT id FROM orders o WHERE EXISTS (SELECT 1 FROM orders WHERE id > o.id) AND id IN (1, 2)", ["1"]),
        ("SELECT extract(year FROM DATE '2024-12-31' + INTERVAL 1 DAY), 'ab' LIKE 'a%'", ["2025", "true"]),
    ]:
        assert owner.sql(text, namespace="sales") == [wanted], text
    owner.run("SELECT current_catalog()").fails(
        "BAD_REQUEST" if engine == "duckdb" else "PERMISSION_DENIED", "current_catalog"
    )
    assert owner.run("CREATE TABLE sales.keyed (id INT PRIMARY KEY)").state == "FAILED"
    owner.sql("CREATE TABLE sales.keyed (id INT NOT NULL)")
    if engine == "spark":
        owner.sql(
            "CREATE VIEW sales.total AS WITH all_of AS (SELECT id FROM sales.orders) SELECT sum(id) n FROM all_of"
        )
        assert owner.sql("SELECT * FROM sales.total") == [["3"]]
        owner.sql("DROP VIEW sales.total")
