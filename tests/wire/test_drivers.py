"""Each driver makes the same of Carbon as of a real PostgreSQL with the same table."""

import asyncio
import ctypes
import importlib
import os
import subprocess
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path

import adbc_driver_postgresql.dbapi as adbc
import asyncpg
import pytest
import sqlalchemy
from harness.wire import psql, url_of

EVERY = "SELECT * FROM sales.every ORDER BY id"


def test_pgjdbc(alike):
    def lines(settings):
        url = "jdbc:postgresql://{host}:{port}/{dbname}?user={user}&password={password}".format(**settings)
        options = [
            "-Duser.timezone=Europe/Berlin",
            "-Dstdout.encoding=UTF-8",
            "-cp",
            os.environ["CARBON_JDBC_JARS"] + "/*",
        ]
        run = subprocess.run(
            ["java", *options, Path(__file__).parent / "jdbc/Client.java", url], capture_output=True, text=True
        )
        assert run.returncode == 0, run.stderr
        return run.stdout.splitlines()

    said = alike(lines)
    assert {
        "table every|TABLE|One of each",
        "column money|2|numeric|11|2|YES|In euros|7|null|NO",
        "batch [1, 1]",
        "escaped every",
    } <= set(said)
    assert (
        sum(
            line.startswith("row 0|true|7|9007199254740993|1.1|0.1|12.50|1E-9|Zoë 🌍|6162|2024-02-29|") for line in said
        )
        == 7
    )


@pytest.fixture(scope="module")
def odbc():
    folder = Path(os.environ["CARBON_ODBC"], "lib")
    ctypes.CDLL(folder / "libodbc.so.2")
    pyodbc = importlib.import_module("pyodbc")
    form = "Driver={};Server={host};Port={port};Database={dbname};Uid={user};Pwd={password};BoolsAsChar=0;"
    return lambda settings, more="": closing(pyodbc.connect(form.format(folder / "psqlodbcw.so", **settings) + more))


@pytest.mark.parametrize("options", ["", "UseDeclareFetch=1;Fetch=2", "UseServerSidePrepare=0"])
def test_psqlodbc(alike, odbc, options):
    def facts(settings):
        with odbc(settings, options) as connection:
            cursor = connection.cursor()
            found = {"tables": [row[1:4] for row in cursor.tables(schema="sales")]}
            found["columns"] = [row[3:13] for row in cursor.columns("every", schema="sales")]
            found["keys"] = [*cursor.primaryKeys("every", schema="sales"), *cursor.foreignKeys("every", schema="sales")]
            found["keys"] += cursor.statistics("every", schema="sales")
            found["rows"] = [tuple(row) for row in cursor.execute(EVERY)]
            found["types"] = [column[:2] for column in cursor.description]
            wanted = Decimal("12.5"), date(2024, 2, 29), "Zoë 🌍", b"ab"
            found["id"] = cursor.execute(
                "SELECT id FROM sales.every WHERE money = ? AND day = ? AND words = ? AND bytes = ?", wanted
            ).fetchval()
            found["deleted"] = cursor.execute("DELETE FROM sales.every WHERE id > ?", 1).rowcount
            connection.rollback()
            found["left"] = cursor.execute("SELECT count(*) FROM sales.every").fetchval()
            return found

    found = alike(facts)
    assert (found["tables"][0], found["rows"][0][6]) == (("sales", "every", "TABLE"), Decimal("12.50"))
    assert (found["id"], found["deleted"], found["left"]) == (0, 2, 4)


