"""`ALTER TABLE` on the embedded engine keeps each value for every reader, or is refused."""

import pytest
from pyiceberg.table.sorting import SortDirection


@pytest.mark.parametrize("version", [1, 2, 3])
def test_altered_columns_keep_their_values_for_every_reader(lake, version):
    lake.sql(
        "CREATE TABLE t (id INT NOT NULL, a VARCHAR, b VARCHAR, gone INT, s STRUCT(x INT, y INT)) "
        f"PARTITIONED BY (truncate(1, a)) SORTED BY (b) WITH ('format-version' = {version})",
        "INSERT INTO t VALUES (1, 'a', 'b', 9, {'x': 1, 'y': 2})",
    )
    for change in (
        *("RENAME COLUMN a TO c", "RENAME COLUMN b TO a", "RENAME COLUMN c TO b"),
        *(
            "DROP COLUMN gone",
            "DROP COLUMN IF EXISTS gone",
            "ADD COLUMN gone INT[]",
            "ADD COLUMN IF NOT EXISTS gone INT",
        ),
        *("DROP COLUMN s.x", "RENAME COLUMN s.y TO x", "ADD COLUMN s.y MAP(INT, INT)"),
        *("ALTER COLUMN id TYPE BIGINT", "ALTER COLUMN id DROP NOT NULL", "SET SORTED BY (id DESC)"),
    ):
        lake.sql(f"ALTER TABLE t {change}")
    lake.sql(f"INSERT INTO t BY NAME SELECT {2**40} AS id, 'A' AS a, [1] AS gone, {{'x': 3, 'y': MAP {{4: 5}}}} AS s")
    lake.assert_holds([(1, "a", "b", {"x": 2, "y": None}, None), (2**40, None, "A", {"x": 3, "y": [(4, 5)]}, [1])])
    assert lake.ids("WHERE b = 'a'") == [1]
    [order] = lake.table().sort_order().fields
    assert (order.source_id, order.direction) == (1, SortDirection.DESC)


def test_a_required_column_can_be_added_where_no_row_is_left_without_a_value(lake):
    lake.sql("CREATE TABLE t (id INT) WITH ('format-version' = 3)", "ALTER TABLE t ADD COLUMN a INT NOT NULL")
    lake.sql("INSERT INTO t VALUES (1, 2)", "ALTER TABLE t ADD COLUMN b INT NOT NULL DEFAULT 3")
    lake.run("ALTER TABLE t ADD COLUMN c INT NOT NULL").fails("BAD_REQUEST", "NOT NULL")
    assert [field.required for field in lake.table().schema().fields] == [False, True, True]
    lake.assert_holds([(1, 2, 3)])


def test_an_alter_that_would_break_the_table_is_refused(lake):
    lake.sql(
        "CREATE TABLE t (id BIGINT, p DATE, k INT, v VARCHAR, d DECIMAL(9, 2)) PARTITIONED BY (p) SORTED BY (k)",
        "INSERT INTO t VALUES (1, '2024-01-01', 1, NULL, 1)",
    )
    before = lake.owner.metadata(lake.name())
    for change in (
        *("ALTER id TYPE INT", "ALTER id TYPE VARCHAR", "ALTER d TYPE DECIMAL(12, 3)", "ALTER p TYPE TIMESTAMP"),
        *(
            "ALTER k TYPE BIGINT USING k + 1",
            "ALTER v SET NOT NULL",
        ),
        *("ADD COLUMN n INT DEFAULT 1", "ADD COLUMN n TIMESTAMP_NS", "ADD COLUMN V INT", "RENAME COLUMN v TO K"),
        *("DROP COLUMN p", "DROP COLUMN k", "DROP COLUMN nothing", "ADD PRIMARY KEY (id)"),
        *("SET PARTITIONED BY (hour(p))", "SET PARTITIONED BY (bucket(0, id))", "SET PARTITIONED BY (id + 1)"),
        *("SET PARTITIONED BY (day(v))", "SET SORTED BY (nothing)", "SET ('format-version' = 1)"),
    ):
        lake.run(f"ALTER TABLE t {change}").fails("BAD_REQUEST")
    assert lake.owner.metadata(lake.name()) == before
    lake.sql("ALTER TABLE t ALTER k SET NOT NULL")
    lake.run("UPDATE t SET k = NULL").fails("EXECUTION_FAILED", "NOT NULL")


def test_the_values_of_a_map_can_evolve_and_its_keys_cannot(lake):
    lake.sql("CREATE TABLE t (m MAP(STRUCT(a INT), STRUCT(a INT)))", "ALTER TABLE t ADD COLUMN m.value.b INT")
    for change in ("ADD COLUMN m.key.b INT", "RENAME COLUMN m.key.a TO b", "ALTER m.key DROP NOT NULL"):
        lake.run(f"ALTER TABLE t {change}").fails("BAD_REQUEST", "keys of the map m")
    assert [field.name for field in lake.table().schema().find_type("m.value").fields] == ["a", "b"]


def test_a_table_is_sorted_by_nothing_inside_a_list(lake):
    lake.run("CREATE TABLE t (a INT[]) SORTED BY (a.element)").fails("BAD_REQUEST", "inside a list")


def test_a_column_cannot_become_required_while_a_branch_has_a_null_in_it(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, NULL::INT AS x")
    lake.table().manage_snapshots().create_branch(lake.snapshot_id(), "audit").commit()
    lake.sql("DELETE FROM t", "INSERT INTO t VALUES (2, 2)")
    lake.run("ALTER TABLE t ALTER x SET NOT NULL").fails("BAD_REQUEST", "branch audit")
    lake.table().manage_snapshots().remove_branch("audit").commit()
    lake.sql("ALTER TABLE t ALTER x SET NOT NULL")
    assert lake.table().schema().find_field("x").required
