"""DuckDB with authentication and vended keys."""

import duckdb
import pytest
from harness.proxies import LostAnswers
from harness.tenant import ids_in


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
