"""PyIceberg writes and reads tables through Carbon."""

import json
import subprocess
import sys

import pyarrow as pa
import pytest
from harness.api import ok
from harness.tenant import ids_in, on_table, rows
from pyiceberg import exceptions
from pyiceberg.table import StaticTable
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import StringType

ODD_NAMES = ["a b", "a.b", "a/b", "100%", "%2F", "*", "a+b", "東京", "Ünï", "a?b#c", 'it\'s "x"', " ", "$(x)"]


@pytest.mark.parametrize("format_version", ["1", "2"])
def test_writes_evolution_and_time_travel_survive_a_crash(own_server, format_version):
    server = own_server()
    catalog = server.tenant().owner.catalog()
    table = catalog.create_table("sales.orders", rows().schema, properties={"format-version": format_version})
    table.append(rows(1, 2))
    first = table.current_snapshot().snapshot_id
    table.append(rows(3))
    table.overwrite(rows(20), overwrite_filter="id = 2")
    with table.update_schema() as change:
        change.add_column("city", StringType())
    table.append(pa.table({"id": [4], "city": ["Oslo"]}))
    with catalog.create_table_transaction("sales.staged", rows().schema) as staging:
        staging.append(rows(7, 8))

    def check():
        orders = catalog.load_table("sales.orders")
        assert orders.format_version == int(format_version)
        assert orders.scan().to_arrow().sort_by("id").to_pydict() == {
            "id": [1, 3, 4, 20],
            "city": [None, None, "Oslo", None],
        }
        assert orders.scan(snapshot_id=first).to_arrow().to_pydict() == {"id": [1, 2]}
        assert ids_in(orders, row_filter="city = 'Oslo'") == [4]
        assert ids_in(catalog.load_table("sales.staged")) == [7, 8]

    check()
    server.crash_and_restart()
    check()
    catalog.load_table("sales.staged").append(rows(9))
    assert ids_in(catalog.load_table("sales.staged")) == [7, 8, 9]


def test_a_staged_create_outlives_a_crash_and_is_unseen_until_committed(own_server):
    server = own_server()
    catalog = server.tenant().owner.catalog()
    staging = catalog.create_table_transaction("sales.orders", rows().schema)
    staging.append(rows(1))
    server.crash_and_restart()
    assert not catalog.table_exists("sales.orders")
    staging.commit_transaction()
    assert ids_in(catalog.load_table("sales.orders")) == [1]


def test_partitions_branches_tags_and_expiry(owner):
    schema = pa.schema({"id": pa.int64(), "city": pa.string()})
    table = owner.catalog().create_table("sales.orders", schema)
    with table.update_spec() as change:
        change.add_field("city", IdentityTransform())
    with table.update_sort_order() as change:
        change.asc("id", IdentityTransform())
    table.append(pa.table({"id": [1, 2], "city": ["São Paulo", "a/b=c+d" + "中" * 60]}, schema))
    first = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_tag(first, "v1").create_branch(first, "audit").commit()
    table.append(pa.table({"id": [3], "city": [None]}, schema), branch="audit")
    table.delete("city = 'São Paulo'")
    table.manage_snapshots().remove_tag("v1").commit()
    table.maintenance.expire_snapshots().by_id(first).commit()

    table = owner.catalog().load_table("sales.orders")
    assert ids_in(table) == [2]
    assert ids_in(table, snapshot_id=table.refs()["audit"].snapshot_id) == [1, 2, 3]
    assert table.snapshot_by_id(first) is None


def test_errors_arrive_as_the_clients_own_exceptions(tenant):
    tenant.table()
    catalog = tenant.owner.catalog()
    with pytest.raises(exceptions.TableAlreadyExistsError, match=r"Table already exists: sales\.orders"):
        catalog.create_table("sales.orders", rows().schema)
    with pytest.raises(exceptions.NoSuchTableError, match=r"Table does not exist: sales\.nothing"):
        catalog.load_table("sales.nothing")
    with pytest.raises(exceptions.NamespaceNotEmptyError, match="is not empty"):
        catalog.drop_namespace("sales")
    with pytest.raises(exceptions.ForbiddenError, match="it needs TABLE_DROP"):
        tenant.principal(roles=["editor"]).catalog().drop_table("sales.orders")
    catalog.drop_table("sales.orders")
    catalog.drop_namespace("sales")
    assert catalog.list_namespaces() == []


def test_a_rename_across_namespaces_changes_no_file_and_keeps_grants(tenant):
    table = tenant.table_with_rows()
    reader = tenant.holder_of("TABLE_READ_DATA", on=on_table("sales.orders"))
    of_sales = tenant.holder_of("TABLE_READ_DATA", on={"namespace": ["sales"]})
    before = tenant.server.files(tenant.root)
    catalog = tenant.owner.catalog()
    catalog.create_namespace("archive")

    moved = catalog.rename_table("sales.orders", "archive.old")

    assert tenant.server.files(tenant.root) == before
    assert moved.metadata_location == table.metadata_location
    assert ids_in(reader.catalog().load_table("archive.old")) == [1, 2]
    assert not of_sales.catalog().table_exists("archive.old")
    tenant.table()
    assert not reader.catalog().table_exists("sales.orders")


@pytest.mark.parametrize("name", ODD_NAMES)
def test_any_name_works_at_every_level(tenant, name):
    catalog = tenant.owner.catalog()
    catalog.create_namespace((name, name))
    table = catalog.create_table((name, name, name), rows().schema)
    table.append(rows(1))
    assert catalog.list_namespaces((name,)) == [(name, name)]
    assert catalog.list_tables((name, name)) == [(name, name, name)]
    assert table.location() == f"{tenant.root}/{table.config['carbon.table-id']}"

    reader = tenant.holder_of("TABLE_READ_DATA", on=on_table((name, name, name)))
    catalog.rename_table((name, name, name), ("sales", name))
    assert ids_in(reader.catalog().load_table(("sales", name))) == [1]
    catalog.drop_table(("sales", name))
    assert catalog.list_tables("sales") == []


def test_the_metadata_file_is_whole_without_carbon(tenant):
    table = tenant.table_with_rows()
    loaded = ok(tenant.owner.load("sales.orders"))
    assert json.loads(tenant.server.path_of(loaded["metadata-location"]).read_text()) == loaded["metadata"]
    assert ids_in(StaticTable.from_metadata(table.metadata_location, loaded["config"])) == [1, 2]


@pytest.mark.parametrize("env", [{}, {"CARBON_ADMIN_SECRET": "sixteen chars 'ok'"}])
@pytest.mark.only_on("sqlite")
def test_the_printed_snippet_works_when_pasted(own_server, monkeypatch, env):
    server = own_server(**env)
    assert server.admin_secret not in server.banner
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    snippet = server.banner[server.banner.index("import pyarrow") :]
    run = subprocess.run(
        [sys.executable, "-i", "-W", "error::UserWarning"], input=snippet, capture_output=True, text=True
    )
    assert "[{'id': 1, 'city': 'Oslo'}, {'id': 2, 'city': 'Lima'}]" in run.stdout, run.stderr
    assert "Error" not in run.stderr
