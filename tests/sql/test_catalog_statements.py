"""The catalog and the audit in SQL. Carbon carries these statements out itself, so they are the same on each engine."""

import pytest
from harness.api import ok
from harness.policies import NAME, analyst, customers, regional_policy
from harness.tenant import ids_in, on_table

both_engines = pytest.mark.also_on_spark


@both_engines
def test_the_information_schema_has_just_what_the_caller_can_see(tenant, owner):
    owner.sql("CREATE TABLE sales.orders (id BIGINT NOT NULL COMMENT 'Its key', total DECIMAL(9, 2)) COMMENT 'Sold'")
    owner.sql("CREATE VIEW sales.big AS SELECT id FROM sales.orders")
    owner.sql("CREATE SCHEMA hr")
    owner.sql("CREATE TABLE hr.pay (id INT)")
    reader = tenant.holder_of("TABLE_READ_PROPERTIES", on=on_table("sales.orders"))
    tables = """SELECT table_catalog, table_schema, table_name, table_type, comment
                FROM INFORMATION_SCHEMA.TABLES ORDER BY 2, 3"""
    assert owner.sql(tables) == [
        [tenant.name, "hr", "pay", "BASE TABLE", None],
        [tenant.name, "sales", "big", "VIEW", None],
        [tenant.name, "sales", "orders", "BASE TABLE", "Sold"],
    ]
    assert reader.sql(tables) == owner.sql(tables)[2:]
    assert reader.sql("SELECT schema_name FROM information_schema.schemata") == [["sales"]]
    assert reader.sql("""SELECT column_name, ordinal_position, data_type, is_nullable, numeric_scale, comment
                         FROM information_schema.columns ORDER BY 2""") == [
        ["id", "1", "BIGINT", "NO", None, "Its key"],
        ["total", "2", "DECIMAL(9,2)", "YES", "2", None],
    ]
    views = "SELECT table_name, view_definition FROM information_schema.views"
    assert (owner.sql(views), reader.sql(views)) == ([["big", "SELECT id FROM sales.orders"]], [])
    owner.run("SELECT * FROM information_schema.tabels").fails("NOT_FOUND", "tables")
    assert owner.create_namespace("Information_Schema").status_code == 400


def test_a_restricted_reader_learns_no_count_of_hidden_rows(tenant, owner):
    customers(tenant, 1, 2, 4)
    regional_policy(tenant)
    reader = analyst(tenant, "EU")
    assert owner.sql("SELECT stored_rows FROM information_schema.tables") == [["3"]]
    assert reader.sql("SELECT stored_rows FROM information_schema.tables") == [[None]]
    if tenant.record["engine"] == "spark":  # it reads a projection
        assert reader.sql(f"SELECT sum(record_count) FROM {NAME}.files") == [["1"]]
        assert [row[7] for row in reader.sql(f"DESCRIBE HISTORY {NAME}")] == ["1"]
    else:
        reader.run(f"SELECT sum(record_count) FROM {NAME}.files").fails("PERMISSION_DENIED", "the policy regions")
        assert [row[7] for row in reader.sql(f"DESCRIBE HISTORY {NAME}")] == [None]


def test_the_information_schema_has_the_tables_of_connections(tenant, owner, origin):
    tenant.carbon("mirror", "refresh", origin.prefix.partition(".")[0])
    columns = """SELECT table_schema, column_name, data_type FROM information_schema.columns
                 WHERE table_name = 'customers' ORDER BY ordinal_position LIMIT 2"""
    assert owner.sql(columns) == [[origin.prefix, "id", "INTEGER"], [origin.prefix, "name", "VARCHAR"]]
    stranger = tenant.principal()
    assert stranger.sql(columns) == stranger.sql("SELECT * FROM information_schema.schemata") == []
    owner.sql(f'GRANT SELECT ON TABLE {origin.prefix}.customers TO "{stranger.client_id}"')
    assert stranger.sql("SELECT table_name, table_type FROM information_schema.tables") == [["customers", "FOREIGN"]]


@both_engines
def test_a_grant_and_a_revocation_hold_from_the_next_statement(tenant, owner, orders):
    ana = tenant.principal("ana")
    ana.run("SELECT * FROM sales.orders").fails("NOT_FOUND")
    done = owner.run(f'GRANT SELECT, ALTER ON TABLE sales.orders TO "{ana.client_id}", ROLE editor')
    assert (done.rows(), [commit["type"] for commit in done.answer["commits"]]) == ([["4"]], ["grant.created"] * 4)
    assert ana.sql("SELECT count(*) FROM sales.orders") == [["2"]]
    ana.run("GRANT MODIFY ON sales.orders TO ana").fails("PERMISSION_DENIED", "CATALOG_MANAGE_ACCESS")
    own = [
        [ana.client_id, "principal", privilege, "TABLE", "sales.orders"]
        for privilege in ("TABLE_READ_DATA", "TABLE_WRITE_PROPERTIES")
    ]
    assert ana.sql("SHOW GRANTS") == owner.sql("SHOW GRANTS `ana` ON TABLE sales.orders") == own
    assert ["admin", "role", "CATALOG_MANAGE_ACCESS", "TENANT", None] in owner.sql("SHOW GRANTS ON sales.orders")
    assert owner.sql("REVOKE ALL PRIVILEGES ON sales.orders FROM USER ana") == [["2"]]
    ana.run("SELECT * FROM sales.orders").fails("NOT_FOUND")


