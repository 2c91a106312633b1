"""PostgreSQL's protocol on each engine. tests/wire has the rest, on DuckDB."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from harness import wire
from harness.wire import refused, rows


@pytest.fixture
def server(shared_server, deployment, spark_url):
    return shared_server(deployment, **spark_url, **wire.LISTEN)


@pytest.mark.also_on_spark
def test_a_client_of_postgresql_reads_and_writes(tenant, orders, engine):
    with wire.connect(tenant.owner) as db:
        assert rows(
            db,
            """SELECT "o"."id", 'a\\b''', CAST(1 AS text), '\\x00ff'::bytea FROM "sales"."orders" "o" WHERE id = %s""",
            2,
        ) == [(2, "a\\b'", "1", b"\0\xff")]
        values = [
            Decimal("1.50"),
            date(2024, 2, 29),
            datetime(2024, 1, 2, 3, 4),
            datetime(2024, 1, 2, tzinfo=UTC),
            b"\0",
            [1, None],
            0.1,
        ]
        assert list(db.execute("SELECT " + ", ".join(["%b"] * len(values)), values, binary=True).fetchone()) == values
        assert rows(db, """SELECT to_char(to_date('31.01.2024', 'DD.MM.YYYY'), 'YYYY"q"MM')""") == [("2024q01",)]
        assert rows(db, "SELECT attname FROM pg_attribute WHERE attrelid = 'sales.orders'::regclass") == [("id",)]
        db.pgconn.prepare(b"", b"SELECT id, 1 / 0 AS never FROM sales.orders WHERE id > $1")
        assert db.pgconn.describe_prepared(b"").ftype(0) == 20
        db.pgconn.prepare(b"", b"INSERT INTO sales.orders VALUES ($1)")
        assert db.pgconn.describe_prepared(b"").nparams == 1
        assert db.execute("INSERT INTO sales.orders VALUES (3)").rowcount == {"duckdb": 1, "spark": -1}[engine]
        with refused("42P01") as caught:
            db.execute('SELECT "id" FROM sales.absent')
        assert caught.value.diag.statement_position == "18"
        db.execute("BEGIN")
        if engine == "spark":
            with refused("25001", "On Spark"):
                db.execute("DELETE FROM sales.orders")
        else:
            db.execute("DELETE FROM sales.orders")
        db.execute("ROLLBACK")
    assert tenant.owner.sql("SELECT id FROM sales.orders ORDER BY id") == [["1"], ["2"], ["3"]]
