"""Writes in one transaction commit together or are refused, and a rollback undoes them."""

import pytest
from harness.api import eventually, ok
from harness.policies import NAME, analyst, customers, regional_policy
from harness.tenant import ids_in, on_table
from harness.wire import SYNC, bind, error_in, execute, parse, refused, rows


def ids(principal, table="sales.t"):
    return ids_in(principal.catalog().load_table(table))


def test_a_transaction_sees_its_writes_and_others_see_them_at_its_commit(db, owner, tenant):
    db.execute("BEGIN")
    assert db.execute("INSERT INTO sales.t VALUES (2), (3)").rowcount == 2
    db.execute("CREATE TABLE sales.u AS FROM sales.t WHERE id > 1")
    assert db.execute("DELETE FROM sales.t WHERE id IN (FROM sales.u WHERE id = %s)", [3]).rowcount == 1
    assert rows(db, "SELECT (SELECT sum(id) FROM sales.t), (SELECT sum(id) FROM sales.u)") == [(3, 5)]
    assert (ids(owner), owner.names_in("sales")) == ([1], ["t"])
    db.execute("COMMIT")
    assert (ids(owner), ids(owner, "sales.u")) == ([1, 2], [2, 3])
    whole = ok(owner.api("GET", "/sql/statements"))["statements"][0]
    assert whole["statement"].startswith("BEGIN;\nINSERT INTO sales.t VALUES (2), (3);\nCREATE")
    assert (whole["statement"][-7:], len(whole["commits"])) == ("COMMIT;", 2)
    tenant.assert_stamped("sales.t", owner)


@pytest.mark.parametrize("ending", ["rollback", "error", "leaving"])
def test_without_a_commit_nothing_is_left(db, owner, server, ending):
    location = owner.metadata("sales.t")["location"]
    files = set(server.files(location))
    db.execute("BEGIN; SET application_name = 'lost'; INSERT INTO sales.t VALUES (2)")
    if ending == "error":
        with refused("22P02"):
            db.execute("INSERT INTO sales.t VALUES ('x')")
        with refused("25P02"):
            db.execute("SELECT 1")
    if ending == "leaving":
        db.close()
    else:
        assert db.execute("COMMIT" if ending == "error" else "ROLLBACK").statusmessage == "ROLLBACK"
        assert rows(db, "FROM sales.t") + rows(db, "SHOW application_name") == [(1,), ("",)]
    eventually(lambda: set(server.files(location)), equals=files)
    assert ids(owner) == [1]


def test_the_statements_of_one_message_or_one_batch_are_one_transaction(db, owner, raw):
    with refused("22P02"):
        db.execute("INSERT INTO sales.t VALUES (2); INSERT INTO sales.t VALUES ('x')")
    insert = parse("INSERT INTO sales.t VALUES ($1)")
    assert error_in(raw(owner).ask(insert, bind(b"3"), execute(), bind(b"x"), execute(), SYNC))["C"] == "22P02"
    assert ids(owner) == [1]
    db.execute("INSERT INTO sales.t VALUES (4); INSERT INTO sales.t VALUES (5)")
    db.cursor().executemany("INSERT INTO sales.t VALUES (%s)", [[6], [7]])
    assert ids(owner) == [1, 4, 5, 6, 7]


@pytest.mark.parametrize(
    "statement",
    [
        "DROP TABLE sales.t",
        "ALTER TABLE sales.t RENAME TO u",
        "ALTER TABLE sales.t CREATE TAG here",
        "CREATE VIEW sales.v AS SELECT 1 AS n",
        "GRANT SELECT ON sales.t TO ROLE auditor",
        "EXPLAIN ANALYZE DELETE FROM sales.t",
        "BEGIN ATOMIC DELETE FROM sales.t; END",
    ],
)
def test_what_could_not_be_rolled_back_is_refused_in_a_transaction(db, tenant, statement):
    before = tenant.ledger()
    for text in f"{statement}; SELECT 1", f"INSERT INTO sales.t VALUES (2); {statement}", f"BEGIN; {statement}":
        with refused("25001", "autocommit"):
            db.execute(text)
    db.execute("ROLLBACK")
    assert tenant.ledger() == before
    db.execute(statement)
    assert tenant.ledger() != before


