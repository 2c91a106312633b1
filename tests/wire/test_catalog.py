"""`pg_catalog`, and questions of the kinds that BI tools which cannot be run here put to it."""

from pathlib import Path

import psycopg
import pytest
from harness.tenant import on_table
from harness.wire import refused, rows

TABLES = "FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
QUESTIONS = dict(
    part.split("\n", 1) for part in Path(__file__).with_name("questions.sql").read_text().split("\n-- ")[1:]
)


@pytest.mark.parametrize("subject", QUESTIONS)
def test_a_tools_question_gets_the_answer_that_postgresql_gives(alike, subject):
    def answer(settings):
        with psycopg.connect(**settings) as connection:
            cursor = connection.execute(QUESTIONS[subject])
            return cursor.fetchall(), [column.name for column in cursor.description]

    found, _ = alike(answer)
    assert bool(found) == (subject.split(": ")[1] not in ("enums", "indexes and constraints", "relationships"))


def test_what_tools_send_on_connecting_is_answered_or_refused_without_harm(db):
    db.execute(
        "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; SET DateStyle = 'ISO'; UNLISTEN *"
    )
    assert rows(db, "SHOW TRANSACTION ISOLATION LEVEL") + rows(db, 'show "lc_collate"') == [
        ("read uncommitted",),
        ("C",),
    ]
    assert rows(db, "SELECT version()")[0][0].startswith("PostgreSQL 16.0")
    assert rows(db, "SELECT pg_catalog.set_config('search_path', 'sales', false)") == [("sales",)]
    assert rows(db, "SELECT current_schema, session_user, pg_backend_pid()") == [
        ("sales", "owner", db.info.backend_pid)
    ]
    assert rows(db, "SELECT setting FROM pg_settings WHERE name = 'search_path'") == [("sales",)]
    for probe in (
        'CREATE LOCAL TEMPORARY TABLE "#probe" (a INTEGER) ON COMMIT PRESERVE ROWS',
        'SELECT 1 AS a INTO TEMPORARY "#probe"',
    ):
        with pytest.raises(psycopg.ProgrammingError):
            db.execute(probe)
    db.execute('DROP TABLE IF EXISTS "#probe"')
    assert rows(db, "SHOW TABLES") == [("t",)]


def test_it_has_only_what_the_caller_may_see_and_follows_each_change(db, connect, tenant):
    db.execute("CREATE SCHEMA hr.pay")
    db.execute('CREATE TABLE hr.pay."Odd ""one""" (secret INT)')
    db.execute("COMMENT ON SCHEMA hr IS 'People'")
    reader = tenant.holder_of("TABLE_READ_PROPERTIES", on=on_table("sales.t"))
    other = connect(reader)
    may = "has_table_privilege(c.oid, 'select'), has_table_privilege(c.oid, 'insert')"
    listing = f"SELECT c.oid::regclass, {may} {TABLES} WHERE n.oid <> 11 ORDER BY n.nspname"
    assert rows(db, listing) == [('"hr.pay"."Odd ""one"""', True, True), ("sales.t", True, True)]
    assert rows(db, "SELECT obj_description('hr'::regnamespace, 'pg_namespace')") == [("People",)]
    assert rows(other, listing) == [("sales.t", False, False)]
    assert rows(other, "SELECT attname FROM pg_attribute UNION ALL SELECT description FROM pg_description") == [("id",)]
    assert rows(other, """SELECT to_regclass('"hr.pay"."Odd ""one""\"'), to_regnamespace('hr')""") == [(None, None)]
    number = rows(other, "SELECT 'sales.t'::regclass::oid")
    tenant.grant(reader, "TABLE_READ_DATA", on_table("sales.t"))
    db.execute("ALTER TABLE sales.t RENAME TO u")
    assert (rows(other, listing), rows(other, "SELECT 'sales.u'::regclass::oid")) == (
        [("sales.u", True, False)],
        number,
    )
    assert rows(db, 'SELECT count(*) FROM "hr.pay"."Odd ""one"""') == [(0,)]


def test_a_default_is_spelled_as_sql(db):
    db.execute("CREATE TABLE sales.u (note TEXT DEFAULT 'it''s', n INT DEFAULT 7) WITH ('format-version' = 3)")
    standard = "SELECT column_default FROM information_schema.columns WHERE table_name = 'u'"
    assert rows(db, standard) == rows(db, "SELECT adbin FROM pg_attrdef ORDER BY adnum") == [("'it''s'::text",), ("7",)]


def test_a_table_can_be_named_with_its_database_unless_a_schema_has_that_name(db, tenant):
    statement = f'SELECT t.id FROM "{tenant.name}"."sales"."t"'
    assert rows(db, statement) == [(1,)]
    db.execute(f"CREATE SCHEMA {tenant.name}.sales")
    db.execute(f"CREATE TABLE {tenant.name}.sales.t AS SELECT 2 AS id")
    assert rows(db, statement) == [(2,)]


def test_a_materialized_view_is_found_once_by_either_way_of_looking(db):
    db.execute("CREATE MATERIALIZED VIEW sales.m AS SELECT id AS kept FROM sales.t")
    standard = "SELECT column_name FROM information_schema.columns WHERE table_name = 'm'"
    assert rows(db, standard) == [("kept",)]
    assert rows(
        db, f"{standard} UNION ALL SELECT attname {TABLES} JOIN pg_attribute ON attrelid = c.oid WHERE relkind = 'm'"
    ) == [("kept",)]
    assert rows(db, "SELECT definition FROM pg_matviews") == [("SELECT id AS kept FROM sales.t",)]


def test_the_catalog_is_in_the_box_too_and_leaves_other_queries_alone(db):
    for statement, sqlstate in [
        ("SELECT * FROM pg_class, duckdb_settings()", "42501"),
        ("SELECT getenv('HOME') FROM pg_class", "42501"),
        ("SELECT * FROM pg_class, '/etc/passwd'", "42000"),
        ("SELECT * FROM pg_class, duckdb_tables", "42000"),
        ("SELECT * FROM pg_class, sales.t", "42000"),
        ("SELECT system.main.current_setting('secret_directory') FROM pg_class", "42501"),
        ("""SELECT "CURRENT_SETTING"('memory_limit') FROM pg_class""", "22023"),
        ("SELECT * FROM pg_shadow", "42P01"),
    ]:
        with refused(sqlstate):
            db.execute(statement)
    db.execute("SET TIME ZONE 'Asia/Tokyo'")
    instant = "epoch('2024-01-01 00:00'::timestamptz)"
    assert rows(db, f"SELECT {instant}, version()")[0][0] == rows(db, f"SELECT {instant}")[0][0]
    assert rows(db, "SELECT extract(year FROM pg_day) FROM (SELECT DATE '2024-01-01' AS pg_day FROM sales.t)") == [
        (2024,)
    ]
    assert rows(db, "SELECT id AS pg_class, 3 / 2 FROM sales.t") == [(1, 1.5)]
    assert (
        rows(
            db,
            "SELECT count(*) FROM information_schema.tables JOIN information_schema.ledger ON object_id = table_id",
        )[0][0]
        > 0
    )
