"""A projection follows deletes and updates from the changes alone."""

import random

import pytest
from harness.api import ok
from harness.facts import describe
from harness.lake import DATA, EVERY_WAY_TO_WRITE, live_files
from harness.policies import (
    NAME,
    analyst,
    batch,
    builds,
    customers,
    location_of,
    regional,
    regional_policy,
    rows_of,
    set_policy,
)


def in_order(rows):
    return sorted((tuple(row.values()) for row in rows.to_pylist()), key=repr)


class Followed:
    """The lake's table `t` under a policy, and one of its readers."""

    def __init__(self, lake, row_filter, masks=None):
        self.lake, self.reader = lake, lake.tenant.principal(roles=["reader"])
        set_policy(lake.tenant, row_filter, masks, table=lake.name())
        self.place = location_of(self.reader, lake.name())

    def rows(self):
        """They are those of the scan, and the projection has not been rebuilt."""
        table = self.reader.catalog().load_table(self.lake.name())
        projected = in_order(table.scan().to_arrow())
        assert repr(projected) == repr(in_order(self.lake.arrow("FROM t", by=self.reader)))
        assert table.location() == self.place
        assert ok(describe(self.reader, self.lake.name()))["facts"]["rows"] == len(projected)
        return projected


@pytest.mark.parametrize("options", EVERY_WAY_TO_WRITE.values(), ids=EVERY_WAY_TO_WRITE)
def test_random_writes_are_followed_although_masks_make_rows_alike(lake, options):
    rng = random.Random(22)
    lake.sql(f"CREATE TABLE t (id INT, side INT, code STRING) {options}", "ALTER TABLE t SET PARTITIONED BY (side)")
    lake.sql("INSERT INTO t SELECT i, i % 3, if(i % 5 > 0, repeat('a', i % 4), NULL) FROM range(60) AS r(i)")
    followed, seen = Followed(lake, "side <> 1", {"id": "mask-to-fixed-value", "code": "mask-alphanum"}), set()
    for _ in range(8):
        for _ in range(rng.randint(1, 3)):
            some = f"id % 11 = {rng.randrange(11)}"
            writes = [
                f"UPDATE t SET side = (side + 1) % 3 WHERE {some}",
                f"UPDATE t SET code = code || 'b' WHERE {some}",
                f"DELETE FROM t WHERE {some} AND side = {rng.randrange(3)}",
                f"INSERT INTO t SELECT * FROM t WHERE {some}",
                "OPTIMIZE t",
            ]
            lake.sql(rng.choice(writes))
        seen.add(repr(followed.rows()))
    assert len(seen) > 4


def test_equality_deletes_and_a_rollback_are_followed(lake):
    lake.sql("CREATE TABLE t (id INT, side INT)", "INSERT INTO t SELECT i, i % 2 FROM range(6) AS r(i)")
    followed, first = Followed(lake, "side = 0"), lake.snapshot_id()
    lake.commit(lake.equality_delete({"id": [1, 2]}), lake.file({"id": [2, 8], "side": [1, 0]}))
    assert followed.rows() == [(0, 0), (4, 0), (8, 0)]
    lake.table().manage_snapshots().rollback_to_snapshot(first).commit()
    assert followed.rows() == [(0, 0), (2, 0), (4, 0)]


def test_values_that_compare_equal_are_told_apart(lake):
    lake.sql("CREATE TABLE t (id INT, x DOUBLE, s STRUCT(y FLOAT), l INT[], m MAP(STRING, INT))")
    lake.sql(
        "INSERT INTO t SELECT i, [0, 'NaN'::DOUBLE][i % 2 + 1], {y: 0}, [1, NULL], MAP {'a': 1} FROM range(4) r(i)"
    )
    followed = Followed(lake, masks={"id": "replace-with-null"}, row_filter=None)
    lake.sql("UPDATE t SET x = '-0'::DOUBLE WHERE id = 0", "UPDATE t SET s = {y: '-0'::FLOAT} WHERE id = 1")
    lake.sql("UPDATE t SET l = [1] WHERE id = 2", "UPDATE t SET m = MAP {'a': NULL} WHERE id = 3")
    assert repr(followed.rows()).count("-0.0") == 2


def test_a_change_to_hidden_rows_leaves_the_files_as_they_are(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS id, i % 2 AS side FROM range(6) AS r(i)")
    followed = Followed(lake, "side = 0")

    def files():
        return [file.file_path for file in live_files(followed.reader.catalog().load_table(lake.name()))]

    before = files()
    lake.sql("UPDATE t SET id = -id WHERE side = 1", "DELETE FROM t WHERE id = -1")
    assert (followed.rows(), files()) == ([(0, 0), (2, 0), (4, 0)], before)


def test_files_that_have_not_changed_are_not_read(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS id FROM range(3) AS r(i)")
    [old] = live_files(lake.table(), DATA)
    lake.sql("INSERT INTO t VALUES (10), (11)")
    followed = Followed(lake, "id > 0")
    lake.sql("UPDATE t SET id = 12 WHERE id = 11")
    lake.server.path_of(old.file_path).write_bytes(b"not Parquet")
    assert [key for (key,) in rows_of(followed.reader, lake.name())] == [1, 2, 10, 12]


def test_a_change_to_most_of_a_large_table_is_a_rebuild(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS id FROM range(30000) AS r(i)")
    followed = Followed(lake, "id < 3")
    lake.sql("UPDATE t SET id = id - 1")
    assert rows_of(followed.reader, lake.name()) == [(-1,), (0,), (1,), (2,)]
    assert location_of(followed.reader, lake.name()) != followed.place


@pytest.mark.also_on_spark
def test_another_engines_overwrite_is_followed_whichever_engine_the_tenant_has(tenant, engine):
    table = customers(tenant, 1, 2, 3, 5)
    regional_policy(tenant)
    reader = analyst(tenant, "EU")
    assert rows_of(reader) == regional(1, 3, 5)
    table.overwrite(batch(7), "id = 3")
    assert rows_of(reader) == regional(1, 5, 7)
    assert reader.sql(f"SELECT id FROM {NAME} ORDER BY id") == [["1"], ["5"], ["7"]]
    table.append(batch(9))
    assert (rows_of(reader), builds(tenant)) == (regional(1, 5, 7, 9), ["built", "extended", "extended"])


def test_a_row_without_a_key_is_found(lake):
    lake.sql("CREATE TABLE t AS FROM (VALUES (1, 1), (NULL, 2), (NULL, 2), (NULL, 3)) AS v(id, n)")
    followed = Followed(lake, "n > 0")
    lake.sql("UPDATE t SET n = n + 10 WHERE n < 3")
    assert followed.rows() == [(1, 11), (None, 12), (None, 12), (None, 3)]