def test_a_read_only_transaction_refuses_writes(db, owner):
    db.execute("BEGIN READ ONLY")
    assert rows(db, "FROM sales.t") == [(1,)]
    with refused("25006"):
        db.execute("WITH gone AS (SELECT 1) DELETE FROM sales.t")
    db.execute("ROLLBACK; SET default_transaction_read_only = on")
    with refused("25006"):
        db.execute("DROP TABLE sales.t")
    db.execute("BEGIN READ WRITE; INSERT INTO sales.t VALUES (2); COMMIT")
    assert ids(owner) == [1, 2]


def test_settings_last_for_the_transaction_that_a_message_is(db, connect, owner):
    db.execute("CREATE SCHEMA other")
    db.execute("CREATE TABLE other.t AS SELECT 1::BIGINT AS id; SET search_path = sales")
    db.execute("SET LOCAL search_path = other; DELETE FROM t")
    with refused("25006"):
        db.execute("SET search_path = other; SET TRANSACTION READ ONLY; INSERT INTO t VALUES (2)")
    with refused("25006"):
        db.execute("BEGIN READ ONLY; RESET ALL; DELETE FROM sales.t")
    db.execute("ROLLBACK")
    with refused("25006"):
        connect(owner, options="-c default_transaction_read_only=on").execute("DELETE FROM sales.t")
    assert (rows(db, "FROM t"), ids(owner, "other.t")) == ([(1,)], [])
    db.execute("BEGIN; INSERT INTO t VALUES (2); SAVEPOINT full_up")
    with refused("54000", "settings"):
        for number in range(200):
            db.execute(f"SET app.v{number} = 1")
    db.execute(
        "ROLLBACK TO full_up; "
        + "".join(f"SET app.v{n} = 1;" for n in range(200 - len(rows(connect(owner), "SHOW ALL"))))
    )
    db.execute("COMMIT")
    assert ids(owner) == [1, 2]


def test_a_savepoint_keeps_the_moment_and_takes_later_cursors_with_it(db, owner):
    db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SAVEPOINT a; FROM sales.t")
    owner.sql("INSERT INTO sales.t VALUES (2)")
    db.execute("ROLLBACK TO a")
    assert rows(db, "FROM sales.t") == [(1,)]
    db.execute("COMMIT; BEGIN; DECLARE early CURSOR FOR SELECT 1; SAVEPOINT a; INSERT INTO sales.t VALUES (3)")
    db.execute("DECLARE late CURSOR WITH HOLD FOR FROM sales.t; SELECT 1; ROLLBACK TO a")
    assert rows(db, "FETCH early") == [(1,)]
    with refused("34000"):
        db.execute("FETCH late")


def test_the_history_has_all_of_a_long_transaction(db, server):
    db.execute("BEGIN; INSERT INTO sales.t VALUES (2)")
    for statement in [f"SELECT 1 /* {'x' * 700_000} */"] * 2 + ["DELETE FROM sales.t -- hidden?\n", "COMMIT"]:
        db.execute(statement)
    ((text,),) = server.sql("SELECT statement FROM statements WHERE length(statement) > 1400000")
    assert text.endswith("hidden?\n;\nCOMMIT;")


def test_a_change_to_a_mapping_table_holds_from_a_transactions_next_statement(connect, tenant, owner):
    customers(tenant, 1, 2)
    owner.sql("CREATE TABLE sales.keepers AS SELECT 'bea' AS name, 'EU' AS region")
    tenant.carbon(
        "policy", "create", NAME, "--filter", "region IN (SELECT region FROM sales.keepers WHERE name = current_user())"
    )
    connection = connect(tenant.principal("bea", roles=["reader"]))
    connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    assert rows(connection, f"SELECT id FROM {NAME}") == rows(connection, f"SELECT id FROM {NAME}") == [(1,)]
    owner.sql("DELETE FROM sales.keepers")
    with refused("42501", "has changed"):
        connection.execute(f"SELECT id FROM {NAME}")