def test_a_grant_never_gives_more_than_it_says_and_a_revocation_never_seems_to_do_more(tenant, owner, orders):
    ana = tenant.principal("ana")
    ok(owner.api("POST", "/groups", {"name": "ana"}))
    owner.run("GRANT SELECT ON sales.orders TO ana").fails("BAD_REQUEST", "write PRINCIPAL or GROUP")
    owner.run("GRANT INSERT ON sales.orders TO USER ana").fails("BAD_REQUEST", "grant MODIFY")
    owner.run("GRANT SELECT (id) ON sales.orders TO USER ana").fails("BAD_REQUEST", "policy")
    owner.run("GRANT SELECT ON sales.orders TO USER ana, nobody").fails("NOT_FOUND", "nobody")
    assert ana.sql("SHOW GRANTS") == []
    owner.sql("GRANT INSERT, UPDATE, DELETE ON SCHEMA SALES TO USER ana")
    ana.sql("INSERT INTO sales.orders VALUES (3)")
    owner.run("REVOKE MODIFY ON sales.orders FROM USER ana").fails("BAD_REQUEST", "through another")
    assert owner.sql("REVOKE INSERT ON SCHEMA sales FROM USER ana") == [["1"]]
    assert owner.sql("REVOKE MODIFY ON sales.orders FROM USER ana") == [["0"]]


@both_engines
def test_comments_are_icebergs_own(tenant, owner, orders):
    owner.sql("CREATE VIEW sales.v AS SELECT 1 AS id")
    text = [{"name": "text", "value": 'It\'s "ünï"; --'}]
    for target in ("TABLE sales.orders", "COLUMN sales.orders.ID", "SCHEMA sales", "VIEW sales.v"):
        owner.sql(f"COMMENT ON {target} IS :text", parameters=text)
    orders.refresh()
    stored = [
        orders.properties["comment"],
        orders.schema().fields[0].doc,
        owner.catalog().load_namespace_properties("sales")["comment"],
    ]
    assert (
        stored + [row[0] for row in owner.sql("SELECT comment FROM information_schema.tables")]
        == [text[0]["value"]] * 5
    )
    tenant.principal(roles=["reader"]).run("COMMENT ON TABLE sales.orders IS NULL").fails("PERMISSION_DENIED")
    owner.run("COMMENT ON COLUMN sales.orders.idd IS 'a'").fails("BAD_REQUEST", 'did you mean "id"')
    owner.sql("COMMENT ON TABLE sales.orders IS NULL")
    assert "comment" not in orders.refresh().properties


@both_engines
def test_undrop_brings_back_the_table_that_was_dropped_last(tenant, owner, orders):
    owner.sql("DROP TABLE sales.orders")
    tenant.table_with_rows(ids=[3])
    owner.sql("DROP TABLE sales.orders")
    tenant.principal().run("UNDROP TABLE sales.orders").fails("NOT_FOUND", "SHOW TABLES DROPPED")
    assert [row[2] for row in owner.sql("SHOW TABLES DROPPED IN sales")] == ["orders"] * 2
    assert owner.sql("UNDROP TABLE sales.orders") == [["sales.orders", "0"]]
    owner.run("UNDROP TABLE sales.orders").fails("BAD_REQUEST", "Add AS")
    [[*_, table_id, _, _]] = owner.sql("SHOW TABLES DROPPED")
    owner.sql(f"UNDROP TABLE WITH ID '{table_id}' AS first")
    assert [ids_in(owner.catalog().load_table(f"sales.{name}")) for name in ("orders", "first")] == [[3], [1, 2]]


def test_show_create_makes_an_equal_table_or_view(lake):
    lake.sql(
        """CREATE TABLE t (id INT NOT NULL COMMENT 'it''s', "a b" STRUCT("select" DECIMAL(9,2)[]),
                           seen TIMESTAMPTZ, kind VARCHAR DEFAULT 'x')
                USING iceberg COMMENT 'Of things' PARTITIONED BY (days(seen), bucket(4, id)) CLUSTER BY (kind)
                TBLPROPERTIES ('format-version' = '3', 'a.b' = 'c')""",
        "CREATE VIEW v (n) COMMENT 'Few' AS SELECT id FROM t",
    )
    texts = [lake.sql(f"SHOW CREATE {name}")[0][0] for name in ("TABLE t", "VIEW v")]
    before = lake.owner.metadata(lake.name())
    lake.sql("DROP VIEW v", "DROP TABLE t", *texts)
    after = lake.owner.metadata(lake.name())
    same = ("format-version", "schemas", "partition-specs", "sort-orders", "properties")
    assert [after[key] for key in same] == [before[key] for key in same]
    assert (after["properties"]["comment"], after["schemas"][0]["fields"][0]["doc"]) == ("Of things", "it's")
    assert lake.sql("SHOW CREATE VIEW v") == [[texts[1]]]


