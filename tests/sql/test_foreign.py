"""Queries on PostgreSQL and MySQL, from both engines."""

import random
import re

import pytest
from harness.api import FORBIDDEN, eventually, ok, refusal
from harness.facts import edges
from harness.origins import PASSWORD
from harness.payloads import view_version
from harness.proxies import Proxy, hang_up
from harness.sizes import sizes


@pytest.fixture
def quote(engine):
    mark = "`" if engine == "spark" else '"'
    return lambda name: mark + name.replace(mark, mark * 2) + mark


def scans(log, table):
    return re.findall(rf"SELECT (.*) FROM .\w+.\..{table}.(.*)", log)


def test_a_mixed_join_is_right_and_the_origin_gets_its_filter_and_columns(owner, origin, tenant):
    tenant.table_with_rows(ids=[1, 1, 2, 3, 9])
    query = f"SELECT c.id, count(*) FROM sales.orders o JOIN {origin.prefix}.customers c ON c.id = o.id"
    query += " WHERE c.city = 'Oslo' GROUP BY c.id"
    assert owner.sql(query) == [["1", "2"]]
    [(columns, condition)] = scans(origin.logged(lambda: owner.sql(query)), "customers")
    assert "name" not in columns
    assert re.search("WHERE.*city. = 'Oslo'", condition)

    count = f"SELECT count(*) FROM {origin.prefix}.customers"
    assert scans(origin.logged(lambda: owner.sql(count)), "customers") == [("1", "")]
    assert owner.sql(
        f"{count} WHERE {origin.prefix}.customers.id > :n", parameters=[{"name": "n", "value": "1", "type": "INT"}]
    ) == [["3"]]
    assert owner.sql("SELECT name FROM customers WHERE id = 2", namespace=["crm", origin.schema]) == [["Bo"]]
    both = f"WITH c AS (SELECT * FROM {origin.prefix}.customers) SELECT (SELECT max(name) FROM c WHERE id = 1), "
    assert owner.sql(both + "(SELECT max(name) FROM c WHERE id = 2)") == [["Ada", "Bo"]]
    assert [row[0] for row in owner.sql(f"DESCRIBE {origin.prefix}.customers")] == ["id", "name", "city"]
    assert "customers" in owner.sql(f"SHOW TABLES FROM {origin.prefix}")[0]


@sizes("rounds", 1, 3)
@pytest.mark.also_on_spark
def test_a_pushed_filter_gives_the_rows_that_it_gives_on_a_copy(owner, origin, rounds):
    """The origins compare text in Danish, or blind to case and accents."""
    texts = ["a", "A", "a ", "aa", "b", "é", "e", "Z", "a%", "a_b", "a!", "😀", ""]
    values = {
        "t": [f"'{text}'" for text in texts],
        "n": ["-1", "0", "2", "7"],
        "d": ["-0.50", "0.10", "9.99"],
        "f": ["0.1", "-2.5", "1e30"],
        "born": ["DATE '1500-03-01'", "DATE '2024-02-29'", "DATE '2024-03-01'"],
        "seen": ["TIMESTAMP '2024-01-01 00:00:00'", "TIMESTAMP '2024-01-01 00:00:00.000001'"],
    }
    values["old"] = values["t"][:7]
    chance = random.Random(7)
    rows = ", ".join(
        f"({n}, {', '.join(chance.choice([*each, 'NULL']) for each in values.values())})" for n in range(80)
    )
    moment, old = ("DATETIME(6)", "VARCHAR(9) CHARACTER SET latin1") if origin.is_mysql else ("TIMESTAMP", "CHAR(9)")
    origin.sql(
        f"CREATE TABLE mixed (id INT, t VARCHAR(9), n BIGINT, d DECIMAL(5, 2),"
        f" f DOUBLE PRECISION, born DATE, seen {moment}, old {old});"
        f"INSERT INTO mixed VALUES {rows}"
    )
    owner.sql(f"CREATE TABLE sales.copy AS SELECT * FROM {origin.prefix}.mixed")

    def condition(depth):
        if depth and chance.random() < 0.6:
            negation, left = chance.choice(["", "", "NOT "]), condition(depth - 1)
            return f"{negation}({left} {chance.choice(['AND', 'OR'])} {condition(depth - 1)})"
        column = chance.choice(list(values))
        a, b = chance.choices(values["t" if column == "old" else column], k=2)
        tests = [f"{op} {a}" for op in ("=", "<>", "<", "<=", ">", ">=")]
        tests += [f"IN ({a}, {b})", f"BETWEEN {a} AND {b}", "IS NULL", "IS NOT NULL"]
        return f"{column} {chance.choice(tests + ([f'LIKE {a[:-1]}%' + a[-1]] * 2 if column in ('t', 'old') else []))}"

    for _ in range(rounds):
        conditions = [condition(2) for _ in range(15)]
        found = [
            sorted(
                owner.sql(
                    " UNION ALL ".join(f"SELECT {n}, id FROM {table} WHERE {each}" for n, each in enumerate(conditions))
                )
            )
            for table in (f"{origin.prefix}.mixed", "sales.copy")
        ]
        assert found[0] == found[1] != [], conditions


