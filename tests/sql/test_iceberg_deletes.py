"""The embedded engine applies deletes of each kind, and keeps rows' ids through them."""

import pytest


def test_an_equality_delete_reaches_its_own_partition_or_all_and_only_older_rows(lake):
    lake.sql("CREATE TABLE t (id INT, side VARCHAR)", "ALTER TABLE t SET PARTITIONED BY (side)")
    lake.sql("INSERT INTO t VALUES (1, 'east'), (1, 'west'), (1, NULL), (2, 'east'), (2, 'west')")
    lake.commit(lake.equality_delete({"id": [1]}, partition=["east"]))
    assert lake.rows("SELECT side FROM t WHERE id = 1 AND side IS NOT NULL") == [("west",)]
    lake.commit(lake.equality_delete({"id": [1]}, partition=[None]))
    same_commit = lake.file({"id": [2], "side": ["north"]}, partition=["north"])
    lake.commit(lake.equality_delete({"id": [2]}, spec_id=0), same_commit)
    lake.sql("INSERT INTO t VALUES (1, 'east')")
    assert lake.rows() == [(1, "east"), (1, "west"), (2, "north")]


def test_equality_deletes_match_whole_keys_and_nulls_whatever_is_selected(lake):
    lake.sql("CREATE TABLE t (id INT, a INT, b VARCHAR)")
    lake.append((1, 1, "x"), (2, 1, "y"), (3, None, "x"), (4, None, None), (5, 2, ""), (6, 2, None), (7, 3, "z"))
    lake.commit(lake.equality_delete({"a": [1, None, 2], "b": ["x", None, None]}))
    lake.commit(lake.equality_delete({"id": [2], "a": [9], "b": ["z"]}, keys=["b"]))
    assert lake.rows("SELECT id, b, a, b AS again FROM t") == [(2, "y", 1, "y"), (3, "x", None, "x"), (5, "", 2, "")]
    assert (lake.ids("WHERE a = 1"), lake.ids("WHERE b = 'x'"), lake.ids("WHERE id > 3")) == ([2], [3], [5])
    assert lake.rows("SELECT count(*) FROM t") == [(3,)]
    assert lake.rows("SELECT _pos FROM t") == [(1,), (2,), (4,)]


@pytest.mark.parametrize(
    "change",
    [
        "DROP COLUMN k",
        "DROP COLUMN s",
        "DROP COLUMN s.k",
        "RENAME COLUMN s.k TO j",
        "RENAME COLUMN k TO j",
        "ALTER COLUMN k TYPE BIGINT",
        "SET ('format-version' = 3)",
    ],
)
def test_an_equality_delete_outlives_a_change_to_its_key(lake, change):
    lake.sql("CREATE TABLE t (id INT, k INT, s STRUCT(o INT, k INT))")
    lake.append(*((n, n, {"o": -n, "k": n}) for n in range(4)), (4, 4, None))
    lake.commit(lake.equality_delete({"k": [1]}))
    lake.commit(lake.equality_delete({"s": [{"o": 0, "k": 2}, {"o": 0, "k": None}]}, keys=["s.k"]))
    lake.sql(f"ALTER TABLE t {change}")
    assert lake.ids() == [row[0] for row in lake.rows()] == [0, 3]
    if change != "DROP COLUMN s":
        assert lake.rows("SELECT s.o FROM t WHERE s.o < 0") == [(-3,)]
    assert lake.changes("UPDATE t SET id = id + 10") == 2
    assert lake.ids() == [10, 13]


def test_an_equality_delete_on_a_new_column_takes_old_rows_for_null(lake):
    lake.sql(
        "CREATE TABLE t AS SELECT 1 AS id", "ALTER TABLE t ADD COLUMN k INT", "INSERT INTO t VALUES (2, 2), (3, 3)"
    )
    lake.commit(lake.equality_delete({"k": [3]}))
    assert lake.ids() == [1, 2]
    lake.commit(lake.equality_delete({"k": [None]}))
    assert lake.ids() == [2]


@pytest.mark.parametrize("mode", ["merge-on-read", "copy-on-write"])
def test_many_deletes_of_both_kinds_leave_the_few_other_rows_through_a_write(lake, mode):
    lake.sql(f"CREATE TABLE t (id INT) WITH ('write.delete.mode' = '{mode}')")
    data = lake.file({"id": range(20_000)}, row_group_size=7000)
    lake.commit(data, lake.position_delete(*((data, at) for at in range(1, 9000))))
    lake.commit(lake.equality_delete({"id": [n for n in range(9001, 19_999) if n != 14_000]}, row_group_size=3000))
    assert lake.ids() == [0, 9000, 14_000, 19_999]
    assert lake.changes("DELETE FROM t WHERE id BETWEEN 5 AND 9500") == 1
    assert lake.ids() == [0, 14_000, 19_999]


