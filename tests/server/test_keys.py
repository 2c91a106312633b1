"""The key is the enforcement."""

import base64
import json
import time
from dataclasses import replace

import jwt
import pytest
from harness.api import FORBIDDEN, NO_TABLE, eventually, ok, refusal
from harness.payloads import set_properties
from harness.storage import ALLOWED, DENIED, Key
from harness.tenant import id_of, on_table, table_path

CREDENTIALS = table_path("sales.orders") + "/credentials"


def data_file(table):
    return next(iter(table.scan().plan_files())).file.file_path


@pytest.mark.also_on_minio
def test_a_read_key_opens_its_own_table_only(server, tenant):
    orders, invoices = tenant.table_with_rows(), tenant.table_with_rows("sales.invoices")
    foreign = server.tenant().table_with_rows()
    key = tenant.principal(roles=["reader"]).key("sales.orders")
    before = server.files(orders.location())

    assert key.get(data_file(orders)) == key.list(orders.location() + "/") == ALLOWED
    assert key.put(orders.location() + "/data/x") == key.delete(data_file(orders)) == DENIED
    assert key.get(data_file(invoices)) == key.get(data_file(foreign)) == DENIED
    assert key.list(tenant.root + "/") == key.list(orders.location()) == DENIED
    assert server.files(orders.location()) == before


@pytest.mark.also_on_minio
def test_a_write_key_writes_below_its_own_location_only(tenant):
    short, long = f"{tenant.root}/orders", f"{tenant.root}/orders2"
    tenant.table(location=short)
    tenant.table("sales.more", location=long)
    key = tenant.owner.key("sales.orders")
    assert key.put(f"{short}/data/x") == ALLOWED
    assert key.put(f"{long}/data/x") == key.put(f"{tenant.root}/x") == DENIED


def test_an_altered_key_is_refused(tenant):
    table = tenant.table()
    key, file = tenant.principal(roles=["reader"]).key("sales.orders"), table["metadata-location"]
    header, _, signature = base64.b64decode(key.session_token).decode().removeprefix("jwt/").split(".")
    claims = jwt.decode(base64.b64decode(key.session_token)[4:], options={"verify_signature": False})
    wider = jwt.encode({**claims, "scope": "object-read-write"}, None, "none").split(".")[1]
    token = base64.b64encode(f"jwt/{header}.{wider}.{signature}".encode()).decode()

    assert key.get(file) == ALLOWED
    assert replace(key, session_token=token).get(file) == (400, "InvalidArgument")
    assert replace(key, secret_access_key="0" * 64).get(file) == (403, "SignatureDoesNotMatch")


def test_a_key_expires_and_the_refresh_route_gives_a_living_one(own_server):
    tenant = own_server("--key-seconds", "2").tenant()
    table = tenant.table()
    key, file = Key.of(table["config"]), table["metadata-location"]
    assert eventually(lambda: key.get(file), until=lambda answer: answer != ALLOWED) == (403, "SignatureDoesNotMatch")
    assert time.time() * 1000 >= int(table["config"]["s3.session-token-expires-at-ms"])

    ok(tenant.owner.rename("sales.orders", "sales.renamed"))
    route = table["config"]["client.refresh-credentials-endpoint"].removeprefix(tenant.server.url)

    def read_with_a_fresh_key():
        asked_ms = time.time() * 1000
        [fresh] = ok(tenant.owner.request("GET", route))["storage-credentials"]
        assert int(fresh["config"]["s3.session-token-expires-at-ms"]) > asked_ms
        return Key.of(fresh["config"]).get(file)

    eventually(read_with_a_fresh_key, equals=ALLOWED)  # on a busy machine, a key can expire before it is used


def test_a_key_is_in_both_places_with_all_that_clients_read(tenant):
    before_ms = time.time() * 1000
    table = tenant.table()
    [entry] = table["storage-credentials"]
    assert entry["prefix"] == table["metadata"]["location"] + "/"
    assert table["config"] == {**entry["config"], "carbon.table-id": id_of(table)}
    assert before_ms + 899_000 <= int(entry["config"]["s3.session-token-expires-at-ms"]) <= time.time() * 1000 + 900_000
    assert [
        entry["config"][name] for name in ("s3.endpoint", "s3.path-style-access", "s3.region", "client.region")
    ] == [
        tenant.server.url,
        "true",
        "us-east-1",
        "us-east-1",
    ]
    assert tenant.owner.load("sales.orders").headers["Cache-Control"] == "no-store"


