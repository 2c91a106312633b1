"""What a team builds its models with: views, replacing and overwriting tables, and blocks."""

import signal
from contextlib import suppress

import pytest
from harness.api import eventually, ok
from harness.facts import add_check, describe, findings, label
from harness.lake import EVERY_WAY_TO_WRITE, modes
from harness.policies import NAME, analyst, customers, regional, regional_policy, rows_of
from harness.tenant import id_of, on_table


def test_a_view_gives_its_querys_rows_under_its_own_names_until_it_is_replaced_or_dropped(lake):
    lake.sql("CREATE TABLE t AS FROM (VALUES (1, 'a'), (2, 'b')) AS v(id, name)")
    lake.sql("CREATE VIEW v (number COMMENT 'n') COMMENT 'odd ones' AS SELECT id, upper(name) FROM t WHERE id % 2 = 1;")
    assert lake.arrow("FROM v").to_pylist() == [{"number": 1, 'upper("name")': "A"}]
    lake.run("CREATE VIEW v AS SELECT 1").fails("BAD_REQUEST", "already exists")
    lake.sql("CREATE VIEW IF NOT EXISTS v AS SELECT 1", "CREATE VIEW w AS SELECT number + 1 AS id FROM v")
    assert lake.rows("FROM w") == [(2,)]

    view_id = ok(lake.owner.api("GET", "/tables", params={"namespace": lake.space, "name": "v"}))
    lake.sql("CREATE OR REPLACE VIEW v AS SELECT max(id) AS number FROM t")
    assert lake.rows("FROM w") == [(3,)]
    assert lake.sql(
        "SELECT table_id FROM information_schema.tables WHERE table_name = 'v' AND table_schema = :space",
        parameters=[{"name": "space", "value": lake.space}],
    ) == [[view_id["tables"][0]["id"]]]
    lake.run("CREATE OR REPLACE VIEW v AS FROM w").fails("BAD_REQUEST", "would read itself")
    lake.run("CREATE OR REPLACE VIEW t AS SELECT 1").fails("BAD_REQUEST", "is a table")
    lake.run("CREATE OR REPLACE TABLE v AS SELECT 1").fails("BAD_REQUEST", "is a view")
    lake.run("DROP TABLE v").fails("BAD_REQUEST", "write VIEW")
    lake.sql("ALTER VIEW v RENAME TO u", "DROP VIEW u", "DROP VIEW IF EXISTS u")
    lake.run("FROM w").fails("NOT_FOUND", f"The view {lake.name('w')} cannot be read")