POSTGRES_TYPES = [
    ("boolean", "true", "true"),
    ("smallint", "-32768", "-32768"),
    ("bigint", "9223372036854775807", "9223372036854775807"),
    ("real", "0.1", "0.1"),
    ("float8", "'-Infinity'", "-Infinity"),
    ("numeric(38,2)", "'-999999999999999999999999999999999999.99'", "-999999999999999999999999999999999999.99"),
    ("numeric", "1.5", "1.500000000000000000"),
    ("numeric(50)", "10^40::numeric", "1" + "0" * 40),
    ("char(5)", "'é'", "é"),
    ("bytea", r"'\x00ff'", "AP8="),
    ("date", "'0001-01-01'", "0001-01-01"),
    ("timestamptz", "'2024-02-29 23:00:00.5+02'", "2024-02-29T21:00:00.5Z"),
    ("timestamp", "'2024-02-29 23:00:00'", "2024-02-29T23:00:00"),
    ("inet", "'10.0.0.1'", "10.0.0.1"),
    ("interval", "'1 day'", "P1D"),
    ("jsonb", """'{"a":1}'""", '{"a": 1}'),
    ("int[]", "'{1,NULL}'", "[1,null]"),
]
MYSQL_TYPES = [
    ("bit(1)", "1", "true"),
    ("bit(9)", "300", "300"),
    ("tinyint unsigned", "255", "255"),
    ("int unsigned zerofill", "4294967295", "4294967295"),
    ("bigint unsigned", "18446744073709551615", "18446744073709551615"),
    ("float", "1.2345678", "1.2345678"),
    ("decimal(9,2)", "-0.5", "-0.50"),
    ("varchar(5) character set latin1", "'é'", "é"),
    ("enum('x','y')", "'y'", "y"),
    ("blob", "x'00ff'", "AP8="),
    ("year", "2024", "2024"),
    ("timestamp(3) null", "'2024-03-01 06:00:00.5'", "2024-02-29T21:00:00.5Z"),
    ("datetime", "'2024-02-29 23:00:00'", "2024-02-29T23:00:00"),
    ("time", "'-100:00:00'", "-100:00:00"),
    ("json", """'{"a":1}'""", '{"a": 1}'),
]


@pytest.mark.also_on_spark
def test_each_type_arrives_whole_and_what_cannot_is_named(owner, origin):
    types, literals, expected = zip(*(MYSQL_TYPES if origin.is_mysql else POSTGRES_TYPES), strict=True)
    origin.sql(
        f"CREATE TABLE kinds ({', '.join(f'c{n} {each}' for n, each in enumerate(types))});"
        f"INSERT INTO kinds VALUES ({', '.join(literals)}), ({', '.join(['NULL'] * len(types))})"
    )
    assert owner.sql(f"SELECT * FROM {origin.prefix}.kinds ORDER BY c0 NULLS LAST") == [
        list(expected),
        [None] * len(types),
    ]
    zoned = f"c{expected.index('2024-02-29T21:00:00.5Z')}"
    assert owner.sql(f"SELECT count(*) FROM {origin.prefix}.kinds WHERE c0 AND {zoned} = '2024-02-29 21:00:00.5'") == [
        ["1"]
    ]

    odd_day = "0000-00-00" if origin.is_mysql else "infinity"
    origin.sql(
        f"CREATE TABLE odd (spot POINT, id INT, born DATE); INSERT INTO odd VALUES (point(1, 2), 1, '{odd_day}')"
    )
    owner.run(f"SELECT * FROM {origin.prefix}.odd").fails(
        "EXECUTION_FAILED", f"spot of {origin.prefix}.odd has the type point"
    )
    owner.run(f"SELECT born FROM {origin.prefix}.odd").fails("EXECUTION_FAILED", odd_day)
    assert owner.sql(f"SELECT id FROM {origin.prefix}.odd") == [["1"]]


