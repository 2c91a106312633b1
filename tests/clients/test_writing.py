from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import carbon
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from harness.api import ok
from harness.clients import login_of
from harness.policies import analyst, batch, regional, regional_policy
from harness.tenant import id_of, ids_in, rows

VALUES = {
    "n": [2**53 + 1, None],
    "x": [0.1 + 0.2, None],
    "d": [Decimal("12345678901234567890.000000000000000001"), None],
    'it\'s "text"': ["007", ""],
    "NA": ["NA", None],
    "b": [True, None],
    "raw": [b"\0\xff", None],
    "day": [date(1, 1, 1), None],
    "clock": [time(23, 59, 59, 999999), None],
    "naive": [datetime(2024, 2, 29, microsecond=1), None],
    "zoned": [datetime(2024, 2, 29, microsecond=1, tzinfo=UTC), None],
    "list": [[2**53 + 1, None], None],
    "struct": [{"a": "x", "b": [1]}, None],
}


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame, lambda values: pd.DataFrame(values, dtype=object)])
def test_a_frame_is_written_exactly_in_one_commit(db, owner, make):
    load = db.write("t", make(VALUES))
    table = owner.catalog().load_table("sales.t")
    assert (load.rows, table.scan().to_arrow().to_pydict()) == (2, VALUES)
    assert [snapshot.summary["carbon.operation-id"] for snapshot in table.snapshots()] == [load.operation_id]
    db.write("t", db.sql("FROM t").to_pandas(), "append")
    assert db.sql("SELECT DISTINCT * FROM t ORDER BY n").to_arrow().to_pydict() == VALUES
    assert ok(owner.api("GET", "/uploads"))["uploads"] == []


def test_each_mode_does_only_what_it_says(db, owner):
    with pytest.raises(carbon.ProgrammingError, match="does not exist"):
        db.write("t", rows(1), "append")
    db.write("t", rows(1))
    with pytest.raises(carbon.ProgrammingError, match="exists already"):
        db.write("t", rows(2))
    with pytest.raises(carbon.ProgrammingError, match="create, append or replace"):
        db.write("t", rows(2), "overwrite")
    with pytest.raises(carbon.ProgrammingError, match=r'"2\.5" cannot be stored as BIGINT'):
        db.write("t", pa.table({"id": [2.0, 2.5]}), "append")
    wider = pa.table({"more": ["x"], "id": [3]})
    with pytest.raises(carbon.ProgrammingError, match="more"):
        db.write("t", wider, "append")
    db.write("t", wider, "append", add_columns=True)
    assert list(db.sql("FROM t ORDER BY id")) == [(1, None), (3, "x")]
    assert db.write("t", rows(), "replace").rows == 0
    assert db.sql("FROM t").to_arrow() == rows()
    assert ok(owner.api("GET", "/uploads"))["uploads"] == []


def test_a_replaced_table_keeps_its_id_and_its_policies(db, tenant, owner):
    db.write("customers", batch(1, 2))
    regional_policy(tenant)
    before = id_of(ok(owner.load("sales.customers")))
    db.write("customers", batch(3, 4), "replace")
    assert id_of(ok(owner.load("sales.customers"))) == before
    assert list(carbon.connect(**login_of(analyst(tenant, "EU"))).sql("FROM sales.customers")) == regional(3)


def test_a_named_index_is_kept_and_row_numbers_are_not(db):
    frame = pd.DataFrame({"kind": pd.Categorical(["a", "b"]), 7: [1.5, float("nan")]})
    db.write("filtered", frame[frame.kind == "b"])
    db.write("indexed", frame.set_index("kind"))
    assert db.sql("FROM filtered").to_arrow().to_pydict() == {"kind": ["b"], "7": [None]}
    assert db.sql("FROM indexed").to_arrow().to_pydict() == {"kind": ["a", "b"], "7": [1.5, None]}


def test_the_types_of_polars_that_iceberg_lacks_keep_their_values(db):
    values = {"kind": ["a", None], "level": ["x", "y"], "big": [2**64 - 1, 0], "pair": [[1, 2], [3, 4]]}
    types = {"kind": pl.Categorical, "level": pl.Enum(["x", "y"]), "big": pl.UInt64, "pair": pl.Array(pl.Int8, 2)}
    db.write("t", pl.DataFrame(values, types))
    assert db.sql("FROM t ORDER BY level").to_arrow().to_pydict() == values


def test_a_frame_that_would_change_is_refused_by_its_cause(db, owner):
    for frame, words in [
        (pd.DataFrame({"at": [pd.Timestamp(1001)]}), "column at.*000001001"),
        (pd.DataFrame({"at": [date(2024, 1, 1), datetime(2024, 1, 1, 9)]}), "column at"),
        (pd.DataFrame({"at": [datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)]}), "column at"),
        (pd.DataFrame({"mixed": [1, "x"]}), "column mixed"),
        (pd.DataFrame({"wait": [timedelta(1)]}), "column wait"),
        (pd.DataFrame({"month": pd.period_range("2024-01", periods=1, freq="M")}), "column month"),
        (pd.DataFrame({"n": [1]}, index=pd.to_datetime(["2024-01-01"])), "index has no name"),
        (pa.table({"waits": [[timedelta(1)]]}), "column waits"),
        (pa.table({"clock": pa.array([1], pa.time64("ns"))}), "lose data"),
        (pa.table({"id": [1], "ID": [2]}), "two columns named ID"),
        (pa.table({"": [1]}), "each column a name"),
        ([{"id": 1}], "A list is not a frame"),
    ]:
        with pytest.raises(carbon.DatabaseError, match=words):
            db.write("t", frame)
    assert owner.names_in("sales") == []
    db.write("t", pd.DataFrame({"at": [pd.Timestamp(1000)]}))
    assert list(db.sql("FROM t")) == [(datetime(1970, 1, 1, microsecond=1),)]


def test_a_stream_is_written_whole_or_not_at_all(db):
    def broken():
        yield from rows(1).to_batches()
        raise OSError("the source broke")

    db.write("t", db.sql("SELECT i AS id FROM range(3000000) t(i)"))
    with pytest.raises(Exception, match="the source broke"):
        db.write("t", pa.RecordBatchReader.from_batches(rows().schema, broken()), "replace")
    assert list(db.sql("SELECT count(DISTINCT id) FROM t")) == [(3_000_000,)]


def test_a_name_stays_a_name(db, tmp_path):
    name = ("sales", 'a.b`; DROP TABLE "t"; --')
    db.write(name, rows(1))
    (tmp_path / "more.csv").write_text("id\n2\n")
    db.load(name, tmp_path / "more.csv", "append")
    assert ids_in(db.table(name)) == [1, 2]