def test_a_view_of_a_star_never_gives_one_column_for_another(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS a, 2 AS b", "CREATE VIEW v AS FROM t")
    lake.sql("CREATE OR REPLACE TABLE t AS SELECT 0 AS c, 20 AS b, 10 AS a")
    assert lake.arrow("FROM v").to_pylist() == [{"a": 10, "b": 20}]
    lake.sql("ALTER TABLE t DROP COLUMN a")
    lake.run("FROM v").fails("BAD_REQUEST", '"a"')


def test_a_view_needs_its_readers_own_rights_on_its_tables(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id", "CREATE VIEW v AS FROM t")
    reader = lake.tenant.holder_of("TABLE_READ_DATA", on=on_table(lake.name("v")))
    lake.run("FROM v", by=reader).fails("NOT_FOUND")
    lake.run("CREATE OR REPLACE VIEW v AS SELECT 2 AS id", by=reader).fails("PERMISSION_DENIED")
    lake.tenant.grant(reader, "TABLE_READ_DATA", on_table(lake.name()))
    assert lake.run("FROM v", by=reader).rows() == [["1"]]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_replaced_table_keeps_its_id_and_history_and_takes_new_columns_and_layout(lake, version):
    lake.sql(f"CREATE TABLE t PARTITIONED BY (side) WITH ('format-version' = {version}) AS SELECT 1 AS id, 'a' AS side")
    table_id, first = id_of(ok(lake.owner.load(lake.name()))), lake.snapshot_id()
    done = lake.done("CREATE OR REPLACE TABLE t PARTITIONED BY (bucket(2, id)) AS SELECT id + 1 AS id, 1.5 AS n FROM t")
    assert len(done.answer["commits"]) == 1
    assert id_of(ok(lake.owner.load(lake.name()))) == table_id
    lake.assert_holds([(2,)], columns=("id",))
    assert lake.rows(f"FROM t VERSION AS OF {first}") == [(1, "a")]
    lake.sql("CREATE OR REPLACE TABLE t (id VARCHAR NOT NULL)")
    lake.assert_holds([])
    lake.sql("INSERT INTO t VALUES ('x')", "CREATE OR REPLACE TABLE fresh AS FROM t")
    lake.assert_holds([("x",)], "fresh")


def test_a_replace_that_fails_leaves_the_table_as_it_was(lake):
    lake.sql("CREATE TABLE t PARTITIONED BY (day(seen)) AS SELECT 1 AS id, TIMESTAMP '2024-01-01' AS seen")
    before, files = lake.owner.metadata(lake.name()), lake.stored()
    lake.run("CREATE OR REPLACE TABLE t AS SELECT if(i < 9999, i, error('no')) AS x FROM range(10000) r(i)").fails(
        "EXECUTION_FAILED"
    )
    lake.run("CREATE OR REPLACE TABLE t AS SELECT 1 AS seen").fails("BAD_REQUEST", "has been partitioned")
    assert (lake.owner.metadata(lake.name()), lake.stored()) == (before, files)


@pytest.mark.also_on_spark
def test_a_replaced_table_keeps_its_grants_policies_labels_and_checks(tenant, owner):
    customers(tenant, 1, 2)
    regional_policy(tenant)
    reader, granted = analyst(tenant, "EU"), tenant.holder_of("TABLE_READ_PROPERTIES", on=on_table(NAME))
    ok(label(owner, NAME, column="email", description="Where to write"))
    ok(add_check(owner, "unique", NAME, columns=["id"]))
    owner.sql(f"CREATE OR REPLACE TABLE {NAME} AS SELECT c.* FROM {NAME} c, range(2)")
    assert rows_of(reader) == regional(1, 1)
    assert granted.names_in("sales") == ["customers"]
    assert "Where to write" in describe(owner, NAME, "/columns").text
    assert "failed" in str(findings(owner, NAME))
    by_restricted = analyst(tenant, "EU", "editor").run(f"CREATE OR REPLACE TABLE {NAME} AS SELECT 1 AS id")
    assert (by_restricted.state, len(rows_of(owner))) == ("FAILED", 4)


@pytest.mark.also_on_spark
def test_an_overwrite_replaces_the_whole_table_one_partition_or_those_that_get_rows(owner):
    def after(statement):
        snapshots = len(owner.metadata("sales.t").get("snapshots", []))
        owner.sql(statement)
        assert len(owner.metadata("sales.t")["snapshots"]) == snapshots + 1
        rows = owner.catalog().load_table("sales.t").scan().to_arrow().to_pylist()
        assert sorted([str(row["id"]), row["side"]] for row in rows) == sorted(owner.sql("SELECT * FROM sales.t"))
        return " ".join(sorted(f"{row['side']}{row['id']}" for row in rows))

    owner.sql("CREATE TABLE sales.t (id INT, side STRING) USING iceberg PARTITIONED BY (side)")
    assert after("INSERT OVERWRITE sales.t VALUES (1, 'a'), (2, 'b'), (3, 'c')") == "a1 b2 c3"
    assert (
        after("INSERT OVERWRITE TABLE sales.t PARTITION (side = 'a') SELECT id + 10 FROM sales.t WHERE id < 3")
        == "a11 a12 b2 c3"
    )
    assert after("INSERT OVERWRITE sales.t PARTITION (side) VALUES (4, 'b'), (5, 'd')") == "a11 a12 b4 c3 d5"
    assert after("INSERT OVERWRITE sales.t PARTITION (side = 'c') SELECT 1 WHERE false") == "a11 a12 b4 d5"
    assert after("INSERT INTO sales.t PARTITION (side = 'b') VALUES (6)") == "a11 a12 b4 b6 d5"
    assert after("INSERT OVERWRITE sales.t SELECT id, side FROM sales.t WHERE id = 4") == "b4"
    assert after("INSERT OVERWRITE sales.t SELECT * FROM sales.t WHERE false") == ""


@pytest.mark.parametrize("way", EVERY_WAY_TO_WRITE)
def test_an_overwrite_leaves_nothing_of_deletes_or_of_an_earlier_partitioning(lake, way):
    lake.sql(f"CREATE TABLE t {EVERY_WAY_TO_WRITE[way]} AS SELECT i AS id, i % 2 AS side FROM range(6) r(i)")
    lake.sql("DELETE FROM t WHERE id = 0", "ALTER TABLE t SET PARTITIONED BY (side)")
    lake.run("INSERT OVERWRITE t PARTITION (side) VALUES (9, 1)").fails("BAD_REQUEST", "OPTIMIZE with FULL")
    lake.run("INSERT OVERWRITE t PARTITION (id = 1) VALUES (1)").fails("BAD_REQUEST", "partitioned by")
    lake.sql(
        "INSERT OVERWRITE t PARTITION (side = :side) VALUES (9)",
        parameters=[{"name": "side", "value": "1", "type": "INT"}],
    )
    lake.assert_holds([(2, 0), (4, 0), (9, 1)])
    lake.sql("OPTIMIZE t FULL", "DELETE FROM t WHERE id = 2", "INSERT OVERWRITE t PARTITION (side) VALUES (8, 0)")
    lake.assert_holds([(8, 0), (9, 1)])
    assert lake.table().current_snapshot().summary["total-delete-files"] == "0"


@pytest.mark.parametrize(
    "statement",
    ["INSERT OVERWRITE t SELECT sum(id)::INT FROM t", "CREATE OR REPLACE TABLE t AS SELECT sum(id)::INT AS id FROM t"],
)
def test_a_rebuild_from_the_table_itself_loses_no_row_that_came_meanwhile(race, statement):
    race.sql("CREATE TABLE t AS SELECT 1 AS id")
    assert race.overtaken(statement, "INSERT INTO t VALUES (2)").state == "SUCCEEDED"
    race.assert_holds([(3,)])
    race.assert_no_stray_file()


@pytest.mark.parametrize("way", EVERY_WAY_TO_WRITE)
def test_a_blocks_statements_see_each_other_and_commit_together(lake, way):
    lake.sql(f"CREATE TABLE t {EVERY_WAY_TO_WRITE[way]} AS SELECT 1 AS id, 'a;' AS name")
    done = lake.done("""BEGIN ATOMIC
        INSERT INTO t VALUES (2, 'b'), (3, 'c');  -- END;
        UPDATE t SET name = CASE WHEN id = 2 THEN 'END;' ELSE name END;
        ALTER TABLE t ADD COLUMNS (n INT, m INT);
        DELETE FROM t WHERE id = 1;
        CREATE TABLE log (id INT);
        INSERT INTO LOG SELECT id FROM t;
        CREATE TABLE IF NOT EXISTS log (other INT);
        CREATE OR REPLACE TABLE log AS SELECT sum(id)::INT AS id FROM log;
        SELECT * FROM log;
        END;""")
    assert done.rows() == [["5"]]
    first, second = (commit["seq"] for commit in done.answer["commits"])
    assert second == first + 1
    lake.assert_holds([(2, "END;", None, None), (3, "c", None, None)])
    lake.assert_holds([(5,)], "log")


@pytest.mark.parametrize(
    "last", ["SELECT error('stop') FROM t WHERE id = 2", "INSERT INTO u VALUES ('x')", "FROM missing"]
)
def test_a_block_that_fails_changes_nothing(lake, last):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id", "CREATE TABLE u (id INT)")
    files = lake.stored() | lake.stored("u")
    failed = lake.run(
        f"BEGIN ATOMIC INSERT INTO t VALUES (2); INSERT INTO u FROM t; CREATE TABLE w AS FROM t; {last}; END"
    )
    assert (failed.state, failed.answer["commits"]) == ("FAILED", [])
    assert (lake.rows(), lake.rows("FROM u"), lake.sql("SHOW TABLES")) == ([(1,)], [], [["t"], ["u"]])
    assert lake.stored() | lake.stored("u") == files


def test_a_block_needs_the_right_to_write_each_of_its_tables(lake):
    lake.sql("CREATE TABLE t (id INT)", "CREATE TABLE u (id INT)")
    writer = lake.tenant.holder_of("TABLE_WRITE_DATA", on=on_table(lake.name()))
    lake.tenant.grant(writer, "TABLE_READ_DATA", on_table(lake.name("u")))
    block = "BEGIN ATOMIC INSERT INTO t VALUES (1); INSERT INTO u VALUES (1); END"
    lake.run(block, by=writer).fails("PERMISSION_DENIED", "TABLE_WRITE_DATA")
    lake.tenant.grant(writer, "TABLE_WRITE_DATA", on_table(lake.name("u")))
    lake.run(block, by=writer).rows()
    assert lake.rows() == lake.rows("FROM u") == [(1,)]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("rival", "ids"), [("INSERT INTO u VALUES (0)", [1, 12]), ("INSERT INTO t VALUES (5)", [1, 5, 16])]
)
def test_a_block_that_is_overtaken_commits_as_if_it_had_come_after(race, rival, ids, version):
    race.sql(*(f"CREATE TABLE {name} {modes('merge-on-read', version)} AS SELECT 1 AS id" for name in "tu"))
    block = """BEGIN ATOMIC INSERT INTO t SELECT max(id) + 1 FROM t;
               UPDATE t SET id = id + 10 WHERE id = (SELECT max(id) FROM t); INSERT INTO u VALUES (7); END"""
    assert race.overtaken(block, rival).state == "SUCCEEDED"
    assert (race.ids(), (7,) in race.rows("FROM u")) == (ids, True)
    if version == 3:
        assert race.sql("SELECT count(DISTINCT _row_id) FROM t") == [[str(len(ids))]]
    race.assert_no_stray_file()


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE OR REPLACE TABLE t AS SELECT id + 10 AS id FROM t",
        "BEGIN ATOMIC DELETE FROM u; UPDATE t SET id = id + 10; END",
        "OPTIMIZE t",
    ],
)
def test_a_crash_just_before_the_commit_leaves_the_old_state_and_one_after_it_the_new(race, statement):
    race.sql("CREATE TABLE t AS SELECT 1 AS id", "INSERT INTO t VALUES (2)", "CREATE TABLE u AS FROM t")

    def state():
        return race.rows(), race.rows("FROM u"), race.snapshot_id()

    old, server = state(), race.server
    race.link.rivals = iter([lambda: server.process.send_signal(signal.SIGKILL)])
    with suppress(OSError):
        race.owner.start(statement, namespace=[race.space])
    eventually(server.process.poll, equals=-signal.SIGKILL)
    server.crash_and_restart()
    assert state() == old
    race.sql(statement)
    new = state()
    server.crash_and_restart()
    assert state() == new != old


