"""What each kind of check counts, on either engine and from statistics."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from harness.api import ok
from harness.facts import add_check, findings, settled
from harness.tenant import on_table
from pyiceberg.types import LongType

# Spark's vectorized reader fails on the booleans that PyArrow writes.
NOT_VECTORIZED = {"read.parquet.vectorization.enabled": "false"}
ODD = 'it\'s "a" `b`; --'
COLUMNS = {
    "id": pa.array([1, 2, 2, 2, None, None], pa.int32()),
    ODD: pa.array(["a", "o'neil", "A", "é", None, "a"]),
    "price": pa.array([*map(Decimal, ["0.10", "9.99", "10.00", "10.01", "-1"]), None], pa.decimal128(9, 2)),
    "ratio": pa.array([0.1, 0.5, float("nan"), 1.0, None, 0.2], pa.float32()),
    "day": pa.array([date(2024, 2, day) for day in range(24, 30)]),
    "at": pa.array([datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in range(6)], pa.timestamp("us", "UTC")),
    "paid": pa.array([True] * 5 + [False]),
    "point": pa.array([{"x": 1}, {"x": None}, None, {"x": 4}, {"x": 5}, {"x": 6}]),
}


def causes(principal):
    return "\n".join(filter(None, (check["verdict"]["cause"] for check in settled(principal)["checks"].values())))


def test_each_kind_counts_what_breaks_it(tenant, owner, engine):
    data = pa.table(COLUMNS)
    table = owner.catalog().create_table("sales.orders", data.schema, properties=NOT_VECTORIZED)
    table.append(data)
    tenant.table_with_rows("sales.keys", ids=[1, None])
    by_statistics = [
        ("not_null", {"columns": ["id", "day"]}, "failed", 2),
        ("not_null", {"columns": ["day"]}, "passed", 0),
        ("range", {"columns": ["day"], "min": "2024-02-24", "max": "2024-02-29"}, "passed", 0),
        ("range", {"columns": ["price"], "max": 10.01}, "passed", 0),
        ("row_count", {"min": 6, "max": 6}, "passed", 6),
        ("row_count", {"max": 5}, "failed", 6),
    ]
    by_engine = [
        ("not_null", {"columns": ["id", ODD]}, "failed", 2),
        ("not_null", {"columns": ["point.x"]}, "failed", 2),
        ("unique", {"columns": ["id"]}, "failed", 2),
        ("unique", {"columns": ["id", ODD]}, "passed", 0),
        ("range", {"columns": ["price"], "min": "0.1", "max": 10}, "failed", 2),
        ("range", {"columns": ["ratio"], "min": 0.1}, "failed", 1),
        ("range", {"columns": ["at"], "max": "2024-01-01T05:00:00+02:00"}, "failed", 2),
        ("range", {"columns": ["day"], "max": "2024-02-28"}, "failed", 1),
        ("accepted_values", {"columns": [ODD], "values": ["a", "o'neil", "é"]}, "failed", 1),
        ("accepted_values", {"columns": ["paid"], "values": [True]}, "failed", 1),
        ("references", {"columns": ["id"], "references": on_table("sales.keys")}, "failed", 3),
        ("sql", {"predicate": "PRICE > 0 OR NOT paid -- a comment"}, "failed", 1),
        ("sql", {"predicate": "point.x < 9"}, "passed", 0),
        ("sql", {"predicate": "extract(year FROM day) = 2024 AND 'select' <> ''"}, "passed", 0),
    ]
    expected = {}
    for how, cases in (("statistics", by_statistics), (engine, by_engine)):
        for kind, fields, state, count in cases:
            expected[ok(add_check(owner, kind, **fields))["name"]] = state, count, how
    assert findings(owner) == expected, causes(owner)

    with table.update_schema() as update:
        update.update_column("id", LongType())
    with table.update_schema() as update:
        update.rename_column("id", "key").rename_column("price", "cost")
    with table.update_schema() as update:
        update.add_column("price", LongType())
    assert findings(owner) == expected, causes(owner)


def test_deleted_rows_are_not_counted(owner, engine):
    mode = " TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')" if engine == "spark" else ""
    owner.sql(f"CREATE TABLE sales.orders{mode} AS SELECT nullif(id, 3) AS id FROM range(10) AS t(id)")
    owner.sql("DELETE FROM sales.orders WHERE id IS NULL")
    ok(add_check(owner, "not_null", columns=["id"]))
    ok(add_check(owner, "row_count", max=9))
    assert findings(owner) == {"not_null_id": ("passed", 0, engine), "row_count": ("passed", 9, engine)}


@pytest.mark.also_on_spark
def test_a_predicate_stays_in_the_box_and_within_its_owners_rights(tenant, orders):
    tenant.table_with_rows("sales.secret")
    editor = tenant.holder_of("TABLE_WRITE_DATA", on=on_table("sales.orders"))
    for predicate in (
        "id > 0",
        "1) UNION FROM sales.secret WHERE (true",
        "true); DELETE FROM sales.orders WHERE (true",
        "current_catalog() <> ''",
    ):
        ok(add_check(editor, "sql", predicate=predicate))
    assert [state for state, *_ in findings(editor).values()] == ["passed"] + ["could_not_run"] * 3
    assert editor.sql("SELECT count(*) FROM sales.orders") == [["2"]]


def test_a_star_in_a_predicate_stands_for_all_columns(tenant, owner, engine):
    tenant.table_with_rows(ids=[1, None])
    ok(add_check(owner, "sql", predicate="COLUMNS(*) IS NOT NULL" if engine == "duckdb" else "coalesce(*) IS NOT NULL"))
    assert findings(owner) == {"sql": ("failed", 1, engine)}
