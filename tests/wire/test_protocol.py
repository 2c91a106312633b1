"""Messages, errors, cursors and cancelling."""

import struct
import threading

import psycopg
import pytest
from harness.api import eventually, ok
from harness.statements import ENDLESS
from harness.wire import FLUSH, SYNC, bind, error_in, execute, kinds, parse, query, refused, rows, text


def history(principal):
    return [
        (each["statement"], each["status"]["state"])
        for each in ok(principal.api("GET", "/sql/statements"))["statements"]
    ]


def test_each_statement_has_the_tag_that_postgresql_gives(db):
    for statement, tag in [
        ("INSERT INTO sales.t VALUES (2), (3)", "INSERT 0 2"),
        ("WITH more AS (SELECT 4) INSERT INTO sales.t FROM more", "INSERT 0 1"),
        ("UPDATE sales.t SET id = 5 WHERE id > 2", "UPDATE 2"),
        ("DELETE FROM sales.t WHERE id = 9", "DELETE 0"),
        ("SELECT * FROM sales.t", "SELECT 4"),
        ("CREATE OR REPLACE VIEW sales.v AS SELECT 1 AS n", "CREATE VIEW"),
        ("GRANT SELECT ON sales.t TO ROLE auditor", "GRANT"),
        ("SHOW TABLES IN sales", "SELECT 2"),
        ("BEGIN ATOMIC INSERT INTO sales.t VALUES (6); SELECT count(*) FROM sales.t; END", "SELECT 1"),
        ("OPTIMIZE sales.t", "OPTIMIZE"),
        ("DROP VIEW sales.v", "DROP VIEW"),
        ("-- nothing\n;", None),
    ]:
        assert db.execute(statement).statusmessage == tag, statement


@pytest.mark.parametrize(
    ("statement", "sqlstate", "at"),
    [
        ("SELECT 'é' AS a;\n SELECT 1::float, nope FROM sales.t", "42703", "nope"),
        ("SELECT 'ü'::pg_catalog.text FROM sales.nope", "42P01", "sales.nope"),
        ("SELECT 1 FROM sales.t WHERE AND", "42601", "AND"),
        ("SELECT id FROM sales.t a, sales.t b", "42702", "id"),
        ("SELECT id, count(*) FROM sales.t", "42803", "id"),
        ("DROP TABLE pg_catalog.t", "42P01", "pg_catalog"),
        ("SELECT nope(1)", "42883", "nope"),
        ("SELECT pg_catalog.lower(C.nope) FROM pg_catalog.pg_class C", "42703", "C.nope"),
        ("DECLARE c SCROLL CURSOR FOR SELECT 1", "0A000", "SCROLL"),
        ("COPY sales.t FROM STDIN", "0A000", "FROM"),
        ("SELECT * FROM read_csv('/etc/passwd')", "42501", "read_csv"),
        ("SELECT 'x'::INT", "22P02", "::INT"),
    ],
)
def test_an_error_has_its_sqlstate_and_its_place(db, statement, sqlstate, at):
    with refused(sqlstate) as caught:
        db.execute(statement)
    assert statement[int(caught.value.diag.statement_position) - 1 :].startswith(at)
    assert rows(db, "FROM sales.t") == [(1,)]


def test_describing_gives_columns_and_parameters_and_runs_nothing(db, owner):
    def described(statement):
        assert db.pgconn.prepare(b"", statement.encode()).error_message == b""
        result = db.pgconn.describe_prepared(b"")
        assert result.error_message == b""
        return [result.param_type(n) for n in range(result.nparams)], [
            (result.fname(n), result.ftype(n)) for n in range(result.nfields)
        ]

    assert described("SELECT id, id, error('ran') IS NULL AS no FROM sales.t WHERE id = $1") == (
        [20],
        [(b"id", 20), (b"id", 20), (b"no", 16)],
    )
    assert described(ENDLESS + " WHERE i > $2 AND $1 IS NULL")[0][0] == 25
    assert described("INSERT INTO sales.t VALUES ($1)") == ([20], [])
    assert (
        described("DROP TABLE sales.t") == described("DELETE FROM sales.t") == described("OPTIMIZE sales.t") == ([], [])
    )
    assert (b"snapshot_id", 20) in described("DESCRIBE HISTORY sales.t")[1]
    assert owner.sql("FROM sales.t") == [["1"]]
    assert len(owner.metadata("sales.t")["snapshots"]) == 1


def test_a_statement_that_is_described_and_run_at_once_is_one_statement(db, owner):
    assert rows(db, "SELECT %s + 1", 1) == [(2,)]
    assert [statement for statement, _ in history(owner)][:-1] == ["SELECT  :p1 + 1"]