@pytest.mark.also_on_minio
def test_without_the_delegation_header_there_is_no_key(tenant, owner):
    table = tenant.table(headers=None)
    for answer in (table, ok(owner.load("sales.orders", headers={"X-Iceberg-Access-Delegation": "remote-signing"}))):
        assert answer["config"] == {"carbon.table-id": id_of(table)}
        assert "storage-credentials" not in answer
    assert tenant.events(action="key.write") == []

    defaults = ok(owner.request("GET", "/api/iceberg/v1/config"))["defaults"]
    headers = {name.removeprefix("header."): value for name, value in defaults.items() if name.startswith("header.")}
    assert ok(owner.load("sales.orders", headers=headers))["storage-credentials"]
    assert ok(
        owner.load("sales.orders", headers={"X-Iceberg-Access-Delegation": "remote-signing, vended-credentials"})
    )["storage-credentials"]


@pytest.mark.also_on_minio
def test_managing_content_lists_and_gets_no_key(tenant):
    tenant.table()
    manager = tenant.holder_of("CATALOG_MANAGE_CONTENT")
    assert manager.names_in("sales") == ["orders"]
    for answer in (manager.load("sales.orders"), manager.create("sales.new"), manager.create("sales.s", staged=True)):
        assert "s3." not in json.dumps(ok(answer))
    assert refusal(manager.rest("GET", CREDENTIALS)) == FORBIDDEN
    assert refusal(tenant.principal().rest("GET", CREDENTIALS)) == NO_TABLE


@pytest.mark.also_on_minio
def test_a_key_is_reused_only_for_the_same_principal_access_and_locations(tenant):
    location = tenant.table()["metadata"]["location"]
    who = tenant.principal(roles=["reader"])
    grant = tenant.grant(who, "TABLE_WRITE_DATA", on_table("sales.orders"))
    first = who.key("sales.orders")
    assert who.key("sales.orders") == first
    assert len(tenant.events(principal=who.client_id, action="key.write", count=1)) == 1

    elsewhere = f"{tenant.root}/elsewhere"
    ok(who.commit("sales.orders", set_properties({"write.data.path": elsewhere})))
    assert first.put(f"{elsewhere}/x") == DENIED
    assert who.key("sales.orders").put(f"{elsewhere}/x") == who.key("sales.orders").put(f"{location}/x") == ALLOWED

    tenant.revoke(grant)
    assert who.key("sales.orders").put(f"{location}/x") == DENIED


@pytest.mark.also_on_minio
def test_the_issue_of_a_key_is_durable_before_it_leaves(own_server):
    server = own_server()
    tenant = server.tenant()
    table_id = id_of(tenant.table())
    reader = tenant.principal(roles=["reader"])
    ok(reader.load("sales.orders"))
    server.crash_and_restart()
    assert tenant.events(principal=reader.client_id, action="key.read", object_id=table_id, outcome="allowed")


def test_addresses_follow_the_host_unless_there_is_a_public_url(tenant, own_server):
    def endpoint(tenant, host):
        headers = {"X-Iceberg-Access-Delegation": "vended-credentials", "Host": host}
        return ok(tenant.owner.create("sales.orders", headers=headers))["config"]["s3.endpoint"]

    assert endpoint(tenant, "lake.test:9000") == "http://lake.test:9000"
    assert endpoint(own_server("--public-url", "https://carbon.test/").tenant(), "lake.test") == "https://carbon.test"


def test_only_an_access_manager_sets_properties_that_would_send_readers_keys_elsewhere(tenant):
    tenant.table()
    who = tenant.holder_of("CATALOG_MANAGE_CONTENT", "TABLE_WRITE_DATA")
    tenant.grant(who, "CATALOG_MANAGE_ACCESS", {"namespace": ["sales"]})
    for properties in ({"s3.proxy-uri": "http://127.0.0.1:1"}, {"s3.signer": "x"}, {"py-io-impl": "x"}):
        for response in (
            who.commit("sales.orders", set_properties(properties)),
            who.create("sales.new", properties=properties),
        ):
            assert refusal(response) == FORBIDDEN
    ok(who.commit("sales.orders", set_properties({"s3-note": "x"})))
    ok(tenant.owner.commit("sales.orders", set_properties({"s3.request-timeout": "60"})))
    ok(who.commit("sales.orders", set_properties({"s3-note": "y"})))