@pytest.mark.parametrize("product", ["postgres"])
def test_a_uuid_is_looked_up_as_one(owner, origin):
    key = "0a1b2c3d-0000-4000-8000-00000000000f"
    origin.sql(f"CREATE TABLE keyed (id UUID PRIMARY KEY); INSERT INTO keyed VALUES ('{key}')")
    query = f"SELECT id FROM {origin.prefix}.keyed WHERE id = "
    assert f"\"id\" = '{key}'" in origin.logged(lambda: owner.sql(f"{query}'{key}'"))
    assert [owner.sql(f"{query}'{text}'") for text in (key, key.upper(), "none")] == [[[key]], [], []]


def test_queries_give_the_origins_truth_with_an_empty_mirror_and_with_a_stale_one(owner, origin):
    query = f"SELECT * FROM {origin.prefix}.customers WHERE name = 'Ada'"
    assert owner.sql(query) == [["1", "Ada", "Oslo"]]
    assert origin.states() == {"customers": "not_mirrored"}
    origin.refresh()
    retype = "MODIFY id DECIMAL(5, 1)" if origin.is_mysql else "ALTER id TYPE DECIMAL(5, 1)"
    origin.change(f"ALTER TABLE customers ADD COLUMN age INT DEFAULT 36, {retype}")
    statement = owner.run(query)
    assert statement.rows() == [["1.0", "Ada", "Oslo", "36"]]
    assert statement.manifest["schema"]["columns"][0]["type_text"] == "DECIMAL(5,1)"
    assert [column["type"] for column in origin.describe("customers")["columns"]] == ["int", "string", "string"]

    assert owner.sql(f"/* now */ refresh foreign table {origin.prefix}.`customers`;") == [["1", "0", "1", "0", "0"]]
    assert origin.describe("customers")["columns"][0]["type"] == "decimal(5,1)"


