from datetime import UTC, date, datetime
from decimal import Decimal

import carbon
import pandas as pd
import pyarrow as pa
import pytest
from harness.clients import login_of
from harness.policies import analyst, customers, regional, regional_policy
from harness.sizes import sizes
from harness.tenant import ids_in

BIG = 2**53 + 1
MANY = "SELECT i, md5(i::VARCHAR) AS s FROM range({}) t(i)"


def is_stored(owner, statement_id):
    return owner.api("GET", f"/sql/statements/{statement_id}/result/chunks/0").ok


def test_each_kind_of_frame_has_the_exact_values(db):
    result = db.sql(f"""
        SELECT {BIG} AS n, 0.10::DECIMAL(38,20) AS d, [{BIG}, NULL] AS l, {{'n': {BIG}}} AS s, true AS b,
          DATE '0001-01-01' AS day, TIMESTAMPTZ '9999-01-01 00:00:00.000001Z' AS at, 'x'::BLOB AS raw
        UNION ALL BY NAME SELECT NULL AS n ORDER BY n""")
    at = datetime(9999, 1, 1, microsecond=1, tzinfo=UTC)
    first = [BIG, Decimal("0.1"), [BIG, None], {"n": BIG}, True, date(1, 1, 1), at, b"x"]
    assert [list(row.values()) for row in result.to_arrow().to_pylist()] == [first, [None] * 8]
    assert [list(row) for row in result.to_polars().rows()] == [first, [None] * 8]
    frame = result.to_pandas()
    assert [frame[name].tolist()[0] for name in frame] == first
    assert all(pd.isna(frame[name][1]) for name in frame)


def test_an_empty_result_has_its_types_and_two_columns_may_share_a_name(db):
    assert db.sql("SELECT 1 AS a WHERE false").to_arrow().schema == pa.schema({"a": pa.int32()})
    assert list(db.sql("SELECT 1 AS a, 0.5::DOUBLE AS a")) == [(1, 0.5)]
    assert db.sql("SELECT 1 AS a, 0.5::DOUBLE AS a").to_pandas().values.tolist() == [[1, 0.5]]


@sizes("count", 600_000, 20_000_000)
def test_a_stream_holds_little_and_frees_its_result(db, owner, count):
    result, total, most_bytes = db.sql(MANY.format(count)), 0, 0
    assert is_stored(owner, result.statement_id)
    for batch in result.batches():
        total += sum(batch["i"].to_numpy().tolist())
        most_bytes = max(most_bytes, batch.get_total_buffer_size() + pa.total_allocated_bytes())
    assert total == count * (count - 1) // 2
    assert most_bytes < 12 << 20
    assert not is_stored(owner, result.statement_id)
    with pytest.raises(carbon.InterfaceError, match="has been streamed"):
        result.to_arrow()


def test_a_result_that_is_not_read_is_freed_too(db, owner):
    closed, kept = (db.sql(MANY.format(200_000)) for _ in range(2))
    dropped = db.sql(MANY.format(200_000)).statement_id
    with closed:
        next(closed.batches())
    db.sql("SELECT 1")
    assert [is_stored(owner, each) for each in (closed.statement_id, dropped, kept.statement_id)] == [0, 0, 1]
    db.close()
    assert not is_stored(owner, kept.statement_id)


def test_a_stream_that_loses_its_result_fails_and_does_not_end_early(db, owner):
    result = db.sql(MANY.format(200_000))
    reader = pa.RecordBatchReader.from_stream(result)
    assert reader.read_next_batch().num_rows
    owner.api("DELETE", f"/sql/statements/{result.statement_id}/result")
    with pytest.raises(Exception, match="result"):
        reader.read_all()


def test_a_table_is_pyicebergs_by_its_name(db, tenant):
    tenant.table_with_rows(("sales", "q1.final"), ids=[3])
    tenant.table_with_rows()
    assert ids_in(db.table("orders")) == ids_in(db.table("sales.orders")) == [1, 2]
    assert ids_in(db.table("sales.`q1.final`")) == ids_in(db.table(("sales", "q1.final"))) == [3]
    with pytest.raises(carbon.ProgrammingError, match="empty level"):
        db.table("sales..orders")


def test_a_restricted_reader_gets_only_their_rows_masked_by_every_way(db, tenant):
    customers(tenant, 1, 2, 3)
    tenant.table_with_rows()
    regional_policy(tenant)
    reader = analyst(tenant, "EU")
    hers, query = carbon.connect(**login_of(reader), namespace="sales"), "FROM customers ORDER BY id"
    for rows in (
        hers.cursor().execute(query).fetchall(),
        hers.sql(query).to_polars().rows(),
        list(hers.sql(query).to_pandas().itertuples(index=False)),
        sorted(tuple(row.values()) for row in hers.table("customers").scan().to_arrow().to_pylist()),
    ):
        assert rows == regional(1, 3)
    assert "secret2@example.org" in db.sql(query).to_arrow()["email"].to_pylist()

    with pytest.raises(carbon.ProgrammingError, match="may not") as refused:
        hers.write("orders", pa.table({"id": [9]}), "append")
    assert refused.value.code == "PERMISSION_DENIED"
    assert ids_in(db.table("orders")) == [1, 2]