@pytest.mark.parametrize("version", [2, 3])
def test_a_position_delete_for_several_files_keeps_its_force_when_one_loses_more(lake, version):
    lake.sql("CREATE TABLE t (id INT)")
    first, second = lake.file({"id": [0, 1, 2]}), lake.file({"id": [3, 4, 5]})
    lake.commit(first, second)
    lake.commit(lake.position_delete((first, 0), (second, 1)), lake.position_delete((first, 0)))
    lake.sql(f"ALTER TABLE t SET ('format-version' = {version})", "DELETE FROM t WHERE id = 1")
    lake.assert_holds([(2,), (3,), (5,)])


def test_a_delete_reaches_a_file_of_many_row_groups_that_a_filter_skips_into(lake):
    lake.sql("CREATE TABLE t (id INT, k INT)")
    data = lake.file(
        {"id": range(30_000), "k": [n % 10 for n in range(30_000)]},
        row_group_size=5000,
        write_page_index=True,
        data_page_size=1000,
    )
    lake.commit(data, lake.position_delete((data, 3), (data, 27_001)))
    lake.commit(lake.equality_delete({"k": [2]}))
    lake.sql("ALTER TABLE t SET ('format-version' = 3)", "DELETE FROM t WHERE id = 27003")
    found = lake.rows("SELECT id, _pos, _row_id FROM t WHERE id BETWEEN 27000 AND 27004")
    assert found == [(27_000,) * 3, (27_004,) * 3]


def test_a_row_that_is_deleted_by_value_causes_no_error(lake):
    lake.sql("CREATE TABLE t AS FROM (VALUES (1, '1'), (2, 'no number'), (3, '3')) AS v(id, v)")
    lake.run("FROM t WHERE v::INT > 1").fails("BAD_REQUEST", "no number")
    lake.commit(lake.equality_delete({"id": [2]}))
    assert lake.ids("WHERE v::INT > 1") == [3]


@pytest.mark.parametrize("mode", ["merge-on-read", "copy-on-write"])
def test_a_row_keeps_its_id_and_tells_when_it_last_changed(lake, mode):
    properties = ", ".join(f"'write.{command}.mode' = '{mode}'" for command in ("update", "delete", "merge"))
    lake.sql(
        f"CREATE TABLE t (id INT, v INT) WITH ('format-version' = 3, {properties})",
        "INSERT INTO t VALUES (0, 0), (1, 0), (2, 0), (3, 0)",
        "UPDATE t SET v = 1 WHERE id = 1",
        "DELETE FROM t WHERE id = 0",
        "MERGE INTO t USING (VALUES (2), (9)) s(id) USING (id) "
        "WHEN MATCHED THEN UPDATE SET v = 2 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 9)",
    )
    *kept, (_, new_id, added_in) = lake.rows("SELECT id, _row_id, _last_updated_sequence_number FROM t")
    assert (kept, added_in) == ([(1, 1, 2), (2, 2, 4), (3, 3, 1)], 4)
    assert 4 <= new_id < lake.table().metadata.next_row_id
    lake.assert_filters("_row_id = 2", "_row_id > 3", "_row_id IS NULL", "_last_updated_sequence_number > 1")
    lake.assert_filters("_last_updated_sequence_number = 4", "_last_updated_sequence_number IS NULL")


@pytest.mark.parametrize("start", [1, 2])
def test_rows_get_ids_with_the_first_commit_after_an_upgrade_and_keep_them(lake, start):
    lake.sql(f"CREATE TABLE t (id INT) WITH ('format-version' = {start}, 'commit.manifest.min-count-to-merge' = 2)")
    lake.append((1,), (2,))
    lake.append((3,))
    lake.run("SELECT _row_id FROM t").fails("BAD_REQUEST", "_row_id")
    lake.sql("ALTER TABLE t SET ('format-version' = 3)")
    assert lake.rows("SELECT id, _row_id FROM t") == [(1, None), (2, None), (3, None)]
    lake.sql("INSERT INTO t VALUES (4)")
    first = lake.rows("SELECT id, _row_id FROM t")
    lake.sql(
        "INSERT INTO t VALUES (5)", "DELETE FROM t WHERE id = 1", "UPDATE t SET id = id", "INSERT INTO t VALUES (6)"
    )
    now = lake.rows("SELECT id, _row_id FROM t")
    assert now[:3] == first[1:]
    assert len({row_id for _, row_id in now + first} - {None}) == 6
    lake.assert_holds([(2,), (3,), (4,), (5,), (6,)])
