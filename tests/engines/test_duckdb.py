"""DuckDB with authentication and vended keys."""

import duckdb
import pytest
from harness.api import ok
from harness.plans import health, maintain
from harness.proxies import LostAnswers
from harness.repairs import assert_right_through_the_door, faults_in, is_right_in_pyiceberg
from harness.tenant import ids_in
from pyiceberg.schema import Schema
from pyiceberg.types import FixedType, NestedField
from upgrade.damage import CASES


def test_duckdb_writes_and_spark_and_pyiceberg_read_the_same_rows(tenant, duckdb_as, spark):
    writer = tenant.principal("o'neil", roles=["editor"])
    expected = [(1, "Oslo"), (2, "São Paulo"), (4, None)]
    script = """
        CREATE SCHEMA carbon.shop;
        CREATE TABLE carbon.shop.orders (id BIGINT, city VARCHAR);
        INSERT INTO carbon.shop.orders VALUES (1, 'Oslo'), (2, 'Lima'), (3, 'Pune'), (4, NULL);
        UPDATE carbon.shop.orders SET city = 'São Paulo' WHERE id = 2;
        DELETE FROM carbon.shop.orders WHERE id = 3;
        CREATE TABLE carbon.shop.copy AS SELECT * FROM carbon.shop.orders;
        SELECT * FROM carbon.shop.orders ORDER BY id"""
    assert duckdb_as(writer, script) == expected
    for name in ("shop.orders", "shop.copy"):
        assert spark(f"SELECT * FROM {name} ORDER BY id") == expected
        rows = tenant.owner.catalog().load_table(name).scan().to_arrow().sort_by("id").to_pylist()
        assert [tuple(row.values()) for row in rows] == expected
        tenant.assert_stamped(name, writer)


def test_one_transaction_changes_two_tables(tenant, owner, duckdb_as):
    tables = [tenant.table_with_rows(name) for name in ("sales.a", "sales.b")]
    duckdb_as(owner, "BEGIN; INSERT INTO carbon.sales.a VALUES (3); INSERT INTO carbon.sales.b VALUES (4); COMMIT")
    assert [ids_in(table.refresh()) for table in tables] == [[1, 2, 3], [1, 2, 4]]
    assert len({entry["operation_id"] for entry in tenant.ledger()[-2:]}) == 1


def test_a_reader_reads_and_cannot_write(tenant, duckdb_as, tmp_path):
    table = tenant.table_with_rows()
    reader = tenant.principal(roles=["reader"])
    (tmp_path / "secret").write_bytes(f"{reader.secret}\r\n".encode())
    assert duckdb_as(reader, "SELECT * FROM carbon.sales.orders", "--secret-file", tmp_path / "secret") == [(1,), (2,)]
    with pytest.raises(duckdb.Error, match="403"):
        duckdb_as(reader, "INSERT INTO carbon.sales.orders VALUES (3)")
    assert ids_in(table.refresh()) == [1, 2]


def test_a_commit_whose_answer_is_lost_keeps_its_files(tenant, owner, duckdb_as, keep):
    table, link = tenant.table_with_rows(), keep(LostAnswers(tenant.server.port))
    insert = "INSERT INTO carbon.sales.orders VALUES ({})".format
    duckdb_as(owner, insert(3), "--url", link.url)
    link.losing = True
    with pytest.raises(duckdb.Error, match="500"):
        duckdb_as(owner, insert(4), "--url", link.url)
    assert ids_in(table.refresh()) == [1, 2, 3, 4]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_health_finds_what_duckdb_damages_and_maintain_repairs_it(owner, duckdb_as, case):
    duckdb_as(owner, ";".join(["CREATE SCHEMA carbon.s", *case.statements("carbon.s.t"), "SELECT 1"]))
    assert case.fault in (faults_in(owner, "s.t") or {None})
    if case.fault is None:
        assert "repair" not in maintain(owner, "s.t")
        return
    assert "Repair what" in ok(health(owner, "s.t"))["advice"][0]
    assert maintain(owner, "s.t", apply=False)["repair"]["outcome"] == "would_do"
    assert case.fault in faults_in(owner, "s.t")
    run = maintain(owner, "s.t")
    assert (run["state"], run["repair"]["outcome"], faults_in(owner, "s.t")) == ("succeeded", "done", set())
    assert is_right_in_pyiceberg(owner, "s.t", case)
    assert_right_through_the_door(owner, "s.t", case)
    assert duckdb_as(owner, "SELECT id FROM carbon.s.t ORDER BY id") == [(id,) for id in case.ids]


def test_a_fixed_that_duckdb_stores_as_a_binary_is_written_again(owner, duckdb_as):
    ok(owner.create_namespace("s"))
    table = owner.catalog().create_table("s.t", Schema(NestedField(1, "f", FixedType(3))))
    duckdb_as(owner, "INSERT INTO carbon.s.t VALUES ('abc')")
    assert faults_in(owner, "s.t") == {"wrong_types"}
    assert maintain(owner, "s.t")["repair"]["files_added"] == 1
    assert (faults_in(owner, "s.t"), table.refresh().scan().to_arrow()["f"].to_pylist()) == (set(), [b"abc"])