def test_a_prepared_statement_is_refused_once_its_columns_have_changed(db, raw, owner):
    client = raw(owner)
    assert kinds(client.ask(parse("FROM sales.t", "s"), (b"D", b"S" + text("s")), SYNC)) == "1tTZ"
    assert kinds(client.ask(bind(statement="s"), execute(), SYNC)) == "2DCZ"
    db.execute("CREATE OR REPLACE TABLE sales.t AS SELECT 'one' AS id")
    assert error_in(client.ask(bind(statement="s"), execute(), SYNC))["C"] == "0A000"


def test_a_row_limit_pauses_a_portal_and_an_error_skips_to_the_sync(raw, owner):
    client = raw(owner)
    client.send(parse("FROM range(5)"), bind(portal="p"), execute("p", 2), FLUSH)
    assert kinds(client.until(b"s")) == "12DDs"
    assert kinds(client.ask(execute("p", 2), execute("p", 2), SYNC)) == "DDsDCZ"
    answers = client.ask(execute("p"), parse("SELECT 1"), bind(), execute(), SYNC)
    assert (kinds(answers), error_in(answers)["C"]) == ("EZ", "34000")
    assert error_in(client.ask(parse("SELECT $1", types=[23]), bind(b"\0", formats=[1]), SYNC))["C"] == "22P03"
    assert kinds(client.ask(query("SELECT 1; SELECT 2"))) == "TDCTDCZ"


def test_cursors_go_on_side_by_side_and_only_one_with_hold_outlasts_its_transaction(db):
    many = "SELECT i, repeat('x', 100) FROM range(100000) AS t(i)"
    with db.transaction():
        for name in "abc":
            db.execute(f"DECLARE {name} CURSOR {'WITH HOLD' * (name == 'c')} FOR {many}")
        assert [rows(db, f"FETCH 2 FROM {name}")[1][0] for name in "abc"] == [1, 1, 1]
        assert db.execute("MOVE 99990 IN a").statusmessage == "MOVE 99990"
        assert [row[0] for row in rows(db, "FETCH ALL a")] == list(range(99992, 100000))
    assert [row[0] for row in rows(db, "FETCH ALL c")] == list(range(2, 100000))
    with refused("34000"):
        db.execute("FETCH b")
    with db.transaction(), db.cursor("own", binary=True) as cursor:
        assert [row[0] for row in cursor.execute("FROM range(%s)", [250])] == list(range(250))


def test_cancelling_ends_the_statement_and_leaves_the_connection(db, owner):
    def cancel():
        eventually(lambda: history(owner)[0], equals=(ENDLESS, "RUNNING"))
        db.cancel_safe()

    threading.Thread(target=cancel).start()
    with refused("57014"):
        db.execute(ENDLESS)
    assert history(owner)[0] == (ENDLESS, "CANCELED")
    db.execute("SET statement_timeout = '200ms'")
    with refused("57014", "statement_timeout"):
        db.execute(ENDLESS)
    db.execute("RESET statement_timeout")
    assert rows(db, "FROM sales.t") == [(1,)]


def test_only_the_right_key_cancels_and_a_client_that_leaves_does_too(raw, owner, server):
    client = raw(owner)
    (key,) = (body for kind, body in client.greeting if kind == b"K")
    client.send(query(ENDLESS))
    eventually(lambda: history(owner), equals=[(ENDLESS, "RUNNING")])
    stranger = raw(server.pg_port)
    assert stranger.ask((b"", struct.pack(">hh", 1234, 5678) + key[:4] + bytes(255 - byte for byte in key[4:]))) == []
    assert owner.run("SELECT count(*) FROM range(100000000)").state == "SUCCEEDED"
    assert history(owner)[1] == (ENDLESS, "RUNNING")
    client.close()
    eventually(lambda: history(owner)[1], equals=(ENDLESS, "CANCELED"))


def test_settings_that_drivers_send_are_held_to_or_refused(connect, db, owner):
    other = connect(owner, options="-c search_path=sales -c TimeZone=asia/tokyo", application_name="report")
    assert rows(other, "SELECT id, hour('2024-01-01 00:00+00'::timestamptz) FROM t") == [(1, 9)]
    assert rows(other, "SELECT current_schema(), current_setting('application_name')") == [("sales", "report")]
    other.execute("SET TIME ZONE 'GMT-02:00'; SET work_mem TO '1GB'; SET search_path = \"$user\", public")
    assert other.info.parameter_status("TimeZone") == "Etc/GMT-2"
    with refused("42000", "namespace"):
        other.execute("FROM t")
    other.execute("DISCARD ALL")
    assert rows(other, "SHOW time zone") + rows(other, "FROM t") == [("Asia/Tokyo",), (1,)]
    for statement, sqlstate in [
        ("SET client_encoding = 'LATIN1'", "22023"),
        ("SET DateStyle = 'German'", "22023"),
        ("SET TIME ZONE 'Mars/Olympus'", "22023"),
        ("SET standard_conforming_strings = off", "22023"),
        ("SET ROLE admin", "0A000"),
        ("SET memory_limit = '9GB'", "42704"),
    ]:
        with refused(sqlstate):
            other.execute(statement)