def test_narrow_integers_enums_and_json_are_stored_exactly(lake):
    values = """(-128)::TINYINT AS a, 32767::SMALLINT AS b, 4294967295::UINTEGER AS c,
                18446744073709551615::UBIGINT AS d, 'ok'::ENUM('ok', 'no') AS e, '{"k": 1.50}'::JSON AS f"""
    lake.sql(f"CREATE TABLE t AS SELECT {values}", f"INSERT INTO t SELECT {values}")
    assert [str(field.field_type) for field in lake.table().schema().fields] == [
        "int",
        "int",
        "long",
        "decimal(20, 0)",
        "string",
        "string",
    ]
    lake.assert_holds([(-128, 32767, 4294967295, 18446744073709551615, "ok", '{"k": 1.50}')] * 2)


def test_a_pivot_finds_its_own_columns_and_leaves_nothing_for_the_next_statement(lake):
    lake.sql("CREATE TABLE t AS FROM (VALUES (1, 'b', 2), (1, 'a', 3), (2, 'a', 4)) AS v(id, kind, n)")
    pivot = "PIVOT t ON kind USING sum(n)::INT GROUP BY id"
    assert lake.rows(pivot) == lake.rows(f"WITH t AS (FROM t) FROM ({pivot})") == [(1, 3, 2), (2, 4, None)]
    lake.sql("INSERT INTO t VALUES (2, 'c', 5)", f"CREATE TABLE wide AS {pivot}")
    lake.assert_holds([(1, 3, 2, None), (2, 4, None, 5)], "wide")


