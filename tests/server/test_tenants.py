"""Tenants are made by one call, and cannot tell that others exist."""

import uuid

import pytest
from harness.api import (
    BAD_REQUEST,
    EXISTS,
    FORBIDDEN,
    NO_TABLE,
    NO_TENANT,
    NOT_FOUND,
    VEND,
    Caller,
    message,
    ok,
    refusal,
)
from harness.payloads import set_properties
from harness.tenant import id_of, ids_in, table_path

TENANTS = "/api/v1/tenants"


def test_coordinates_come_from_the_id_and_the_env(server):
    id = uuid.uuid4()
    tenant = server.tenant(id=str(id), env="prod")
    assert {key: tenant.record[key] for key in ("id", "env", "prefix", "warehouse_name", "key_prefix")} == {
        "id": str(id),
        "env": "prod",
        "prefix": f"w_{id.hex}",
        "warehouse_name": f"carbon-prod-w-{id.hex}",
        "key_prefix": f"prod/w_{id.hex}",
    }
    table = tenant.table()
    assert table["metadata"]["location"] == f"s3://lakehouse/prod/w_{id.hex}/{id_of(table)}"

    def config(warehouse):
        return tenant.owner.request("GET", "/api/iceberg/v1/config", params={"warehouse": warehouse})

    for warehouse in (tenant.name, str(id), f"carbon-prod-w-{id.hex}", None):
        assert ok(config(warehouse))["overrides"] == {"prefix": f"w_{id.hex}"}
    assert refusal(config(f"carbon-dev-w-{id.hex}")) == NO_TENANT


def test_an_operator_may_leave_the_warehouse_out_only_while_there_is_one(own_server):
    server = own_server()
    default = ok(server.operator.request("GET", f"{TENANTS}/default"))
    assert ok(server.operator.request("GET", "/api/iceberg/v1/config"))["overrides"]["prefix"] == default["prefix"]
    server.tenant()
    assert refusal(server.operator.request("GET", "/api/iceberg/v1/config")) == BAD_REQUEST


def test_creating_a_tenant_twice_is_harmless_unless_it_differs(server, tenant):
    def create(**fields):
        return server.operator.request("POST", TENANTS, {"name": tenant.name, **fields})

    before = tenant.ledger()
    assert ok(create()) == ok(create(id=tenant.record["id"], env="dev")) == tenant.record
    assert tenant.ledger() == before
    assert refusal(create(id=str(uuid.uuid4()))) == EXISTS
    assert refusal(create(env="prod")) == EXISTS
    assert refusal(create(name="another", id=tenant.record["id"])) == EXISTS


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "a.b"}, 'cannot hold "."'),
        ({"name": "acme "}, "ends with a space"),
        ({"name": ""}, "cannot be empty"),
        ({"name": f"w_{uuid.UUID(int=7).hex}"}, "look like"),
        ({"id": "7"}, "must be a UUID"),
        ({"id": str(uuid.UUID(int=0))}, "nil UUID"),
        ({"env": "../x"}, "lower-case letters"),
        ({"storage": "s3"}, 'no storage named "s3"'),
        ({"engine": "presto"}, "use duckdb or spark"),
        ({"nmae": "x"}, 'did you mean "name"'),
    ],
)
def test_a_bad_tenant_is_refused_with_the_cause(server, fields, cause):
    response = server.operator.request("POST", TENANTS, {"name": "refused", **fields})
    assert refusal(response) == BAD_REQUEST
    assert cause in message(response)
    assert refusal(server.operator.request("GET", f"{TENANTS}/refused")) == NO_TENANT


@pytest.mark.also_on_minio
def test_two_tenants_with_the_same_names_each_have_their_own(server):
    a, b = server.tenant(), server.tenant()
    a.table_with_rows(ids=[1])
    b.table_with_rows(ids=[2])
    assert ids_in(a.owner.catalog().load_table("sales.orders")) == [1]
    assert ids_in(b.owner.catalog().load_table("sales.orders")) == [2]