@both_engines
def test_a_time_zone_holds_for_its_request_alone(owner):
    query = "SELECT CAST(CAST(:at AS DATE) AS STRING), hour(:at)"
    at = [{"name": "at", "value": "2024-06-30 23:30:00", "type": "TIMESTAMP"}]
    assert owner.sql(query, parameters=at, time_zone="Europe/Berlin") == [["2024-07-01", "1"]]
    assert owner.sql("SELECT :at", parameters=at, time_zone="Asia/Tokyo") == [["2024-06-30T23:30:00Z"]]
    owner.run(query, parameters=at, time_zone="Europe/Nowhere").fails("BAD_REQUEST", "no time zone")
    assert owner.sql(query, parameters=at) == [["2024-06-30", "23"]]
    assert owner.submit(query, time_zone="CET").status_code == 400


def test_a_time_zone_moves_no_row_to_another_partition(lake):
    lake.sql("CREATE TABLE t (id INT, seen TIMESTAMPTZ) PARTITIONED BY (day(seen))")
    lake.sql("INSERT INTO t VALUES (1, '2024-07-01 01:30:00')", time_zone="Europe/Berlin")
    assert lake.sql(f"SELECT partition['seen_day'] FROM {lake.name()}.files") == [["2024-06-30"]]
    assert lake.sql("SELECT id FROM t WHERE seen >= DATE '2024-07-01'", time_zone="Europe/Berlin") == [["1"]]
    assert lake.ids("WHERE seen >= DATE '2024-07-01'") == []


def test_an_unquoted_name_takes_the_one_visible_name_in_another_letter_case(lake):
    lake.sql(
        'CREATE TABLE "Orders" AS SELECT 1 AS id',
        "INSERT INTO ORDERS VALUES (2)",
        "DELETE FROM orders WHERE orders.id = 1",
    )
    assert lake.sql(f"SELECT {lake.name('orders').upper()}.id FROM {lake.name('orders').upper()}") == [["2"]]
    lake.run('FROM "orders"').fails("NOT_FOUND", f"did you mean {lake.name('Orders')}?")
    lake.run("CREATE TABLE orders (id INT)").fails("BAD_REQUEST", "already exists")
    lake.sql('CREATE TABLE "ORDERS" AS SELECT 3 AS id')
    assert (lake.sql("FROM Orders"), lake.sql("FROM ORDERS")) == ([["2"]], [["3"]])
    lake.run("DROP TABLE orders").fails("NOT_FOUND", "write it exactly")

    reader = lake.tenant.holder_of("TABLE_READ_DATA", on=on_table(lake.name("ORDERS")))
    assert [lake.run(f"FROM {name}", by=reader).rows() for name in ("orders", "Orders")] == [[["3"]]] * 2
    stranger = lake.tenant.principal()
    assert "did you mean" not in lake.run("FROM order_s", by=stranger).fails("NOT_FOUND")


@both_engines
@pytest.mark.also_on_minio
def test_the_audit_joins_in_sql_under_the_rights_of_its_routes(tenant, owner, orders):
    ana = tenant.principal("ana", roles=["editor"])
    copy = ana.run("CREATE TABLE sales.copy AS SELECT * FROM sales.orders")
    assert owner.sql(f"""
        SELECT DISTINCT s.statement, l.principal, l.object_name, e.source_name, a.object_name
        FROM information_schema.statements s
        JOIN information_schema.ledger l ON l.operation_id = s.operation_id AND l.snapshot_id IS NOT NULL
        JOIN information_schema.lineage e ON e.operation_id = s.operation_id
        JOIN information_schema.access_events a ON a.operation_id = s.operation_id AND a.object_id = e.source_id
        WHERE s.operation_id = '{copy.id}'""") == [
        [copy.answer["statement"], ana.client_id, "sales.copy", "sales.orders", "sales.orders"]
    ]
    entries = [[str(entry["seq"]), entry["type"]] for entry in tenant.ledger()]
    assert owner.sql("SELECT seq, type FROM information_schema.ledger WHERE seq > 2 ORDER BY seq") == entries[2:]
    for table in ("ledger", "access_events"):
        ana.run(f"SELECT * FROM information_schema.{table}").fails("PERMISSION_DENIED", "AUDIT_READ")
    assert ana.sql("SELECT DISTINCT principal FROM information_schema.statements") == [[ana.client_id]]
    half = tenant.holder_of("TABLE_READ_DATA", on=on_table("sales.copy"))
    assert half.sql("SELECT * FROM information_schema.lineage") == []
    assert tenant.count(action="ledger.read", principal=owner.client_id, outcome="allowed") >= 2
    assert tenant.count(action="ledger.read", principal=ana.client_id, outcome="denied") >= 1
