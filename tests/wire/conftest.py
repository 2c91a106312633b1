from contextlib import ExitStack, closing
from types import SimpleNamespace

import psycopg
import pytest
from harness import wire

# A name, its type in Carbon and in PostgreSQL, and a usual value, two at its edges, and a null.
COLUMNS = [
    ("flag", "BOOLEAN", "boolean", "true", "false", "true"),
    ("small", "INT", "integer", "7", "-2147483648", "2147483647"),
    ("big", "BIGINT", "bigint", "9007199254740993", "-9223372036854775808", "9223372036854775807"),
    ("single", "REAL", "real", "1.1", "-3.4028235e38", "1e-5"),
    ("twice", "DOUBLE", "double precision", "0.1", "-1.7976931348623157e308", "123456789012345680"),
    ("money", "DECIMAL(11,2)", "numeric(11,2)", "12.50", "-999999999.99", "0.00"),
    ("wide", "DECIMAL(38,9)", "numeric(38,9)", "0.000000001", "-" + "9" * 29 + "." + "9" * 9, "10000"),
    ("words", "VARCHAR", "text", "Zoë 🌍", "", 'a "b", \\c\td\n{e}'),
    ("bytes", "BLOB", "bytea", "ab", "", "\\x00"),
    ("day", "DATE", "date", "2024-02-29", "1600-01-01", "9999-12-31"),
    ("clock", "TIME", "time", "12:30:00.5", "00:00:00", "23:59:59.999999"),
    ("local", "TIMESTAMP", "timestamp", "2024-02-29 12:00:00.25", "1900-01-01 00:00:00", "2199-12-31 23:59:59.999999"),
    (
        "instant",
        "TIMESTAMPTZ",
        "timestamptz",
        "2024-07-01 12:00:00+02",
        "1969-12-31 23:59:59.5+00",
        "2100-01-01 00:00+00",
    ),
    ("key", "UUID", "uuid", "00112233-4455-6677-8899-aabbccddeeff", "0" * 32, "f" * 32),
]
LISTS = "ARRAY[1, NULL, 3]", "ARRAY['a b', NULL, 'NULL', '', '\"\\']"


def fill(connection, types, empty):
    names = ", ".join(f"{column[0]} {column[types]}" for column in COLUMNS)
    connection.execute(f"CREATE TABLE sales.every (id INT NOT NULL, {names}, numbers INT[], texts TEXT[])")
    lines = [[f"CAST('{column[3 + n]}' AS {column[types]})" for column in COLUMNS] for n in range(3)]
    lines = [[*lines[0], *LISTS], [*lines[1], empty, empty], [*lines[2], *LISTS], ["NULL"] * (len(COLUMNS) + 2)]
    connection.execute(
        "INSERT INTO sales.every VALUES " + ", ".join(f"({n}, {', '.join(line)})" for n, line in enumerate(lines))
    )
    connection.execute("CREATE VIEW sales.some AS SELECT id, words FROM sales.every")
    connection.execute("COMMENT ON TABLE sales.every IS 'One of each'")
    connection.execute("COMMENT ON COLUMN sales.every.money IS 'In euros'")


@pytest.fixture
def server(shared_server, deployment):
    return shared_server(deployment, **wire.LISTEN)


@pytest.fixture
def own_server(own_server):
    return lambda *flags, **env: own_server(*flags, **{**wire.LISTEN, **env})


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda principal, **options: stack.enter_context(closing(wire.connect(principal, **options)))


@pytest.fixture
def raw():
    with ExitStack() as stack:
        yield lambda principal, **options: stack.enter_context(closing(wire.Raw(principal, **options)))


@pytest.fixture
def db(connect, owner):
    """With the table `sales.t`, which has the id 1."""
    connection = connect(owner)
    connection.execute("CREATE TABLE sales.t AS SELECT 1::BIGINT AS id")
    return connection


@pytest.fixture(scope="session")
def twins(shared_server, postgres):
    """The settings for Carbon and for a real PostgreSQL, each with the same `sales.every`. No test may change that."""
    tenant = shared_server("sqlite", **wire.LISTEN).tenant()
    real = {
        "host": "127.0.0.1",
        "port": postgres.port,
        "dbname": postgres.create_database(),
        "user": "carbon",
        "password": "x",
    }
    postgres.sql(real["dbname"], "CREATE SCHEMA sales")
    postgres.sql(real["dbname"], f"ALTER DATABASE {real['dbname']} SET TimeZone = 'UTC'")
    both = SimpleNamespace(carbon=wire.settings_of(tenant.owner), real=real, tenant=tenant)
    for settings, types, empty in (both.carbon, 1, "[]"), (real, 2, "'{}'"):
        with psycopg.connect(**settings, autocommit=True) as connection:
            fill(connection, types, empty)
    return both


@pytest.fixture
def alike(twins):
    """Calls a function with each of those, requires the same of both, and gives it."""

    def compare(ask):
        given = ask(twins.carbon)
        assert given == ask(twins.real)
        return given

    return compare