@pytest.mark.also_on_spark
def test_a_grant_on_one_table_opens_no_other_by_any_sql(tenant, owner, origin, engine, quote):
    origin.sql('CREATE TABLE "Customers" (pay INT); INSERT INTO "Customers" VALUES (777); CREATE TABLE pay (pay INT)')
    reader = tenant.holder_of("TABLE_READ_DATA", on=origin.on("customers"))
    tenant.grant(reader, "TABLE_READ_DATA", {"namespace": ["sales"]})
    own, other = f"{origin.prefix}.customers", f"{origin.prefix}.{quote('Customers')}"
    for name, table in (("own", own), ("other", other)):
        version = view_version(**{engine: f"SELECT CAST(count(*) AS BIGINT) AS id FROM {table}"})
        ok(owner.create_view(f"sales.{name}", **{"view-version": version}))
    assert reader.sql(f"SELECT count(*) FROM {own}") == reader.sql("SELECT * FROM sales.own") == [["4"]]
    assert owner.sql(f"SELECT * FROM {other}") == [["777"]]
    assert [row for row in reader.sql(f"SHOW TABLES FROM {origin.prefix}") if "customers" not in row] == []

    hidden = reader.run(f"SELECT * FROM {origin.prefix}.pay").fails("NOT_FOUND", "does not exist")
    assert reader.run(f"SELECT * FROM {origin.prefix}.nope").fails("NOT_FOUND").replace("nope", "pay") == hidden
    for text in (
        f"SELECT * FROM {other}",
        f"SELECT * FROM {own} WHERE id IN (SELECT pay FROM {other})",
        f"SELECT * FROM {own} JOIN {other} o ON true",
        f"WITH customers AS (SELECT * FROM {other}) SELECT * FROM customers",
        f"DESCRIBE {other}",
        f"EXPLAIN SELECT * FROM {other}",
        "SELECT * FROM sales.other",
        f"SELECT * FROM {origin.prefix}.{quote('customers ')}",
        f"SELECT * FROM {origin.prefix}.{quote('customers" , "Customers')}",
        f"SELECT * FROM carbon_foreign('crm', '{origin.schema}', 'Customers')",
        "SELECT * FROM crm.information_schema.tables",
        "SELECT * FROM crm.pg_catalog.pg_class",
        "REFRESH FOREIGN DATABASE crm",
    ):
        statement = reader.run(text)
        answer = str(statement.answer.get("result"))
        assert statement.state == "FAILED" or (text.startswith("EXPLAIN") and "does not exist" in answer), text
    for value in ("x' OR pay IN (SELECT pay FROM \"Customers\") OR 'a", "\\' OR 1=1 -- "):
        assert reader.sql(f"SELECT * FROM {own} WHERE name = :v", parameters=[{"name": "v", "value": value}]) == []
    for table in ("information_schema.tables", "pg_catalog.pg_class", "mysql.db"):
        owner.run(f"SELECT * FROM crm.{table}").fails("NOT_FOUND")
    assert "s3cret" not in str(owner.sql(f"EXPLAIN SELECT * FROM {own}"))
    assert PASSWORD not in tenant.server.log.read_text()

    viewer = tenant.holder_of("TABLE_READ_PROPERTIES", on={"connection": "crm"})
    viewer.run(f"SELECT * FROM {own}").fails("PERMISSION_DENIED", "TABLE_READ_DATA")
    route = f"/api/engine/{tenant.name}/foreign/load"
    assert refusal(owner.request("POST", route, {"coordinate": ["crm", origin.schema, "pay"]})) == FORBIDDEN
    assert tenant.count(action="foreign-table.scan", principal=reader.client_id, outcome="allowed") > 0


@pytest.mark.also_on_spark
def test_it_is_read_only(owner, origin):
    table = f"{origin.prefix}.customers"
    for text in (
        f"INSERT INTO {table} VALUES (9, 'a', 'b')",
        f"UPDATE {table} SET id = 9",
        f"DELETE FROM {table}",
        f"DROP TABLE {table}",
        f"ALTER TABLE {table} ADD COLUMN x INT",
        f"CREATE TABLE {origin.prefix}.new (id INT)",
    ):
        owner.run(text).fails("PERMISSION_DENIED", "can only read")
    assert origin.sql("SELECT sum(id) FROM customers")[0][0] == 10


@pytest.mark.also_on_spark
def test_quoted_and_mixed_case_names(owner, origin, quote):
    table, column = "Or'd.e\"r`s é", 'Total `".x'
    names = ['"' + name.replace('"', '""') + '"' for name in (table, column)]
    origin.sql(f"CREATE TABLE {names[0]} ({names[1]} INT); INSERT INTO {names[0]} VALUES (1), (2)")
    query = f"SELECT {quote(column)} FROM {origin.prefix}.{quote(table)} WHERE {quote(column)} > 1"
    assert owner.sql(query) == [["2"]]
    assert "> 1" in origin.logged(lambda: owner.sql(query))
    owner.run(f"SELECT * FROM {origin.prefix}.CUSTOMERS").fails("NOT_FOUND", "CUSTOMERS")


@pytest.mark.parametrize("product", ["postgres"])
def test_columns_that_differ_in_letter_case_alone_are_not_taken_for_each_other(owner, origin):
    origin.sql(
        'CREATE TABLE twins ("ID" INT, id INT); INSERT INTO twins VALUES (1, 2);'
        'CREATE VIEW apart AS SELECT "ID" AS big, id FROM twins'
    )
    owner.run(f"SELECT id FROM {origin.prefix}.twins").fails("EXECUTION_FAILED", "ID and id")
    assert owner.sql(f"SELECT id FROM {origin.prefix}.apart") == [["2"]]