def test_adbc(alike):
    def facts(settings):
        with adbc.connect(url_of(settings)) as connection, connection.cursor() as cursor:
            cursor.execute(EVERY)
            table = cursor.fetch_arrow_table()
            cursor.execute("SELECT words FROM sales.every WHERE id = $1 AND words <> $2", (0, "x"))
            schema = connection.adbc_get_table_schema("every", db_schema_filter="sales")
            objects = connection.adbc_get_objects(
                catalog_filter=settings["dbname"], db_schema_filter="sales"
            ).read_all()
            ((sales,),) = objects["catalog_db_schemas"].to_pylist()
            tables = {
                each["table_name"]: (each["table_type"], sorted(map(str, each["table_columns"])))
                for each in sales["db_schema_tables"]
            }
            return table.schema, table.to_pylist(), cursor.fetchall(), schema, tables

    _, values, words, _, tables = alike(facts)
    assert (values[0]["big"], words) == (2**53 + 1, [("Zoë 🌍",)])
    assert sorted(tables) == ["every", "some"]


@pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
def test_sqlalchemy(alike, driver):
    def facts(settings):
        engine = sqlalchemy.create_engine(url_of(settings, "postgresql+" + driver), poolclass=sqlalchemy.NullPool)
        inspector, metadata = sqlalchemy.inspect(engine), sqlalchemy.MetaData()
        metadata.reflect(engine, schema="sales", views=True)
        table = metadata.tables["sales.every"]
        with engine.connect() as connection:
            selected = connection.execute(table.select().where(table.c.money > 0).order_by(table.c.id).limit(2)).all()
        names = (
            inspector.get_table_names("sales"),
            inspector.get_view_names("sales"),
            "sales" in inspector.get_schema_names(),
        )
        columns = [(column.name, repr(column.type), column.nullable, column.comment) for column in table.columns]
        return (
            names,
            table.comment,
            columns,
            selected,
            inspector.has_table("absent", "sales"),
            table.indexes,
            table.foreign_keys,
        )

    names, comment, columns, selected, *_ = alike(facts)
    assert (names, comment, len(selected)) == ((["every"], ["some"], True), "One of each", 1)
    assert columns[6] == ("money", "NUMERIC(precision=11, scale=2)", True, "In euros")


def test_asyncpg(alike):
    async def facts(settings):
        connection = await asyncpg.create_pool(url_of(settings), min_size=1)
        assert await connection.fetchval("SELECT count(*) FROM sales.every WHERE id = ANY($1)", [1, 2, 9]) == 2
        found = await connection.fetch("SELECT * FROM sales.every WHERE id >= $1 AND words <> $2 ORDER BY id", 0, "x")
        await connection.close()
        return [tuple(row) for row in found]

    assert len(alike(lambda settings: asyncio.run(facts(settings)))) == 3


def test_psql_describes_a_table_as_it_does_postgresqls(alike):
    def shown(settings):
        run = psql(
            settings, r"-c\d sales.every", r"-c\d sales.some", "-c", EVERY, "-c", rf"\copy ({EVERY}) TO STDOUT CSV"
        )
        assert run.stderr == ""
        return run.stdout

    assert "id|integer||not null|\n" in alike(shown)


def test_psql_lists_what_there_is(twins):
    def shown(*commands):
        run = psql(twins.carbon, "--tuples-only", *(f"-c{command}" for command in commands))
        assert run.stderr == ""
        return run.stdout

    assert "sales|carbon\n" in shown(r"\dn")
    assert shown(r"\dt sales.*", r"\dv sales.*") == "sales|every|table|carbon\nsales|some|view|carbon\n"
    assert shown("SET search_path = sales", r"\d") == "SET\nsales|every|table|carbon\nsales|some|view|carbon\n"
    assert "One of each" in shown(r"\dt+ sales.*")
    assert "In euros" in shown(r"\d+ sales.every")
    assert "SELECT id, words FROM sales.every" in shown(r"\sv sales.some")
    assert shown(r"\l+").startswith(twins.tenant.name + "|")
    assert shown(r"\du").splitlines() == ["carbon|Cannot login", "owner|"]
    assert shown(r"\df", r"\dT", r"\dx", r"\dD", r"\da", r"\dy", r"\det") == ""
    assert shown(r"\do", r"\dX", r"\dc", r"\dO", r"\dF", r"\dl", r"\dRp", r"\ddp", r"\drg") == ""