@pytest.mark.also_on_minio
def test_another_tenants_prefix_answers_as_one_that_does_not_exist(server):
    a, b = server.tenant(), server.tenant()
    table_id = id_of(a.table())
    b.table()
    nobody = f"w_{uuid.uuid4().hex}"
    orders = table_path("sales.orders")
    paths = [
        f"/api/iceberg/v1/{{}}{path}"
        for path in ("/namespaces", "/namespaces/sales/tables", orders, f"{orders}/credentials")
    ]
    paths += [
        "/api/iceberg/v1/config?warehouse={}",
        TENANTS + "/{}",
        TENANTS + "/{}/ledger",
        TENANTS + "/{}/tables/" + table_id,
    ]
    for path in paths:
        ok(a.owner.request("GET", path.format(a.prefix), headers=VEND))
        foreign, absent = (b.owner.request("GET", path.format(prefix), headers=VEND) for prefix in (a.prefix, nobody))
        assert refusal(foreign) == NO_TENANT
        assert foreign.text.replace(a.prefix, nobody) == absent.text
    assert (
        refusal(b.owner.request("POST", f"/api/iceberg/v1/{a.prefix}{orders}", set_properties({"a": "b"}))) == NO_TENANT
    )
    assert [found["name"] for found in ok(b.owner.request("GET", TENANTS))["tenants"]] == [b.name]
    assert a.events(principal=b.owner.client_id) == []
    assert b.events(principal=b.owner.client_id, action="table.load", outcome="denied")


@pytest.mark.also_on_minio
def test_another_tenants_table_id_answers_as_one_that_does_not_exist(server):
    a, b = server.tenant(), server.tenant()
    table_id = id_of(a.table())
    b.table()
    for namespace in (["sales"], ["dev", a.prefix]):
        for path in (table_path([*namespace, table_id]), table_path([*namespace, table_id]) + "/credentials"):
            assert ok(a.owner.rest("GET", path, headers=VEND))["storage-credentials"]
            assert refusal(b.owner.rest("GET", path, headers=VEND)) == NO_TABLE
    assert refusal(b.owner.load(["dev", b.prefix, table_id])) == NO_TABLE
    assert refusal(b.owner.api("GET", f"/tables/{table_id}")) == NO_TABLE
    grant = {"principal": b.owner.client_id, "privilege": "TABLE_READ_DATA", "on": {"table": table_id}}
    assert refusal(b.owner.api("POST", "/grants", grant)) == NO_TABLE
    assert refusal(a.owner.api("POST", "/grants", grant)) == NOT_FOUND


def test_only_operators_create_tenants_and_a_provisioner_does_nothing_else(server, tenant):
    made = ok(
        server.operator.request("POST", "/api/v1/operators", {"name": f"hook-{tenant.name}", "roles": ["provisioner"]})
    )
    hook = Caller(server.url, made["client_id"], made["client_secret"])
    body = {"name": f"{tenant.name}-new"}
    assert refusal(tenant.owner.request("POST", TENANTS, body)) == FORBIDDEN
    assert refusal(hook.request("POST", TENANTS, {**body, "authorized_paths": ["s3://lakehouse/prod"]})) == FORBIDDEN
    assert ok(hook.request("POST", TENANTS, body))["name"] == body["name"]
    assert refusal(hook.request("GET", f"{TENANTS}/{body['name']}")) == NO_TENANT
    assert ok(hook.request("GET", TENANTS))["tenants"] == []
    for caller in (hook, tenant.owner):
        assert refusal(caller.request("POST", "/api/v1/operators", {"name": "x", "roles": ["admin"]})) == FORBIDDEN
        assert refusal(caller.request("GET", "/api/v1/ledger")) == FORBIDDEN
    assert ok(server.operator.request("GET", "/api/v1/ledger", params={"limit": 1}))["entries"][0]["seq"] == 1