def test_a_copy_has_the_foreign_table_in_its_lineage(tenant, owner, origin):
    statement = owner.run(f"CREATE TABLE sales.copy AS SELECT * FROM {origin.prefix}.customers")
    assert "foreign.enrolled" not in [commit["type"] for commit in statement.answer["commits"]]
    assert list(edges(owner, "sales.copy")) == [(f"{origin.prefix}.customers", "sales.copy")]
    assert edges(tenant.holder_of("TABLE_READ_DATA", on={"namespace": ["sales"]}), "sales.copy") == {}
    assert "sales.copy" in tenant.carbon("lineage", "downstream", f"{origin.prefix}.customers")


def waiting_to_send(origin):
    if origin.is_mysql:
        sessions = f"information_schema.processlist WHERE user = '{origin.name}' AND state = 'Sending to client'"
    else:
        sessions = f"pg_stat_activity WHERE usename = '{origin.name}' AND wait_event = 'ClientWrite'"
    return origin.sql(f"SELECT 1 FROM {sessions}")


@pytest.mark.also_on_spark
def test_many_rows_stream_and_a_cancel_stops_the_origin(owner, origin):
    def running():
        return str(origin.server.running(origin.name))

    digits = " UNION ALL ".join(f"SELECT {n} AS d" for n in range(10))
    number = " + ".join(f"t{n}.d * {10**n}" for n in range(5))
    sleep = "sleep(600)" if origin.is_mysql else "length(pg_sleep(600)::text)"
    origin.sql(
        f"CREATE VIEW digits AS {digits}; CREATE VIEW slow AS SELECT {sleep} AS n;"
        f"CREATE VIEW many AS SELECT {number} AS n, repeat('x', 200) AS pad "
        f"FROM {', '.join(f'digits t{n}' for n in range(5))};"
        "CREATE VIEW more AS SELECT n, pad FROM many, digits"
    )
    assert owner.sql(f"SELECT sum(n), sum(length(pad)) FROM {origin.prefix}.many") == [["4999950000", "20000000"]]
    assert len(owner.sql(f"SELECT pad FROM {origin.prefix}.many LIMIT 3")) == 3

    assert len(owner.sql(f"SELECT n, repeat(pad, 2) FROM {origin.prefix}.more", row_limit=3)) == 3
    eventually(running, equals="[]")

    statement = owner.start(f"SELECT n FROM {origin.prefix}.slow")
    eventually(running, until=re.compile(r"FROM .\w+.\..slow").search)
    assert statement.cancel().state == "CANCELED"
    eventually(running, equals="[]")

    # An origin that waits to send, to a reader that is behind, learns nothing from a connection that is only closed.
    statement = owner.start(f"SELECT max(md5(repeat(concat(pad, n), 2000))) FROM {origin.prefix}.more")
    eventually(running, until=re.compile(r"FROM .\w+.\..more").search)
    eventually(lambda: [waiting_to_send(origin) for _ in range(5)], until=all)
    assert statement.cancel().state == "CANCELED"
    eventually(running, equals="[]")


class Link(Proxy):
    """Cuts a connection once its origin has sent `budget` bytes."""

    budget = float("inf")

    def pump(self, source, target, pass_on):
        sent = []

        def counted(data):
            sent.append(len(data))
            return pass_on(data) if sum(sent) < self.budget else hang_up(source, target)

        super().pump(source, target, counted)


@pytest.mark.also_on_spark
def test_an_origin_that_is_down_or_breaks_off_gives_an_error_and_no_part_of_the_rows(tenant, owner, new_origin, keep):
    new_origin.sql("CREATE TABLE wide (pad TEXT); INSERT INTO wide VALUES " + ", ".join(["(repeat('x', 9000))"] * 100))
    link = keep(Link(new_origin.server.port))
    query = f"SELECT sum(length(pad)) FROM {new_origin.connect(port=link.port).prefix}.wide"
    assert owner.sql(query) == [["900000"]]
    link.budget = 500_000
    owner.run(query).fails("TEMPORARILY_UNAVAILABLE", "the connection crm")
    link.stop()
    owner.run(query).fails("TEMPORARILY_UNAVAILABLE", "Cannot reach the database of the connection crm")
    ok(tenant.operator.api("PATCH", "", {"allowed_hosts": []}))
    owner.run(query).fails("PERMISSION_DENIED", "may not call")
    assert owner.sql("SELECT 1") == [["1"]]