def test_a_column_that_a_replace_gives_another_type_keeps_its_own_in_the_history(lake):
    lake.sql(
        "CREATE TABLE t AS SELECT 1 AS id, 12.34::DECIMAL(9, 2) AS amount",
        "ALTER TABLE t CREATE TAG old",
        "ALTER TABLE t CREATE BRANCH dev",
    )
    for other in ("INT", "DECIMAL(9, 4)"):
        replace = f"CREATE OR REPLACE TABLE t AS SELECT 2 AS id, 13::{other} AS amount"
        lake.run(replace).fails("BAD_REQUEST", "The branch dev")
    lake.sql("ALTER TABLE IF EXISTS t DROP BRANCH dev", "ALTER TABLE IF EXISTS missing DROP BRANCH dev")
    for other in ("INT", "DECIMAL(9, 4)"):
        lake.sql(f"CREATE OR REPLACE TABLE t AS SELECT 2 AS id, 13::{other} AS amount")
        assert lake.ids("VERSION AS OF 'old' WHERE amount BETWEEN 12.3 AND 12.4") == [1]
    newest = lake.snapshot_id()
    lake.sql("RESTORE TABLE t TO VERSION AS OF 'old'")
    assert (lake.ids("WHERE amount > 12"), lake.ids(f"VERSION AS OF {newest} WHERE amount = 13")) == ([1], [2])


def test_an_overwrites_value_is_cast_to_its_column_and_never_the_other_way(lake):
    lake.sql("CREATE TABLE t PARTITIONED BY (m) AS FROM (VALUES (1, '01'), (2, '1')) AS v(id, m)")
    lake.sql("INSERT OVERWRITE t PARTITION (m = 1) VALUES (3)")
    lake.assert_holds([(1, "01"), (3, "1")])