def test_a_newer_protocol_is_talked_down(raw, connect, owner):
    assert kinds(raw(owner, version=0x30002, **{"_pq_.x": "1"}).greeting).startswith("vRRK")
    assert rows(connect(owner, max_protocol_version="latest"), "SELECT 1") == [(1,)]


def test_a_message_that_is_malformed_or_too_large_ends_its_connection_only(own_server, raw, connect):
    server = own_server("--max-pg-message-bytes", "2000")
    owner = server.tenant().owner
    for message, sqlstate in [
        ((b"B", b"\0"), "08P01"),
        ((b"?", b""), "08P01"),
        (query("SELECT 1" + " " * 2000), "54000"),
    ]:
        fault = error_in(raw(owner).ask(message))
        assert (fault["S"], fault["C"]) == ("FATAL", sqlstate)
    stranger = raw(server.pg_port)
    stranger.socket.sendall(b"GET / HTTP/1.1\r\n\r\n")
    assert "PostgreSQL's protocol" in error_in(stranger.until())["M"]
    assert error_in(raw(owner).ask((b"Q", b"SELECT '\xff'\0")))["C"] == "22021"
    assert rows(connect(owner), "SELECT 1" + " " * 1900) == [(1,)]


def test_a_connection_keeps_only_so_many_statements_and_cursors(raw, owner):
    client = raw(owner)
    assert kinds(client.ask(*(parse("SELECT 1", f"s{n}") for n in range(1001)), SYNC)) == "1" * 1000 + "EZ"
    assert kinds(client.ask(*(bind(statement="s0", portal=f"p{n}") for n in range(33)), SYNC)) == "2" * 32 + "EZ"
    assert kinds(client.ask(query("DEALLOCATE ALL")) + client.ask(parse("SELECT 1", "s0"), SYNC)) == "CZ1Z"
    assert "32767 parameters" in error_in(client.ask(parse("SELECT $32768"), SYNC))["M"]
    large = [bind(b"x" * 4_000_000, statement="large", portal=f"p{n}") for n in range(7)]
    assert kinds(client.ask(parse("SELECT $1", "large"), *large, SYNC)) == "1222222EZ"
    huge = struct.pack(">hhhhh", 1, 249, 0, 1000, 1)
    assert error_in(client.ask(parse("SELECT $1", types=[1700]), bind(huge, formats=[1]), SYNC))["C"] == "22P03"
    assert kinds(client.ask(query(";" * 2_000_000 + "SHOW jit"))) == "TDCZ"


def test_a_statement_takes_thousands_of_parameters(db):
    assert db.execute("INSERT INTO sales.t VALUES " + ", ".join(["(%s)"] * 5000), range(5000)).rowcount == 5000
    assert rows(db, "SELECT sum(id) FROM sales.t") == [(1 + sum(range(5000)),)]


def test_a_change_is_never_reported_as_failed_or_as_done_twice(db, raw, owner):
    client = raw(owner)
    block = parse("BEGIN ATOMIC INSERT INTO sales.t (id) VALUES (2); FROM sales.t LIMIT 1; END", "s")
    assert kinds(client.ask(block, bind(statement="s"), (b"D", b"P\0"), execute(), SYNC)) == "12TDCZ"
    db.execute("ALTER TABLE sales.t ADD COLUMN more INT")
    assert kinds(client.ask(bind(statement="s"), execute(), SYNC)) == "2NCZ"
    assert kinds(client.ask(parse("DELETE FROM sales.t"), bind(), execute(), execute(), SYNC)) == "12CEZ"
    assert kinds(client.ask(query("COPY sales.t FROM STDIN"), (b"d", b"1"), (b"c", b""))) == "EZ"
    assert kinds(client.ask(query("FROM sales.t"))) == "TDDDCZ"


def test_a_stopping_server_says_so(own_server, connect):
    server = own_server()
    connection = connect(server.tenant().owner)
    connection.execute("BEGIN; CREATE TABLE sales.t (id INT NOT NULL)")
    server.stop()
    assert server.sql("SELECT state FROM statements") == [("CANCELED",)]
    with pytest.raises(psycopg.OperationalError, match="stopping"):
        connection.execute("SELECT 1")