def test_each_isolation_level_is_what_it_says(db, owner):
    for level, moves in ("READ COMMITTED", 1), ("REPEATABLE READ", 0):
        db.execute(f"BEGIN ISOLATION LEVEL {level}")
        before = len(rows(db, "FROM sales.t"))
        owner.sql("INSERT INTO sales.t VALUES (2)")
        assert len(rows(db, "FROM sales.t")) == before + moves
        db.execute("COMMIT")
    with refused("22023", "repeatable read"):
        db.execute("BEGIN ISOLATION LEVEL SERIALIZABLE")


def test_a_commit_that_another_has_overtaken_fails_and_loses_no_update(db, owner):
    db.execute("BEGIN; UPDATE sales.t SET id = id + 10")
    owner.sql("UPDATE sales.t SET id = id + 100")
    with refused("40001"):
        db.execute("COMMIT")
    db.execute("BEGIN; INSERT INTO sales.t VALUES (2)")
    owner.sql("INSERT INTO sales.t VALUES (3)")
    db.execute("COMMIT")
    assert ids(owner) == [2, 3, 101]


def test_a_savepoint_undoes_all_or_refuses(db, owner):
    db.execute("BEGIN; SAVEPOINT a; INSERT INTO sales.t VALUES (2)")
    with refused("42703"):
        db.execute("SELECT nope")
    db.execute("ROLLBACK TO a; INSERT INTO sales.t VALUES (3); SAVEPOINT b; SELECT 1; ROLLBACK TO b; RELEASE a; COMMIT")
    db.execute("BEGIN; INSERT INTO sales.t VALUES (4); SAVEPOINT a; INSERT INTO sales.t VALUES (5)")
    with refused("0A000", "roll it all back"):
        db.execute("ROLLBACK TO a")
    assert db.execute("COMMIT").statusmessage == "ROLLBACK"
    assert ids(owner) == [1, 3]


def test_a_cursor_in_a_transaction_lets_later_statements_run(db):
    db.execute(
        "BEGIN; INSERT INTO sales.t FROM range(2, 600000); DECLARE c CURSOR WITH HOLD FOR FROM sales.t ORDER BY id"
    )
    assert rows(db, "FETCH c") == [(1,)]
    db.execute("DELETE FROM sales.t; COMMIT; MOVE 599997 c")
    assert rows(db, "FETCH ALL c") + rows(db, "FROM sales.t") == [(599999,)]


@pytest.mark.parametrize("change", ["grant", "policy"])
def test_a_transaction_ends_when_the_rights_to_its_tables_shrink(connect, tenant, change):
    customers(tenant, 1, 2)
    writer = analyst(tenant, "EU", "auditor")
    grant = tenant.grant(writer, "TABLE_WRITE_DATA", on_table(NAME))
    connection = connect(writer)
    connection.execute(f"BEGIN; DELETE FROM {NAME} WHERE id = 1")
    tenant.grant(writer, "TABLE_DROP")
    assert rows(connection, f"SELECT id FROM {NAME}") == [(2,)]
    tenant.revoke(grant) if change == "grant" else regional_policy(tenant)
    with refused("42501", "has changed"):
        connection.execute(f"SELECT id FROM {NAME}")
    connection.execute("COMMIT")
    assert ids(tenant.owner, NAME) == [1, 2]


def test_an_idle_transaction_is_rolled_back_only_if_it_holds_a_slot(own_server, connect):
    owner = own_server("--pg-idle-transaction-seconds", "1").tenant().owner
    owner.sql("CREATE TABLE sales.t AS SELECT 1::BIGINT AS id")
    reader, writer = connect(owner), connect(owner)
    reader.execute("BEGIN; FROM sales.t")
    writer.execute("BEGIN; INSERT INTO sales.t VALUES (2)")
    eventually(lambda: ok(owner.api("GET", "/sql/statements"))["statements"][0]["status"]["state"], equals="FAILED")
    with refused("25P03"):
        writer.execute("COMMIT")
    assert rows(reader, "FROM sales.t") == rows(writer, "FROM sales.t") == [(1,)]


def test_a_crash_leaves_nothing_of_an_open_transaction(own_server, connect):
    server = own_server()
    owner = server.tenant().owner
    connection = connect(owner)
    connection.execute("CREATE TABLE sales.t AS SELECT 1::BIGINT AS id")
    connection.execute("BEGIN; INSERT INTO sales.t VALUES (2)")
    server.crash_and_restart()
    assert rows(connect(owner), "FROM sales.t") == [(1,)]
